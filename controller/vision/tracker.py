"""Finds the cable in a frame, and holds on to the same cable from one frame to the next."""

import math
from collections.abc import Iterator

import numpy as np

from ..arrays import Floats, Frame
from ..measurement import DETECTOR_FIELDS
from ..profile.camera import Camera
from .band import Band, Sighting
from .geometry import MAX_RANGE_ALTITUDES, View, shares_of
from .picture import Picture
from .propose import propose
from .trace import trace

GUESSES = 5
LOCK_SCORE = 27.0
HOLD_SCORE = 0.6 * LOCK_SCORE
"""Less will do for a cable that is where it was, and looks as it did."""
FADED_SHARE = 0.6
"""A score that falls to this share of the last may mean that the cable moved out of the strips."""
MEMORY_FRAMES = 20
"""After this many frames without the followed cable, any cable will do."""
TURN_RAD, TURN_PER_MISS_RAD = 0.4, 0.02
SHIFT_SHARE, SHIFT_PER_MISS_SHARE = 0.15, 0.04

_STATIONS = np.linspace(-1, 1, 17)


class CableTracker:
    def __init__(self, camera: Camera) -> None:
        self._view = View(camera)
        self.reset()

    def reset(self) -> None:
        """Forget the followed cable, so that the next frame is judged on its own."""
        self._followed: Sighting | None = None
        self._misses = 0
        self._size = 0, 0

    def measure(self, frame: Frame) -> Floats:
        """The `DETECTOR_FIELDS` of a grey or BGR frame of any size."""
        picture = Picture(frame)
        size = picture.width, picture.height
        if size != self._size or self._misses >= MEMORY_FRAMES:
            self.reset()
            self._size = size
        if self._followed is None:
            sighting = next(_search(picture, LOCK_SCORE), None)
        else:
            sighting = self._follow(picture, self._followed)
        measurement = None if sighting is None else self._on_bottom(sighting)
        if measurement is None:
            self._misses += 1
            return np.zeros(len(DETECTOR_FIELDS))
        self._followed, self._misses = sighting, 0
        return measurement

    def _follow(self, picture: Picture, last: Sighting) -> Sighting | None:
        def is_same(sighting: Sighting) -> bool:
            return self._is_near(last.band, sighting.band) and _looks_alike(last, sighting)

        held = next(filter(is_same, trace(picture, [last.band], HOLD_SCORE)), None)
        if held is not None and held.score > max(FADED_SHARE * last.score, LOCK_SCORE):
            return held
        guesses = [band for band in propose(picture, 4 * GUESSES) if self._is_near(last.band, band)]
        needed = LOCK_SCORE if held is None else held.score
        return next(filter(is_same, trace(picture, guesses[:GUESSES], needed)), held)

    def _is_near(self, last: Band, band: Band) -> bool:
        """Within what the vehicle can have turned and drifted since the cable was last seen."""
        turn_rad = math.acos(min(abs(last.dx * band.dx + last.dy * band.dy), 1))
        shift = abs((band.x - last.x) * last.dy - (band.y - last.y) * last.dx) / max(self._size)
        return (
            turn_rad < TURN_RAD + TURN_PER_MISS_RAD * self._misses
            and shift < SHIFT_SHARE + SHIFT_PER_MISS_SHARE * self._misses
        )

    def _on_bottom(self, sighting: Sighting) -> Floats | None:
        """None for a line that is not on the bottom within range, such as one above the horizon."""
        band, view = sighting.band, self._view
        along = _STATIONS * sighting.half_length
        shares = shares_of(band.points(along, band.curve * along**2), *self._size)
        points_m = view.to_bottom(shares)
        reach_m = view.lens_m[0] + MAX_RANGE_ALTITUDES * view.camera.altitude_m
        points_m = points_m[points_m[:, 0] < reach_m]
        if len(points_m) < 3:
            return None
        start_m, end_m = points_m[0], points_m[-1]
        progress = points_m @ (end_m - start_m)
        halfway = (progress[0] + progress[-1]) / 2
        middle_m = np.array([np.interp(halfway, progress, axis) for axis in points_m.T])
        theta, xg, yg, bend = map(float, view.describe(start_m, middle_m, end_m))
        rho = xg * math.cos(theta) - yg * view.half_length / view.half_width * math.sin(theta)
        # The straight line that fits a parabola best lies a third of the way to its chord.
        ends = band.points(along[[0, -1]], band.curve * sighting.half_length**2 / 3)
        width = 2 * band.half_width / self._size[0]
        confidence = sighting.score / (sighting.score + LOCK_SCORE)
        line = shares_of(ends, *self._size).ravel()
        return np.array([1, theta, xg, yg, bend, rho, width, confidence, *line])


def _search(picture: Picture, min_score: float) -> Iterator[Sighting]:
    return trace(picture, propose(picture, GUESSES), min_score)


def _looks_alike(last: Sighting, sighting: Sighting) -> bool:
    """Widths are compared at one place, since perspective makes a band taper."""
    was, band = last.band, sighting.band
    along = (band.x - was.x) * was.dx + (band.y - was.y) * was.dy
    widths = max(was.half_width + was.taper * along, 0) + 1, band.half_width + 1
    return max(widths) < 1.8 * min(widths) and float(last.colour @ sighting.colour) > 0.3
