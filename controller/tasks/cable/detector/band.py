"""The shape of a cable in the picture."""

import math
from typing import NamedTuple

from ....util.arrays import Floats


class Band(NamedTuple):
    """In a `Picture`'s pixels. At t along (dx, dy) from (x, y), the centre line lies curve * t²
    toward (dy, -dx), and the sides half_width + taper * t either way from it."""

    x: float
    y: float
    dx: float
    dy: float
    half_width: float
    taper: float
    curve: float = 0.0

    def span(self, width: int, height: int) -> tuple[float, float]:
        """The range of t inside the picture, up to where the sides meet."""
        first, last = -math.inf, math.inf
        for start, step, size in ((self.x, self.dx, width), (self.y, self.dy, height)):
            if abs(step) > 1e-6:
                middle, half = ((size - 1) / 2 - start) / step, (size - 1) / 2 / abs(step)
                first, last = max(first, middle - half), min(last, middle + half)
        if self.taper > 0:
            first = max(first, -(self.half_width + 1) / self.taper)
        elif self.taper < 0:
            last = min(last, -(self.half_width + 1) / self.taper)
        return first, last

    def point(self, along: float, across: float) -> tuple[float, float]:
        return (
            self.x + along * self.dx + across * self.dy,
            self.y + along * self.dy - across * self.dx,
        )

    def turn_rad(self, other: "Band") -> float:
        """From this line to the other, counter-clockwise as the picture is shown."""
        turn_rad = math.atan2(
            self.dy * other.dx - self.dx * other.dy, self.dx * other.dx + self.dy * other.dy
        )
        return math.remainder(turn_rad, math.pi)

    def offset(self, other: "Band") -> float:
        """Of the other's origin, across this band's line."""
        return (other.x - self.x) * self.dy - (other.y - self.y) * self.dx


class Sighting(NamedTuple):
    band: Band
    half_length: float
    """The visible stretch reaches this far each way from the band's origin."""
    score: float
    contrast: float
    """The gradient across its weaker side, in levels per pixel."""
    colour: Floats
    """The BGR step from the bottom onto the cable, as a unit vector."""
