"""Whether a real run followed a wall, judged from the robot's own readings."""

import math

import numpy as np

from ...interfaces import Following
from ...profile import Profile
from ...util.arrays import Floats
from .sensing import SIDE_DEG, expected_signal, sensors_facing

MIN_BESIDE_SHARE = 0.5
FIRST_SEARCH_TICKS = 60
"""Enough to survey and line up with a wall that is already near."""
IR_SMOOTHING_S = 0.25


class WallFollowing(Following):
    """Only the default state searches. The others always say "tracking", so readings must agree."""

    min_ticks = FIRST_SEARCH_TICKS

    def __init__(self, profile: Profile) -> None:
        ir = profile.ir
        [self._side] = sensors_facing(profile, (SIDE_DEG,))
        self._faintest = float(expected_signal(profile, profile.course.band_m[1], self._side)) / 2
        offset = ir.offsets[self._side] if ir.offsets else ir.offset_range[1]
        self._highest_in_the_open = offset + ir.drift
        self._smoothing = min(1.0, 1 / (profile.control.rate_hz * IR_SMOOTHING_S))
        self._reading, self._lowest, self._highest = math.nan, math.inf, -math.inf
        self._ticks_since_found = self._ticks_beside = 0

    def note(self, status: str, measurement: Floats) -> None:
        reading = float(measurement[self._side])
        before = reading if np.isnan(self._reading) else self._reading
        self._reading = before + (reading - before) * self._smoothing
        self._lowest = min(self._lowest, self._reading)
        self._highest = max(self._highest, self._reading)
        has_met_wall = (
            self._highest > self._highest_in_the_open
            or self._highest - self._lowest > self._faintest
        )
        self._ticks_beside += status == "tracking" and has_met_wall
        self._ticks_since_found += self._ticks_beside > 0

    def shortfall(self) -> str | None:
        if not self._ticks_beside:
            return "it never found a wall"
        beside_share = self._ticks_beside / self._ticks_since_found
        if beside_share < MIN_BESIDE_SHARE:
            return f"it followed the wall only {beside_share:.0%} of the time after finding it"
        return None
