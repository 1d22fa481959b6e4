"""The bottom in true perspective: hills and round cables, from any height and attitude."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from .....controller.sensors.camera.geometry import View, pixels_of, shares_of
from .....controller.util.arrays import Floats, Frame, Ints
from .cables import Strand, paint_band
from .hills import Hills
from .textures import TEXEL_M, TEXELS, BlurStack, drift_texels
from .water import Water

CELL_PX = 8
"""One ray is cast for each such square. Inverse depth, being linear on a plane, fills the rest."""
SIGHT_M = 60.0
"""A ray that meets nothing nearer shows open water."""
HORIZON_ALTITUDES = 100.0
"""A ray that meets a level bottom further off than this counts as above the horizon."""
STRAND_RANGE_ALTITUDES, MIN_STRAND_RANGE_M = 8.0, 5.0
STRAND_MARGIN = 0.5
"""Strands are followed this share of a frame beyond its edge, where their sides may still show."""
HIDDEN_DEPTH_RATIO = 1.3
"""A strand this many times as far as the bottom in its pixel lies behind a crest."""
PATCH_TEXEL_M = 0.0371
"""Broad patches repeat out of step with the sand, so that no two places look alike from high up."""
_MID_GREY = 128


class Pose(NamedTuple):
    lens_m: Floats
    """x, y and up."""
    axes: Floats
    """Columns: the vehicle's forward, starboard and down in the world."""
    altitude_m: float


