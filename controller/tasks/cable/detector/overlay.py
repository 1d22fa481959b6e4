"""Draws a measurement onto its frame, for `detect`, reports and the live view."""

import math

import cv2
import numpy as np

from ....sensors.camera.geometry import pixels_of
from ....util.arrays import Floats, Frame
from ..measurement import CONFIDENCE, FOUND, THETA, X1, Y2

LINE_BGR, TEXT_BGR, OUTLINE_BGR = (60, 255, 200), (255, 255, 255), (0, 0, 0)


def draw_overlay(frame: Frame, measurement: Floats) -> Frame:
    """A BGR copy of the frame, with the detected line and a caption. Any size of frame will do."""
    picture = np.atleast_3d(frame)[..., :3]
    picture = np.broadcast_to(picture, (*picture.shape[:2], 3)).copy()
    height, width = picture.shape[:2]
    scale = max(width / 640, 0.65)
    thickness = round(4 * scale)
    caption = "no cable"
    if measurement[FOUND]:
        ends = pixels_of(np.reshape(measurement[X1 : Y2 + 1], (2, 2)), width, height)
        start, end = np.rint(ends).astype(int).tolist()
        for colour, extra in ((OUTLINE_BGR, 2), (LINE_BGR, 0)):
            cv2.line(picture, start, end, colour, thickness + extra, cv2.LINE_AA)
        degrees = round(math.degrees(measurement[THETA]))
        caption = f"{degrees:+d} deg, confidence {measurement[CONFIDENCE]:.2f}"
    font, margin = cv2.FONT_HERSHEY_SIMPLEX, round(6 * scale)
    (text_width, text_height), _ = cv2.getTextSize(caption, font, 0.7 * scale, 1)
    picture[: text_height + 2 * margin, : text_width + 2 * margin] //= 3
    corner = margin, margin + text_height
    cv2.putText(picture, caption, corner, font, 0.7 * scale, TEXT_BGR, 1, cv2.LINE_AA)
    return picture
