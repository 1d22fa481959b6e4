"""Whether a run did its task, judged from what the robot itself saw and was sent."""

from ..interfaces import Command
from ..profile import Profile
from ..registry import task_of
from ..util.arrays import Floats

SHORTEST_JUDGED_S = 3.0
MIN_DRIVEN_SHARE = 0.5
"""Of the time since the start. The rest went on holds."""


class TaskJudge:
    """Counts the ticks on which the policy drove."""

    def __init__(self, profile: Profile) -> None:
        self._rate_hz, self._body = profile.control.rate_hz, task_of(profile).body
        self._following = task_of(profile).following(profile)
        self._ticks, self._forward = 0, 0.0

    def note(self, status: str, measurement: Floats, sent: Command) -> None:
        self._ticks += 1
        self._forward += self._body.forwardness(sent)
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
