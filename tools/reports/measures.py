"""How well the task went, from what any real log holds: measurements and commands sent.

There is no true position or speed in a log, so a person and a policy are both judged by what the
robot's own sensor saw, from the first driven tick to the last, stops included.
"""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from ...controller.faults import STOP_UNCONFIRMED
from ...controller.flightlog.columns import Columns
from ...controller.flightlog.reader import Log
from ...controller.sensors.camera.geometry import View
from ...controller.tasks.cable.measurement import FOUND, THETA, XG, YG
from ...controller.tasks.cable.rewards import is_centred
from ...controller.tasks.wall.sensing import expected_signal, sensors_facing
from ...controller.util.arrays import Bools, Floats

OUT_OF_SIGHT_S = 1.0


class Measure(NamedTuple):
    label: str
    shown_as: str
    meaning: str
    is_mean: bool = True
    """If not, a total."""


MEASURES = {
    "under_way_s": Measure("Time under way", "{:,.1f} s", "from the first driven tick", False),
    "held_share": Measure("Held stopped", "{:.1%}", "by a fault, with the stop confirmed"),
    "in_view_share": Measure("Cable in view", "{:.1%}", "the detector found it"),
    "centred_share": Measure("Centred", "{:.1%}", "within 15°, and 15% of the frame's centre"),
    "angle_deg": Measure("Cable's angle", "{:.1f}°", "mean, while in view"),
    "offset": Measure("Cable's offset", "{:.2f}", "mean, in half-frames"),
    "sight_losses": Measure(
        "Lost from sight", "{:,.0f} ×", f"for {OUT_OF_SIGHT_S:g} s or more", False
    ),
    "surge": Measure("Surge command", "{:.2f}", "mean share of full force"),
    "speed_m_per_s": Measure("Speed", "{:.3f} m/s", "from image motion"),
    "wheel_speed_m_per_s": Measure("Speed", "{:.3f} m/s", "from the wheel commands"),
    "distance_m": Measure("Distance", "{:,.2f} m", "from the wheel commands", False),
    "in_band_share": Measure("In band", "{:.1%}", "by the side sensor, if it is calibrated"),
    "side_reading": Measure("Side sensor", "{:,.0f}", "mean reading: higher is nearer"),
    "obstacle_halts": Measure("Obstacle halts", "{:,.0f} ×", "too near ahead", False),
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

    def values(self) -> dict[str, float]:
        return {
            name: float(total / count if MEASURES[name].is_mean else total)
            for name, (total, count) in self._sums.items()
            if count
        }


class Measurer:
    def __init__(self, log: Log) -> None:
        self._profile, self._period_s = log.profile, 1 / log.rate_hz
        self._looks_ahead = View(log.profile.camera).looks_ahead
        self.tally = Tally()
        self.started_at_s: float | None = None
        self.last_seen_s: float | None = None
        self._last_sent: Floats = np.zeros((1, 2))
        self._last_number = -1
        self._seen_at = 0
        self._n_ticks = 0
        self._was_halted = False

    def add(self, batch: Columns) -> None:
        driving = batch.phase == "driving"
        if self.started_at_s is None and driving.any():
            self.started_at_s = float(batch.t_s[driving.argmax()])
        follows_on = np.diff(batch.number, prepend=self._last_number) == 1
        change = np.abs(np.diff(batch.sent, axis=0, prepend=self._last_sent)).sum(1)
        self._last_number, self._last_sent = batch.number[-1], batch.sent[-1:]
        if self.started_at_s is None:
            return
        counted = batch.t_s >= self.started_at_s
        self.tally.add("under_way_s", np.full(counted.sum(), self._period_s))
        is_held = [bool(faults) and STOP_UNCONFIRMED not in dict(faults) for faults in batch.faults]
        self.tally.add("held_share", (np.array(is_held, bool) & ~driving)[counted])
        self.tally.add("roughness", change[counted & follows_on])
        if self._profile.task == "cable":
            self._add_cable(batch, counted)
        else:
            self._add_wall(batch, counted)

    def _add_cable(self, batch: Columns, counted: Bools) -> None:
        """A tick without a frame says nothing of the cable."""
        add = self.tally.add
        add("surge", batch.sent[counted, 0])
        counted = counted & batch.measured
        if not counted.any():
            return
        measurement = batch.measurement[counted]
        in_view = measurement[:, FOUND] > 0
        if in_view.any():
            self.last_seen_s = float(batch.t_s[counted][in_view][-1])
        add("in_view_share", in_view)
        place = measurement[:, [THETA, XG, XG if self._looks_ahead else YG]]
        add("centred_share", in_view & is_centred(*place.T))
        add("angle_deg", np.degrees(np.abs(measurement[in_view, THETA])))
        add("offset", np.abs(measurement[in_view, XG]))
        if "u_m_per_s" in batch.notes:
            add("speed_m_per_s", batch.notes["u_m_per_s"][counted])
        count = self._n_ticks + 1 + np.arange(len(in_view))
        seen_at = np.maximum.accumulate(np.where(in_view, count, self._seen_at))
        add("sight_losses", count - seen_at == max(round(OUT_OF_SIGHT_S / self._period_s), 1))
        self._n_ticks, self._seen_at = count[-1], seen_at[-1]

    def _add_wall(self, batch: Columns, counted: Bools) -> None:
        add, profile = self.tally.add, self._profile
        wheels, ir = profile.wheels, profile.ir
        speed = (batch.sent[counted] * wheels.strength).mean(1) * wheels.top_speed_m_per_s
        add("wheel_speed_m_per_s", speed)
        add("distance_m", speed * self._period_s)
        [side] = sensors_facing(profile, (-90.0,))
        readings = batch.measurement[counted, side]
        add("side_reading", readings)
        # An unknown offset can be twice the signal at the band's far edge.
        if ir.offsets:
            edges = expected_signal(profile, np.array(profile.course.band_m), side)
            nearest, furthest = edges + ir.offsets[side]
            readings = readings[batch.measured[counted]]
            add("in_band_share", (furthest <= readings) & (readings <= nearest))
        halted = np.array(
            [self._was_halted, *(bool(f) and "obstacle" in dict(f) for f in batch.faults)]
        )
        add("obstacle_halts", (halted[1:] & ~halted[:-1])[counted])
        self._was_halted = halted[-1]
