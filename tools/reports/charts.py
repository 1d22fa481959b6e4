"""Envelopes to SVG paths. Labels stay HTML, so that they keep their size on a phone."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...controller.util.arrays import Floats
from .digest import Digest
from .signals import FAULT_BAND, Envelope

WIDTH, HEIGHT = 2000, 200
"""Of every chart's viewBox."""
MIN_BAND_WIDTH = 8
FLAT = 1e-4
"""A signal that moves less is drawn level, not blown up into noise."""
TIME_STEPS_S = (
    0.1,
    0.2,
    0.5,
    1,
    2,
    5,
    10,
    20,
    30,
    60,
    120,
    300,
    600,
    1200,
    1800,
    3600,
    7200,
    21_600,
)
MAX_TIME_LABELS = 6

Ranges = dict[tuple[str, str], tuple[float, float]]
"""The span of each (group, chart)."""


class Line(NamedTuple):
    mean: str
    spread: str
    """A stroke from each bin's least value to its greatest."""


class Chart(NamedTuple):
    title: str
    low: str
    high: str
    zero_y: float | None
    lines: dict[str, Line]


class Panel(NamedTuple):
    """Charts on one time axis."""

    groups: dict[str, list[Chart]]
    bands: dict[str, str]
    time_labels: list[tuple[float, str]]
    """Each with its place, in percent of the width."""


def common_ranges(views: Sequence[tuple[Digest, Envelope]]) -> Ranges:
    """So that the same chart has the same scale in every log."""
    ranges: Ranges = {}
    for digest, envelope in views:
        lows, highs = np.fmin.reduce(envelope.low), np.fmax.reduce(envelope.high)
        for signal, low, high in zip(digest.signals, lows, highs, strict=True):
            if np.isfinite(low) and np.isfinite(high):
                floor = 0.0 if signal.group in ("commands", "timing") else low
                least, most = ranges.get(signal[:2], (floor, floor))
                ranges[signal[:2]] = min(least, low), max(most, high)
    return ranges


def draw_panel(digest: Digest, envelope: Envelope, ranges: Ranges | None = None) -> Panel:
    ranges = ranges or common_ranges([(digest, envelope)])
    span_s = envelope.end_s - envelope.start_s
    bin_width = WIDTH * envelope.bin_s / span_s
    charts: dict[tuple[str, str], Chart] = {}
    bands = {}
    columns = envelope.low.T, envelope.mean.T, envelope.high.T
    for signal, lows, means, highs in zip(digest.signals, *columns, strict=True):
        if signal.group == "bands":
            # A fault shows however brief; the others where they fill most of their bin.
            bands[signal.chart] = _bands(highs if signal == FAULT_BAND else means - 0.5, bin_width)
        elif signal[:2] in ranges and np.isfinite(lows).any():
            low, high = ranges[signal[:2]]
            if high - low < FLAT:
                low, high = (0.0, 1.0) if signal.group == "timing" else (low - 1, high + 1)
            scale = HEIGHT / (high - low)
            zero_y = round(high * scale) if low < 0 < high else None
            empty = Chart(signal.chart, _number(low), _number(high), zero_y, {})
            bottoms, middles, tops = (high - np.array([lows, means, highs])) * scale
            line = _line(bottoms, middles, tops, bin_width)
            charts.setdefault(signal[:2], empty).lines[signal.line] = line
    groups: dict[str, list[Chart]] = {}
    for (group, _), chart in charts.items():
        groups.setdefault(group, []).append(chart)
    return Panel(groups, bands, _time_labels(envelope.start_s, span_s))


def clock(t_s: float, decimals: int = 1) -> str:
    """A time in a run, as 12.3 s, 4:05.6 or 1:04:05.6."""
    minutes, seconds = divmod(round(t_s, decimals), 60)
    if not minutes:
        return f"{seconds:.{decimals}f} s"
    hours, minutes = divmod(int(minutes), 60)
    padded = f"{seconds:0{3 + decimals if decimals else 2}.{decimals}f}"
    return f"{hours}:{minutes:02}:{padded}" if hours else f"{minutes}:{padded}"


def _line(bottoms: Floats, means: Floats, tops: Floats, bin_width: float) -> Line:
    """The pen is lifted over bins with no value."""
    steps, spreads, previous = [], [], -2
    heights = np.rint([bottoms, means, tops])
    for index in np.flatnonzero(np.isfinite(heights).all(0)).tolist():
        x, (bottom, mean, top) = round((index + 0.5) * bin_width), map(int, heights[:, index])
        steps.append(f"L{x} {mean}" if index == previous + 1 else f"M{x} {mean}h0")
        if top != bottom:
            spreads.append(f"M{x} {bottom}V{top}")
        previous = index
    return Line("".join(steps), "".join(spreads))


def _bands(flags: Floats, bin_width: float) -> str:
    edges = np.flatnonzero(np.diff(flags > 0, prepend=False, append=False)) * bin_width
    boxes = []
    for left, right in edges.reshape(-1, 2).tolist():
        width = max(round(right - left), MIN_BAND_WIDTH)
        boxes.append(f"M{min(round(left), WIDTH - width)} 0h{width}v{HEIGHT}h-{width}z")
    return "".join(boxes)


def _time_labels(start_s: float, span_s: float) -> list[tuple[float, str]]:
    fitting = (step for step in TIME_STEPS_S if span_s / step <= MAX_TIME_LABELS)
    step_s = next(fitting, span_s / MAX_TIME_LABELS)
    times_s = np.arange(np.ceil(start_s / step_s) * step_s, start_s + 0.97 * span_s, step_s)
    return [
        (round(100 * (t_s - start_s) / span_s, 2), clock(t_s, int(step_s < 1)))
        for t_s in times_s.tolist()
    ]


def _number(value: float) -> str:
    return f"{value:.0f}" if abs(value) >= 100 else f"{round(value, 4) + 0:.3g}"
