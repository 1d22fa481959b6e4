"""How the vehicle moved between two frames, from the way the bottom slid through the picture."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from ..arrays import Floats, Frame
from ..profile.camera import Camera
from .geometry import View, pixels_of, shares_of

WORKING_WIDTH_PX = 200
GRID = (9, 7)
MAX_RANGE_ALTITUDES = 2.0
"""Further from the lens, a pixel covers too much bottom."""
WINDOW_PX = 17
AGREEMENT_PX = 0.6
MIN_AGREEING_SHARE = 0.3
MIN_AGREEING_POINTS = 8
MAX_SCALE_CHANGE = 0.05
CONTRAST_GAIN = 12.0
_GLINT = np.ones((5, 5), np.uint8)
"""Anything bright and thinner than this is erased: specks and ripples of light drift."""


class Motion(NamedTuple):
    """Along the vehicle's axes as they lay halfway through the turn."""

    forward_m: float
    starboard_m: float
    turn_rad: float
    """Positive to starboard."""


STILL = Motion(0.0, 0.0, 0.0)


class MotionEstimator:
    """Follows a grid of patches, and keeps those that agree on one movement of a flat bottom.

    Distances are in proportion to `camera.altitude_m`; turns do not depend on it.
    """

    def __init__(self, camera: Camera) -> None:
        self._view = view = View(camera)
        spans = np.tan(np.radians([camera.horizontal_fov_deg, camera.vertical_fov_deg]) / 2)
        self._size = WORKING_WIDTH_PX, round(WORKING_WIDTH_PX * spans[1] / spans[0])
        # A grid rather than corners, since the best corners under water are drifting specks.
        columns, rows = (np.linspace(0.1, 0.9, count) for count in GRID)
        shares = np.dstack(np.meshgrid(columns, rows)).reshape(-1, 2)
        ranges_m = np.hypot(*(view.to_bottom(shares) - view.lens_m).T)
        near = ranges_m <= max(MAX_RANGE_ALTITUDES * camera.altitude_m, np.median(ranges_m))
        self._points_px = pixels_of(shares[near], *self._size).astype(np.float32)
        self._points_m = view.to_bottom(shares[near])
        pixel_m = np.hypot(*(self._to_bottom(self._points_px + 1) - self._points_m).T) / 2**0.5
        self._agreement_m = AGREEMENT_PX * float(np.median(pixel_m))
        self._previous: cv2.typing.MatLike | None = None
        self._last = STILL

    def update(self, frame: Frame) -> Motion | None:
        """Since the previous frame. None for the first, and if too little of the bottom shows."""
        before, after = self._previous, self._texture(frame)
        self._previous = after
        if before is None:
            return None
        motion = self._match(before, after)
        self._last = motion or STILL
        return motion

    def _texture(self, frame: Frame) -> cv2.typing.MatLike:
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

    def _match(self, before: cv2.typing.MatLike, after: cv2.typing.MatLike) -> Motion | None:
        found_px, status, _ = cv2.calcOpticalFlowPyrLK(
            before,
            after,
            self._points_px,
            self._expected_px(),
            winSize=(WINDOW_PX, WINDOW_PX),
            maxLevel=2,
            criteria=(cv2.TERM_CRITERIA_EPS | cv2.TERM_CRITERIA_COUNT, 12, 0.02),
            flags=cv2.OPTFLOW_USE_INITIAL_FLOW,
        )
        followed = np.asarray(status, bool).ravel()
        needed = max(MIN_AGREEING_POINTS, MIN_AGREEING_SHARE * len(followed))
        if followed.sum() < needed:
            return None
        now_m = self._to_bottom(np.asarray(found_px, float).reshape(-1, 2)[followed])
        placing, agreeing = cv2.estimateAffinePartial2D(
            now_m, self._points_m[followed], ransacReprojThreshold=self._agreement_m, maxIters=100
        )
        if placing is None or agreeing.sum() < needed:
            return None
        (cos, _, forward_m), (sin, _, starboard_m) = placing.tolist()
        scale = math.hypot(cos, sin)
        if abs(scale - 1) > MAX_SCALE_CHANGE:
            return None
        turn_rad = math.atan2(sin, cos)
        # A change of height scales the picture about the lens, not about the vehicle's centre.
        shift_m = np.array([forward_m, starboard_m]) + (scale - 1) * self._view.lens_m
        forward_m, starboard_m = (shift_m @ turning(turn_rad / 2)).tolist()
        return Motion(forward_m, starboard_m, turn_rad)

    def _expected_px(self) -> Floats:
        """Where the points go if the vehicle moves as it just did."""
        half_turn = turning(self._last.turn_rad / 2)
        points_m = (self._points_m @ half_turn - self._last[:2]) @ half_turn
        return pixels_of(self._view.to_picture(points_m), *self._size).astype(np.float32)

    def _to_bottom(self, points_px: Floats) -> Floats:
        return self._view.to_bottom(shares_of(points_px, *self._size))


def turning(angle_rad: float) -> Floats:
    """`turning(a) @ p` takes (forward, starboard) from axes turned by a into the unturned ones."""
    cos, sin = math.cos(angle_rad), math.sin(angle_rad)
    return np.array([[cos, -sin], [sin, cos]])
