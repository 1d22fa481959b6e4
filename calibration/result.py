"""What every kind of calibration gives back."""

from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

import numpy as np

from ..controller.util.arrays import Floats

Verdict = Literal["good", "rough", "poor"]
"""A poor fit is shown, but never written into a profile."""


class Quantity(NamedTuple):
    name: str
    """With its unit. This is its key in JSON."""
    value: float | tuple[float, ...]
    uncertainty: float | tuple[float, ...] | None = None
    """One standard error. None for counts and measures of the fit."""


class Series(NamedTuple):
    label: str
    x: Floats
    y: Floats
    fitted: bool = False
    """A fit is drawn as a line, and measurements as dots."""


class Plot(NamedTuple):
    title: str
    x_label: str
    y_label: str
    series: Sequence[Series]
    shaded: Sequence[tuple[float, float]] = ()
    """Stretches of x that were held back from the fit."""
    log_y: bool = False


class Calibration(NamedTuple):
    estimates: Sequence[Quantity]
    verdict: Verdict
    reason: str
    """What the verdict rests on and, unless it is good, what to record instead."""
    changes: dict[str, dict[str, Any]]
    """New values for the profile, by section and key."""
    plots: Sequence[Plot]
    notes: Sequence[str] = ()

    def to_json(self) -> dict[str, Any]:
        return {estimate.name: estimate.value for estimate in self.estimates} | {
            "uncertainty": {
                estimate.name: estimate.uncertainty
                for estimate in self.estimates
                if estimate.uncertainty is not None
            },
            "verdict": self.verdict,
            "reason": self.reason,
            "notes": list(self.notes),
        }


def judge(*checks: tuple[float, float, float]) -> Verdict:
    """The worst of these (error, most that is good, most that is rough). NaN is poor."""
    if all(error <= good for error, good, _ in checks):
        return "good"
    return "rough" if all(error <= rough for error, _, rough in checks) else "poor"


def rounded(value: Any, digits: int = 4) -> Any:
    """A number or a list of them, with no more significant digits than a profile needs."""
    if np.ndim(value):
        return [rounded(item, digits) for item in value]
    return float(f"{value:.{digits}g}") + 0.0
