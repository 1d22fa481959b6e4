"""Guesses at a cable: pairs of long, straight edges that face each other."""

import math
from functools import lru_cache

import cv2
import numpy as np

from ....util.arrays import Floats
from .band import Band
from .picture import NOISE_FLOOR, Picture

EDGE_POINTS = 1700
LEADING_EDGES, PARTNER_EDGES = 10, 60
MAX_WIDTH_SHARE = 0.42
MAX_TAPER_RAD = math.radians(28)
"""Perspective makes the sides of a wide band converge."""
TAPER_NOISE_RAD = 0.16
THIN_HALF_WIDTH = 3.0
"""A thinner band's sides can only be parallel. Any taper found there is error, or a bend."""
MAX_VOTE = 1.8
DIRECTIONS = 120
DISTANCE_STEP = 1.5
CLUTTER_SHARE = 0.2
"""An edge is weighed against its surroundings, plus this share of the whole picture's clutter."""

_DIRECTION_STEP = math.tau / DIRECTIONS
_VOTE_WEIGHTS = np.array([[0.6], [0.9], [1], [0.9], [0.6]])
"""A point votes for its own direction and the two on each side, since gradients are noisy."""
_SOBEL_GAIN = 8
_SMEAR = np.array([[0.5, 1, 0.5]], np.float32)
_NEIGHBOURS = np.ones((5, 3), np.uint8)


def propose(
    picture: Picture, count: int, rival_share: float, along: tuple[Band, float] | None = None
) -> list[Band]:
    """Up to `count` bands, the best first, each with at least `rival_share` of its merit.

    `along` keeps to the direction of a band, within an angle in radians.
    """
    points, direction, weight = _edge_points(picture)
    if along is not None:
        band, max_turn_rad = along
        slant = np.cos(direction - math.atan2(band.dy, band.dx))
        weight *= np.abs(slant) < math.sin(min(max_turn_rad + 0.1, math.pi / 2))
    if not len(weight):
        return []
    reach = math.hypot(picture.width, picture.height) / 2
    votes, angle, distance = _straight_edges(points, direction, weight, reach)
    lines = np.array([np.cos(angle), np.sin(angle), -distance]).T

    # A width means something only where the edge is, so find the middle of each leader's points.
    leaders = np.s_[:LEADING_EDGES, None]
    turn = np.abs(np.abs(direction[::2] - angle[leaders]) - math.pi)
    some = np.ascontiguousarray(points[:, ::2])
    members = (np.abs(lines[:LEADING_EDGES] @ some) < 2) & (turn > math.pi - 0.2)
    middles = members.astype(np.float32) @ some.T
    middles /= middles[:, 2:] + 1e-6

    width = np.abs(middles @ lines.T)
    taper = np.abs(np.abs(angle[leaders] - angle) - math.pi)
    order = np.arange(len(votes))
    possible = (
        (taper < np.minimum(TAPER_NOISE_RAD + 0.035 * width, MAX_TAPER_RAD))
        & (width < MAX_WIDTH_SHARE * max(picture.width, picture.height))
        & (order > order[leaders])
    )
    merit = (votes + 0.15 * votes[leaders]) * (1 - 0.6 * taper) * (1 - width / 400) * possible
    merit = merit.ravel()
    pairs = merit.nonzero()[0]
    ranked = sorted(zip(merit[pairs].tolist(), pairs.tolist(), strict=True), reverse=True)[:count]
    return [
        _between(lines[first].tolist(), lines[second].tolist(), middles[first].tolist(), picture)
        for own_merit, pair in ranked
        if own_merit >= rival_share * ranked[0][0]
        for first, second in [divmod(pair, len(votes))]
    ]


