"""A Kalman filter for the camera's pose since a key frame, and for the bottom's shape.

Axes are forward, starboard and down, level, and start at the lens in the key frame. One camera
cannot tell size, so lengths are in the unit of `terrain.py`, which each key frame sets anew.
"""

import math
from typing import NamedTuple

import cv2
import numpy as np

from ...util.arrays import Floats
from .patches import Patches, Shifts
from .terrain import SHAPES, Terrain

PLACE, YAW, LEAN, KEY_LEAN = slice(0, 3), 3, slice(4, 6), slice(6, 8)
"""Parts of the state. A lean is roll and pitch."""
FIRST_HEIGHT, WEIGHTS, STATES = 8, slice(9, None), 9 + SHAPES
"""The height at the start is a state, since it is known only once the bottom's shape is."""
STEP = slice(0, 4)

STEP_SURPRISE = 0.03
"""How far a step may differ from the last, in units and radians: loose, to smooth nothing."""
LEAN_KEPT = 0.95
"""A vehicle rights itself: this share of a lean is expected to last until the next frame."""
FIRST_ROCKING_RAD, LEAST_ROCKING_RAD, MOST_ROCKING_RAD = 0.001, 0.0003, 0.02
"""The usual change of lean in a frame. A lean looks much like a step, so a calm vehicle is
measured best if that is known: it is learnt from the changes found."""
ROCKING_RATE, ROCKING_MARGIN = 0.15, 1.3
RAY_STEPS = 2
LEAST_CLOSING = 0.25
"""A ray is taken to near the bottom at least this fast, as a share of its own descent."""
HEIGHT_LIMITS = (0.2, 5.0)
MIN_BASELINE = 0.02
"""Over a shorter way from the key frame, what looks like the bottom's shape is noise."""
REWEIGHTINGS = 4
OUTLIER_DEVIATIONS = 2.5
AGREEMENT_PX = 1.0


class Sight(NamedTuple):
    """Where the mesh's rays meet the bottom, for one state."""

    key_rays: Floats
    points: Floats
    directions: Floats
    falls: Floats
    axes: Floats
    key_axes: Floats


class Fit(NamedTuple):
    state: Floats
    covariance: Floats
    agreeing: int
    moved_px: float
    """The furthest that it moves a patch from where that was looked for."""


