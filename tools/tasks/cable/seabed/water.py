"""What the water and the lamps do to the light from the bottom."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from .....controller.util.arrays import Floats, Frame

ABSORPTION_BGR = (1.0, 0.9, 1.5)
"""Water swallows red first."""


class Water(NamedTuple):
    colour_bgr: Sequence[int]
    haze_per_m: float
    vignetting: float
    light_slope: Floats

    def light(self, shares: Floats) -> Floats:
        """At these points of the picture, as a share of the brightest."""
        centred = shares - 0.5
        light = (1 - 2 * self.vignetting * (centred**2).sum(-1)) * (1 + centred @ self.light_slope)
        relative: Floats = (light / light.max())[..., None]
        return relative

    def gain_and_veil(self, light: Floats, distance_m: Floats) -> tuple[Frame, Frame]:
        """Each point's gain out of 255, and the light that the water itself adds."""
        transmitted = np.exp(-self.haze_per_m * distance_m[..., None] * ABSORPTION_BGR)
        gain, veil = 255 * light * transmitted, light * (1 - transmitted) * self.colour_bgr
        return np.rint(gain).astype(np.uint8), np.rint(veil).astype(np.uint8)
