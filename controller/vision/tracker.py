"""Finds the cable in a frame, and holds on to the same cable from one frame to the next."""

import math
from bisect import bisect_left
from collections.abc import Iterator

import numpy as np

from ..arrays import Floats, Frame
from ..measurement import DETECTOR_FIELDS
from ..profile.camera import Camera
from .band import Band, Sighting
from .geometry import MAX_RANGE_ALTITUDES, Point, View
from .picture import Picture
from .propose import propose
from .trace import trace

GUESSES = 5
RIVAL_SHARE = 0.7
LOCK_SCORE = 30.0
HOLD_SCORE = 0.6 * LOCK_SCORE
"""Less will do for a cable that is where it was, and looks as it did."""
FADED_SHARE = 0.6
"""A score that falls to this share of the last may mean that the cable moved out of the strips."""
MEMORY_FRAMES = 20
"""After this many frames without the followed cable, any cable will do."""
TURN_RAD, TURN_PER_MISS_RAD = 0.4, 0.02
SHIFT_SHARE, SHIFT_PER_MISS_SHARE = 0.15, 0.04

_STATIONS = np.linspace(-1, 1, 11).tolist()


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
        guesses = [
            band for band in propose(picture, 4 * GUESSES, 0.3) if self._is_near(last.band, band)
        ]
        needed = LOCK_SCORE if held is None else held.score
        return next(filter(is_same, trace(picture, guesses[:GUESSES], needed)), held)

    def _is_near(self, last: Band, band: Band) -> bool:
        """Within what the vehicle can have turned and drifted since the cable was last seen."""
        max_turn_rad = TURN_RAD + TURN_PER_MISS_RAD * self._misses
        max_shift = (SHIFT_SHARE + SHIFT_PER_MISS_SHARE * self._misses) * max(self._size)
        return last.turn_rad(band) < max_turn_rad and last.distance(band) < max_shift

    def _on_bottom(self, sighting: Sighting) -> Floats | None:
        """None for a line that is not on the bottom within range, such as one above the horizon."""
        band, view = sighting.band, self._view
        width, height = self._size

        def shares(along: float, across: float) -> tuple[float, float]:
            x, y = band.point(along * sighting.half_length, across * sagitta)
            return (x + 0.5) / width, (y + 0.5) / height

        sagitta = band.curve * sighting.half_length**2
        on_bottom_m = view.to_bottom(np.array([shares(along, along**2) for along in _STATIONS]))
        reach_m = view.camera.forward_m + MAX_RANGE_ALTITUDES * view.camera.altitude_m
        points_m = [point for point in on_bottom_m.tolist() if point[0] < reach_m]
        if len(points_m) < 3:
            return None
        theta, xg, yg, bend = view.describe(points_m[0], _halfway(points_m), points_m[-1])
        rho = xg * math.cos(theta) - yg * view.half_length / view.half_width * math.sin(theta)
        # The straight line that fits a parabola best lies a third of the way to its chord.
        line = *shares(-1, 1 / 3), *shares(1, 1 / 3)
        confidence = sighting.score / (sighting.score + LOCK_SCORE)
        width_share = 2 * band.half_width / width
        return np.array([1, theta, xg, yg, bend, rho, width_share, confidence, *line])


def _halfway(points: list[Point]) -> Point:
    """The point of a line that is equally far from its ends. Perspective moves it off the middle."""
    leads = [math.dist(point, points[0]) - math.dist(point, points[-1]) for point in points]
    after = bisect_left(leads, 0, 1, len(leads) - 1)
    share = leads[after] / (leads[after] - leads[after - 1] + 1e-12)
    return [b + share * (a - b) for a, b in zip(points[after - 1], points[after], strict=True)]


def _search(picture: Picture, min_score: float) -> Iterator[Sighting]:
    return trace(picture, propose(picture, GUESSES, RIVAL_SHARE), min_score)


def _looks_alike(last: Sighting, sighting: Sighting) -> bool:
    """Widths are compared at one place, since perspective makes a band taper."""
    was, band = last.band, sighting.band
    along = (band.x - was.x) * was.dx + (band.y - was.y) * was.dy
    widths = max(was.half_width + was.taper * along, 0) + 1, band.half_width + 1
    return max(widths) < 1.8 * min(widths) and float(last.colour @ sighting.colour) > 0.3
