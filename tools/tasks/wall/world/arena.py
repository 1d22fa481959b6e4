"""Walls as line segments, with distances and ray casts for thousands of robots at once.

A grid gives each robot its few nearest segments, so the cost does not grow with the arena.
"""

from collections.abc import Sequence

import numpy as np

from .....controller.util.arrays import Floats, Ints

NEARBY = 6
CELLS_ACROSS = 48
_OVERLAP_M = 2e-5
"""Segments are this much longer at each end, so that no ray slips through a joint."""
_STEEP = 1e6


class Arenas:
    """Several closed outlines, counter-clockwise."""

    def __init__(self, outlines: Sequence[Floats]) -> None:
        self.outlines = outlines
        tables = [_segment_table(outline) for outline in outlines]
        self.segments = np.ascontiguousarray(np.concatenate(tables, axis=1))
        """Rows: start x and y, direction x and y, length, and distance along the wall."""
        self.perimeter_m = np.array([table[4].sum() for table in tables], np.float32)
        self.low = np.array([outline.min(0) for outline in outlines], np.float32).T
        self.size = np.array([np.ptp(outline, axis=0) for outline in outlines], np.float32).T
        self._share_before = np.concatenate(
            [index + table[5].astype(float) / table[4].sum() for index, table in enumerate(tables)]
        )
        firsts = np.cumsum([0, *(table.shape[1] for table in tables)])
        centres = (np.arange(CELLS_ACROSS, dtype=np.float32) + 0.5) / CELLS_ACROSS
        grid = np.stack(np.meshgrid(centres, centres, indexing="ij")).reshape(2, -1)
        nearest = []
        for index, table in enumerate(tables):
            x, y = self.low[:, index, None] + self.size[:, index, None] * grid
            order = _Offsets(table[:, None], x[:, None], y[:, None]).squared_m2.argsort(1)
            nearest.append(firsts[index] + order[:, np.arange(NEARBY) % table.shape[1]])
        self._nearest = np.concatenate(nearest).astype(np.int32, order="C")

    def near(self, arena: Ints, position: Floats) -> Floats:
        """(6, NEARBY, robots): the rows of `segments` around each (2, robots) position."""
        cell = (position - self.low.take(arena, 1)) * (CELLS_ACROSS / self.size).take(arena, 1)
        column, row = cell.clip(0, CELLS_ACROSS - 1).astype(np.intp)
        found = self._nearest.take((arena * CELLS_ACROSS + column) * CELLS_ACROSS + row, 0)
        segments: Floats = self.segments.take(found.T, 1, mode="wrap")
        return segments

    def beside_wall(self, arena: Ints, share: Floats, distance_m: Floats) -> Floats:
        """(3, robots): poses that share of the way round, that far inside, along the wall."""
        found = self._share_before.searchsorted(arena + share, "right") - 1
        x, y, dx, dy, _, start_m = self.segments[:, found]
        along_m = (share * self.perimeter_m[arena] - start_m).clip(0)
        x, y = x + dx * along_m - dy * distance_m, y + dy * along_m + dx * distance_m
        return np.array([x, y, np.arctan2(dy, dx)], np.float32)


class _Offsets:
    """Where points lie in the frames of segments."""

    def __init__(self, segments: Floats, x: Floats, y: Floats) -> None:
        start_x, start_y, dx, dy, length_m, _ = segments
        east, north = x - start_x, y - start_y
        self.along_m = east * dx + north * dy
        self.inward_m = north * dx - east * dy
        self.foot_m = np.minimum(np.maximum(self.along_m, 0), length_m)
        beyond_m = self.along_m - self.foot_m
        self.squared_m2 = beyond_m * beyond_m + self.inward_m * self.inward_m


class Surroundings(_Offsets):
    """The walls as seen from robots' centres."""

    def __init__(self, segments: Floats, position: Floats) -> None:
        super().__init__(segments, position[0], position[1])
        self._segments = segments
        self._least_m2 = self.squared_m2.min(0)
        self.distance_m: Floats = np.sqrt(self._least_m2)

    def place_m(self) -> Floats:
        """How far along the wall its nearest point lies."""
        is_nearest = self.squared_m2 == self._least_m2
        place_m: Floats = ((self._segments[5] + self.foot_m) * is_nearest).max(0)
        return place_m

    def away(self) -> Floats:
        """(2, robots): unit vectors from the nearest point of the wall to each robot."""
        _, _, dx, dy, _, _ = self._segments
        is_nearest = self.squared_m2 == self._least_m2
        beyond_m, inward_m = (self.along_m - self.foot_m) * is_nearest, self.inward_m * is_nearest
        east, north = (beyond_m * dx - inward_m * dy).sum(0), (beyond_m * dy + inward_m * dx).sum(0)
        away: Floats = np.array([east, north]) / np.sqrt(east * east + north * north + 1e-18)
        return away

    def cast(self, heading: Floats, fan: Floats) -> Floats:
        """(rays, robots): metres from the centre to the wall, along each ray of a `ray_fan`."""
        # Write a ray's direction as a A + b B, where A and B lead to a segment's ends. It hits if
        # a and b are both positive, at a distance of 1 / (a + b). Both are linear in the
        # direction, so one matrix product serves all rays, segments and robots.
        _, _, dx, dy, length_m, _ = self._segments
        cos, sin = np.cos(heading), np.sin(heading)
        terms = np.empty((4, *dx.shape), np.float32)
        ahead, left = dx * cos + dy * sin, dy * cos - dx * sin
        per_m = (self.inward_m > 0) / np.maximum(self.inward_m, 1e-4)
        np.multiply(left, per_m, out=terms[0])
        np.multiply(ahead, per_m, out=terms[1])
        per_m = 1 / length_m
        np.multiply(self.along_m * terms[0] + ahead, per_m, out=terms[2])
        np.multiply(self.along_m * terms[1] - left, per_m, out=terms[3])
        inverse, first, second = (fan @ terms.reshape(4, -1)).reshape(3, -1, *dx.shape)
        np.minimum(np.minimum(first, second, out=first), inverse, out=first)
        nearest = first.max(1, initial=1e-3)
        distance_m: Floats = np.reciprocal(nearest, out=nearest)
        return distance_m


def ray_fan(angles_rad: Floats) -> Floats:
    """The matrix that gives a + b, and steep multiples of a and of b, in `Surroundings.cast`."""
    cos, sin, zero = np.cos(angles_rad), np.sin(angles_rad), np.zeros(len(angles_rad))
    total = np.stack([cos, -sin, zero, zero], -1)
    second = np.stack([zero, zero, cos, -sin], -1)
    return np.concatenate([total, _STEEP * (total - second), _STEEP * second]).astype(np.float32)


def _segment_table(outline: Floats) -> Floats:
    edges = np.roll(outline, -1, 0) - outline
    length_m = np.hypot(*edges.T)
    direction = edges.T / length_m
    starts = outline.T - _OVERLAP_M * direction
    along_m = np.cumsum(length_m) - length_m
    return np.vstack([starts, direction, length_m + 2 * _OVERLAP_M, along_m]).astype(np.float32)
