"""The shape of a cable in the picture."""

import math
from typing import NamedTuple

import numpy as np

from ..arrays import Floats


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
                near, far = sorted((-start / step, (size - 1 - start) / step))
                first, last = max(first, near), min(last, far)
        if self.taper > 0:
            first = max(first, -(self.half_width + 1) / self.taper)
        elif self.taper < 0:
            last = min(last, -(self.half_width + 1) / self.taper)
        return first, last

    def points(self, along: Floats, across: Floats | float) -> Floats:
        return np.array(
            [
                self.x + along * self.dx + across * self.dy,
                self.y + along * self.dy - across * self.dx,
            ]
        ).T


class Sighting(NamedTuple):
    band: Band
    half_length: float
    """The visible stretch reaches this far each way from the band's origin."""
    score: float
    colour: Floats
    """The BGR step from the bottom onto the cable, as a unit vector."""
