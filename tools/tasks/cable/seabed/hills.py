"""A bottom of smooth hills, and where a ray first meets it."""

from typing import NamedTuple

import numpy as np

from .....controller.util.arrays import Floats

RAY_STEPS = 7
"""Three settle a steep ray. The rest are for those that graze a crest."""


class Hills(NamedTuple):
    """A sum of plane waves over the world's x and y."""

    amplitude_m: Floats
    """(waves,)"""
    wavenumber_per_m: Floats
    """(waves, 2), in radians per metre."""
    phase_rad: Floats
    """(waves,)"""

    def height_m(self, xy_m: Floats) -> Floats:
        """Upward. x and y lie on the last axis, after any others."""
        height_m: Floats = np.sin(self._phases_rad(xy_m)) @ self.amplitude_m
        return height_m

    def slope(self, xy_m: Floats) -> Floats:
        """The rise per metre along x and along y."""
        slope: Floats = np.cos(self._phases_rad(xy_m)) * self.amplitude_m @ self.wavenumber_per_m
        return slope

    def reach_m(self, origin_m: Floats, rays: Floats, limit_m: float) -> Floats:
        """How far each unit ray of (3, rays) goes from a point above the bottom, up to a limit.

        Each step is the longest that the hills' greatest curvature allows, so none skips a crest.
        """
        amplitude_m = np.asarray(self.amplitude_m, np.float32)
        first_rad = self._phases_rad(origin_m[:2]).astype(np.float32)[:, None]
        rate_per_m = np.asarray(self.wavenumber_per_m, np.float32) @ rays[:2]
        curvature_per_m = np.abs(amplitude_m) @ rate_per_m**2
        reach_m = np.zeros(rays.shape[1], np.float32)
        for _ in range(RAY_STEPS):
            phases_rad = first_rad + rate_per_m * reach_m
            gap_m = float(origin_m[2]) + rays[2] * reach_m - amplitude_m @ np.sin(phases_rad)
            gap_m = np.maximum(gap_m, 0)
            closing = amplitude_m @ (rate_per_m * np.cos(phases_rad)) - rays[2]
            fastest = closing + np.sqrt(closing**2 + 2 * curvature_per_m * gap_m)
            reach_m = np.minimum(reach_m + 2 * gap_m / np.maximum(fastest, 1e-6), limit_m)
        return reach_m

    def _phases_rad(self, xy_m: Floats) -> Floats:
        phases_rad: Floats = np.asarray(xy_m) @ np.transpose(self.wavenumber_per_m) + self.phase_rad
        return phases_rad


LEVEL = Hills(np.zeros(1), np.zeros((1, 2)), np.zeros(1))
