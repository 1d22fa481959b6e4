"""`run` as a real process, against an emulated robot on a real port."""

import subprocess
from contextlib import contextmanager
from pathlib import Path

from pilotfish.controller.profile import load_profile
from pilotfish.controller.profile.template import profile_text
from pilotfish.tools.emulators.live import LiveRobot
from pilotfish.tools.lab import emulate
from tests.support import PILOTFISH, SAMPLES, wait_for


@contextmanager
def live_robot(robot="epuck", use_socket=False, patience_s=10):
    """With the `run` line for it. A Maestro's or a board's own watchdog is left on."""
    profile = (
        load_profile(robot)
        .basic()
        .replace(safety={"countdown_s": 0.2, "patience_s": patience_s}, link={"arming_hold_s": 0})
    )
    Path("robot.toml").write_text(profile_text(profile))
    policy = SAMPLES / f"{'bluerov2' if robot == 'bluerov2' else profile.task}.pfp"
    emulated = emulate(profile)
    if robot == "bluerov2":
        emulated.device.parameters["LEAK1_PIN"] = -1  # It spares the wait.
    with LiveRobot(emulated, use_socket) as live:
        yield live, [*PILOTFISH, "run", "robot.toml", "--policy", str(policy), *live.arguments]


@contextmanager
def driving(robot="epuck", use_socket=False, prefix=None, patience_s=10, **streams):
    with live_robot(robot, use_socket, patience_s) as (live, argv):
        if prefix:
            argv = [*prefix, *argv[len(PILOTFISH) :]]
        streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | streams
        with subprocess.Popen([*argv, "--json"], process_group=0, text=True, **streams) as run:
            try:
                wait_for(lambda: any(live.robot.command) or run.poll() is not None)
                assert run.poll() is None, run.communicate()
                yield live.robot, run
            finally:
                run.kill()


def children_of(process):
    return list(
        map(int, Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split())
    )
