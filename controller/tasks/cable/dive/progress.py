"""How much of one cable a dive has followed, over its gaps."""

import math

from .routes import Waypoint

MIN_GAP_M, MAX_TURN_RAD = 0.1, math.radians(30)


class Progress:
    def __init__(self) -> None:
        self.last_seen: Waypoint | None = None
        """Where the last line that counted ended, and which way it led."""
        self.out_m = 0.0
        """The length of the way out, once it has turned back."""
        self.line_m = 0.0
        """Along the line in hand."""
        self._counted_m = self._gap_m = self._unseen_m = 0.0
        self._line_seen = Waypoint(0j, 0.0)

    @property
    def way_m(self) -> float:
        """On this way, out or back, with the gaps in it."""
        return self._counted_m + self._gap_m + self.line_m

    @property
    def total_m(self) -> float:
        return self.out_m + self.way_m

    def begin_line(self, seen: Waypoint) -> None:
        self._gap_m = abs(seen.place - self.last_seen.place) if self.last_seen else 0.0
        self._line_seen, self._unseen_m = seen, 0.0

    def is_another_line(self, heading_rad: float) -> bool:
        """Whether a line that shows after a short gap has turned too far to be the one in hand."""
        turn_rad = math.remainder(heading_rad - self._line_seen.heading_rad, math.pi)
        return self._unseen_m > MIN_GAP_M and abs(turn_rad) > MAX_TURN_RAD

    def advance(self, ahead_m: float, seen: Waypoint | None) -> None:
        """A stretch without sight of the line counts only if the line shows again."""
        self._unseen_m += ahead_m
        if seen:
            self.line_m, self._unseen_m, self._line_seen = self.line_m + self._unseen_m, 0.0, seen

    def end_line(self, counts: bool) -> None:
        if counts:
            self._counted_m, self.last_seen = self.way_m, self._line_seen
        self._gap_m = self.line_m = 0.0

    def turn_back(self, at: Waypoint) -> None:
        facing = at._replace(heading_rad=at.heading_rad + math.pi)
        self.out_m, self._counted_m, self.last_seen = self.way_m, 0.0, facing
