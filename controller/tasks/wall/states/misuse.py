"""Notices a user's loop that gives distances, where the states need signals."""

import math

import numpy as np

from .....firmware_bridge.errors import PilotfishError
from ....util.arrays import Floats

PINNED_CALLS = 10  # In a row, with the same largest reading, before the readings are refused.
PINNED_SENSORS = 3  # At least this many, and at least half, must share that reading.
RANGES = (
    "These readings fall as a wall comes nearer, as distances do, but the policy takes IR "
    "signals, which rise. Give it the signal, or the largest range minus each distance."
)


class PinnedAtTop:
    """Range sensors that see nothing all give their largest value. IR sensors give their least."""

    def __init__(self) -> None:
        self._calls = 0
        self._top = math.nan

    def check(self, readings: Floats) -> None:
        values = np.asarray(readings).tolist()
        top = max(values)
        is_pinned = max(len(values) / 2, PINNED_SENSORS) <= values.count(top) < len(values)
        self._calls = self._calls + 1 if is_pinned and top == self._top else 0
        self._top = top
        if self._calls >= PINNED_CALLS:
            raise PilotfishError(RANGES)
