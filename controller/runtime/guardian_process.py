"""Stops the motors when the loop is killed or frozen. A script, on the standard library alone.

Arguments: the port's inherited descriptor, and the loop's process id. Standard input carries
lines. An empty one is a heartbeat. Any other is the latest orders, as hex words: the stop to send,
then the command line of a program to become afterwards, if any.
"""

import os
import select
import signal
import sys
import time

SILENCE_LIMIT_S = 0.35
STOP_REPEATS = 4
REPEAT_GAP_S = 0.05
QUIT_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


def wait_for_trouble(loop_pid: int) -> list[bytes]:
    """Returns the latest orders once the loop is gone, having killed it if it only froze."""
    orders, unfinished = [b""], b""
    while select.select([0], [], [], SILENCE_LIMIT_S)[0]:
        received = os.read(0, 65536)
        if not received:
            return orders
        *lines, unfinished = (unfinished + received).split(b"\n")
        for line in filter(None, lines):
            orders = [bytes.fromhex(word) for word in line.decode().split(";")[:-1]]
    # Were it to wake later, it would drive on with what it saw long ago.
    if os.getppid() == loop_pid:
        os.kill(loop_pid, signal.SIGKILL)
    return orders


def send_stop(port: int, stop: bytes) -> bool:
    delivered = False
    os.set_blocking(port, False)
    for _ in range(STOP_REPEATS):
        try:
            delivered |= os.write(port, stop) == len(stop)
        except OSError:
            select.select([], [port], [], REPEAT_GAP_S)
        time.sleep(REPEAT_GAP_S)
    return delivered


def become(argv: list[bytes]) -> None:
    nowhere = os.open(os.devnull, os.O_RDWR)
    for standard_stream in range(3):
        os.dup2(nowhere, standard_stream)
    for number in QUIT_SIGNALS:
        signal.signal(number, signal.SIG_DFL)
    os.execv(argv[0], argv)


def main() -> None:
    port, loop_pid = map(int, sys.argv[1:])
    for number in QUIT_SIGNALS:
        signal.signal(number, signal.SIG_IGN)
    os.write(1, b"ready")
    stop, *successor = wait_for_trouble(loop_pid)
    if stop:
        outcome = "sent a stop but cannot confirm it" if send_stop(port, stop) else "could NOT stop"
        notice = f"\nThe control loop died or froze. Its guardian {outcome}: check the robot.\n"
        if select.select([], [2], [], 0)[1]:
            try:
                os.write(2, notice.encode())
            except OSError:
                os.close(2)  # The terminal went with the loop.
    if successor:
        become(successor)


if __name__ == "__main__":
    main()
