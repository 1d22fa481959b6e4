"""How the vehicle moved between two frames, from the way the bottom slid through the picture."""

import cmath
import math
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from ...interfaces import Reading
from ...util.arrays import Bools, Floats, Frame
from .geometry import View, pixels_of, shares_of
from .settings import Camera

WORKING_WIDTH_PX = 200
GRID = (9, 7)
MAX_RANGE_ALTITUDES = 2.0
"""Further from the lens, a pixel covers too much bottom."""
WARP_MESH = (32, 24)
MAX_KEY_AGE = 10
MIN_KEY_OVERLAP = 0.7
WINDOW_PX = 23
AGREEMENT_PX = 1.0
MIN_AGREEING_SHARE = 0.3
MIN_AGREEING_POINTS = 8
MAX_SCALE_CHANGE = 0.05
CONTRAST_GAIN = 5.0
_GLINT = np.ones((5, 5), np.uint8)
"""Anything bright and thinner than this is erased: specks and ripples of light drift."""

Places = NDArray[np.complex128]
"""Forward is the real part, and starboard the imaginary."""
MAX_FRAME_GAP_S = 0.6


class Motion(NamedTuple):
    """Along the vehicle's axes as they lay halfway through the turn."""

    forward_m: float
    starboard_m: float
    turn_rad: float
    """Positive to starboard."""


class _Placing(NamedTuple):
    """Takes places on the bottom from a later frame's axes into an earlier frame's."""

    turn: complex
    shift_m: complex

    def of(self, places_m: Places) -> Places:
        return places_m * self.turn + self.shift_m

    def then(self, later: "_Placing") -> "_Placing":
        return _Placing(self.turn * later.turn, self.turn * later.shift_m + self.shift_m)

    def inverse(self) -> "_Placing":
        return _Placing(1 / self.turn, -self.shift_m / self.turn)


_UNMOVED = _Placing(1, 0)


