"""Which signals of a log the report draws, and how a long run is thinned for drawing."""

from typing import NamedTuple

import numpy as np

from ...controller.faults import without_pauses
from ...controller.flightlog.columns import Columns
from ...controller.flightlog.reader import Log
from ...controller.policy.fixed_point import ONE
from ...controller.profile import Profile
from ...controller.registry import task_of
from ...controller.util.arrays import Floats

MAX_BINS = 1000
MAX_STATES_DRAWN = 64
ROBOT_SAYS = {
    "battery_v": "battery, V",
    "depth_m": "depth, m",
    "yaw_rate_rad_per_s": "yaw rate, rad/s",
    "followed_m": "distance followed, m",
    "u_m_per_s": "speed from image motion, m/s",
    "v_m_per_s": "speed to starboard from image motion, m/s",
    "r_rad_per_s": "yaw rate from image motion, rad/s",
}


class Signal(NamedTuple):
    group: str
    """bands, commands, sensed, state or timing."""
    chart: str
    line: str = ""


FAULT_BAND = Signal("bands", "fault")


def signals_of(log: Log, batch: Columns, sensed: dict[str, Floats]) -> dict[Signal, Floats]:
    """The same signals in the same order for every batch of a log; NaN where there is no value."""
    is_blind = (batch.status == "coasting") | (batch.status == "searching")
    signals = {
        Signal("bands", "stopped"): (batch.phase != "driving").astype(float),
        Signal("bands", "blind"): is_blind & batch.is_at_task,
        FAULT_BAND: np.fromiter((bool(without_pauses(each)) for each in batch.faults), float),
    }
    for axis, name in enumerate(log.profile.axes):
        signals[Signal("commands", f"{name} command", "sent")] = batch.sent[:, axis]
        asked = np.where(batch.measured, batch.asked[:, axis], np.nan)
        signals[Signal("commands", f"{name} command", "policy asked")] = asked
    absent, reported = np.full(len(batch.t_s), np.nan), batch.notes | batch.telemetry
    said = {chart: reported.get(name, absent) for name, chart in ROBOT_SAYS.items()}
    for chart, values in (sensed | said).items():
        signals[Signal("sensed", chart)] = values
    states = np.where(batch.measured[:, None], batch.state[:, :MAX_STATES_DRAWN] / ONE, np.nan)
    for name, values in zip(log.input_names, states.T, strict=False):
        signals[Signal("state", name)] = values
    for name, values in timings_of(batch).items():
        signals[Signal("timing", f"{name}, ms")] = 1000 * values
    return signals


def timings_of(batch: Columns) -> dict[str, Floats]:
    return {"late start": batch.late_s, "thinking": batch.think_s, "sending": batch.send_s}


def first_sensors_readings(profile: Profile, batch: Columns) -> Floats:
    """With the readings too that safety kept from the pilot, since those explain a fault."""
    sensor = task_of(profile).sensors[0]
    measured = batch.measurement[:, : len(sensor.field_names(profile))]
    raw = batch.telemetry.get(sensor.name)
    if raw is None or raw.shape != measured.shape:
        return measured
    return np.where(batch.measured[:, None], measured, raw)


class Envelope:
    """Each signal's least, mean and greatest value in bins of time, so no spike is thinned away.

    Bins start one tick wide, and double whenever the run outgrows them.
    """

    def __init__(self, start_s: float, period_s: float, n_signals: int) -> None:
        self.start_s = self.end_s = start_s
        self.bin_s = self._period_s = period_s
        self.low = np.full((MAX_BINS, n_signals), np.nan)
        self.high = self.low.copy()
        self._sum, self._count = np.zeros((2, MAX_BINS, n_signals))

    @property
    def mean(self) -> Floats:
        return self._sum / np.where(self._count, self._count, np.nan)

    def add(self, t_s: Floats, values: Floats) -> None:
        """`values` is (ticks, signals), in order of time."""
        known = ~np.isnan(values)
        tables = (
            (self.low, np.fmin, values, np.nan),
            (self.high, np.fmax, values, np.nan),
            (self._sum, np.add, np.where(known, values, 0), 0),
            (self._count, np.add, known.astype(float), 0),
        )
        self.end_s = max(self.end_s, float(t_s[-1]) + self._period_s)
        while self.end_s - self.start_s > MAX_BINS * self.bin_s:
            self.bin_s *= 2
            for array, merge, _, empty in tables:
                array[: MAX_BINS // 2] = merge(array[0::2], array[1::2])
                array[MAX_BINS // 2 :] = empty
        bins = ((t_s - self.start_s + self._period_s / 2) / self.bin_s).astype(np.intp)
        used, starts = np.unique(bins.clip(0, MAX_BINS - 1), return_index=True)
        for array, merge, new, _ in tables:
            array[used] = merge(array[used], merge.reduceat(new, starts))