class PoseFilter:
    def __init__(self, patches: Patches, centre: Floats) -> None:
        """`centre` is the vehicle's, from the lens, as a share of its height above the bottom."""
        self._patches, self._centre = patches, np.append(centre, 0)
        self._terrain = Terrain(patches.mesh_rays[patches.nodes, :2])
        self.reset()

    def reset(self) -> None:
        self.state: Floats = np.zeros(STATES)
        self.state[FIRST_HEIGHT] = 1
        spread = np.zeros((STATES, SHAPES))
        spread[WEIGHTS] = np.eye(SHAPES)
        spread[FIRST_HEIGHT] = self._terrain.shapes(self._centre[None, :2])[0]
        self._covariance: Floats = spread @ spread.T
        self._rocking_rad = FIRST_ROCKING_RAD

    def predict(self, step: Floats) -> tuple[Floats, Floats]:
        """The state and its covariance after a step: forward, starboard, down and turn."""
        kept = np.ones(STATES)
        kept[LEAN] = LEAN_KEPT
        state, surprise = self.state * kept, np.zeros(STATES)
        state[PLACE] += _heading(state[YAW] + step[YAW] / 2) @ step[PLACE]
        state[YAW] += step[YAW]
        surprise[STEP], surprise[LEAN] = STEP_SURPRISE, self._rocking_rad
        return state, self._covariance * np.outer(kept, kept) + np.diag(surprise**2)

    def look(self, state: Floats) -> Sight:
        axes, key_axes = _heading(state[YAW]) @ _leaning(state[LEAN]), _leaning(state[KEY_LEAN])
        directions, lens = self._patches.mesh_rays @ axes.T, state[PLACE]
        reach = np.full(len(directions), 1 - lens[2])
        for _ in range(RAY_STEPS + 1):
            points = lens + reach[:, None] * directions
            depths, falls = self._terrain.depth_and_fall(state[WEIGHTS], points[:, :2])
            reach += (depths - points[:, 2]) / _closing(directions, falls)
            reach = reach.clip(*HEIGHT_LIMITS)
        points = lens + reach[:, None] * directions
        key_rays = points @ key_axes
        key_rays /= np.maximum(key_rays[:, 2:], 1e-3)
        return Sight(key_rays, points, directions, falls, axes, key_axes)

    def fit(self, prior: tuple[Floats, Floats], state: Floats, sight: Sight, shifts: Shifts) -> Fit:
        """The prior, corrected by the shifts that were found around `state` and its `sight`."""
        mean, covariance = prior
        rates_px = self._shift_rates_px(state, sight, shifts)
        surprises_px = shifts.shifts_px + rates_px @ (state - mean)
        rates = shifts.sharpness_per_px @ rates_px
        surprises = (shifts.sharpness_per_px @ surprises_px[..., None])[..., 0]
        misses = (
            shifts.sharpness_per_px @ (shifts.shifts_px - np.median(shifts.shifts_px, 0))[..., None]
        )
        squares = (misses**2).sum((1, 2))
        for _ in range(REWEIGHTINGS):
            # The median of two squared normal deviates is ln 4.
            variance = max(np.sort(squares)[len(squares) // 2] / math.log(4), 1)
            trust = 1 / (1 + squares / (variance * OUTLIER_DEVIATIONS**2)) ** 2 / variance
            weighted = (rates * trust[:, None, None]).reshape(-1, STATES).T
            easing = np.eye(STATES) + covariance @ weighted @ rates.reshape(-1, STATES)
            change = np.linalg.solve(easing, covariance @ (weighted @ surprises.ravel()))
            squares = ((surprises - rates @ change) ** 2).sum(1)
        narrowed = np.linalg.solve(easing, covariance)
        agreeing = np.hypot(*(surprises_px - rates_px @ change).T) < AGREEMENT_PX
        moved_px = np.abs(rates_px @ (mean + change - state)).max()
        return Fit(mean + change, (narrowed + narrowed.T) / 2, int(agreeing.sum()), float(moved_px))

    def accept(self, state: Floats, covariance: Floats) -> None:
        rocked_rad = ROCKING_MARGIN * np.abs(state[LEAN] - LEAN_KEPT * self.state[LEAN]).max()
        variance = self._rocking_rad**2 + ROCKING_RATE * (rocked_rad**2 - self._rocking_rad**2)
        self._rocking_rad = min(max(math.sqrt(variance), LEAST_ROCKING_RAD), MOST_ROCKING_RAD)
        self.state, self._covariance = state, covariance

    def step_since(self, before: Floats, height: float = 0.0) -> Floats:
        """The lens's step from an earlier state, or with the vehicle's `height` its centre's."""
        now = self.state
        shift = now[PLACE] - before[PLACE] + height * (self._arm(now) - self._arm(before))
        return np.append(shift @ _heading((now[YAW] + before[YAW]) / 2), now[YAW] - before[YAW])

    def ground(self) -> tuple[float, Floats]:
        """The height of the vehicle's centre, and the bottom's rise ahead and to starboard."""
        state, arm = self.state, self._arm(self.state)
        height = 1 - state[PLACE][2]
        for _ in range(2 if arm.any() else 1):
            centre = state[PLACE] + height * arm
            depths, falls = self._terrain.depth_and_fall(state[WEIGHTS], centre[None, :2])
            height = max(depths[0] - centre[2], HEIGHT_LIMITS[0])
        return float(height), -falls[0] @ _heading(state[YAW])[:2, :2]

    def rekey(self) -> float:
        """Start the axes at the present pose. Returns the new unit of length in the old."""
        state, terrain = self.state, self._terrain
        lens, axes = state[PLACE], _heading(state[YAW])[:2, :2]
        toward, unit = axes @ terrain.anchor, 1.0
        for _ in range(RAY_STEPS + 1):
            anchor = (lens[:2] + unit * toward)[None]
            (depth,), (fall,) = terrain.depth_and_fall(state[WEIGHTS], anchor)
            closing = max(1 - fall @ toward, LEAST_CLOSING)
            unit = float(np.clip(unit + (depth - lens[2] - unit) / closing, *HEIGHT_LIMITS))
        carry, unseen = terrain.carried(lens[:2], axes, unit)
        change = np.zeros((STATES, STATES))
        change[LEAN, LEAN] = change[KEY_LEAN, LEAN] = np.eye(2)
        change[WEIGHTS, WEIGHTS], change[FIRST_HEIGHT, FIRST_HEIGHT] = carry, 1 / unit
        self.state = change @ state
        per_unit = -self.state[FIRST_HEIGHT] / unit / closing
        change[FIRST_HEIGHT, PLACE] = per_unit * np.append(fall, -1)
        change[FIRST_HEIGHT, WEIGHTS] = per_unit * terrain.shapes(anchor)[0]
        self._covariance = change @ self._covariance @ change.T
        self._covariance[WEIGHTS, WEIGHTS] += unseen
        return unit

    def _arm(self, state: Floats) -> Floats:
        arm: Floats = _heading(state[YAW]) @ _leaning(state[LEAN]) @ self._centre
        return arm

    def _shift_rates_px(self, state: Floats, sight: Sight, shifts: Shifts) -> Floats:
        """(patches, 2, STATES): the shift of each patch for a change of each state."""
        nodes = self._patches.nodes[shifts.patches]
        points, directions, falls = sight.points[nodes], sight.directions[nodes], sight.falls[nodes]
        sights = points - state[PLACE]
        # How the point on the bottom moves with each state, and in two more columns with the pixel.
        moves = np.zeros((len(nodes), 3, STATES + 2))
        moves[..., PLACE] = np.eye(3)
        turns = _heading(state[YAW])[:, [2, 0, 1]]
        moves[..., YAW : LEAN.stop] = (sights @ _CROSS).reshape(-1, 3, 3) @ turns
        reach = sights[:, 2] / directions[:, 2]
        moves[..., STATES:] = (
            sight.axes @ self._patches.ray_steps[shifts.patches] * reach[:, None, None]
        )
        gaps = (falls[:, None] @ moves[:, :2])[:, 0] - moves[:, 2]
        if np.linalg.norm(state[PLACE]) > MIN_BASELINE:
            gaps[:, WEIGHTS.start : STATES] = self._terrain.shapes(points[:, :2])
        moves += (directions / _closing(directions, falls)[:, None])[..., None] * gaps[:, None]
        moves[..., KEY_LEAN] = -(points @ _CROSS).reshape(-1, 3, 3)[..., :2]
        moves = sight.key_axes.T @ moves
        in_key = moves[:, :2] - sight.key_rays[nodes, :2, None] * moves[:, 2:]
        rates_px: Floats = np.linalg.inv(in_key[..., STATES:]) @ in_key[..., :STATES]
        return rates_px


_CROSS = np.cross(np.eye(3)[None], np.eye(3)[:, None]).transpose(0, 2, 1).reshape(3, 9)
"""A point times this, as 3 × 3, has as columns the point's moves in a turn about each axis."""


def _closing(directions: Floats, falls: Floats) -> Floats:
    closing = directions[:, 2] - directions[:, 0] * falls[:, 0] - directions[:, 1] * falls[:, 1]
    return np.maximum(closing, LEAST_CLOSING)


def _heading(yaw_rad: float) -> Floats:
    cos, sin = math.cos(yaw_rad), math.sin(yaw_rad)
    return np.array([[cos, -sin, 0], [sin, cos, 0], [0, 0, 1]])


def _leaning(lean_rad: Floats) -> Floats:
    return np.asarray(cv2.Rodrigues(np.array([*lean_rad, 0.0]))[0], float)
