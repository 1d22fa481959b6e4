"""A run's timing, in memory that does not grow."""

import math
from bisect import bisect_left
from itertools import accumulate

from ..interfaces import Reading
from .tick import Ending, Tick

BINS_PER_DECADE = 40
SHORTEST_S, LONGEST_S = 1e-6, 100.0


class Histogram:
    """Durations, to within 3%."""

    def __init__(self) -> None:
        self._counts = [0] * (self._bin(LONGEST_S) + 1)
        self.max_s = 0.0

    def add(self, duration_s: float) -> None:
        self._counts[self._bin(min(max(duration_s, SHORTEST_S), LONGEST_S))] += 1
        self.max_s = max(self.max_s, duration_s)

    def quantile_s(self, share: float) -> float:
        totals = list(accumulate(self._counts))
        index = bisect_left(totals, share * totals[-1])
        return min(self.max_s, SHORTEST_S * math.pow(10, index / BINS_PER_DECADE))

    def summary_ms(self) -> dict[str, float]:
        seconds = {"median": self.quantile_s(0.5), "p99": self.quantile_s(0.99), "max": self.max_s}
        return {name: round(value * 1000, 3) for name, value in seconds.items()}

    @staticmethod
    def _bin(duration_s: float) -> int:
        return round(math.log10(duration_s / SHORTEST_S) * BINS_PER_DECADE)


class RunStatistics:
    def __init__(self, rate_hz: float) -> None:
        self.rate_hz = rate_hz
        self.ticks = self.ticks_driven = 0
        self.latest: Tick | None = None
        self.timings = {"late": Histogram(), "think": Histogram(), "send": Histogram()}
        self.fault_ticks: dict[str, int] = {}

    def record(self, tick: Tick, reading: Reading | None) -> None:
        self.latest = tick
        self.ticks += 1
        self.ticks_driven += tick.phase == "driving"
        self.timings["late"].add(tick.late_s)
        self.timings["think"].add(tick.think_s)
        self.timings["send"].add(tick.send_s)
        for name, _ in tick.faults:
            self.fault_ticks[name] = self.fault_ticks.get(name, 0) + 1

    def close(self, ending: Ending) -> None:
        """There is nothing to release."""

    @property
    def missed_ticks(self) -> int:
        return round(self.latest.t_s * self.rate_hz) + 1 - self.ticks if self.latest else 0
