"""A cable on a flat bottom, given by its curvature: a sum of sines along its length."""

import math
from typing import NamedTuple

import numpy as np

from .....controller.util.arrays import Floats

QUADRATURE_STEP_M = 0.05


class Curve(NamedTuple):
    """Each field is (sines, cables). Every cable leaves the origin along +x."""

    amplitude_per_m: Floats
    wavenumber_per_m: Floats
    phase_rad: Floats

    @classmethod
    def circles(cls, radius_m: float, count: int) -> "Curve":
        """The crest of a sine far longer than any run."""
        ones = np.ones((1, count))
        return cls(ones / radius_m, ones * 1e-5, ones * math.pi / 2)

    def phases_rad(self, along_m: Floats) -> Floats:
        return self.wavenumber_per_m * along_m + self.phase_rad

    def bends_per_m(self, along_m: Floats) -> Floats:
        """Each sine's part of the curvature, which is positive to starboard."""
        return self.amplitude_per_m * np.sin(self.phases_rad(along_m))

    def heading_rad(self, along_m: Floats) -> Floats:
        """Counter-clockwise from +x, for `along_m` of shape (..., cables)."""
        amplitude, wavenumber, phase = (values.astype(np.float64) for values in self)
        swing = np.cos(wavenumber * along_m[..., None, :] + phase) - np.cos(phase)
        heading: Floats = (amplitude / wavenumber * swing).sum(-2)
        return heading

    def path_m(self, start_m: Floats, end_m: Floats) -> Floats:
        """(points, cables, 2): evenly spaced from `start_m` on, relative to the point there."""
        length_m = end_m - start_m
        n_steps = max(1, math.ceil(np.abs(length_m).max() / QUADRATURE_STEP_M))
        middles = (np.arange(n_steps)[:, None] + 0.5) / n_steps
        heading = self.heading_rad(start_m + middles * length_m)
        steps = np.stack([np.cos(heading), np.sin(heading)], -1) * (length_m / n_steps)[:, None]
        return np.concatenate([np.zeros_like(steps[:1]), steps.cumsum(0)])
