"""Which camera frames a log keeps, and how they are compressed."""

import math
from collections import deque
from typing import NamedTuple

import numpy as np

from ..interfaces import Reading
from ..runtime.tick import Tick
from ..util.arrays import Frame

BEFORE_FAULT_S, AFTER_FAULT_S = 3.0, 2.0
AROUND_FAULT_FRAMES_PER_S = 10.0
MAX_RECENT_BYTES = 64 * 1024 * 1024
MAX_SIDE_PX = 640
JPEG_QUALITY = 80
_ROUNDING_S = 1e-6


class Shot(NamedTuple):
    """A frame as the camera gave it, with the tick that used it."""

    t_s: float
    image: Frame
    measurement: bytes | None


class FramePicker:
    """Keeps frames at a steady rate, and densely before and after each new fault.

    It runs on the control thread, so it only passes references along.
    """

    def __init__(self, frames_per_s: float) -> None:
        self._period_s = 1 / frames_per_s if frames_per_s > 0 else math.inf
        self._due_s = 0.0 if frames_per_s > 0 else math.inf
        self._dense_due_s = 0.0
        self._dense_until_s = -math.inf
        self._sequence: int | None = None
        self._fault_names: set[str] = set()
        self._recent: deque[Shot] = deque()

    def pick(self, tick: Tick, reading: Reading | None, measurement: bytes | None) -> list[Shot]:
        t_s = tick.t_s + _ROUNDING_S
        picked = []
        is_searching = tick.status == "searching"
        if tick.faults or is_searching or self._fault_names:
            names = {name for name, _ in tick.faults}
            if is_searching:  # By the time the search is given up, the cause is long out of view.
                names.add("searching")
            if names - self._fault_names:
                picked = self.take_recent()
                self._dense_until_s = t_s + AFTER_FAULT_S
            self._fault_names = names
        if reading is None or reading.sequence == self._sequence:
            return picked
        if t_s < self._due_s and t_s < self._dense_due_s:
            return picked
        self._sequence = reading.sequence
        self._dense_due_s = tick.t_s + 1 / AROUND_FAULT_FRAMES_PER_S
        shot = Shot(tick.t_s, reading.value, measurement)
        if t_s >= self._due_s:
            self._due_s = (t_s // self._period_s + 1) * self._period_s
            picked.append(shot)
        elif t_s <= self._dense_until_s:
            picked.append(shot)
        else:
            self._hold(shot)
        return picked

    def take_recent(self) -> list[Shot]:
        """The last frames that were passed over, however long ago the camera sent them."""
        shots = list(self._recent)
        self._recent.clear()
        return shots

    def _hold(self, shot: Shot) -> None:
        recent = self._recent
        recent.append(shot)
        room = max(MAX_RECENT_BYTES // shot.image.nbytes, 1)
        while len(recent) > room or recent[0].t_s < shot.t_s - BEFORE_FAULT_S:
            recent.popleft()


def shrink(image: Frame, max_side_px: int = MAX_SIDE_PX) -> Frame:
    import cv2  # A run without a camera never loads OpenCV.

    height, width = image.shape[:2]
    scale = max_side_px / max(height, width)
    if scale >= 1:
        return image
    size = max(round(width * scale), 1), max(round(height * scale), 1)
    return np.asarray(cv2.resize(image, size, interpolation=cv2.INTER_AREA), np.uint8)


def to_jpeg(image: Frame) -> bytes:
    import cv2

    return cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY])[1].tobytes()
