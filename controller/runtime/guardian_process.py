"""Stops the motors when the loop is killed or late. A script, on the standard library alone.

Arguments: the descriptors of the port and of the `Slate`, the loop's process id, and how many
seconds a late loop gets before it is killed. Each line on standard input is the latest `Orders`.
"""

import json
import mmap
import os
import select
import signal
import socket
import sys
import time
from contextlib import suppress

STOP_REPEATS = 4
REPEAT_GAP_S = 0.05
LOOK_EVERY_S = 0.025
QUIT_SIGNALS = ("SIGINT", "SIGTERM", "SIGHUP")
PRIORITY = 3
"""Above the loop's, so that a loop which spins cannot keep this from running."""


class Slate:
    """Memory that the loop and the guardian share.

    The loop copies each write into `outbox`, checks `stops`, and has the system read the bytes from
    there. The guardian counts its stop and wipes `outbox` before it sends it. So a loop frozen
    between its check and its write wakes to send zeros, on which no robot moves.
    """

    BYTES = 1 << 16
    DEADLINE_S, STOPS, IS_STOPPING = range(3)
    """Places in `numbers`. The deadline is the loop's next beat, on the monotonic clock."""

    def __init__(self, descriptor: int) -> None:
        memory = memoryview(mmap.mmap(descriptor, self.BYTES))
        self.numbers = memory[:24].cast("d")
        self.outbox = memory[24:]


class Orders:
    """What to do if the loop fails, as it last said."""

    def __init__(self) -> None:
        self.stop = b""
        self.peer: list[str | int] | None = None
        """Where to address the stop, on a socket that is not connected."""
        self.successor: list[str] = []
        """A program to become once the loop is gone."""
        self._unfinished = b""

    @staticmethod
    def encode(stop: bytes, peer: object, successor: tuple[str, ...]) -> bytes:
        return json.dumps([stop.hex(), peer, successor]).encode() + b"\n"

    def read(self, timeout_s: float) -> bool:
        """Take in what has come. False once the loop is gone."""
        while select.select([0], [], [], timeout_s)[0]:
            received = os.read(0, 65536)
            if not received:
                return False
            *lines, self._unfinished = (self._unfinished + received).split(b"\n")
            for line in lines:
                stop, self.peer, self.successor = json.loads(line)
                self.stop = bytes.fromhex(stop)
            timeout_s = 0
        return True


def watch(port: int, slate: Slate, orders: Orders, loop_pid: int, patience_s: float) -> None:
    """Returns once the loop is gone, having killed it if it stayed late for too long."""
    missed_deadline_s = None
    while orders.read(LOOK_EVERY_S):
        now_s = time.monotonic()  # First: a pause of our own must not make the loop seem late.
        deadline_s = slate.numbers[Slate.DEADLINE_S]
        if now_s > deadline_s != missed_deadline_s:
            missed_deadline_s = deadline_s
            stop_motors(port, slate, orders, "is late")
        elif now_s > deadline_s + patience_s and os.getppid() == loop_pid:
            os.kill(loop_pid, signal.SIGKILL)
            return


def stop_motors(port: int, slate: Slate, orders: Orders, why: str) -> None:
    slate.numbers[Slate.IS_STOPPING] = True
    slate.numbers[Slate.STOPS] += 1
    slate.outbox[:] = bytes(len(slate.outbox))
    if orders.stop:
        outcome = "sent a stop but cannot confirm it" if send(port, orders) else "could NOT stop"
        tell(f"\nThe control loop {why}. Its guardian {outcome}: check the robot.\n")
    slate.numbers[Slate.IS_STOPPING] = False


def send(port: int, orders: Orders) -> bool:
    delivered = False
    for _ in range(STOP_REPEATS):
        with suppress(OSError):  # The port does not block, and may have room at the next try.
            if orders.peer:
                with socket.socket(fileno=os.dup(port)) as listener:
                    listener.sendto(orders.stop, tuple(orders.peer))
                delivered = True
            else:
                delivered |= os.write(port, orders.stop) == len(orders.stop)
        time.sleep(REPEAT_GAP_S)
    return delivered


def tell(notice: str) -> None:
    """Only if standard error can take it at once."""
    with suppress(OSError):
        if select.select([], [2], [], 0)[1]:
            os.write(2, notice.encode())


def become(argv: list[str]) -> None:
    nowhere = os.open(os.devnull, os.O_RDWR)
    for standard_stream in range(3):
        os.dup2(nowhere, standard_stream)
    for name in QUIT_SIGNALS:
        signal.signal(getattr(signal, name), signal.SIG_DFL)
    if sys.platform == "linux":
        with suppress(OSError):
            os.sched_setscheduler(0, os.SCHED_OTHER, os.sched_param(0))
    os.execv(argv[0], argv)


def main() -> None:
    port, slate_descriptor, loop_pid = map(int, sys.argv[1:4])
    for name in QUIT_SIGNALS:
        signal.signal(getattr(signal, name), signal.SIG_IGN)
    if sys.platform == "linux":
        for priority in range(1, PRIORITY + 1):  # The highest that is allowed stays.
            with suppress(OSError):
                os.sched_setscheduler(0, os.SCHED_FIFO, os.sched_param(priority))
    slate, orders = Slate(slate_descriptor), Orders()
    with suppress(OSError):  # The loop may be gone already, and have left orders.
        os.write(1, b"ready")
    watch(port, slate, orders, loop_pid, float(sys.argv[4]))
    stop_motors(port, slate, orders, "is gone")
    if orders.successor:
        become(orders.successor)


if __name__ == "__main__":
    main()
