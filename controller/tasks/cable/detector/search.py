"""Which band is the cable: in a frame on its own, or given the one being followed."""

from .band import Band, Sighting
from .lock import Lock
from .picture import Picture
from .propose import propose
from .trace import trace

LOCK_SCORE = 22.0
FIRM_SCORE = 33.0
"""Bare bottom reaches the first now and then, and this hardly ever."""
HOLD_SHARE = 0.6
"""Of `LOCK_SCORE`: less will do for a cable that is where it was, and looks as it did."""
FADED_SHARE = 0.6
"""A score that falls to this share of the last may mean that the cable has left the strips."""
GUESSES = 5
RIVAL_SHARE = 0.7
JOINT_HALF_WIDTH = 2.3
JOINT_CONTRAST = 12.0
"""Only a band thinner and fainter than these is suspected of being a joint between tiles."""
GRID_SHARE = 0.15


def search(picture: Picture, along: tuple[Band, float] | None = None) -> Sighting | None:
    """The best band in the frame, or of those within an angle of some direction."""
    guesses = propose(picture, GUESSES, RIVAL_SHARE, along)
    best = next(trace(picture, guesses, LOCK_SCORE / 2), None)
    if best is not None and best.score < FIRM_SCORE:
        # A doubtful band gets a second look, along its fitted shape.
        best = next(trace(picture, [best.band], best.score), best)
    if best is None or best.score < LOCK_SCORE:
        return None
    return None if _may_be_joint(best) and _is_in_grid(best, picture) else best


def follow(picture: Picture, lock: Lock) -> Sighting | None:
    """Looks only where the cable is expected. If it is not plain there, searches around that."""
    expected, hold_score = lock.expected(), HOLD_SHARE * LOCK_SCORE
    held = next(trace(picture, [expected], hold_score), None)
    if held is not None and not lock.matches(held, picture):
        held = None
    if held is not None and held.score > max(FADED_SHARE * lock.score, LOCK_SCORE):
        return held
    guesses = propose(picture, 3 * GUESSES, 0, along=(expected, lock.max_turn_rad))
    near = list(filter(lock.is_near, guesses))[:GUESSES]
    needed = held.score if held else LOCK_SCORE if lock.misses else hold_score
    return next((one for one in trace(picture, near, needed) if lock.matches(one, picture)), held)


def _may_be_joint(sighting: Sighting) -> bool:
    return sighting.band.half_width < JOINT_HALF_WIDTH and sighting.contrast < JOINT_CONTRAST


def _is_in_grid(line: Sighting, picture: Picture) -> bool:
    """Whether a line just like it runs at a right angle to it."""
    square = line.band._replace(dx=line.band.dy, dy=-line.band.dx)
    guesses = propose(picture, GUESSES, RIVAL_SHARE, along=(square, 0.3))
    return any(
        other.band.half_width < JOINT_HALF_WIDTH
        and other.contrast > line.contrast / 2
        and picture.likeness(line.colour, other.colour) > 0.7
        for other in trace(picture, guesses, GRID_SHARE * line.score)
    )
