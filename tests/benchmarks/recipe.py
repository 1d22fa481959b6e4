"""The usual way to find a line, Canny and Hough, with the settings tuned for the real frames."""

import math

import cv2
import numpy as np

SIZE = 320, 240


def canny_hough(frame):
    """Two points of the line, in the frame's pixels, or None."""
    grey = cv2.cvtColor(frame, cv2.COLOR_BGR2GRAY) if frame.ndim == 3 else frame
    small = cv2.resize(grey, SIZE, interpolation=cv2.INTER_AREA)
    edges = cv2.Canny(cv2.GaussianBlur(small, (11, 11), 0), 8, 20)
    segments = cv2.HoughLinesP(edges, 1, math.pi / 180, 45, minLineLength=50, maxLineGap=3)
    if segments is None or not len(segments):
        return None
    segments = segments.reshape(-1, 2, 2).astype(float)
    middles, spans = segments.mean(1), segments[:, 1] - segments[:, 0]
    lengths = np.hypot(*spans.T)
    longest = lengths.argmax()
    dx, dy = spans[longest] / lengths[longest]
    cosines = spans @ (dx, dy) / lengths
    near = np.abs((middles - middles[longest]) @ (dy, -dx)) < 110
    alike = near & (np.abs(cosines) > math.cos(math.radians(10)))
    middle = np.average(middles, 0, lengths * alike)
    direction = (np.sign(cosines) * alike) @ spans
    line = np.array([middle, middle + 50 * direction / np.hypot(*direction)])
    return line * frame.shape[1::-1] / SIZE
