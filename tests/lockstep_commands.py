"""`pilotfish run` and `doctor` as typed, but against an emulated robot in simulated time."""

from functools import partial
from unittest import mock

from pilotfish.controller.flightlog.writer import LogWriter
from pilotfish.tools.emulators.lockstep import Rig
from tests.support import pilotfish


def run_in_lockstep(robot, *arguments, status=0):
    """Whatever --port and --camera name, they lead to `robot`."""
    rig = Rig(robot)
    with (
        mock.patch.multiple(
            "pilotfish.tools.driving.request",
            RealClock=lambda: rig.clock,
            open_port=lambda *_: rig.wire,
            LogWriter=partial(LogWriter, wait=True),
        ),
        mock.patch("pilotfish.controller.sensors.camera.feed.open_camera", lambda *_: rig.camera),
    ):
        return pilotfish("run", *arguments, status=status)


def doctor_in_lockstep(robot, *arguments, status=0):
    rig = Rig(robot)
    with mock.patch.multiple(
        "pilotfish.tools.cli.doctor", RealClock=lambda: rig.clock, open_port=lambda *_: rig.wire
    ):
        return pilotfish("doctor", *arguments, status=status)
