"""A frame made small, with the colour axes and the level of clutter that the detector works in."""

import math

import cv2
import numpy as np

from ....util.arrays import Floats, Frame

WORKING_PIXELS = 128 * 96
MIN_SIDE, MAX_SIDE = 32, 384
MAX_COLOUR_GAIN = 6.0
"""How much more a colour that the bottom lacks may count than the bottom's own texture."""
NOISE_FLOOR = 0.3
"""A gradient, in grey levels per pixel, that rounding and compression alone can make."""
CLUTTER_QUANTILE = 0.75
MIN_CLUTTER = 1.2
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
        # Large steps, such as the cable's own, must not count for more than ordinary ones.
        sizes = np.sqrt((steps * steps) @ _ONES)
        usual = cv2.mean(sizes)[0] + 1e-3
        ordinary = steps / np.maximum(sizes, usual)[:, None]
        _, spread, directions = cv2.eigen(ordinary.T @ ordinary)
        variances = spread.ravel().tolist()
        floor = variances[0] / MAX_COLOUR_GAIN**2 + NOISE_FLOOR * len(steps) / usual**2
        gains = [[math.sqrt((variances[0] + floor) / (each + floor))] for each in variances]
        self.axes = np.multiply(directions, gains, dtype=np.float32)
        energies = self.energies(steps)
        rank = int(CLUTTER_QUANTILE * len(energies))
        energies.partition(rank)
        self.clutter = math.sqrt(energies[rank]) / 2 + MIN_CLUTTER

    def energies(self, steps: Floats) -> Floats:
        """The squared size of each BGR step, in the picture's channels."""
        return np.square(steps @ self.axes.T) @ _ONES

    def likeness(self, step: Floats, other_step: Floats) -> float:
        """The cosine between two BGR steps, in the picture's channels."""
        first, second = self.axes @ step, self.axes @ other_step
        return float(first @ second) / (math.hypot(*first) * math.hypot(*second) + 1e-12)


def _shrink(frame: Frame) -> cv2.typing.MatLike:
    height, width = frame.shape[:2]
    scale = math.sqrt(WORKING_PIXELS / (width * height))
    columns, rows = (min(max(round(side * scale), MIN_SIDE), MAX_SIDE) for side in (width, height))
    # A linear resize reads 2 by 2 pixels for each that it makes, so its time does not grow with
    # the frame. An area resize would take a third of the detector's time, for few more hits.
    small: cv2.typing.MatLike = frame
    if width > 6 * columns:
        small = cv2.resize(small, (2 * columns, 2 * rows))
    small = cv2.resize(small, (columns, rows))
    small = cv2.GaussianBlur(small, (3, 3), 0)
    return cv2.cvtColor(small, cv2.COLOR_GRAY2BGR) if small.ndim == 2 else small[..., :3]


_ONES = np.ones(3, np.float32)
