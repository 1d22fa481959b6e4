"""The paths along which a dive looks for its cable.

A place is a complex number of metres from the start: real along the first heading, imaginary to
starboard of it. Headings are clockwise from the first, so `rect(1, heading)` points along one.
"""

import math
from cmath import rect
from collections import deque
from typing import NamedTuple

SPACING_M = 0.5
BEYOND_GAP_M = 0.8
"""How far past the longest gap the cable is looked for, so that enough of it shows."""
SWEEP_RAD = math.radians(65)
"""How far to either side the tightest bends can take a buried cable."""


class Waypoint(NamedTuple):
    place: complex
    heading_rad: float


Route = deque[Waypoint]


def ring(start: Waypoint, radius_m: float) -> Route:
    """Straight out, then once round. Any long cable within the radius must cross this.

    The heading stays as it was, so the cable is followed in the direction nearest to that.
    """
    places = (
        start.place + rect(radius_m, start.heading_rad + turn)
        for turn in _turns(0, math.tau, radius_m)
    )
    return deque(Waypoint(place, start.heading_rad) for place in places)


def sweep(lost_at: Waypoint, max_gap_m: float, is_to_starboard_first: bool) -> Route:
    """Straight on past the longest gap, then along an arc to each side, looking outward."""
    radius_m, first_rad = max_gap_m + BEYOND_GAP_M, SWEEP_RAD * (1 if is_to_starboard_first else -1)
    turns = [*_turns(0, first_rad, radius_m), *_turns(first_rad, -first_rad, radius_m)]
    headings = (lost_at.heading_rad + turn for turn in turns)
    return deque(Waypoint(lost_at.place + rect(radius_m, each), each) for each in headings)


def _turns(first_rad: float, last_rad: float, radius_m: float) -> list[float]:
    n_steps = max(1, math.ceil(abs(last_rad - first_rad) * radius_m / SPACING_M))
    return [first_rad + (last_rad - first_rad) * step / n_steps for step in range(n_steps + 1)]
