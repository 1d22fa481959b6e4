"""The climb under power at the end of a dive."""

from ..hover.settings import Dive as DiveLimits

ASCENT_M_PER_S = 0.3
TIME_MARGIN_S, TIME_ALLOWANCE = 8.0, 1.5
MIN_RISE_M, STALL_S = 0.05, 4.0
"""A climb that gains less than the first in the second has a gauge that cannot be trusted."""


def time_to_surface_s(depth_m: float) -> float:
    """With a margin."""
    return TIME_ALLOWANCE * depth_m / ASCENT_M_PER_S + TIME_MARGIN_S


class Ascent:
    def __init__(self, limits: DiveLimits, deadline_s: float, depth_m: float, t_s: float) -> None:
        self._began_s, self._ends_s = t_s, min(t_s + limits.ascent_s, deadline_s)
        self._highest_m, self._rose_at_s = depth_m, t_s

    def why_give_up(self, depth_m: float, t_s: float) -> str | None:
        """Call it once a tick. None while the thrust may stay on."""
        if depth_m < self._highest_m - MIN_RISE_M:
            self._highest_m, self._rose_at_s = depth_m, t_s
        if t_s - self._rose_at_s > STALL_S:
            return (
                f"it stopped rising at {depth_m:.1f} m deep (it is caught, or its gauge is wrong)"
            )
        if t_s > self._ends_s:
            return f"after a climb of {t_s - self._began_s:.0f} s it is {depth_m:.1f} m deep"
        return None
