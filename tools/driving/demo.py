"""The whole job on an emulated robot, through real ports and a real `run` process."""

import os
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from ...controller.flightlog.storage import default_log_path
from ...controller.policy.policy import Policy
from ...controller.policy.store import Store
from ...controller.profile import Profile
from ...controller.util.printable import command_line
from ...firmware_bridge.errors import PilotfishError
from ...firmware_bridge.ports.port import open_port
from ..emulators.endpoints import serial_endpoint
from ..emulators.live import LiveRobot
from ..emulators.robots import EmulatedRobot
from ..flashing.receiver import Receiver
from ..flashing.sender import Flasher
from ..lab import emulate, lab_of
from ..plots.tracks import Track, draw_tracks


def flash_over_serial(policy: Policy, name: str, store: Store, profile: Profile) -> None:
    done = threading.Event()
    with closing(serial_endpoint()) as vehicle_end:
        vehicle = threading.Thread(target=Receiver(store, profile).serve, args=(vehicle_end, done))
        vehicle.start()
        try:
            with closing(open_port(vehicle_end.url, profile.link.baud)) as laptop_end:
                Flasher.on_port(laptop_end).flash(policy, name)
        finally:
            done.set()
            vehicle.join()


def drive_emulated(
    robot: str,
    profile: Profile,
    store: Store,
    seed: int,
    duration_s: float,
    tell: Callable[[str], None],
) -> tuple[EmulatedRobot, Path, bool]:
    """Returns the robot after its run, the log, and whether the run ended as planned.

    One that can dive does, and follows its cable for about `duration_s`.
    """
    log = store.folder.parent / default_log_path(profile.name).name
    site, bounds = lab_of(profile).dive_site, ["--duration", f"{duration_s:g}"]
    if site:
        distance_m = max(duration_s * profile.control.cruise_m_per_s, 1)
        bounds = ["--dive", "--distance", f"{distance_m:g}"]
    with LiveRobot(emulate(profile, seed, duration_s, site=site)) as live:
        arguments = ["run", robot, "--store", os.path.relpath(store.folder), *live.arguments]
        arguments += [*bounds, "--log", os.path.relpath(log)]
        tell(f"$ {command_line(*arguments)}")
        with subprocess.Popen([sys.executable, "-m", "pilotfish.tools.cli", *arguments]) as run:
            try:
                run.wait()
            finally:
                run.terminate()
    if not log.exists():
        raise PilotfishError("The run did not start, for the reason above.")
    return live.robot, log, run.returncode == 0


def draw_track(robot: EmulatedRobot, path: Path) -> None:
    profile, measures = robot.profile, robot.measures()
    title = f"Emulated {profile.name} following a {profile.task}"
    if "speed_m_per_s" in measures:
        title += f" at {measures['speed_m_per_s']:.2f} m/s"
    track = Track(title, robot.world.outline(0), robot.track_m(), robot.failed, robot.side_view_m())
    draw_tracks([track], profile, path)
