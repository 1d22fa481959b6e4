"""Plain camera pictures, drawn without the product's own renderer or geometry."""

import cv2
import numpy as np


def cable_picture(offset, size=(160, 120), seed=0):
    """A yellow cable up the frame, `offset` half-widths right of centre. None: no cable."""
    width, height = size
    frame = np.full((height, width, 3), (110, 100, 60), np.uint8)
    if offset is not None:
        x = round((1 + offset) * width / 2)
        cv2.line(frame, (x, 0), (x, height), (60, 200, 220), width // 16)
    return frame + np.random.default_rng(seed).integers(0, 6, frame.shape, np.uint8)