def _edge_points(picture: Picture) -> tuple[Floats, Floats, Floats]:
    """(x, y, 1) from the centre, the gradient's direction, and its strength for its place."""
    height, width = picture.height, picture.width
    # The third channel holds too little to pay for its time.
    planes = (picture.axes[:2] @ picture.pixels.reshape(-1, 3).T).reshape(-1, width)
    gx = cv2.Sobel(planes, -1, 1, 0).reshape(2, -1)
    gy = cv2.Sobel(planes, -1, 0, 1).reshape(2, -1)
    first, second = cv2.magnitude(gx, gy)
    size = np.maximum(first, second).reshape(height, width)
    floor = _SOBEL_GAIN * (NOISE_FLOOR + CLUTTER_SHARE * picture.clutter)
    coarse = cv2.blur(size[1::4, 1::4], (5, 5)) + floor
    strength = size / cv2.resize(coarse, (width, height))
    strength *= size > cv2.blur(size, (3, 3))
    strength[:2] = strength[-2:] = strength[:, :2] = strength[:, -2:] = 0
    # Every seventh pixel is enough to find the level that the strongest points pass.
    strength = strength.ravel()
    sample = strength[::7].copy()
    rank = max(len(sample) - EDGE_POINTS // 7, 0)
    sample.partition(rank)
    points = (strength > max(sample[rank], 0.3)).nonzero()[0]
    if not len(points):
        return np.empty((3, 0)), np.empty(0), np.empty(0)
    in_best_channel = (second > first).take(points) * (height * width) + points
    direction = cv2.phase(gx.take(in_best_channel), gy.take(in_best_channel))
    weight = np.minimum(strength.take(points), MAX_VOTE)
    return _places(width, height).take(points, 1), direction.ravel(), weight


@lru_cache(maxsize=4)
def _places(width: int, height: int) -> Floats:
    y, x = np.indices((height, width)).reshape(2, -1)
    return np.array([x - (width - 1) / 2, y - (height - 1) / 2, np.ones_like(x)], np.float32)


@lru_cache(maxsize=4)
def _cell_terms(distances: int) -> Floats:
    """(3, votes, directions): what x, y and 1 are multiplied by to give the cell voted for."""
    voted = (np.arange(DIRECTIONS + 1) + np.arange(-2, 3)[:, None]) % DIRECTIONS
    cos, sin = (wave(voted * _DIRECTION_STEP) / DISTANCE_STEP for wave in (np.cos, np.sin))
    return np.array([cos, sin, (voted + 0.5) * distances], np.float32)


def _straight_edges(
    points: Floats, direction: Floats, weight: Floats, reach: float
) -> tuple[Floats, Floats, Floats]:
    """Votes, normal's angle and distance from the centre, of the peaks of a Hough transform.

    Angles cover the whole circle, so that a band's two sides are told apart however thin it is.
    """
    distances = 2 * math.ceil(reach / DISTANCE_STEP) + 2
    own = (direction * (1 / _DIRECTION_STEP) + 0.5).astype(np.intp)
    terms = _cell_terms(distances).take(own, 2)
    cells = terms[0] * points[0] + terms[1] * points[1] + terms[2]
    counts = np.bincount(
        cells.astype(np.intp).ravel(), (weight * _VOTE_WEIGHTS).ravel(), DIRECTIONS * distances
    )
    table = cv2.filter2D(counts.astype(np.float32).reshape(DIRECTIONS, -1), -1, _SMEAR)
    highest = cv2.dilate(np.concatenate([table[-2:], table, table[:2]]), _NEIGHBOURS)[2:-2]
    peaks = ((table >= highest) & (table > 8)).ravel().nonzero()[0]
    peaks = peaks[(-table.take(peaks)).argsort()[:PARTNER_EDGES]]
    rows, columns = np.divmod(peaks, distances)
    return (
        table.take(peaks).astype(np.float32, copy=False),
        (rows * _DIRECTION_STEP).astype(np.float32),
        ((columns + 0.5 - distances / 2) * DISTANCE_STEP).astype(np.float32),
    )


def _between(first: list[float], second: list[float], near: list[float], picture: Picture) -> Band:
    """The band between two facing edges, with its origin beside a point of the first."""
    (cos, sin, offset), (other_cos, other_sin, other_offset) = first, second
    norm = math.hypot(cos - other_cos, sin - other_sin)
    dx, dy = (other_sin - sin) / norm, (cos - other_cos) / norm
    along, across = near[0] * dx + near[1] * dy, (other_offset - offset) / norm
    x, y = along * dx + across * dy, along * dy - across * dx
    facing = cos * dy - sin * dx
    half_width, taper = -(offset + x * cos + y * sin) / facing, -(dx * cos + dy * sin) / facing
    if abs(half_width) < THIN_HALF_WIDTH:
        half_width, taper = max(abs(half_width), 1.2), 0.0
    x, y = x + (picture.width - 1) / 2, y + (picture.height - 1) / 2
    return Band(x, y, dx, dy, abs(half_width), taper if half_width > 0 else -taper)
