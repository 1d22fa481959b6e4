"""How well the task went, from what any real log holds: measurements and commands sent.

There is no true position or speed in a log, so a person and a policy are both judged by what the
robot's own sensor saw, from the first driven tick to the last, stops included.
A pause, in which the operator had the robot, is left out.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ...controller.faults import STOP_UNCONFIRMED, without_pauses
from ...controller.util.arrays import Bools, Floats

if TYPE_CHECKING:  # Training and scoring load this through a lab, and read no log.
    from ...controller.flightlog.columns import Columns
    from ...controller.flightlog.reader import Log


class Measure(NamedTuple):
    label: str
    shown_as: str
    meaning: str
    is_mean: bool = True
    """If not, a total."""


MEASURES = {
    "under_way_s": Measure("Time under way", "{:,.1f} s", "from the first driven tick", False),
    "held_share": Measure("Held stopped", "{:.1%}", "by a fault, with the stop confirmed"),
    "roughness": Measure("Roughness", "{:.3f}", "mean change of command a tick"),
}


class Tally:
    """Sums and counts, so that the measures of batches and of whole runs can be pooled."""

    def __init__(self, parts: Iterable["Tally"] = ()) -> None:
        self._sums: defaultdict[str, Floats] = defaultdict(lambda: np.zeros(2))
        for part in parts:
            for name, sums in part._sums.items():
                self._sums[name] += sums

    def add(self, name: str, values: Floats | Bools) -> None:
        known = values[np.isfinite(values)]
        self._sums[name] += (known.sum(), known.size)

    def values(self, known: Mapping[str, Measure]) -> dict[str, float]:
        return {
            name: float(total / count if known[name].is_mean else total)
            for name, (total, count) in self._sums.items()
            if count
        }


class LogMeasures:
    """One log's measures, batch by batch. A task's subclass adds its own to those of any run."""

    own: Mapping[str, Measure] = {}

    def __init__(self, log: "Log") -> None:
        self.profile, self.period_s, self._names = (
            log.profile,
            1 / log.rate_hz,
            log.measurement_names,
        )
        *first, last = MEASURES.items()
        self.known = dict([*first, *self.own.items(), last])
        self.tally = Tally()
        self.started_at_s: float | None = None
        self.last_seen_s: float | None = None
        """When a frame last showed what the robot follows."""
        self._last_sent: Floats = np.zeros((1, len(log.profile.axes)))
        self._last_number = -1

    def add(self, batch: "Columns") -> None:
        driving = batch.phase == "driving"
        if self.started_at_s is None and driving.any():
            self.started_at_s = float(batch.t_s[driving.argmax()])
        follows_on = np.diff(batch.number, prepend=self._last_number) == 1
        change = np.abs(np.diff(batch.sent, axis=0, prepend=self._last_sent)).sum(1)
        self._last_number, self._last_sent = batch.number[-1], batch.sent[-1:]
        if self.started_at_s is None:
            return
        counted = (batch.t_s >= self.started_at_s) & (batch.phase != "paused")
        self.tally.add("under_way_s", np.full(counted.sum(), self.period_s))
        is_held = [
            bool(without_pauses(faults)) and STOP_UNCONFIRMED not in dict(faults)
            for faults in batch.faults
        ]
        self.tally.add("held_share", (np.array(is_held, bool) & ~driving)[counted])
        self.tally.add("roughness", change[counted & follows_on])
        self.add_own(batch, counted)

    def add_own(self, batch: "Columns", counted: Bools) -> None:
        """Add the `counted` ticks' values of each of `own` to the tally."""

    def signals(self, batch: "Columns") -> dict[str, Floats]:
        """What to chart of the measurements, by the charts' titles."""
        return dict(zip(self._names, batch.measurement.T, strict=True))
