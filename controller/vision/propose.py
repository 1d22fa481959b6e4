"""Guesses at a cable: pairs of long, straight edges that face each other."""

import math

import cv2
import numpy as np

from ..arrays import Floats
from .band import Band
from .picture import NOISE_FLOOR, Picture

EDGE_POINTS = 1800
LEADING_EDGES, PARTNER_EDGES = 16, 80
MAX_WIDTH_SHARE = 0.42
MAX_TAPER_RAD = math.radians(28)
"""Perspective makes the sides of a wide band converge."""
DIRECTIONS = 120
DISTANCE_STEP = 1.5
GLOBAL_SHARE = 0.5

_DIRECTION_STEP = math.tau / DIRECTIONS
_VOTE_WEIGHTS = np.array([[0.6], [0.9], [1], [0.9], [0.6]])
"""A point votes for its own direction and the two on each side, since gradients are noisy."""
_VOTED = (np.arange(DIRECTIONS + 1) + np.arange(-2, 3)[:, None]) % DIRECTIONS
_COS, _SIN = (
    (wave(_VOTED * _DIRECTION_STEP) / DISTANCE_STEP).astype(np.float32) for wave in (np.cos, np.sin)
)
_SMEAR = np.array([[0.5, 1, 0.5]], np.float32)
_NEIGHBOURS = np.ones((5, 3), np.uint8)


def propose(picture: Picture, count: int) -> list[Band]:
    """Up to `count` bands, the likeliest first."""
    x, y, direction, weight = _edge_points(picture)
    if not len(x):
        return []
    reach = math.hypot(picture.width, picture.height) / 2
    votes, angle, distance = _straight_edges(x, y, direction, weight, reach)
    cos, sin = np.cos(angle), np.sin(angle)

    # A width means something only where the edge is, so find the middle of each leader's points.
    leaders = np.s_[:LEADING_EDGES, None]
    on_edge = (np.abs(x * cos[leaders] + y * sin[leaders] - distance[leaders]) < 2) & (
        np.cos(direction) * cos[leaders] + np.sin(direction) * sin[leaders] > 0.98
    )
    members = on_edge.astype(np.float32)
    members /= members.sum(1, keepdims=True) + 1e-6
    middle_x, middle_y = members @ x, members @ y

    width = np.abs(middle_x[:, None] * cos + middle_y[:, None] * sin - distance)
    taper = np.abs(np.abs(angle[leaders] - angle) - math.pi)
    order = np.arange(len(votes))
    possible = (
        (taper < np.minimum(0.09 + 0.035 * width, MAX_TAPER_RAD))
        & (width < MAX_WIDTH_SHARE * max(picture.width, picture.height))
        & (order > order[leaders])
    )
    merit = (votes + 0.3 * votes[leaders]) * (1 - 0.6 * taper) * (1 - width / 200) * possible
    best = np.argsort(-merit, axis=None)[:count]
    edges = np.array([cos, sin, distance]).T.tolist()
    return [
        _between(edges[first], edges[second], middle_x[first], middle_y[first], picture)
        for first, second in (divmod(pair, len(votes)) for pair in best.tolist())
        if merit[first, second] > 0
    ]


def _edge_points(picture: Picture) -> tuple[Floats, Floats, Floats, Floats]:
    """x and y from the centre, the gradient's direction, and its strength against those nearby."""
    height, width = picture.height, picture.width
    planes = (picture.axes @ picture.pixels.reshape(-1, 3).T).reshape(3 * height, width)
    gx = cv2.Sobel(planes, -1, 1, 0).reshape(3, -1)
    gy = cv2.Sobel(planes, -1, 0, 1).reshape(3, -1)
    energy = gx * gx + gy * gy
    size = np.sqrt(energy.sum(0)).reshape(height, width)
    usual = cv2.blur(size, (15, 15)) + 8 * (NOISE_FLOOR + GLOBAL_SHARE * picture.clutter)
    strength = size / usual * (size > cv2.blur(size, (3, 3)))
    strength[:2] = strength[-2:] = strength[:, :2] = strength[:, -2:] = 0
    # Every seventh pixel is enough to find the level that the strongest points pass.
    sample = strength.ravel()[::7]
    rank = max(len(sample) - EDGE_POINTS // 7, 0)
    points = np.flatnonzero(strength > max(np.partition(sample, rank)[rank], 0.3))
    in_best_channel = energy.take(points, 1).argmax(0) * (height * width) + points
    direction = np.arctan2(gy.take(in_best_channel), gx.take(in_best_channel)) + math.pi
    rows, columns = np.divmod(points, width)
    x = columns.astype(np.float32) - (width - 1) / 2
    y = rows.astype(np.float32) - (height - 1) / 2
    return x, y, direction, np.minimum(strength.take(points), 2.5)


def _straight_edges(
    x: Floats, y: Floats, direction: Floats, weight: Floats, reach: float
) -> tuple[Floats, Floats, Floats]:
    """Votes, normal's angle and distance from the centre, of the peaks of a Hough transform.

    Angles cover the whole circle, so that a band's two sides are told apart however thin it is.
    """
    distances = 2 * math.ceil(reach / DISTANCE_STEP) + 2
    own = (direction / _DIRECTION_STEP + 0.5).astype(np.intp)
    first_cell = (_VOTED * distances + distances / 2).astype(np.float32)
    cells = x * _COS.take(own, 1) + y * _SIN.take(own, 1) + first_cell.take(own, 1)
    counts = np.bincount(
        cells.astype(np.intp).ravel(), (weight * _VOTE_WEIGHTS).ravel(), DIRECTIONS * distances
    )
    table = cv2.filter2D(counts.astype(np.float32).reshape(DIRECTIONS, -1), -1, _SMEAR)
    highest = cv2.dilate(np.concatenate([table[-2:], table, table[:2]]), _NEIGHBOURS)[2:-2]
    peaks = np.flatnonzero((table >= highest) & (table > 8))
    peaks = peaks[np.argsort(-table.take(peaks))[:PARTNER_EDGES]]
    rows, columns = np.divmod(peaks, distances)
    return (
        table.take(peaks).astype(np.float32, copy=False),
        (rows * _DIRECTION_STEP).astype(np.float32),
        ((columns + 0.5 - distances / 2) * DISTANCE_STEP).astype(np.float32),
    )


def _between(
    first: list[float], second: list[float], near_x: float, near_y: float, picture: Picture
) -> Band:
    """The band between two facing edges, with its origin beside a point of the first."""
    (cos, sin, distance), (other_cos, other_sin, other_distance) = first, second
    norm = math.hypot(cos - other_cos, sin - other_sin)
    dx, dy = (other_sin - sin) / norm, (cos - other_cos) / norm
    along, across = float(near_x * dx + near_y * dy), (distance - other_distance) / norm
    x, y = along * dx + across * dy, along * dy - across * dx
    facing = cos * dy - sin * dx
    half_width, taper = (distance - x * cos - y * sin) / facing, -(dx * cos + dy * sin) / facing
    x, y = x + (picture.width - 1) / 2, y + (picture.height - 1) / 2
    return Band(x, y, dx, dy, abs(half_width), taper if half_width > 0 else -taper)
