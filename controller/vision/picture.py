"""A frame made small, with the colour axes and the level of clutter that the detector works in."""

import math

import cv2
import numpy as np

from ..arrays import Floats, Frame

WORKING_PIXELS = 128 * 96
MIN_SIDE, MAX_SIDE = 32, 384
MAX_COLOUR_GAIN = 6.0
"""How much more a colour that the bottom lacks may count than the bottom's own texture."""
NOISE_FLOOR = 0.3
"""A gradient, in grey levels per pixel, that rounding and compression alone can make."""
CLUTTER_QUANTILE = 0.75
MIN_CLUTTER = 0.1
"""On a featureless bottom the faintest smudge would otherwise stand out."""


class Picture:
    """`axes` turns BGR into three channels in which the bottom's texture is about equally strong.

    So a cable of another colour stands out even where it is as bright as the bottom, and the
    water's tint matters little. `clutter` is the usual gradient in those channels.
    """

    def __init__(self, frame: Frame) -> None:
        small = _shrink(frame)
        self.height, self.width = small.shape[:2]
        self.pixels = small.astype(np.float32)
        steps = (self.pixels[2::5, 2::5] - self.pixels[:-2:5, :-2:5]).reshape(-1, 3)
        sizes = np.sqrt((steps * steps) @ _ONES)
        # Large steps, such as the cable's own, must not count for more than ordinary ones.
        usual = float(sizes.sum()) / len(sizes) + 1e-3
        ordinary = steps.T * (usual / np.maximum(sizes, usual))
        _, variances, directions = cv2.eigen(ordinary @ ordinary.T / len(steps))
        variances = variances + (variances[0] / MAX_COLOUR_GAIN**2 + NOISE_FLOOR)
        self.axes = np.asarray(directions * np.sqrt(variances[0] / variances), np.float32)
        energies = np.square(steps @ self.axes.T) @ _ONES
        rank = int(CLUTTER_QUANTILE * len(energies))
        self.clutter = math.sqrt(np.partition(energies, rank)[rank]) / 2 + MIN_CLUTTER

    def likeness(self, step: Floats, other_step: Floats) -> float:
        """The cosine between two BGR steps, in the picture's channels."""
        first, second = self.axes @ step, self.axes @ other_step
        return float(first @ second) / (math.hypot(*first) * math.hypot(*second) + 1e-12)


def _shrink(frame: Frame) -> cv2.typing.MatLike:
    height, width = frame.shape[:2]
    scale = math.sqrt(WORKING_PIXELS / (width * height))
    columns, rows = (min(max(round(side * scale), MIN_SIDE), MAX_SIDE) for side in (width, height))
    # Linear halving averages exactly, and is several times faster than one area resize.
    # Frames above VGA are only sampled, so that time does not grow with the camera's pixels.
    factor = 4 if width > 6 * columns else 2
    small = cv2.resize(frame, (factor * columns, factor * rows))
    while factor > 1:
        factor //= 2
        small = cv2.resize(small, (factor * columns, factor * rows))
    small = cv2.GaussianBlur(small, (3, 3), 0)
    return cv2.cvtColor(small, cv2.COLOR_GRAY2BGR) if small.ndim == 2 else small[..., :3]


_ONES = np.ones(3, np.float32)
