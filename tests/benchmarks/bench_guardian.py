"""From a signal to a real `run` process until the emulated motors stop, in real time."""

import contextlib
import os
import signal
import tempfile
import time

from tests.controller.runtime.live_runs import driving
from tests.support import wait_for

ROBOTS = ("epuck", "auv", "auv-arduino", "bluerov2")
REPEATS = 2


def seconds_to_stop(robot_name, number, kill):
    with driving(robot_name) as (robot, run):
        time.sleep(0.5)
        started_s = time.perf_counter()
        kill(run.pid, number)
        wait_for(lambda: robot.command == (0, 0), every_s=0.001)
        return time.perf_counter() - started_s


def main():
    print(f"Worst of {REPEATS} signals to the process and {REPEATS} to its group.\n")
    print(f"| Signal | {' | '.join(ROBOTS)} |\n|{'---|' * (len(ROBOTS) + 1)}")
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        for number in (signal.SIGTERM, signal.SIGKILL, signal.SIGSTOP):
            worst_s = [
                max(seconds_to_stop(robot, number, kill) for kill in (os.kill, os.killpg) * REPEATS)
                for robot in ROBOTS
            ]
            print(f"| {number.name} | {' | '.join(f'{s:.2f} s' for s in worst_s)} |", flush=True)


if __name__ == "__main__":
    main()