class MotionEstimator:
    """Follows a grid of patches, and keeps those that agree on one movement of a flat bottom.

    Each frame is matched against a key frame up to a second old. Ripples of light drift too little
    between neighbouring frames to be told from the bottom, and would add up to metres.
    Distances are in proportion to `camera.altitude_m`; turns do not depend on it.
    """

    def __init__(self, camera: Camera) -> None:
        self._view = view = View(camera)
        spans = np.tan(np.radians([camera.horizontal_fov_deg, camera.vertical_fov_deg]) / 2)
        self._size = WORKING_WIDTH_PX, round(WORKING_WIDTH_PX * spans[1] / spans[0])
        # A grid rather than corners, since the best corners under water are drifting specks.
        shares = _grid(*GRID).reshape(-1, 2) * 0.9 + 0.05
        ranges_m = np.abs(self._to_bottom(shares) - complex(*view.lens_m))
        near = ranges_m <= max(MAX_RANGE_ALTITUDES * camera.altitude_m, np.median(ranges_m))
        self._points_px = pixels_of(shares[near], *self._size).astype(np.float32)
        self._points_m = self._to_bottom(shares[near])
        pixel_m = np.abs(self._to_bottom(shares[near] + 1 / np.array(self._size)) - self._points_m)
        self._agreement_m = AGREEMENT_PX * float(np.median(pixel_m)) / math.sqrt(2)
        self._mesh_m = self._to_bottom(_grid(*WARP_MESH))
        self._key: Frame | None = None
        self._previous: Frame | None = None
        self._key_age = 0
        self._from_key = self._last_step = _UNMOVED

    def update(self, frame: Frame) -> Motion | None:
        """Since the previous frame. None for the first, and if too little of the bottom shows."""
        previous, now = self._previous, self._texture(frame)
        self._previous, step = now, None
        expected = self._from_key.then(self._last_step)
        if self._key is not None and (found := self._match(self._key, now, expected)):
            step, self._from_key = self._from_key.inverse().then(found), found
            self._key_age += 1
        elif previous is not None and self._key_age:
            step = self._match(previous, now, self._last_step)
            self._key_age = MAX_KEY_AGE
        if step is not None and abs(abs(step.turn) - 1) > MAX_SCALE_CHANGE:
            step = None
        self._last_step = step or _UNMOVED
        overlap = self._seen_before(self._from_key).mean()
        if step is None or self._key_age >= MAX_KEY_AGE or overlap < MIN_KEY_OVERLAP:
            self._key, self._key_age, self._from_key = now, 0, _UNMOVED
        return None if step is None else self._motion_of(step)

    def _texture(self, frame: Frame) -> Frame:
        """Lamps and vignetting travel with the camera and would seem to hold the bottom still."""
        width, height = self._size
        small = cv2.resize(frame, (2 * width, 2 * height))
        if small.ndim == 3:
            small = cv2.cvtColor(small, cv2.COLOR_BGR2GRAY)
        small = cv2.morphologyEx(cv2.resize(small, self._size), cv2.MORPH_OPEN, _GLINT)
        grey = small.astype(np.float32) + 8
        light = cv2.blur(cv2.blur(grey, (11, 11)), (11, 11))
        contrast = cv2.GaussianBlur(grey, (3, 3), 0) / light - 1
        # The soft limit keeps one strong edge from outweighing the sand around it.
        return np.asarray(128 + 127 * np.tanh(contrast * CONTRAST_GAIN), np.uint8)

    def _match(self, before: Frame, now: Frame, expected: _Placing) -> _Placing | None:
        """Warps `before` as expected, so that only a small shift of each patch is left to find."""
        shared = self._seen_before(expected)
        needed = max(MIN_AGREEING_POINTS, MIN_AGREEING_SHARE * shared.sum())
        if shared.sum() < needed:
            return None
        mesh_px = pixels_of(self._to_picture(expected.of(self._mesh_m)), *self._size)
        columns, rows = cv2.split(cv2.resize(mesh_px.astype(np.float32), self._size))
        warped = cv2.remap(before, columns, rows, cv2.INTER_LINEAR, None, cv2.BORDER_REFLECT)
        points_px = self._points_px[shared]
        found_px, status, _ = cv2.calcOpticalFlowPyrLK(
            warped,
            now,
            points_px,
            points_px.copy(),
            winSize=(WINDOW_PX, WINDOW_PX),
            maxLevel=2,
            criteria=(cv2.TERM_CRITERIA_EPS | cv2.TERM_CRITERIA_COUNT, 12, 0.02),
        )
        followed = np.asarray(status, bool).ravel()
        if followed.sum() < needed:
            return None
        found = shares_of(np.asarray(found_px, float).reshape(-1, 2)[followed], *self._size)
        matrix, agreeing = cv2.estimateAffinePartial2D(
            self._view.to_bottom(found),
            _pairs(self._points_m[shared][followed]),
            ransacReprojThreshold=self._agreement_m,
            maxIters=100,
        )
        if matrix is None or agreeing.sum() < needed:
            return None
        return expected.then(_Placing(complex(*matrix[:, 0]), complex(*matrix[:, 2])))

    def _seen_before(self, placing: _Placing) -> Bools:
        shares = self._to_picture(placing.of(self._points_m))
        return np.asarray((np.abs(shares - 0.5) < 0.46).all(-1))

    def _motion_of(self, step: _Placing) -> Motion:
        turn_rad = cmath.phase(step.turn)
        # A change of height scales the picture about the lens, not about the vehicle's centre.
        shift_m = step.shift_m + (abs(step.turn) - 1) * complex(*self._view.lens_m)
        shift_m *= cmath.rect(1, -turn_rad / 2)
        return Motion(shift_m.real, shift_m.imag, turn_rad)

    def _to_bottom(self, shares: Floats) -> Places:
        return np.asarray(self._view.to_bottom(shares) @ (1, 1j), np.complex128)

    def _to_picture(self, places_m: Places) -> Floats:
        return self._view.to_picture(_pairs(places_m))


def _grid(columns: int, rows: int) -> Floats:
    """The middles of so many equal cells of the frame, as shares."""
    return shares_of(np.dstack(np.meshgrid(range(columns), range(rows))), columns, rows)


def _pairs(places_m: Places) -> Floats:
    return np.stack([places_m.real, places_m.imag], -1)


class Odometer:
    """The motion between a feed's readings, and the time that it took."""

    def __init__(self, camera: Camera) -> None:
        self._estimator = MotionEstimator(camera)
        self._previous: Reading | None = None

    def update(self, reading: Reading) -> tuple[Motion, float] | None:
        """None for a reading seen before, after a gap, or where the bottom shows no texture."""
        previous, self._previous = self._previous, reading
        if previous is not None and reading.sequence == previous.sequence:
            return None
        motion = self._estimator.update(reading.value)
        span_s = reading.arrived_at_s - previous.arrived_at_s if previous else 0.0
        return (motion, span_s) if motion is not None and 0 < span_s <= MAX_FRAME_GAP_S else None
