"""Scores as text for people, and as plain data for scripts."""

from collections.abc import Mapping

from ..training.scoring import Estimate
from ..training.world import FAILURES
from .text_table import format_table

Scores = Mapping[str, Estimate]
UNITS = {"_m_per_s": "m/s", "_deg_per_s": "deg/s", "_m": "m", "_s": "s"}
YES_OR_NO = (*FAILURES, "reached_end")
BOUNDED_SHARES = (*FAILURES, "centred", "in_band")
SHARES = (*BOUNDED_SHARES, "retention", "_share")


def format_scores(columns: Mapping[str, Scores]) -> str:
    """One row a measure and one column a policy, each mean with its 95% interval."""
    measures = dict.fromkeys(name for scores in columns.values() for name in scores)
    rows = [["", *columns]] + [
        [label(name), *(_cell(name, scores.get(name)) for scores in columns.values())]
        for name in measures
    ]
    return format_table(rows, gap=3)


def format_measures(measures: Mapping[str, float]) -> str:
    """One episode's measures on one line."""
    words = {name: format_value(name, value) for name, value in measures.items()}
    words |= {name: "yes" if measures[name] else "no" for name in YES_OR_NO if name in measures}
    return "; ".join(f"{label(name)}: {word}" for name, word in words.items())


def scores_as_data(scores: Scores) -> dict[str, dict[str, float]]:
    return {name: value._asdict() for name, value in scores.items()}


def label(name: str) -> str:
    for suffix, unit in UNITS.items():
        if name.endswith(suffix):
            return f"{name.removesuffix(suffix).replace('_', ' ')}, {unit}"
    return name.removesuffix("_share").replace("_", " ")


def format_value(name: str, value: float) -> str:
    return f"{value:.1%}" if name.endswith(SHARES) else f"{value:.3f}"


def _cell(name: str, value: Estimate | None) -> str:
    if value is None:
        return "-"
    if name.endswith(BOUNDED_SHARES):
        value = value._replace(low=max(value.low, 0), high=min(value.high, 1))
    mean, low, high = (format_value(name, number) for number in value)
    return f"{mean} ({low} to {high})"
