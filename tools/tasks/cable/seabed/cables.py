"""Cables and debris lying on the rendered bottom."""

import math
from collections.abc import Callable, Collection, Sequence
from typing import NamedTuple

import cv2
import numpy as np

from .....controller.util.arrays import Floats, Frame, Ints

STEP_M = 0.02
CLEAR_START_M = 2.0
"""Nothing else lies this near the start, where no detector could know which line is meant."""
COLOURS_BGR = ((35, 38, 40), (70, 75, 70), (235, 240, 240), (40, 200, 235), (40, 95, 225))
_SUBPIXEL_BITS = 4

Stretches = Sequence[tuple[float, float]]


class Strand(NamedTuple):
    centre_m: Floats
    """(points, 2), one every STEP_M."""
    sides_m: Floats
    """(2, points, 2): from the centre to each side. Zero where it is buried."""
    colour: Floats

    def draw(self, frame: Frame, shown: Ints, project: Callable[[Floats], Floats]) -> None:
        """Draw the points whose indices are `shown`: the body, then the light along its top."""
        reach = np.array([1, 0.45])[:, None, None, None]
        pixels = project(self.centre_m[shown] + reach * self.sides_m[:, shown])
        corners = (np.clip(pixels, -4000, 4000) * 2**_SUBPIXEL_BITS).astype(np.int32)
        for run in np.split(corners, np.flatnonzero(np.diff(shown) > 1) + 1, axis=2):
            for (left, right), light in zip(run, (0.88, 1.0), strict=True):
                outline, colour = np.vstack([left, right[::-1]]), (self.colour * light).tolist()
                cv2.fillPoly(frame, [outline], colour, cv2.LINE_AA, _SUBPIXEL_BITS)


def lay_strands(
    cable_xy_m: Floats,
    rng: np.random.Generator,
    hardships: Collection[str],
    start_xy_m: Sequence[float],
    buried_m: Stretches,
) -> list[Strand]:
    """The cable and whatever lies near it, in drawing order."""
    centre_m = _resample(cable_xy_m)
    away = np.flatnonzero(np.hypot(*(centre_m - start_xy_m).T) > CLEAR_START_M)

    def places(mean_spacing_m: float) -> list[int]:
        per_place = round(mean_spacing_m / STEP_M)
        starts = range(0, len(away) - per_place + 1, per_place)
        return [int(away[start + rng.integers(per_place * 3 // 4)]) for start in starts]

    roughness = rng.uniform(0.05, 0.15) * ("growth" in hardships)
    strands = [_strand(centre_m, rng, roughness)]
    if "burial" in hardships:
        spots = [(at * STEP_M, at * STEP_M + rng.uniform(0.1, 0.4)) for at in places(4)]
        buried_m = [*buried_m, *spots]
    for start_m, end_m in buried_m:
        strands[0].sides_m[:, max(round(start_m / STEP_M), 0) : round(end_m / STEP_M)] = 0
    if "crossings" in hardships:
        for at in places(10):
            turn = rng.uniform(0.7, math.pi - 0.7)
            strands.append(_strand(_beside(centre_m, at, 0, turn, 4), rng, roughness))
    if "debris" in hardships:
        for at in places(5):
            offset_m, length_m = rng.choice([-1, 1]) * rng.uniform(0.2, 0.5), rng.uniform(0.1, 0.4)
            stick_m = _beside(centre_m, at, offset_m, rng.uniform(0, math.pi), length_m)
            strands.insert(0, _strand(stick_m, rng, roughness))
    return strands


def _resample(line_m: Floats) -> Floats:
    along_m = np.r_[0, np.hypot(*np.diff(line_m, axis=0).T).cumsum()]
    stations_m = np.arange(0, along_m[-1] + STEP_M, STEP_M)
    return np.stack([np.interp(stations_m, along_m, axis) for axis in line_m.T], 1)


def _beside(centre_m: Floats, at: int, offset_m: float, turn: float, length_m: float) -> Floats:
    """A straight line, offset and turned from the cable at one of its points."""
    dx, dy = centre_m[max(at, 1)] - centre_m[max(at, 1) - 1]
    heading = math.atan2(dy, dx)
    middle_m = centre_m[at] + offset_m * np.array([-math.sin(heading), math.cos(heading)])
    half_m = length_m / 2 * np.array([math.cos(heading + turn), math.sin(heading + turn)])
    return _resample(np.array([middle_m - half_m, middle_m + half_m]))


def _strand(centre_m: Floats, rng: np.random.Generator, roughness: float) -> Strand:
    radius_m = math.exp(rng.uniform(math.log(0.008), math.log(0.04)))
    colour = COLOURS_BGR[rng.integers(len(COLOURS_BGR))] * rng.uniform(0.9, 1.05, 3)
    tangents = np.gradient(centre_m, axis=0)
    normals = tangents[:, ::-1] * (-1, 1) / (np.hypot(*tangents.T)[:, None] + 1e-12)
    radii_m = radius_m + min(radius_m, 0.02) * roughness * rng.normal(size=(2, len(centre_m)))
    return Strand(centre_m, (radii_m * [[1], [-1]])[..., None] * normals, colour)
