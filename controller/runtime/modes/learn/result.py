"""What a learning run leaves: a new policy, and the scores by which the user chooses."""

import math
from pathlib import Path
from typing import Any, NamedTuple, Self

from ....policy.policy import Policy
from .schedule import WindowScores

CLEAR_ERRORS = 2.5
"""More than the usual two, since neighbouring windows are not quite independent."""
MIN_WINDOWS_TO_JUDGE = 4


class Measured(NamedTuple):
    mean: float
    error: float
    """The mean's standard error."""
    windows: int
    duration_s: float

    @classmethod
    def of(cls, tally: WindowScores, window_s: float) -> Self:
        windows = int(tally.count[0])
        error = float(tally.deviation[0]) / max(windows, 1) ** 0.5
        return cls(round(float(tally.mean[0]), 3), round(error, 3), windows, windows * window_s)

    def __str__(self) -> str:
        if not self.windows:
            return "not measured"
        error = f" +/- {self.error:.2f}" if self.windows > 1 else ""
        return f"{self.mean:.2f}{error} over {self.duration_s:.0f} s"


class Result(NamedTuple):
    policy: Policy | None
    """None if nothing was learnt, or nothing kept."""
    start: Measured
    learnt: Measured
    checked: bool
    """Whether the result itself was driven. If not, its score is that of the probes around it."""
    fallbacks: int
    knobs: dict[str, float]

    @property
    def verdict(self) -> str:
        gain = self.learnt.mean - self.start.mean
        noise = math.hypot(self.start.error, self.learnt.error)
        too_few = min(self.start.windows, self.learnt.windows) < MIN_WINDOWS_TO_JUDGE
        if too_few or abs(gain) <= CLEAR_ERRORS * noise:
            return "not clearly different"
        if gain < 0:
            return "worse"
        return "better" if self.checked else "perhaps better"

    def as_data(self) -> dict[str, Any]:
        return {
            "start_score": self.start._asdict(),
            "learnt_score": self.learnt._asdict(),
            "checked": self.checked,
            "verdict": self.verdict,
            "fallbacks": self.fallbacks,
            "knobs": self.knobs,
        }

    def as_text(self, path: Path | None) -> str:
        lines = [f"Score of the starting policy: {self.start}."]
        if self.fallbacks:
            lines.append(f"Fallbacks to the starting weights: {self.fallbacks}.")
        if path is None:
            why = "nothing beat them" if self.fallbacks else "the run ended too soon"
            return "\n".join([*lines, f"No new policy: {why}."])
        unchecked = "" if self.checked else ", while still exploring"
        knobs = ", ".join(f"{name} {value:g}" for name, value in self.knobs.items())
        lines.insert(1, f"Score of the learnt policy:   {self.learnt}{unchecked}: {self.verdict}.")
        advice = "It drives only once you flash it, or name it with --policy."
        return "\n".join([*lines, f"Changed: {knobs}.", f"Saved as {path}. {advice}"])
