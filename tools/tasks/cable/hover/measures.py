"""What a report shows of a real run with four axes."""

import re

import numpy as np

from .....controller.flightlog.columns import Columns
from .....controller.policy.fixed_point import ONE
from .....controller.tasks.cable.hover import measurement as field
from .....controller.tasks.cable.hover.state import MAX_ALTITUDE_INPUT, HoverState
from .....controller.util.arrays import Bools, Floats
from ....reports.measures import Measure
from ..measures import CableMeasures

INPUT_NAMES = [each.name for each in HoverState.inputs]
KNOWN_HEIGHT = re.compile(r", [\d.]+ m up")
"""In a tick's words, which alone tell a height that is known from a guess."""


class HoverMeasures(CableMeasures):
    """Altitude and speed are the state's estimates, on the ticks when a sensor told of them."""

    own = CableMeasures.own | {
        "speed_m_per_s": Measure("Speed", "{:.3f} m/s", "as the vehicle measured it"),
        "altitude_m": Measure("Altitude", "{:.2f} m", "mean of the vehicle's own estimate"),
    }

    def add_own(self, batch: Columns, counted: Bools) -> None:
        super().add_own(batch, counted)
        counted = counted & batch.is_at_task
        self.tally.add("altitude_m", self._altitude_m(batch)[counted])
        if "u_m_per_s" not in batch.notes:
            self.tally.add("speed_m_per_s", _speed_m_per_s(batch, "speed")[counted])

    def signals(self, batch: Columns) -> dict[str, Floats]:
        return super().signals(batch) | {
            "estimated altitude, m": self._altitude_m(batch),
            "measured speed ahead, m/s": _speed_m_per_s(batch, "speed"),
            "measured speed to starboard, m/s": _speed_m_per_s(batch, "slip"),
        }

    def _altitude_m(self, batch: Columns) -> Floats:
        altitude = _input(batch, "altitude")
        is_known = np.array([bool(KNOWN_HEIGHT.search(words)) for words in batch.words], bool)
        altitude[~is_known | (altitude >= MAX_ALTITUDE_INPUT)] = np.nan
        altitude_m: Floats = altitude * self.profile.camera.altitude_m
        return altitude_m


def _speed_m_per_s(batch: Columns, name: str) -> Floats:
    is_measured = (batch.measurement[:, [field.HAS_MOTION, field.HAS_DVL]] > 0).any(1)
    return np.where(is_measured, _input(batch, name), np.nan)


def _input(batch: Columns, name: str) -> Floats:
    values: Floats = batch.state[:, INPUT_NAMES.index(name)] / ONE
    return values
