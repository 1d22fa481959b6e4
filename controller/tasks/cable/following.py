"""Whether a real run followed its cable, judged from the robot's own frames."""

import math

from ...interfaces import Following
from ...util.arrays import Floats
from .measurement import FOUND, THETA

ALONG_RAD = math.radians(45)
MIN_ALONG_SHARE = 0.75
"""On the emulator, sound vehicles reach 93%, and those with swapped thrusters 66% at most."""
SMOOTH_TURN_RAD = 0.5
"""A larger change of the cable's angle in one tick is another line, not a turn."""


class CableFollowing(Following):
    """A line looks the same from both ends, so the half turns are counted as they are made."""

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
