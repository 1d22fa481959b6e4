"""Each wheel's radius and the axle, from a straight run and a turn on the spot."""

import math
from typing import NamedTuple

import numpy as np

from ...controller.bodies.wheeled.motion import advance
from ...controller.profile import Profile
from ...controller.util.arrays import Floats
from ...firmware_bridge.errors import PilotfishError
from ..result import Calibration, Plot, Quantity, Series, judge, rounded
from ..uncertainty import SIGMAS_COVERED
from .script import Leg

SHARE = 0.5
"""An e-puck1 times its steps in tenths of a millisecond, which is exact at this speed."""
STRAIGHT_S = 6.0
TURNS = 3
READING_ERRORS = (0.001, 0.002, math.radians(2))
"""Assumed of a ruler and a protractor: ahead, to the left, and turned."""
MAX_AXLE_CHANGE = 1.25
MAX_RADIUS_CHANGE = 1.5
LEAST_SPEED_SPREAD = 0.015


class HandMeasured(NamedTuple):
    """The user's measurements: where the straight run ended, and how far the turn went left."""

    ahead_m: float
    left_m: float
    turned_rad: float


def straight_run(profile: Profile) -> Leg:
    return _leg(1, SHARE * STRAIGHT_S, profile)


def turn_on_the_spot(profile: Profile) -> Leg:
    wheels = profile.wheels
    return _leg(-1, TURNS * math.pi * wheels.axle_m / wheels.top_speed_m_per_s, profile)


def _leg(left_sign: int, effort_s: float, profile: Profile) -> Leg:
    share, rate_hz = min(SHARE, *profile.limits.max_command), profile.control.rate_hz
    return Leg((left_sign * share, share), round(effort_s / max(share, 0.01) * rate_hz) / rate_hz)


def calibrate_planned_runs(measured: HandMeasured, profile: Profile) -> Calibration:
    """For measurements of runs that went exactly to plan."""
    legs = straight_run(profile), turn_on_the_spot(profile)
    straight_s, turn_s = (np.array(leg.command) * leg.duration_s for leg in legs)
    return calibrate_wheels(straight_s, turn_s, measured, profile)


def calibrate_wheels(
    straight_s: Floats, turn_s: Floats, measured: HandMeasured, profile: Profile
) -> Calibration:
    """`straight_s` and `turn_s` are each wheel's commands summed over time: seconds at full."""
    wheels = profile.wheels
    rad_per_s = wheels.top_speed_m_per_s / wheels.radius_m
    straight_rad, turn_rad = straight_s * rad_per_s, turn_s * rad_per_s

    def solve(readings: Floats) -> Floats:
        return _radii_and_axle(straight_rad, turn_rad, HandMeasured(*readings))

    best = solve(np.array(measured))
    errors = np.linalg.norm(
        [solve(measured + slip) - best for slip in np.diag(READING_ERRORS)], axis=0
    )
    radii_m, axle_m = best[:2], float(best[2])
    radius_m = float(radii_m.max())
    _check_plausible(radii_m, axle_m, profile)
    error = float((errors / best).max())
    verdict = judge((error, 0.01, 0.04))
    reason = (
        f"Radii and axle are known to {error:.2%}, if you measured to 1 mm ahead, 2 mm sideways "
        "and 2°. Three readings give three values, so nothing is left to check them by."
    )
    strength = radii_m / radius_m
    notes = []
    if strength.min() < 0.95:
        notes.append(
            f"The {('left', 'right')[strength.argmin()]} wheel gives {strength.min():.0%} of the "
            "other's speed: check its tyre and gears."
        )
    changes = {
        "radius_m": rounded(radius_m),
        "axle_m": rounded(axle_m),
        "strength": rounded(strength),
        "speed_spread": round(math.hypot(SIGMAS_COVERED * error, LEAST_SPEED_SPREAD), 3),
    }
    before = _path_mm(straight_rad * wheels.radius_m * wheels.strength, wheels.axle_m)
    after = _path_mm(straight_rad * radii_m, axle_m)
    series = [
        Series("the profile", before[0], before[1], fitted=True),
        Series("fit", after[0], after[1], fitted=True),
        Series("fit", np.array([measured.ahead_m * 1e3]), np.array([measured.left_m * 1e3])),
    ]
    return Calibration(
        [
            Quantity("radius_m", radius_m, float(errors[radii_m.argmax()])),
            Quantity("axle_m", axle_m, float(errors[2])),
            Quantity("wheel_radii_m", tuple(radii_m.tolist()), tuple(errors[:2].tolist())),
            Quantity("strength", tuple(strength.tolist())),
        ],
        verdict,
        reason
        if verdict == "good"
        else f"{reason} Mend the weak wheel, so that the run is straighter.",
        {"wheels": changes},
        [Plot("The straight run", "ahead, mm", "to the left, mm", series)],
        notes,
    )


def _radii_and_axle(straight_rad: Floats, turn_rad: Floats, measured: HandMeasured) -> Floats:
    """Unequal wheels drive an arc, whose chord points halfway through its turn."""
    half_veer = math.atan2(measured.left_m, measured.ahead_m)
    arc_m = math.hypot(measured.ahead_m, measured.left_m) / np.sinc(half_veer / math.pi)
    turning = np.array([straight_rad, turn_rad]) * (-1, 1)
    radii_per_axle = np.linalg.solve(turning, [2 * half_veer, measured.turned_rad])
    axle_m = 2 * arc_m / (straight_rad @ radii_per_axle + 1e-12)
    return np.append(radii_per_axle * axle_m, axle_m)


def _check_plausible(radii_m: Floats, axle_m: float, profile: Profile) -> None:
    wheels = profile.wheels
    if not 1 / MAX_RADIUS_CHANGE < radii_m.max() / wheels.radius_m < MAX_RADIUS_CHANGE:
        raise PilotfishError(
            f"That distance means wheels of {radii_m.max() * 1e3:.3g} mm radius, against "
            f"{wheels.radius_m * 1e3:.3g} mm in the profile. Give it in millimetres; or, if the "
            "wheels really are that size, first put a ruler's value into wheels.radius_m."
        )
    if not 1 / MAX_AXLE_CHANGE < axle_m / wheels.axle_m < MAX_AXLE_CHANGE:
        raise PilotfishError(
            f"That turn means an axle of {axle_m * 1e3:.3g} mm, against {wheels.axle_m * 1e3:.3g} "
            f"mm in the profile. Give the whole angle, about {TURNS * 360}°, counting each full "
            "turn; or first put a ruler's value into wheels.axle_m."
        )


def _path_mm(rolled_m: Floats, axle_m: float, n_points: int = 50) -> Floats:
    poses = np.zeros((n_points + 1, 3, 1))
    left_m, right_m = rolled_m[:, None] / n_points
    for index in range(n_points):
        poses[index + 1] = poses[index]
        advance(poses[index + 1], left_m, right_m, axle_m)
    return poses[:, :2, 0].T * 1e3
