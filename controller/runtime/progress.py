"""Whether a run did its task, judged from what the robot itself saw and was sent."""

import math
from typing import Protocol

import numpy as np

from ..pilot import Command
from ..profile import Profile
from ..tasks.cable.measurement import FOUND, THETA
from ..tasks.wall.sensing import expected_signal, sensors_facing
from ..util.arrays import Floats

SHORTEST_JUDGED_S = 3.0
MIN_DRIVEN_SHARE = 0.5
"""Of the time since the start. The rest went on holds."""

ALONG_RAD = math.radians(45)
MIN_ALONG_SHARE = 0.75
"""On the emulator, sound vehicles reach 93%, and those with swapped thrusters 66% at most."""
SMOOTH_TURN_RAD = 0.5
"""A larger change of the cable's angle in one tick is another line, not a turn."""

MIN_BESIDE_SHARE = 0.5
FIRST_SEARCH_TICKS = 60
"""Enough to survey and line up with a wall that is already near."""
IR_SMOOTHING_S = 0.25


class Following(Protocol):
    min_ticks: int
    """A run with fewer is too short to judge."""

    def note(self, status: str, measurement: Floats) -> None:
        """Take one driven tick."""

    def shortfall(self) -> str | None:
        """What it failed to do, as a clause. None if nothing."""


class Progress:
    """Counts the ticks on which the policy drove."""

    def __init__(self, profile: Profile) -> None:
        self._rate_hz, self._is_cable = profile.control.rate_hz, profile.task == "cable"
        self._following: Following = CableFollowing() if self._is_cable else WallFollowing(profile)
        self._ticks, self._forward = 0, 0.0

    def note(self, status: str, measurement: Floats, sent: Command) -> None:
        self._ticks += 1
        self._forward += sent[0] if self._is_cable else sent[0] + sent[1]
        self._following.note(status, measurement)

    def is_too_short(self, elapsed_s: float) -> bool:
        return elapsed_s < max(SHORTEST_JUDGED_S, self._following.min_ticks / self._rate_hz)

    def shortfall(self, elapsed_s: float) -> str | None:
        driven_share = self._ticks / self._rate_hz / elapsed_s
        if driven_share < MIN_DRIVEN_SHARE:
            return f"faults let it drive only {driven_share:.0%} of the time"
        return self._following.shortfall() or (
            None if self._forward > 0 else "its commands did not take it forward"
        )


class CableFollowing:
    """A line looks the same from both ends, so the half turns are counted as they are made."""

    min_ticks = 0

    def __init__(self) -> None:
        self._ticks = self._ticks_along = 0
        self._theta_rad = 0.0
        self._is_turned_round = self._is_turning_round = self._is_searching = False

    def note(self, status: str, measurement: Floats) -> None:
        self._ticks += 1
        self._is_searching = status == "searching"
        if not measurement[FOUND]:
            return
        change_rad = abs(float(measurement[THETA]) - self._theta_rad)
        self._theta_rad = float(measurement[THETA])
        if change_rad > math.pi - SMOOTH_TURN_RAD:  # From +90 degrees to -90, or back.
            self._is_turning_round = not self._is_turning_round
        elif change_rad > SMOOTH_TURN_RAD:
            self._is_turning_round = False
        if abs(self._theta_rad) < ALONG_RAD:
            self._is_turned_round ^= self._is_turning_round
            self._is_turning_round = False
            self._ticks_along += not self._is_turned_round

    def shortfall(self) -> str | None:
        along_share = self._ticks_along / self._ticks
        if along_share < MIN_ALONG_SHARE:
            return (
                f"it was heading along the cable only {along_share:.0%} of the time, and needs "
                f"{MIN_ALONG_SHARE:.0%}"
            )
        if self._is_turned_round:
            return "it turned round, and ran back along the cable"
        return "it had lost the cable, and was searching" if self._is_searching else None


class WallFollowing:
    """Only the default state searches. The others always say "tracking", so readings must agree."""

    min_ticks = FIRST_SEARCH_TICKS

    def __init__(self, profile: Profile) -> None:
        ir = profile.ir
        [self._side] = sensors_facing(profile, (-90,))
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
