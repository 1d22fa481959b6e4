"""Talks the user through the calibrations that move a wheeled robot."""

import math
from collections.abc import Sequence

import click

from ...calibration.infrared.sweep import Sweep, guided_sweep, sweep_legs
from ...calibration.result import Calibration
from ...calibration.wheels import calibrate as wheels
from ...calibration.wheels.script import Leg, WheelLog, drive_legs
from ...controller.profile import Profile
from ...firmware_bridge.clock import Clock
from ...firmware_bridge.link import Port
from .options import Number, tell

USUAL_GAP_M = 0.01
MILLIMETRES = Number(-10_000, 10_000)
DEGREES = Number(1, 10_000)


def guide_sweep(profile: Profile, port: Port, clock: Clock, gap_m: float | None) -> Sweep:
    gap_m = USUAL_GAP_M if gap_m is None else gap_m
    clear_cm = 100 * (2 * profile.ir.range_m + 2 * profile.wheels.body_radius_m + 0.04)
    log = _drive_when_told(
        f"Put the robot on the floor, squarely facing a flat wall of your course, with exactly "
        f"{gap_m * 1e3:g} mm\nbetween body and wall. Keep all else {clear_cm:.0f} cm away, your "
        "hands too. It will back away,\ncome back, and turn once on the spot.",
        sweep_legs(profile, gap_m),
        profile,
        port,
        clock,
    )
    return guided_sweep(log, profile, gap_m)


def guide_wheels(profile: Profile, port: Port, clock: Clock) -> Calibration:
    run = wheels.straight_run(profile)
    length_cm = 100 * run.duration_s * run.command[0] * profile.wheels.top_speed_m_per_s
    straight = _drive_when_told(
        f"Put the robot on the floor, not on a table, with {1.5 * length_cm:.0f} cm clear ahead "
        "and to both sides.\nMark the middle of its axle, and the line along which it points. "
        f"It will drive about {length_cm:.0f} cm.",
        [run],
        profile,
        port,
        clock,
    )
    ahead_mm = _ask("How far along that line is the axle's middle now, in mm", MILLIMETRES)
    left_mm = _ask("How far to the left of the line, in mm (negative to the right)", MILLIMETRES)
    turn = _drive_when_told(
        f"Mark where it points now. It will turn left on the spot about {wheels.TURNS} times: "
        "count the turns.",
        [wheels.turn_on_the_spot(profile)],
        profile,
        port,
        clock,
    )
    turned_deg = _ask(
        f"How far did it turn in all, in degrees (about {wheels.TURNS * 360})", DEGREES
    )
    measured = wheels.HandMeasured(ahead_mm / 1e3, left_mm / 1e3, math.radians(turned_deg))
    return wheels.calibrate_wheels(straight.effort_s[-1], turn.effort_s[-1], measured, profile)


def _drive_when_told(
    instructions: str, legs: Sequence[Leg], profile: Profile, port: Port, clock: Clock
) -> WheelLog:
    tell(instructions)
    click.confirm("Start the wheels?", default=False, abort=True, err=True)
    tell(f"Driving for {sum(leg.duration_s for leg in legs):.0f} s. Ctrl-C stops the wheels.")
    return drive_legs(legs, profile, port, clock)


def _ask(question: str, kind: Number) -> float:
    return float(click.prompt(question, type=kind, err=True))
