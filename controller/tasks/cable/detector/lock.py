"""What is remembered of the followed cable: where it was, how it moved and how it looks."""

import math

from .band import Band, Sighting
from .picture import Picture

MEMORY_FRAMES = 20
"""After this many frames without the followed cable, any cable will do."""
TURN_RAD, TURN_PER_MISS_RAD = 0.4, 0.04
SHIFT_SHARE, SHIFT_PER_MISS_SHARE = 0.15, 0.05
"""How far the cable can have moved in the picture. Shifts are shares of its longer side."""
MAX_WIDTH_RATIO = 1.9
MIN_COLOUR_COSINE = 0.4
LEARNING_SHARE = 0.2
"""The look changes slowly, so that one poor frame cannot spoil it."""


class Lock:
    def __init__(self, sighting: Sighting, picture: Picture) -> None:
        self.size = picture.width, picture.height
        self.score = sighting.score
        self.misses, self.sightings = 0, 1
        self.best_score = sighting.score
        self._band, self._colour = sighting.band, sighting.colour
        self._half_width = sighting.band.half_width
        self._turn_rad = self._shift = 0.0

    def expected(self) -> Band:
        """The last band, moved on as it moved in the frame before."""
        band = self._band
        if self.misses:
            return band
        x, y = band.point(0, self._shift)
        cos, sin = math.cos(self._turn_rad), math.sin(self._turn_rad)
        dx, dy = band.dx * cos + band.dy * sin, band.dy * cos - band.dx * sin
        return Band(x, y, dx, dy, band.half_width, band.taper, band.curve)

    @property
    def max_turn_rad(self) -> float:
        return TURN_RAD + (TURN_PER_MISS_RAD + abs(self._turn_rad)) * self.misses

    def is_near(self, band: Band) -> bool:
        max_shift = (SHIFT_SHARE + SHIFT_PER_MISS_SHARE * self.misses) * max(self.size)
        last = self._band
        return abs(last.turn_rad(band)) < self.max_turn_rad and abs(last.offset(band)) < max_shift

    def matches(self, sighting: Sighting, picture: Picture) -> bool:
        ratio = (sighting.band.half_width + 1) / (self._half_width + 1)
        return (
            self.is_near(sighting.band)
            and 1 / MAX_WIDTH_RATIO < ratio < MAX_WIDTH_RATIO
            and picture.likeness(self._colour, sighting.colour) > MIN_COLOUR_COSINE
        )

    def note(self, sighting: Sighting) -> None:
        band, last = sighting.band, self._band
        steady = not self.misses
        self._turn_rad, self._shift = steady * last.turn_rad(band), steady * -band.offset(last)
        # `_shift` was measured at the old origin. At the new one, the turn adds to it.
        self._shift += self._turn_rad * ((band.x - last.x) * band.dx + (band.y - last.y) * band.dy)
        self._half_width += LEARNING_SHARE * (band.half_width - self._half_width)
        self._colour = self._colour + LEARNING_SHARE * (sighting.colour - self._colour)
        self._band, self.score, self.misses = band, sighting.score, 0
        self.sightings += 1
        self.best_score = max(self.best_score, sighting.score)
