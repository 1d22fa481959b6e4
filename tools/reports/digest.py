"""One pass over a log of any length, keeping only what the report shows."""

from collections import deque
from dataclasses import dataclass

import numpy as np

from ...controller.faults import STOP_UNCONFIRMED, without_pauses
from ...controller.flightlog.columns import Columns
from ...controller.flightlog.reader import Log
from ...controller.runtime.endings import PLANNED_ENDINGS
from ...controller.util.arrays import Floats
from ...controller.util.files import PathLike
from ..lab import lab_of
from .signals import FAULT_BAND, Envelope, Signal, first_sensors_readings, signals_of, timings_of

BEFORE_S, AFTER_S = 10.0, 5.0
"""A close-up's reach round the first fault. That of the end is as long as both."""
SPANS_KEPT_AT_EACH_END = 15
DURATIONS_S = np.concatenate([[0], np.geomspace(1e-6, 100, 1000)])
"""Timings are counted in these bins, 2% apart."""


@dataclass
class FaultSpan:
    name: str
    detail: str
    from_s: float
    to_s: float


class Digest:
    def __init__(self, path: PathLike) -> None:
        self.log = log = Log(path)
        self.period_s = 1 / log.rate_hz
        self.measurer = lab_of(log.profile).log_measures(log)
        self.signals: list[Signal] = []
        self.whole: Envelope | None = None
        self.round_first_fault: Envelope | None = None
        self.first_fault: FaultSpan | None = None
        """The first that stopped a moving robot."""
        self.n_spans = self.n_spans_under_way = self.missed_ticks = 0
        self.unconfirmed_from_s: float | None = None
        self.unconfirmed_s = 0.0
        """How long in all the motors should have been stopped, and may not have been."""
        self.readings_at: dict[float, list[float]] = {}
        self.stages: list[tuple[float, str]] = []
        """When each of a dive's phases, each pause and each return from one began."""
        self._first_spans: list[FaultSpan] = []
        self._last_spans: deque[FaultSpan] = deque(maxlen=SPANS_KEPT_AT_EACH_END)
        self._open_spans: dict[str, FaultSpan] = {}
        self._last_faulty_number = -2
        self._timing_counts: dict[str, Floats] = {}
        self._longest_s: dict[str, float] = {}
        self._recent_t_s: Floats = np.zeros(0)
        self._recent: list[Floats] = []
        for batch in log.batches():
            self._add(batch)
        self.end_s = self.whole.end_s if self.whole else 0.0
        self._close_in_on_first_fault(self.end_s)
        self._mark_failed_ending()
        self.round_end = self._close_up(self.end_s - BEFORE_S - AFTER_S, self.end_s)
        for before_s in (2.0, 1.0, 0.5, 0.0):
            self._keep_reading(self.end_s - before_s)

    @property
    def spans(self) -> list[FaultSpan]:
        """The first and the last of `n_spans`."""
        return [*self._first_spans, *self._last_spans]

    def timings_s(self) -> dict[str, tuple[float, float, float]]:
        """The median, the 99th percentile and the longest."""
        table = {}
        for name, counts in self._timing_counts.items():
            quantiles = np.quantile(DURATIONS_S, [0.5, 0.99], weights=counts, method="inverted_cdf")
            median_s, p99_s = np.minimum(quantiles, self._longest_s[name]).tolist()
            table[name] = median_s, p99_s, self._longest_s[name]
        return table

    def _add(self, batch: Columns) -> None:
        had_started = self.measurer.started_at_s is not None
        self.measurer.add(batch)
        self._add_faults(batch)
        self._add_timings(batch)
        self._add_stages(batch)
        signals = signals_of(self.log, batch, self.measurer.signals(batch))
        values = np.column_stack(list(signals.values()))
        if self.whole is None:
            self.signals = list(signals)
            self.whole = Envelope(0.0, self.period_s, len(signals))
        self.whole.add(batch.t_s, values)
        tables = [values, first_sensors_readings(self.log.profile, batch)]
        kept = self._recent_t_s >= batch.t_s[0] - BEFORE_S - AFTER_S
        if kept.any():
            pairs = zip(self._recent, tables, strict=True)
            tables = [np.concatenate([old[kept], new]) for old, new in pairs]
        self._recent, self._recent_t_s = tables, np.append(self._recent_t_s[kept], batch.t_s)
        if not had_started and self.measurer.started_at_s is not None:
            self._keep_reading(self.measurer.started_at_s)
        self._close_in_on_first_fault(float(batch.t_s[-1]) - AFTER_S)

    def _add_stages(self, batch: Columns) -> None:
        is_driving = batch.phase == "driving"
        names = np.where(is_driving & (batch.doing == ""), batch.phase, batch.activities)
        for t_s, name in zip(batch.t_s.tolist(), names, strict=True):
            if name and (not self.stages or name != self.stages[-1][1]):
                self.stages.append((t_s, name))

    def _add_faults(self, batch: Columns) -> None:
        for row in [row for row, faults in enumerate(batch.faults) if faults]:
            t_s, number = float(batch.t_s[row]), int(batch.number[row])
            still_open = self._open_spans if number == self._last_faulty_number + 1 else {}
            self._open_spans = {
                name: still_open.get(name) or self._new_span(name, detail, t_s)
                for name, detail in without_pauses(batch.faults[row])
            }
            for span in self._open_spans.values():
                if span.name == STOP_UNCONFIRMED:
                    self.unconfirmed_s += t_s + self.period_s - span.to_s
                span.to_s = t_s + self.period_s
            self._last_faulty_number = number

    def _new_span(self, name: str, detail: str, t_s: float) -> FaultSpan:
        span = FaultSpan(name, detail, t_s, t_s)
        self._keep(span)
        if name == STOP_UNCONFIRMED:
            self.unconfirmed_from_s = self.unconfirmed_from_s or t_s
        elif self.measurer.started_at_s is not None and t_s >= self.measurer.started_at_s:
            self.n_spans_under_way += 1
            self.first_fault = self.first_fault or span
        return span

    def _keep(self, span: FaultSpan) -> None:
        self.n_spans += 1
        is_early = self.n_spans <= SPANS_KEPT_AT_EACH_END
        (self._first_spans if is_early else self._last_spans).append(span)

    def _mark_failed_ending(self) -> None:
        """Some faults, such as a lost cable, end the run without showing in any tick."""
        ending = self.log.ending
        if ending is None or ending.reason in PLANNED_ENDINGS:
            return
        if self.whole is None or self.log.stopped_because:
            return
        last = self._recent[0][-1:]
        last[0, self.signals.index(FAULT_BAND)] = 1
        self.whole.add(self._recent_t_s[-1:], last)
        is_shown = any(
            span.name == ending.reason and span.to_s >= (ending.at_s or self.end_s)
            for span in self.spans
        )
        if not is_shown:
            self._keep(FaultSpan(ending.reason, "", self.end_s - self.period_s, self.end_s))

    def _add_timings(self, batch: Columns) -> None:
        self.missed_ticks = max(round(batch.t_s[-1] / self.period_s) - int(batch.number[-1]), 0)
        for name, durations_s in timings_of(batch).items():
            bins = np.searchsorted(DURATIONS_S[:-1], durations_s)
            counts = self._timing_counts.setdefault(name, np.zeros(len(DURATIONS_S)))
            counts += np.bincount(bins, minlength=len(DURATIONS_S))
            self._longest_s[name] = max(self._longest_s.get(name, 0.0), float(durations_s.max()))

    def _close_in_on_first_fault(self, if_before_s: float) -> None:
        fault = self.first_fault
        if fault and self.round_first_fault is None and fault.from_s <= if_before_s:
            self.round_first_fault = self._close_up(fault.from_s - BEFORE_S, fault.from_s + AFTER_S)
            for before_s in (1.0, 0.0):
                self._keep_reading(fault.from_s - before_s)

    def _close_up(self, from_s: float, to_s: float) -> Envelope | None:
        rows = (from_s <= self._recent_t_s) & (self._recent_t_s < to_s)
        if not rows.any():
            return None
        t_s = self._recent_t_s[rows]
        envelope = Envelope(float(t_s[0]), self.period_s, len(self.signals))
        envelope.add(t_s, self._recent[0][rows])
        return envelope

    def _keep_reading(self, near_s: float) -> None:
        if not self._recent or not self._recent[1].size:
            return
        rows = np.flatnonzero(np.isfinite(self._recent[1]).all(1))
        if rows.size:
            row = rows[np.abs(self._recent_t_s[rows] - near_s).argmin()]
            self.readings_at[float(self._recent_t_s[row])] = self._recent[1][row].tolist()
