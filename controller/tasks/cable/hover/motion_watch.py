"""The watch on motion with four axes, each of which is measured."""

import numpy as np

from ....bodies.underwater.dynamics import SURGE, SWAY, YAW, Hull
from ....bodies.underwater.hover_dynamics import HEAVE, HoverDynamics, HoverHull
from ....faults import Faults
from ....profile import Profile
from ....util.arrays import Floats
from ..motion_watch import TURN_BY_CABLE, Axis, CableMotionWatch
from . import measurement as field

SINKING = Axis(
    HEAVE, ("go down", "go up"), told=0.1, moved=0.12, patience_s=0.5, is_seen_late=False
)
STUCK = SINKING._replace(told=0.25, moved=0.04, patience_s=2.0, fault="not_sinking", must_move=True)
"""Its gauge has frozen, or it lies on the bottom. A climb is not judged: the surface stops it."""
STUCK_SHARE_OF_FULL, SETTLED_S, MIN_TOLD_M_PER_S = 0.8, 8.0, 0.06
"""A vehicle with little heave is stuck at this share of the descent that full heave settles at."""


class HoverMotionWatch(CableMotionWatch):
    axes = (
        Axis(SURGE, ("go ahead", "go astern"), told=0.35, moved=0.3, patience_s=1.0),
        Axis(SWAY, ("go to starboard", "go to port"), told=0.35, moved=0.3, patience_s=1.0),
        TURN_BY_CABLE._replace(told=0.2, moved=0.2, patience_s=0.6),
        SINKING,
    )

    def __init__(self, profile: Profile) -> None:
        super().__init__(profile)
        velocity, thrust, full = np.zeros((3, HEAVE + 1))
        full[HEAVE] = profile.limits.max_command[HEAVE]
        for _ in range(round(SETTLED_S / self._period_s)):
            self._hull.advance(velocity, thrust, full, self._period_s)
        told = min(STUCK.told, max(STUCK_SHARE_OF_FULL * velocity[HEAVE], MIN_TOLD_M_PER_S))
        self._stuck = STUCK._replace(told=told)
        self._smoothed[self._stuck], self._suspect_s[self._stuck] = (0.0, 0.0), 0.0

    def _judge(self, axis: Axis, speed: float) -> Faults:
        is_sinking = axis.row == HEAVE and self._velocity[HEAVE] > 0
        faults = super()._judge(axis, speed)
        return super()._judge(self._stuck, speed) if is_sinking and not faults else faults

    def _model(self, profile: Profile) -> tuple[Hull, int]:
        return HoverHull(HoverDynamics.of(profile)), HEAVE + 1

    def _measured(self, last: Floats, now: Floats) -> dict[int, float]:
        per_s, speeds = 1 / self._period_s, super()._measured(last, now)
        if not now[field.AUTOPILOT_CLIMBS]:
            speeds[HEAVE] = float(now[field.DEPTH] - last[field.DEPTH]) * per_s
        if now[field.HAS_MOTION]:
            scale = self._profile.camera.altitude_m * per_s
            speeds[SURGE] = float(now[field.MOVED_AHEAD]) * scale
            speeds[SWAY] = float(now[field.MOVED_STARBOARD]) * scale
            speeds[YAW] = float(now[field.TURNED]) * per_s
        elif now[field.HAS_GYRO]:
            speeds[YAW] = float(now[field.YAW_RATE])
        return speeds
