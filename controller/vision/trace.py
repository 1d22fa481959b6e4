"""From guessed bands to sightings: follow both sides, weigh the evidence, fit the shape.

Each side is resampled into a strip, with stations along it and offsets across it. Arrays are
(bands, sides, stations, offsets), or their leading axes.
"""

import math
from collections.abc import Iterator, Sequence

import cv2
import numpy as np

from ..arrays import Floats, Ints
from .band import Band, Sighting
from .picture import NOISE_FLOOR, Picture

STATIONS, OFFSETS, SECTIONS = 64, 15, 16
MIN_HALF_SPAN = 55.0
ALIGNMENT = 8.0
"""A gradient that is 1 / sqrt(this) rad off the side's normal counts half."""
ROUGHNESS = 6.0
"""A step counts half when its square is this many times that of the nearby texture."""
CHANCE_EVIDENCE = 0.33
"""What a stretch of bare bottom reaches, on the path that suits it best."""
WEAKER_SIDE_SHARE = 0.5
WIDTH_COST = 0.25
CONTRAST_POWER, MAX_CONTRAST = 0.6, 20.0
STRETCH_STATIONS = 11
STIFFNESS = 0.3
SMOOTH = 5

_ALONG = np.linspace(-1, 1, STATIONS, dtype=np.float32)
_ACROSS = np.arange(OFFSETS, dtype=np.float32) - OFFSETS // 2
_SIDES = np.array([[-1], [1]], np.float32)
_STRIP_BASIS = np.array(
    np.broadcast_arrays(1, _ALONG[:, None], _ALONG[:, None] ** 2, _ACROSS), np.float32
).reshape(4, -1)
_BOWS = np.array([0, -2, 2, -4, 4, -6, 6], np.float32)
_SLOPES = np.array([0, -1, 1, -2, 2, -3, 3, -4.5, 4.5], np.float32)


def _paths(along: Floats) -> Floats:
    """Every course that a side may take through its strip, grouped by bow."""
    bowed = _BOWS[:, None, None, None] * (along**2 - 0.5)
    paths: Floats = bowed + _SLOPES[:, None, None] * along + np.arange(-4, 5)[:, None]
    return paths.reshape(-1, len(along))


