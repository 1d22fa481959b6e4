"""An emulated robot in real time, on a real port and a real camera stream."""

import math
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack, closing
from typing import Generic, Protocol, Self, TypeVar

from ...controller.profile import Profile
from ...controller.registry import link_of
from ...firmware_bridge.errors import PilotfishError
from .electronics import electronics_of
from .endpoints import Endpoint, SocketEndpoint, serial_endpoint
from .mjpeg import MjpegServer
from .robots import Filming

POLL_S = 0.005
FRAMES_PER_S = 20
STREAM_DELAY_S = 0.04
"""What the stream itself adds, on average, to a picture's age."""


class Servable(Protocol):
    """An emulated robot, or the world around a simulator. `feed` and `advance` are a `Device`'s."""

    profile: Profile

    def feed(self, data: bytes, now_s: float) -> None: ...

    def advance(self, now_s: float) -> bytes: ...

    def has_finished(self, host_silent_s: float) -> bool:
        """Whether it was driven, and that run is over."""


Robot = TypeVar("Robot", bound=Servable)


class LiveRobot(Generic[Robot]):
    """`on_run_end` is called, on the serving thread, after each run. It must start afresh."""

    def __init__(
        self,
        robot: Robot,
        use_socket: bool = False,
        on_run_end: Callable[[], None] | None = None,
    ) -> None:
        self.robot, self._on_run_end = robot, on_run_end
        self._stack = ExitStack()
        self._endpoint: Endpoint
        if electronics_of(robot.profile).serves_tcp:
            self._endpoint = SocketEndpoint("tcp")
        else:
            self._endpoint = SocketEndpoint() if use_socket else serial_endpoint()
        self._stack.enter_context(closing(self._endpoint))
        self.port = self._endpoint.url
        self._stream: MjpegServer | None = MjpegServer() if isinstance(robot, Filming) else None
        self.camera: str | None = self._stream.url if self._stream else None
        self._closed = threading.Event()
        self._failure: Exception | None = None
        self._thread = threading.Thread(target=self._serve, name="emulator", daemon=True)

    @property
    def arguments(self) -> list[str]:
        """For `run`."""
        camera = ["--camera", self.camera] if self.camera else []
        arm = ["--arm"] if link_of(self.robot.profile).can_arm else []
        return ["--port", self.port, *camera, *arm]

    def __enter__(self) -> Self:
        if self._stream:
            self._stack.enter_context(self._stream)
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._closed.set()
        self._thread.join()
        self._stack.close()

    def wait(self) -> None:
        while self._thread.is_alive():
            time.sleep(0.2)
        if self._failure:
            raise self._failure

    def _serve(self) -> None:
        try:
            self._serve_until_closed()
        except (PilotfishError, OSError) as error:  # Such as a closed pipe for its scores.
            self._failure = error

    def _serve_until_closed(self) -> None:
        robot, start_s = self.robot, time.monotonic()
        frame_due_s, heard_s = 0.0, -math.inf
        while not self._closed.is_set():
            received = self._endpoint.read(POLL_S)
            now_s = time.monotonic() - start_s
            if received:
                robot.feed(received, now_s)
                heard_s = now_s
            if reply := robot.advance(now_s):
                self._endpoint.write(reply)
            if self._stream and isinstance(robot, Filming) and now_s >= frame_due_s:
                self._stream.publish(robot.frame(STREAM_DELAY_S))
                frame_due_s = max(frame_due_s + 1 / FRAMES_PER_S, now_s)
            if self._on_run_end and robot.has_finished(now_s - heard_s):
                self._on_run_end()
