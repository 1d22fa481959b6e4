"""The loop's end of the guardian: starts it, feeds it a heartbeat, and tells it how to stop."""

import contextlib
import os
import select
import subprocess
import sys
import threading
import time
from pathlib import Path

from ...firmware_bridge.errors import PilotfishError

HEARTBEAT_S = 0.05
START_LIMIT_S = 20.0


class Guardian:
    """A thread beats while the loop's lease lasts. So a stopped process is noticed at once at
    any tick rate, and a loop that hangs is noticed when its lease runs out.
    """

    def __init__(self, port_descriptor: int) -> None:
        script = Path(__file__).with_name("guardian_process.py")
        reading_end, self._pipe = os.pipe()
        os.set_blocking(self._pipe, False)
        self._process = subprocess.Popen(
            [sys.executable, "-I", "-S", script, str(port_descriptor), str(os.getpid())],
            stdin=reading_end,
            stdout=subprocess.PIPE,
            pass_fds=[port_descriptor],
            start_new_session=True,
        )
        os.close(reading_end)
        assert self._process.stdout is not None
        self._output = self._process.stdout
        self.alive = True
        self._orders: tuple[bytes, tuple[str, ...]] = (b"", ())
        self._lease_ends_s = time.monotonic() + START_LIMIT_S
        self._dismissed = threading.Event()
        self._heart = threading.Thread(target=self._beat, name="heartbeat", daemon=True)
        self._heart.start()

    def wait_until_ready(self) -> None:
        if self._output.closed:
            return
        with self._output as output:
            if not select.select([output], [], [], START_LIMIT_S)[0] or not output.read(5):
                raise PilotfishError(
                    "The guardian process, which stops the robot if this one dies, did not start. "
                    "Check this computer's free memory and its limit on processes."
                )

    def renew(self, lease_s: float, stop: bytes, successor: tuple[str, ...] = ()) -> None:
        """Promise to call again within `lease_s`. If not, it sends `stop` and runs `successor`."""
        self._lease_ends_s = time.monotonic() + lease_s
        if (stop, successor) != self._orders:
            self._orders = stop, successor
            words = (stop, *map(os.fsencode, successor))
            self._send("".join(f"{word.hex()};" for word in words).encode())

    def dismiss(self, successor: tuple[str, ...] = ()) -> None:
        """End it without a stop. That frees the port, unless a successor takes it on."""
        self.renew(START_LIMIT_S, b"", successor)
        self._dismissed.set()
        self._heart.join()
        os.close(self._pipe)
        if successor:
            threading.Thread(target=self._process.wait, daemon=True).start()
        else:
            self._process.kill()
            self._process.wait()
        self._output.close()

    def _beat(self) -> None:
        while not self._dismissed.wait(HEARTBEAT_S):
            if time.monotonic() < self._lease_ends_s:
                self._send(b"")

    def _send(self, line: bytes) -> None:
        with contextlib.suppress(OSError):
            os.write(self._pipe, line + b"\n")
            return
        self.alive = False
