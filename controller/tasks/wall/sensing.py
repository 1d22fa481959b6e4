"""The IR ring as a wall follower uses it: always as if the wall were on the right."""

import numpy as np

from ...profile import Profile
from ...sensors.range.response import ir_signal
from ...util.arrays import Floats

SIDE_DEG, LEAD_DEG, FRONT_DEG = -90, -46, -17
"""The bearings of an e-puck's sensors toward a wall on its right: beside, diagonal and ahead."""


def expected_signal(profile: Profile, gap_m: float | Floats, sensor: int) -> Floats:
    """What one of this robot's sensors gives, above its offset, for its own course's wall."""
    ir = profile.ir
    gain: float = profile.course.reflectance * (ir.gains[sensor] if ir.gains else 1.0)
    return (gain * ir_signal(np.array(gap_m, float, ndmin=1), ir)).reshape(np.shape(gap_m))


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
