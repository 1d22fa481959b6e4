"""The wheeled robot's equations: how it moves, and what its IR sensors answer."""

import numpy as np

from ..profile import Profile
from ..tasks.wall.settings import Infrared
from ..util.arrays import Floats


def advance(pose: Floats, left_m: Floats, right_m: Floats, axle_m: float) -> None:
    """Roll each wheel by a short distance. `pose` is x, y and heading on its first axis."""
    half_turn = (right_m - left_m) * (0.5 / axle_m)
    forward_m = (left_m + right_m) * 0.5
    pose[2] += half_turn
    pose[0] += forward_m * np.cos(pose[2])
    pose[1] += forward_m * np.sin(pose[2])
    pose[2] += half_turn


def ir_signal(gap_m: Floats, ir: Infrared) -> Floats:
    """The signal, without offset or noise, of a wall this far from the body along the ray.

    It is peak / (1 + (gap / half_distance) ** falloff), lowered to end at zero at the range.
    """
    at_range = ir.peak / (1 + (ir.range_m / ir.half_distance_m) ** ir.falloff)
    signal: Floats = gap_m.clip(0, ir.range_m)
    signal *= 1 / ir.half_distance_m
    signal **= ir.falloff
    signal += 1
    signal = ir.peak / signal
    signal -= at_range
    return signal


def expected_signal(profile: Profile, gap_m: float | Floats, sensor: int) -> Floats:
    """What one of this robot's sensors gives, above its offset, for its own course's wall."""
    ir = profile.ir
    gain = profile.course.reflectance * (ir.gains[sensor] if ir.gains else 1.0)
    return (gain * ir_signal(np.array(gap_m, float, ndmin=1), ir)).reshape(np.shape(gap_m))


def cruise_share(profile: Profile) -> float:
    """The cruising speed as a share of a full command, within the profile's limits.

    Scaling to a limit keeps the difference between the wheels, where clipping would not.
    """
    share = profile.control.cruise_m_per_s / profile.wheels.top_speed_m_per_s
    return max(1e-3, min(share, *profile.limits.max_command))


def forward_sensors(profile: Profile) -> list[int]:
    """Those that the reflex against obstacles watches."""
    return [sensor for sensor, angle in enumerate(profile.ir.angles_deg) if abs(angle) <= 60]


def sensor_bearings_deg(profile: Profile) -> Floats:
    """The sensors' angles as if the wall were on the right, so that one rule serves both sides."""
    bearings_deg: Floats = np.array(profile.ir.angles_deg) * (
        1 if profile.course.side == "right" else -1
    )
    return bearings_deg


def sensors_facing(profile: Profile, bearings_deg: tuple[float, ...]) -> list[int]:
    """The sensor that looks most nearly along each bearing, with the wall on the right."""
    apart = sensor_bearings_deg(profile) - np.array(bearings_deg)[:, None]
    nearest: list[int] = np.abs((apart + 180) % 360 - 180).argmin(1).tolist()
    return nearest
