"""The loop's end of the guardian: starts it, beats for it, and writes only while it agrees."""

import contextlib
import os
import select
import subprocess
import sys
import threading
import time

from ...firmware_bridge.errors import PilotfishError, PortError
from ...firmware_bridge.link import Bytes, Peer, Port
from . import guardian_process
from .guardian_process import Orders, Slate

LATE_S = 0.35
"""After this long without a beat, the guardian stops the motors."""
BEAT_S = 0.1
"""The longest that the loop waits without a beat."""
AT_REST_S = 60.0
"""In place of `LATE_S`, while the motors are stopped and no tick is due."""
START_LIMIT_S = 20.0


class GuardianStopError(PortError):
    """A write was withheld, because the guardian has stopped the motors."""


class Guardian:
    """The loop's own thread beats: another could be late by itself, or beat for a hung loop."""

    def __init__(self, port_descriptor: int, patience_s: float) -> None:
        slate_descriptor = _shared_memory(Slate.BYTES)
        self._slate = Slate(slate_descriptor)
        self._stops_noted = 0.0
        self._orders: tuple[bytes, Peer | None, tuple[str, ...]] = (b"", None, ())
        self.expect_beat_within(AT_REST_S)
        reading_end, self._pipe = os.pipe()
        os.set_blocking(self._pipe, False)
        arguments = port_descriptor, slate_descriptor, os.getpid(), patience_s
        self._process = subprocess.Popen(
            [sys.executable, "-I", "-S", guardian_process.__file__, *map(str, arguments)],
            stdin=reading_end,
            stdout=subprocess.PIPE,
            pass_fds=[port_descriptor, slate_descriptor],
            start_new_session=True,
        )
        os.close(reading_end)
        os.close(slate_descriptor)
        assert self._process.stdout is not None
        self._output = self._process.stdout

    def wait_until_ready(self) -> None:
        if self._output.closed:
            return
        with self._output as output:
            if not select.select([output], [], [], START_LIMIT_S)[0] or not output.read(5):
                raise PilotfishError(
                    "The guardian process, which stops the robot if this one dies, did not start. "
                    "Check this computer's free memory and its limit on processes."
                )

    @property
    def alive(self) -> bool:
        return self._process.poll() is None

    @property
    def is_stopping(self) -> bool:
        """Its stop is going out now, and would garble whatever the loop sent."""
        return bool(self._slate.numbers[Slate.IS_STOPPING]) and self.alive

    @property
    def has_stopped(self) -> bool:
        """Since `note_stop`."""
        return self._slate.numbers[Slate.STOPS] != self._stops_noted

    def note_stop(self) -> None:
        """Allow writes again. The caller must have dropped the command that it had in hand."""
        self.beat()
        self._stops_noted = self._slate.numbers[Slate.STOPS]

    def expect_beat_within(self, allowed_s: float) -> None:
        self._allowed_s = allowed_s
        self.beat()

    def beat(self) -> None:
        self._slate.numbers[Slate.DEADLINE_S] = time.monotonic() + self._allowed_s

    def write(self, port: Port, data: Bytes) -> None:
        """Raises `GuardianStopError`, having moved nothing, if the guardian's stop came first."""
        self.beat()
        revocable = self._slate.outbox[: len(data)]
        revocable[:] = data
        if not self.has_stopped:
            port.write(revocable)
        if self.has_stopped:
            raise GuardianStopError(f"it did not run for {LATE_S:g} s or more")

    def give_orders(self, stop: bytes, peer: Peer | None, successor: tuple[str, ...]) -> None:
        """What to send if the loop fails, where to, and which program to become afterwards."""
        if (stop, peer, successor) != self._orders:
            with contextlib.suppress(OSError):  # `alive` tells of a guardian that has gone.
                os.write(self._pipe, Orders.encode(stop, peer, successor))
                self._orders = stop, peer, successor

    def dismiss(self, successor: tuple[str, ...] = ()) -> None:
        """End it without a stop. That frees the port, unless a successor takes it on."""
        self.give_orders(b"", None, successor)
        os.close(self._pipe)
        if successor:
            threading.Thread(target=self._process.wait, daemon=True).start()
        else:
            self._process.kill()
            self._process.wait()
        self._output.close()


class GuardedPort:
    """A `Port` whose reads beat and whose writes pass through `guardian`, while there is one."""

    def __init__(self, port: Port) -> None:
        self._port = port
        self.guardian: Guardian | None = None
        self.reopen, self.fileno, self.close = port.reopen, port.fileno, port.close

    @property
    def claim_path(self) -> str:
        return self._port.claim_path

    @property
    def peer(self) -> Peer | None:
        return self._port.peer

    def write(self, data: Bytes) -> None:
        if self.guardian is None:
            self._port.write(data)
        else:
            self.guardian.write(self._port, data)

    def read(self, timeout_s: float) -> bytes:
        while self.guardian is not None:
            self.guardian.beat()
            if timeout_s <= BEAT_S:
                break
            if data := self._port.read(BEAT_S):
                return data
            timeout_s -= BEAT_S
        return self._port.read(timeout_s)


def _shared_memory(n_bytes: int) -> int:
    """A descriptor of so many zeros. On Linux no disk lies under it, which could stall a beat."""
    if sys.platform == "linux":
        descriptor = os.memfd_create("pilotfish-guardian")
    else:
        import tempfile

        descriptor, path = tempfile.mkstemp()
        os.unlink(path)
    os.ftruncate(descriptor, n_bytes)
    return descriptor
