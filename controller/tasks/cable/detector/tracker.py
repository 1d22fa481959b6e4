"""Finds the cable in a frame, and holds on to the same cable from one frame to the next."""

import math
from bisect import bisect_left

import numpy as np

from ....interfaces import Measurer
from ....sensors.camera.geometry import Point, View
from ....sensors.camera.settings import Camera
from ....util.arrays import Floats, Frame
from ..measurement import DETECTOR_FIELDS
from .band import Band, Sighting
from .lock import MEMORY_FRAMES, Lock
from .picture import Picture
from .search import FIRM_SCORE, LOCK_SCORE, follow, search

FIRM_AFTER_SIGHTINGS = 5
"""Until a weak lock has lasted this long, each frame is searched afresh."""
AHEAD_RAD, AHEAD_SHARE = 0.6, 0.25
_STATIONS = np.linspace(-1, 1, 7).tolist()


class CableTracker(Measurer):
    """A vehicle is put down facing along its cable. So, with `prefer_ahead`, a first lock takes a
    clear cable that leads ahead rather than a stronger one that crosses."""

    def __init__(self, camera: Camera, prefer_ahead: bool = True) -> None:
        self._view, self._prefer_ahead = View(camera), prefer_ahead
        turn_rad = math.radians(camera.rotation_deg)
        self._ahead = Band(0, 0, math.sin(turn_rad), -math.cos(turn_rad), 0, 0)
        self.reset()

    def reset(self) -> None:
        """Forget the followed cable, so that the next frame is judged on its own."""
        self._lock: Lock | None = None

    def measure(self, frame: Frame) -> Floats:
        """The `DETECTOR_FIELDS` of a grey or BGR frame of any size."""
        picture, lock = Picture(frame), self._lock
        if lock and (lock.misses >= MEMORY_FRAMES or lock.size != (picture.width, picture.height)):
            lock = self._lock = None
        if lock and (lock.best_score >= FIRM_SCORE or lock.sightings >= FIRM_AFTER_SIGHTINGS):
            sighting = follow(picture, lock)
        else:
            sighting = self._search(picture)
            if lock and sighting and not lock.matches(sighting, picture):
                lock = None
        if sighting is None or (measurement := self._on_bottom(sighting, picture)) is None:
            if lock:
                lock.misses += 1
            return np.zeros(len(DETECTOR_FIELDS))
        if lock:
            lock.note(sighting)
        else:
            self._lock = Lock(sighting, picture)
        return measurement

    def _search(self, picture: Picture) -> Sighting | None:
        best = search(picture)
        if best and self._prefer_ahead and abs(self._ahead.turn_rad(best.band)) > AHEAD_RAD + 0.3:
            ahead = search(picture, (self._ahead, AHEAD_RAD))
            if ahead and ahead.score > max(FIRM_SCORE, AHEAD_SHARE * best.score):
                return ahead
        return best

    def _on_bottom(self, sighting: Sighting, picture: Picture) -> Floats | None:
        """None for a line that is not on the bottom within range, such as one above the horizon."""
        band, view = sighting.band, self._view
        width, height = picture.width, picture.height

        def shares(along: float, across: float) -> tuple[float, float]:
            x, y = band.point(along * sighting.half_length, across * sagitta)
            return (x + 0.5) / width, (y + 0.5) / height

        sagitta = band.curve * sighting.half_length**2
        on_bottom_m = view.to_bottom(np.array([shares(along, along**2) for along in _STATIONS]))
        reach_m = view.camera.forward_m + view.range_altitudes * view.camera.altitude_m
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
    """The point of a line that is equally far from its ends. Perspective moves it."""
    leads = [math.dist(point, points[0]) - math.dist(point, points[-1]) for point in points]
    after = bisect_left(leads, 0, 1, len(leads) - 1)
    share = leads[after] / (leads[after] - leads[after - 1] + 1e-12)
    return [b + share * (a - b) for a, b in zip(points[after - 1], points[after], strict=True)]