_PATHS = _paths(_ALONG)
_PATH_CELLS = np.clip(np.rint(_PATHS) + OFFSETS // 2, 1, OFFSETS - 2).astype(np.intp)
_SECTION_PATHS = _paths(_ALONG.reshape(SECTIONS, -1).mean(1))
_PATH_WEIGHTS = np.ascontiguousarray(
    np.maximum(1 - np.abs(_SECTION_PATHS[..., None] - _ACROSS), 0).reshape(len(_PATHS), -1).T,
    np.float32,
)
_ROW_OF_THREE = np.ones((1, 3), np.uint8)
_FIT_BASIS = np.array(
    np.broadcast_arrays(1, _ALONG, _ALONG**2, _SIDES, _SIDES * _ALONG), float
).reshape(5, -1)


def trace(picture: Picture, bands: Sequence[Band], min_score: float) -> Iterator[Sighting]:
    """The bands that score at least `min_score`, fitted to the picture, the best first."""
    if not bands:
        return
    spans = [band.span(picture.width, picture.height) for band in bands]
    layouts = np.array([_layout(band, *span) for band, span in zip(bands, spans, strict=True)])
    strips, inside = _sample_strips(picture, layouts)
    colours = _colour_steps(picture, strips, inside)
    spacing = np.hypot(layouts[:, 2], layouts[:, 3]) * (2 / (STATIONS - 1))
    steps, evidence = _side_evidence(strips, colours @ picture.axes, spacing, inside)

    paths = _best_paths(evidence)
    cells = _PATH_CELLS[paths] + np.arange(0, evidence.size, OFFSETS).reshape(inside.shape)
    nearby = cv2.dilate(evidence.reshape(-1, OFFSETS), _ROW_OF_THREE)
    on_path = (evidence.take(cells) + nearby.take(cells)) / 2
    guessed = (layouts[:, 4:9] @ _FIT_BASIS).reshape(inside.shape)
    course = guessed + _PATHS[paths]
    widths = course[:, 1] - course[:, 0]
    both = WEAKER_SIDE_SHARE * on_path.min(1) + (1 - WEAKER_SIDE_SHARE) / 2 * on_path.sum(1)
    both *= widths > 0.5

    # Only stretches that beat chance count, so a buried one costs nothing.
    surplus = cv2.blur(both, (STRETCH_STATIONS, 1), borderType=cv2.BORDER_CONSTANT)
    surplus = np.maximum(surplus - CHANCE_EVIDENCE, 0)
    total = surplus.sum(1) + 1e-6
    step_on_path = steps.take(cells)
    contrast = (step_on_path * surplus[:, None]).sum(2).min(1) / total
    support = total * spacing - WIDTH_COST * (widths * surplus).sum(1) / total
    scores = support * np.clip(contrast / picture.clutter, 0, MAX_CONTRAST) ** CONTRAST_POWER

    for index in np.argsort(-scores).tolist():
        if scores[index] < min_score:
            break
        weight = on_path[index] * np.clip(step_on_path[index] / contrast[index], 0, 1)
        weight *= surplus[index] > 0
        sides = guessed[index] + _peak_offsets(steps, cells[index])
        band, half_length = _fit(layouts[index], sides, weight * weight)
        colour = np.linalg.solve(picture.axes, colours[index])
        colour /= math.hypot(*colour)
        yield Sighting(band, half_length, float(scores[index]), colour)


def _layout(band: Band, first: float, last: float) -> list[float]:
    """The strip's middle, the vector to its end, and the sides' offsets in `_FIT_BASIS`."""
    x, y, dx, dy, half_width, taper, curve = band
    middle, half = (first + last) / 2, max((last - first) / 2, MIN_HALF_SPAN)
    axis = [x + middle * dx, y + middle * dy, half * dx, half * dy]
    centre = [curve * middle**2, 2 * curve * middle * half, curve * half**2]
    return [*axis, *centre, max(half_width + taper * middle, 0.8), taper * half]


def _sample_strips(picture: Picture, layouts: Floats) -> tuple[Floats, Floats]:
    """The strips in BGR, and 1 for each station that lies inside the picture."""
    terms = []
    for x, y, to_x, to_y, shift, slope, bow, half_width, taper in layouts.tolist():
        half = math.hypot(to_x, to_y)
        for start, to_end, out in ((x, to_x, to_y / half), (y, to_y, -to_x / half)):
            for side in (-1, 1):
                constant, linear = shift + side * half_width, slope + side * taper
                terms.append([start + out * constant, to_end + out * linear, out * bow, out])
    by_axis = np.array(terms, np.float32).reshape(-1, 2, 2, 4).swapaxes(0, 1).reshape(-1, 4)
    columns, rows = (by_axis @ _STRIP_BASIS).reshape(2, -1, STATIONS * OFFSETS)
    strips = cv2.remap(picture.pixels, columns, rows, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)
    on_side = np.s_[:, OFFSETS // 2 :: OFFSETS]
    inside = (np.abs(columns[on_side] - (picture.width - 1) / 2) < picture.width / 2 - 1.5) & (
        np.abs(rows[on_side] - (picture.height - 1) / 2) < picture.height / 2 - 1.5
    )
    return (
        np.asarray(strips, np.float32).reshape(-1, 2, STATIONS, OFFSETS, 3),
        inside.reshape(-1, 2, STATIONS).astype(np.float32),
    )


def _colour_steps(picture: Picture, strips: Floats, inside: Floats) -> Floats:
    """The unit step onto each band, in the picture's channels, on which most stations agree."""
    steps = strips[..., OFFSETS // 2 - 1, :] - strips[..., OFFSETS // 2 + 1, :]
    steps = steps.reshape(len(strips), -1, 3) @ picture.axes.T
    sizes = np.sqrt(np.einsum("bsc,bsc->bs", steps, steps))
    weights = (inside * _SIDES).reshape(sizes.shape) / (sizes + 4 * picture.clutter)
    colours: Floats = (weights[:, None] @ steps)[:, 0]
    colours /= np.sqrt((colours * colours).sum(1, keepdims=True)) + 1e-9
    return colours


def _side_evidence(
    strips: Floats, mixes: Floats, spacing: Floats, inside: Floats
) -> tuple[Floats, Floats]:
    """The gradient toward the band's middle, and from 0 to 1 how much each cell is like a side."""
    shape = strips.shape[:-1]
    shades = (strips.reshape(len(strips), -1, 3) @ mixes[..., None]).reshape(-1, OFFSETS)
    shades = cv2.blur(shades, (1, SMOOTH))
    across = cv2.Sobel(shades, -1, 1, 0).reshape(shape) * (inside * _SIDES / -8)[..., None]
    along = cv2.Sobel(shades, -1, 0, 1).reshape(len(strips), -1)
    along *= (1 / 8 / spacing[:, None]).astype(np.float32)
    along = np.square(along).reshape(-1, OFFSETS)
    against = cv2.addWeighted(along, ALIGNMENT, cv2.blur(along, (9, 9)), ROUGHNESS, NOISE_FLOOR**2)
    steps = np.maximum(across, 0)
    squares = steps * steps
    return steps, squares / (squares + against.reshape(shape))


def _best_paths(evidence: Floats) -> Ints:
    """Each side's path. The two share their bow, as the sides of one cable do."""
    count = len(evidence)
    sections = cv2.resize(
        evidence.reshape(-1, OFFSETS), (OFFSETS, count * 2 * SECTIONS), interpolation=cv2.INTER_AREA
    )
    merits = np.square(sections).reshape(count * 2, -1) @ _PATH_WEIGHTS
    merits = merits.reshape(count, 2, len(_BOWS), -1)
    bows = (merits.max(3).sum(1) * (1 - 0.01 * np.abs(_BOWS))).argmax(1)
    paths: Ints = merits[np.arange(count), :, bows].argmax(2) + bows[:, None] * merits.shape[3]
    return paths


def _peak_offsets(steps: Floats, cells: Ints) -> Floats:
    """Where the gradient peaks beside each cell, to a fraction of a pixel."""
    before, at, after = (steps.take(cells + shift) ** 2 for shift in (-1, 0, 1))
    peak: Floats = (after - before) / (before + at + after + 1e-9)
    return peak + (cells % OFFSETS - OFFSETS // 2)


def _fit(layout: Floats, sides: Floats, weight: Floats) -> tuple[Band, float]:
    """The band through the sides' points, and half its visible length."""
    per_station = weight.sum(0)
    seen = _ALONG[per_station > 0.25 * per_station.max()]
    middle, reach = float(seen[0] + seen[-1]) / 2, float(seen[-1] - seen[0] + 0.03) / 2
    weighted = _FIT_BASIS * weight.ravel()
    # A short stretch says little of bend and taper: they are drawn toward none.
    normal = weighted @ _FIT_BASIS.T + np.diag([1e-6, 1e-6, STIFFNESS, 1e-6, STIFFNESS])
    shift, slope, bow, half_width, taper = np.linalg.solve(
        normal, weighted @ sides.ravel()
    ).tolist()

    x, y, to_x, to_y = layout[:4].tolist()
    half = math.hypot(to_x, to_y)
    offset = (shift + slope * middle + bow * middle**2) / half
    turn = (slope + 2 * bow * middle) / half
    stretch = math.hypot(1, turn)
    band = Band(
        x=x + middle * to_x + offset * to_y,
        y=y + middle * to_y - offset * to_x,
        dx=(to_x + turn * to_y) / (half * stretch),
        dy=(to_y - turn * to_x) / (half * stretch),
        half_width=max(half_width + taper * middle, 0.8),
        taper=taper / half,
        curve=bow / half**2,
    )
    return band, reach * half * stretch
