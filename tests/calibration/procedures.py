"""The procedures that move a robot, carried out on emulated ones through the real loop."""

import math

from pilotfish.calibration.infrared.calibrate import calibrate_ir
from pilotfish.calibration.infrared.sweep import guided_sweep, sweep_legs
from pilotfish.calibration.wheels import calibrate as wheels
from pilotfish.calibration.wheels.script import drive_legs
from pilotfish.controller import Pilot, Policy
from pilotfish.controller.flightlog.writer import LogWriter
from pilotfish.tools.emulators.lockstep import Rig
from pilotfish.tools.lab import emulate
from pilotfish.tools.tasks.wall.workbench import FACING_GAP_M, Workbench


class IncuriousPilot(Pilot):
    """Looks for the cable only once. The manoeuvre ignores it, and looking is half the work."""

    seen = None

    def measure(self, reading):
        if self.seen is None:
            self.seen = super().measure(reading)
        return self.seen


def identify(truth, profile, seed, duration_s, log=None, prepare=lambda rig: None):
    """`run --identify`. Returns the rig and the ending."""
    rig = Rig(emulate(truth, seed, min(duration_s, 30), is_exact=True))
    prepare(rig)
    # With four axes, the watch on motion reads the measurement.
    pilot = (Pilot if "hover" in profile.KEYS else IncuriousPilot)(Policy.idle(profile), profile)
    observers = [LogWriter(log, pilot, {}, 0, wait=True)] if log else []
    return rig, rig.run(pilot, duration_s, observers, pilot.task.identification(profile))


def measure_wheels(truth, profile, seed):
    """Read to the nearest millimetre and degree."""
    efforts_s, readings = [], []
    for leg in wheels.straight_run(profile), wheels.turn_on_the_spot(profile):
        rig = Rig(Workbench(truth, seed, facing_wall=False))
        efforts_s.append(drive_legs([leg], profile, rig.wire, rig.clock).effort_s[-1])
        readings.append({name: round(value) for name, value in rig.robot.ruler().items()})
    run, turn = readings
    measured = run["ahead_mm"] / 1e3, run["left_mm"] / 1e3, math.radians(turn["turned_deg"])
    return wheels.calibrate_wheels(*efforts_s, wheels.HandMeasured(*measured), profile)


def sweep_ir(truth, profile, seed):
    rig = Rig(Workbench(truth, seed, facing_wall=True))
    log = drive_legs(sweep_legs(profile, FACING_GAP_M), profile, rig.wire, rig.clock)
    assert not rig.robot.world.gap_m < 0.003
    return calibrate_ir(guided_sweep(log, profile, FACING_GAP_M), profile)
