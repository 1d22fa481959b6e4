"""Ticks on absolute deadlines, so that the loop cannot drift."""

from typing import NamedTuple

from ...firmware_bridge.clock import Clock


class Slot(NamedTuple):
    t_s: float
    """When the tick was due, from the start."""
    now_s: float
    """The clock, on waking."""
    late_s: float
    missed_ticks: int
    """Skipped since the last: catching up would only send old commands in a burst."""


class Schedule:
    def __init__(self, clock: Clock, rate_hz: float) -> None:
        self._clock, self._rate_hz = clock, rate_hz
        self._start_s, self._next = clock.now_s(), 0

    def wait(self) -> Slot:
        self._clock.sleep_until(self._start_s + self._next / self._rate_hz)
        now_s = self._clock.now_s()
        missed = max(0, int((now_s - self._start_s) * self._rate_hz) - self._next)
        t_s = (self._next + missed) / self._rate_hz
        self._next += missed + 1
        return Slot(t_s, now_s, now_s - self._start_s - t_s, missed)
