"""What all cable states share: named inputs, and the status that follows from gaps in sight.

status     entered                                  command
WAITING    at the start, and on a reset             zero
TRACKING   from any status, on seeing the cable     the network's, capped at the cruise
COASTING   from TRACKING, on a frame without it     the same, steering by memory
SEARCHING  from COASTING, after `cable.coast_s`     a creep, with the network's yaw limited
LOST       from SEARCHING, after `cable.search_s`   zero
"""

from abc import abstractmethod
from functools import partial

import numpy as np

from ....profile import Profile
from ....state import Input, State, Status
from ....util.arrays import Floats, Shape, feature_array
from ..measurement import FOUND

NEVER_SEEN = 2.0**25
"""As a count of missed frames. Adding one to it in float32 changes nothing."""
SEARCH_SPEED_M_PER_S = 0.15
SEARCH_YAW = 0.25
"""The most yaw while searching, as a share of a full command."""

mirrored = partial(Input, is_mirrored=True)
"""Declares an input that changes sign when port and starboard are swapped."""


class SightState(State):
    """Subclasses work on transposed arrays, whose rows are plain numbers for a single robot."""

    def __init__(self, profile: Profile, batch_shape: Shape) -> None:
        super().__init__(profile, batch_shape)
        rate_hz, cable = profile.control.rate_hz, profile.cable
        self.period_s = 1 / rate_hz
        self.features = self.remember("features", feature_array(batch_shape, len(self.input_names)))
        self._rows = {name: self.features.T[row, ...] for row, name in enumerate(self.input_names)}
        self.missed = self.remember("missed", np.full(batch_shape, NEVER_SEEN, np.float32)).T
        """Frames since the cable was last seen."""
        self.max_coasting = round(cable.coast_s * rate_hz)
        self._max_searching = self.max_coasting + round(cable.search_s * rate_hz)

    @abstractmethod
    def estimate(self, measurement: Floats, last_command: Floats) -> dict[str, Floats]:
        """Every input's new value, by name. `missed` does not count this frame yet."""

    def latest(self, name: str) -> Floats:
        """A copy of an input as it was last estimated. Zero at first."""
        return self._rows[name].copy()

    def update(self, measurement: Floats, last_command: Floats) -> Floats:
        estimates = self.estimate(measurement.T, last_command.T)
        assert estimates.keys() >= self._rows.keys(), "`estimate` must return each of `inputs`"
        for name, row in self._rows.items():
            row[...] = estimates[name]

        missed, status = self.missed, self.status.T
        missed[...] = (missed + 1) * (1 - measurement.T[FOUND])
        status[...] = Status.TRACKING
        status[missed > 0] = Status.COASTING
        status[missed > self.max_coasting] = Status.SEARCHING
        status[missed > self._max_searching] = Status.LOST
        status[missed >= NEVER_SEEN] = Status.WAITING
        return self.features
