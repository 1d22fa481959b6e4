"""Arenas as closed outlines, counter-clockwise, so that a wall on the right leads forward."""

import math

import numpy as np

from .....controller.profile import Profile, ProfileError
from .....controller.util.arrays import Floats

PASSAGE_RADII = 6.0
"""No passage is narrower than this many body radii."""
CHORD_RADII = 1.3
"""Curves are drawn with chords of about this many body radii."""
MAX_CHORDS = 120
MAX_SKEW = math.tan(math.radians(15))
_KINDS = ("sharp", "curve", "block", "pillar", "bevel")


def draw_outline(profile: Profile, rng: np.random.Generator, cluttered: bool = False) -> Floats:
    """(corners, 2), in metres. `cluttered` packs a mixed arena with outside corners."""
    course, body_m = profile.course, profile.wheels.body_radius_m
    if course.corners_m:
        return _users_outline(np.array(list(dict.fromkeys(course.corners_m))))
    if course.size_m[0] < 12 * body_m:
        raise ProfileError(
            f"course.size_m starts at {course.size_m[0]:g}, but a body of radius {body_m:g} m "
            f"needs arenas of at least {12 * body_m:.3g} m. Raise it, or give course.corners_m."
        )
    width_m, height_m = rng.uniform(course.size_m[0], course.size_m[1], 2)
    if course.arena == "round":
        points = width_m / 2 * _arc(0, math.tau, width_m / 2, body_m)[:-1]
    elif course.arena == "box":
        points = np.array([0, width_m, width_m + 1j * height_m, 1j * height_m])
    elif cluttered:
        kinds = ["block", "block", "block", rng.choice(_KINDS)]
        points = _mixed(27.1 * body_m, rng.uniform(13, 17.9) * body_m, body_m, kinds, 1.0, rng)
    else:
        kinds = ["sharp", "curve", "block", rng.choice(_KINDS)]
        points = _mixed(width_m, height_m, body_m, kinds, 0.5, rng)
    return np.stack([points.real, points.imag], -1)


def _users_outline(corners: Floats) -> Floats:
    starts = corners @ np.array([1, 1j])
    ends = np.roll(starts, -1)
    # Two walls cross if each has the other's ends on opposite sides.
    sides = [
        ((ends - starts).conj()[:, None] * (points - starts[:, None])).imag
        for points in (starts, ends)
    ]
    straddles = sides[0] * sides[1] < -1e-12
    if (straddles & straddles.T).any():
        raise ProfileError(
            "The walls of course.corners_m cross each other. Give its corners in order."
        )
    twice_area = (starts.conj() * ends).imag.sum()
    return corners if twice_area > 0 else corners[::-1]


def _mixed(
    width_m: float,
    height_m: float,
    body_m: float,
    kinds: list[str],
    pier_share: float,
    rng: np.random.Generator,
) -> np.ndarray:
    """A leaning rectangle with corners of these kinds, and piers on some of its long sides."""
    rng.shuffle(kinds)
    passage_m = PASSAGE_RADII * body_m
    corners = [0, width_m, width_m + 1j * height_m, 1j * height_m]
    largest_m = min((min(width_m, height_m) - passage_m) / 2, 10 * body_m)
    points = []
    for index, (corner, kind) in enumerate(zip(corners, kinds, strict=True)):
        # Each is drawn for the corner at the origin, entered down the y axis and left along x.
        out_m, in_m = rng.uniform(2.7 * body_m, largest_m, 2)
        shape = {
            "sharp": [0],
            "bevel": [1j * in_m, out_m],
            "block": [1j * in_m, out_m + 1j * in_m, out_m],
            "curve": out_m * (1 + 1j + _arc(math.pi, 1.5 * math.pi, out_m, body_m)),
            "pillar": out_m * _arc(math.pi / 2, 0, out_m, body_m),
        }[kind]
        side_m = height_m if index % 2 else width_m
        if side_m > 2 * (largest_m + passage_m) + 3 * body_m and rng.random() < pier_share:
            pier = np.array([-1.5, -1.5, 1.5, 1.5]) * body_m + np.array([0, 1j, 1j, 0]) * in_m
            shape = [*shape, *(side_m / 2 + pier)]
        points.extend(corner + 1j**index * np.array(shape))
    outline = np.array(points)
    leaning: np.ndarray = outline + rng.uniform(-MAX_SKEW, MAX_SKEW) * outline.imag
    return leaning


def _arc(start: float, end: float, radius_m: float, body_m: float) -> np.ndarray:
    chords = round(abs(end - start) * radius_m / (CHORD_RADII * body_m))
    points: np.ndarray = np.exp(1j * np.linspace(start, end, min(max(chords, 3), MAX_CHORDS) + 1))
    return points
