"""The watch on motion with four axes, each of which is measured."""

from ....bodies.underwater.dynamics import SURGE, SWAY, YAW, Hull
from ....bodies.underwater.hover_dynamics import HEAVE, HoverDynamics, HoverHull
from ....profile import Profile
from ....util.arrays import Floats
from ..motion_watch import TURN_BY_CABLE, Axis, CableMotionWatch
from . import measurement as field


class HoverMotionWatch(CableMotionWatch):
    axes = (
        Axis(SURGE, ("go ahead", "go astern"), 0.35, 0.3, 1.0),
        Axis(SWAY, ("go to starboard", "go to port"), 0.35, 0.3, 1.0),
        TURN_BY_CABLE._replace(told=0.2, moved=0.2, patience_s=0.6),
        Axis(HEAVE, ("go down", "go up"), 0.1, 0.12, 0.5, is_seen_late=False),
    )
    stuck = Axis(HEAVE, ("go down", "go up"), 0.25, -0.04, 2.0, is_seen_late=False)
    """Its gauge has frozen, or it lies on the bottom. Only the surface may stop a climb."""

    def __init__(self, profile: Profile) -> None:
        super().__init__(profile)
        self._smoothed[self.stuck], self._suspect_s[self.stuck] = (0.0, 0.0), 0.0

    def _judge(self, axis: Axis, speed: float) -> str | None:
        is_sinking = axis.row == HEAVE and self._velocity[HEAVE] > 0
        return super()._judge(axis, speed) or (
            super()._judge(self.stuck, speed) if is_sinking else None
        )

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
