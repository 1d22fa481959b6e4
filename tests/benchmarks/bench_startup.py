"""An e-puck `run`: from its start to its first byte, and its peak memory.

Beside a bare import of its libraries, and beside loading a Stable-Baselines3 policy and acting
once. Every side is a fresh process with cached bytecode, timed until it writes to the same port.
"""

import subprocess
import sys
import tempfile
import time
from contextlib import chdir
from functools import partial

from pilotfish.controller import Policy
from pilotfish.tools.emulators.live import LiveRobot
from pilotfish.tools.lab import emulate
from tests.benchmarks.peers import stable_baselines
from tests.benchmarks.processes import COMMAND, environment, memory_bytes, with_children
from tests.benchmarks.timing import compare, interleave
from tests.support import SAMPLES, wait_for

ROUNDS, DRIVE_S = 7, 0.5
POLICY = SAMPLES / "wall.pfp"
WRITE_AND_WAIT = "; import os, sys; os.write(os.open(sys.argv[1], os.O_WRONLY), b'0'); input()"
BARE = "import numpy, serial, msgpack"
SB3 = (
    "from stable_baselines3 import PPO; model = PPO.load('ppo.zip', device='cpu'); "
    "model.predict(model.observation_space.sample(), deterministic=True)"
)


def start(argv_for_port, drives):
    """Seconds to the first byte, the process's peak memory, and the same with its children."""
    robot, heard_s = emulate(Policy.load(POLICY).spec.profile), []
    feed = robot.feed
    robot.feed = lambda *received: (heard_s.append(time.perf_counter()), feed(*received))
    with LiveRobot(robot) as live:
        argv, quiet = argv_for_port(live.port), subprocess.DEVNULL
        settings = {"stdin": subprocess.PIPE, "stdout": quiet, "stderr": quiet}
        started_s = time.perf_counter()
        with subprocess.Popen(argv, env=environment(), **settings) as process:
            try:
                wait_for(lambda: robot.released if drives else heard_s, limit_s=120, every_s=0.1)
                time.sleep(DRIVE_S * drives)
                peaks = [memory_bytes(each, "VmHWM") for each in with_children(process.pid)]
            finally:
                process.terminate()
    return heard_s[0] - started_s, peaks[0], sum(peaks)


def script(code):
    return partial(start, lambda port: [sys.executable, "-c", code + WRITE_AND_WAIT, port], False)


def main():
    run = [*COMMAND, "run", "epuck", "--policy", POLICY, "--port"]
    sides = {"run": partial(start, lambda port: [*run, port], True)}
    sides |= {"bare": script(BARE), "sb3": script(SB3)}
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        stable_baselines(Policy.load(POLICY)).save("ppo.zip")
        # The first round only fills the caches.
        ours, bare, sb3 = (rows[1:].T for rows in interleave(sides, 1 + ROUNDS).values())
    compare("start to first byte", ours[0], "bare imports", bare[0], "ms", within=1.75)
    compare("peak memory of the loop", ours[1], "bare imports", bare[1], "MB", within=1.4)
    compare("start to first byte", ours[0], "Stable-Baselines3", sb3[0], "ms", 10)
    compare("peak memory with the guardian", ours[2], "Stable-Baselines3", sb3[2], "MB", 5)


if __name__ == "__main__":
    main()