class Relief:
    def __init__(
        self,
        view: View,
        size: tuple[int, int],
        hills: Hills,
        strands: Sequence[Strand],
        water: Water,
        bottom: Frame,
        patches: Frame,
        caustics: Frame | None,
    ) -> None:
        self._view, self._size, self._hills, self._water = view, size, hills, water
        self._bottom, self._patches = BlurStack(bottom), patches
        self._caustics = None if caustics is None else BlurStack(caustics)
        width, height = size
        self._pixel_rays = self._rays(np.dstack(np.meshgrid(range(width), range(height))))
        # A spare cell all round, since resizing does not extrapolate.
        middles_px = [(np.arange(-1, side // CELL_PX + 2) + 0.5) * CELL_PX - 0.5 for side in size]
        mesh_px = np.dstack(np.meshgrid(*middles_px))
        self._mesh_rays = self._rays(mesh_px)
        self._light = water.light(shares_of(mesh_px, *size).clip(0, 1))
        # Depth is along the middle ray. That is near enough to the optical axis for any lens.
        self._axis = self._pixel_rays[height // 2, width // 2].copy()
        self._mesh_cosines = self._mesh_rays @ self._axis
        self._pixel_rays /= (self._pixel_rays @ self._axis)[..., None]
        self._strands = strands
        self._axes_m = [_axis_m(strand, hills) for strand in strands]
        self._points_m = np.vstack(self._axes_m).T.copy()
        self._firsts = np.cumsum([0] + [len(strand.centre_m) for strand in strands])
        self._exposed = np.concatenate([strand.sides_m[0].any(1) for strand in strands])

    def pose(
        self, xy_m: Floats, altitude_m: float, heading_rad: float, pitch_rad: float, roll_rad: float
    ) -> Pose:
        cos, sin = math.cos(heading_rad), math.sin(heading_rad)
        axes = np.array([[cos, sin, 0], [sin, -cos, 0], [0, 0, -1]])
        for turn_rad in ((0, pitch_rad, 0), (roll_rad, 0, 0)):
            axes = axes @ cv2.Rodrigues(np.array(turn_rad, float))[0]
        centre_m = np.append(xy_m, self._hills.height_m(xy_m) + altitude_m)
        return Pose(centre_m + axes[:, :2] @ self._view.lens_m, axes, altitude_m)

    def render(self, pose: Pose, t_s: float, caustic_strength: float) -> Frame:
        """The bottom and its strands, seen through the water."""
        rays = pose.axes.astype(np.float32) @ self._mesh_rays.reshape(-1, 3).T
        reach_m = self._hills.reach_m(pose.lens_m, rays, SIGHT_M).reshape(self._mesh_cosines.shape)
        reach_m = np.maximum(reach_m, TEXEL_M)
        nearness_per_m = self._spread(1 / (reach_m * self._mesh_cosines))
        across = cv2.split(cv2.transform(self._pixel_rays, pose.axes[:2]))
        offsets_m = [part / nearness_per_m for part in across]
        levels = np.rint(self._spread(BlurStack.level(_pixel_size_m(rays, reach_m))))

        def texels(texel_m: float, shift: Sequence[float] = (0, 0)) -> list[Floats]:
            starts = ((pose.lens_m[:2] / texel_m + shift) % TEXELS).tolist()
            return [part / texel_m + start for part, start in zip(offsets_m, starts, strict=True)]

        bottom = self._bottom.sample(texels(TEXEL_M), levels)
        bare = np.asarray(cv2.cvtColor(bottom, cv2.COLOR_BGRA2BGR), np.uint8)
        columns, rows = texels(PATCH_TEXEL_M)
        shade = cv2.remap(self._patches, columns, rows, cv2.INTER_LINEAR, None, cv2.BORDER_WRAP)
        cv2.multiply(bare, cv2.cvtColor(shade, cv2.COLOR_GRAY2BGR), bare, scale=1 / _MID_GREY)
        frame = bare.copy()
        self._draw_strands(frame, pose, nearness_per_m)
        cv2.copyTo(bare, (bottom[..., 3] > _MID_GREY).view(np.uint8), frame)
        if self._caustics is not None:
            net = self._caustics.sample(texels(TEXEL_M, drift_texels(t_s)), levels)
            glow = cv2.cvtColor(net, cv2.COLOR_GRAY2BGR)
            cv2.add(frame, cv2.multiply(frame, glow, scale=caustic_strength / 255), frame)
        gain, veil = self._water.gain_and_veil(self._light, reach_m)
        is_open = reach_m >= SIGHT_M
        gain[is_open], veil[is_open] = 0, self._light[is_open] * self._water.colour_bgr
        cv2.multiply(frame, self._spread(gain), frame, scale=1 / 255)
        cv2.add(frame, self._spread(veil), frame)
        return frame

    def _rays(self, pixels: Floats) -> Floats:
        """Unit vectors: forward, starboard and down. Those above the horizon are tipped up."""
        level = self._view.to_bottom(shares_of(pixels, *self._size), 1.0) - self._view.lens_m
        spread = np.linalg.norm(level, axis=-1)
        rays = np.dstack([level, np.where(spread < HORIZON_ALTITUDES, 1, -spread / 2)])
        return np.asarray(rays / np.linalg.norm(rays, axis=-1, keepdims=True), np.float32)

    def _spread(self, mesh: NDArray[Any]) -> NDArray[Any]:
        """From a value for each cell to one for each pixel."""
        width, height = self._size
        spread = cv2.resize(mesh, None, fx=CELL_PX, fy=CELL_PX)
        return np.asarray(spread)[CELL_PX : CELL_PX + height, CELL_PX : CELL_PX + width]

    def _draw_strands(self, frame: Frame, pose: Pose, nearness_per_m: Floats) -> None:
        def project(offsets_m: Floats) -> Floats:
            own_m = offsets_m @ pose.axes
            down_m = np.maximum(own_m[..., 2], TEXEL_M)
            return self._view.to_picture(own_m[..., :2] + self._view.lens_m, down_m)

        offsets_m = self._points_m - pose.lens_m[:, None]
        range_m = max(STRAND_RANGE_ALTITUDES * pose.altitude_m, MIN_STRAND_RANGE_M)
        near = np.flatnonzero((np.abs(offsets_m).max(0) < range_m) & self._exposed)
        offsets_m = offsets_m[:, near].T
        shares, depth_m = project(offsets_m), offsets_m @ (pose.axes @ self._axis)
        column, row = (shares * self._size).clip(0, np.subtract(self._size, 1)).astype(int).T
        outside = np.abs(shares - 0.5).max(1) - 0.5
        hidden = (depth_m * nearness_per_m[row, column] > HIDDEN_DEPTH_RATIO) & (outside < 0)
        shown = near[(outside < STRAND_MARGIN) & (depth_m > TEXEL_M) & ~hidden]
        bounds = np.searchsorted(shown, self._firsts)
        for index in np.flatnonzero(np.diff(bounds) > 1).tolist():
            strand, own = self._strands[index], shown[bounds[index] : bounds[index + 1]]
            for run in np.split(own - self._firsts[index], np.flatnonzero(np.diff(own) > 1) + 1):
                if len(run) > 1:
                    sides_m = _silhouette_m(self._axes_m[index][run] - pose.lens_m, strand, run)
                    paint_band(frame, pixels_of(project(sides_m), *self._size), strand.colour)


def _axis_m(strand: Strand, hills: Hills) -> Floats:
    """A round strand rests on the bottom, so its middle lies one radius above."""
    radii_m = np.linalg.norm(strand.sides_m, axis=-1).mean(0)
    return np.column_stack([strand.centre_m, hills.height_m(strand.centre_m) + radii_m])


def _silhouette_m(axis_m: Floats, strand: Strand, run: Ints) -> Floats:
    """(2, points, 3): the edges of a round strand, which lie square to it and to the sight line."""
    square = np.cross(axis_m, np.gradient(axis_m, axis=0))
    square /= np.linalg.norm(square, axis=1, keepdims=True) + 1e-12
    radii_m = np.linalg.norm(strand.sides_m[:, run], axis=-1) * [[1], [-1]]
    edges_m: Floats = axis_m + radii_m[..., None] * square
    return edges_m


def _pixel_size_m(rays: Floats, reach_m: Floats) -> Floats:
    """The longer side of the patch of bottom that a pixel covers, in each cell."""
    places_m = rays[:2].reshape(2, *reach_m.shape) * reach_m
    size_m: Floats = np.linalg.norm(np.gradient(places_m, axis=(1, 2)), axis=1).max(0) / CELL_PX
    return size_m
