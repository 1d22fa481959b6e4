"""Notices a vehicle that moves against its commands, as one with swapped thrusters does.

The profile's model says how the commands should move it. An axis is suspect while that and the
measured motion are both clear, and opposed.
"""

import math
from collections import deque
from typing import NamedTuple

import numpy as np

from ...bodies.underwater.dynamics import YAW, Dynamics, Hull
from ...faults import Faults
from ...interfaces import Command
from ...profile import Profile
from ...util.arrays import Floats
from .following import SMOOTH_TURN_RAD
from .measurement import FOUND, THETA
from .states.line import late_steps, share_per_step

SMOOTHING_S = 0.4


class Axis(NamedTuple):
    row: int
    """In a velocity."""
    ways: tuple[str, str]
    """Its positive and its negative motion, in words."""
    told: float
    moved: float
    """The least speeds, in m/s or rad/s, that count. Both lie beyond a current or a bend."""
    patience_s: float
    is_seen_late: bool = True
    fault: str = "wrong_way"
    must_move: bool = False
    """It is suspect unless it moves the right way at `moved`, rather than if it moves the other."""


TURN_BY_CABLE = Axis(
    YAW, ("turn to starboard", "turn to port"), told=0.3, moved=0.3, patience_s=0.8
)


class CableMotionWatch:
    """With two axes, the only motion that is measured is the cable's turn in the picture."""

    axes: tuple[Axis, ...] = (TURN_BY_CABLE,)

    def __init__(self, profile: Profile) -> None:
        self._profile, self._period_s = profile, 1 / profile.control.rate_hz
        self._hull, n_rows = self._model(profile)
        self._velocity, self._thrust = np.zeros(n_rows), np.zeros(len(profile.axes))
        self._past = deque([[0.0] * n_rows], late_steps(profile) + 1)
        self._share = share_per_step(self._period_s, SMOOTHING_S)
        self._last: Floats | None = None
        self._smoothed = dict.fromkeys(self.axes, (0.0, 0.0))
        self._suspect_s = dict.fromkeys(self.axes, 0.0)

    def __call__(self, measurement: Floats | None, sent: Command) -> Faults:
        self._hull.advance(self._velocity, self._thrust, np.array(sent), self._period_s)
        self._past.append(self._velocity.tolist())
        last, self._last = self._last, measurement
        if measurement is None or last is None or not any(sent):
            return ()
        speeds = self._measured(last, measurement)
        for axis in self.axes:
            if axis.row in speeds and (faults := self._judge(axis, speeds[axis.row])):
                return faults
        return ()

    def _judge(self, axis: Axis, speed: float) -> Faults:
        told, moved = self._smoothed[axis]
        told += self._share * (self._past[0 if axis.is_seen_late else -1][axis.row] - told)
        moved += self._share * (speed - moved)
        self._smoothed[axis] = told, moved
        onward = math.copysign(1, told) * moved
        is_wrong = onward < (axis.moved if axis.must_move else -axis.moved)
        is_suspect = abs(told) > axis.told and is_wrong
        change_s = self._period_s if is_suspect else -self._period_s
        self._suspect_s[axis] = max(self._suspect_s[axis] + change_s, 0)
        if self._suspect_s[axis] < axis.patience_s:
            return ()
        wanted, other = axis.ways if told > 0 else axis.ways[::-1]
        seen = "stay" if axis.must_move else other
        return ((axis.fault, f"it was told to {wanted}, and was seen to {seen}"),)

    def _model(self, profile: Profile) -> tuple[Hull, int]:
        """And the number of rows in its velocity."""
        return Hull(Dynamics.of(profile)), YAW + 1

    def _measured(self, last: Floats, now: Floats) -> dict[int, float]:
        """Each speed that is known, by its row."""
        turned_rad = float(last[THETA] - now[THETA])
        is_known = last[FOUND] and now[FOUND] and abs(turned_rad) < SMOOTH_TURN_RAD
        return {YAW: turned_rad / self._period_s} if is_known else {}
