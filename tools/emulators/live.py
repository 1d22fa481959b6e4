"""An emulated robot in real time, on a real port and a real camera stream."""

import math
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack, closing
from typing import Self

from .endpoints import Endpoint, SocketEndpoint, serial_endpoint
from .mjpeg import MjpegServer
from .robots import EmulatedRobot, EmulatedVehicle

POLL_S = 0.005
FRAMES_PER_S = 20
STREAM_DELAY_S = 0.04
"""What the stream itself adds, on average, to a picture's age."""
HOST_GONE_S = 2.0


class LiveRobot:
    """`on_run_end` is called, on the serving thread, when a host that drove it falls silent."""

    def __init__(
        self,
        robot: EmulatedRobot,
        use_socket: bool = False,
        on_run_end: Callable[[], None] | None = None,
    ) -> None:
        self.robot, self._on_run_end = robot, on_run_end
        self._stack = ExitStack()
        self._endpoint: Endpoint
        if robot.profile.link.kind == "ardusub":
            self._endpoint = SocketEndpoint("tcp")
        else:
            self._endpoint = SocketEndpoint() if use_socket else serial_endpoint()
        self._stack.enter_context(closing(self._endpoint))
        self.port = self._endpoint.url
        self._stream = MjpegServer() if isinstance(robot, EmulatedVehicle) else None
        self.camera = self._stream.url if self._stream else None
        self._closed = threading.Event()
        self._thread = threading.Thread(target=self._serve, name="emulator", daemon=True)

    @property
    def arguments(self) -> list[str]:
        """For `run`."""
        camera = ["--camera", self.camera] if self.camera else []
        arm = ["--arm"] if self.robot.profile.link.kind == "ardusub" else []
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

    def _serve(self) -> None:
        robot, start_s = self.robot, time.monotonic()
        frame_due_s, heard_s = 0.0, math.inf
        while not self._closed.is_set():
            received = self._endpoint.read(POLL_S)
            now_s = time.monotonic() - start_s
            if received:
                robot.feed(received, now_s)
                heard_s = now_s
            if reply := robot.advance(now_s):
                self._endpoint.write(reply)
            if self._stream and isinstance(robot, EmulatedVehicle) and now_s >= frame_due_s:
                self._stream.publish(robot.frame(STREAM_DELAY_S))
                frame_due_s = max(frame_due_s + 1 / FRAMES_PER_S, now_s)
            if self._on_run_end and robot.released and now_s - heard_s > HOST_GONE_S:
                self._on_run_end()
                heard_s = math.inf
