"""Time as a parameter, so that the same code runs in real time and in lockstep."""

import time
from typing import Protocol


class Clock(Protocol):
    def now_s(self) -> float:
        """Monotonic seconds from an arbitrary start."""

    def sleep_until(self, deadline_s: float) -> None:
        """Return at the deadline, or at once if it has passed."""


class RealClock:
    def now_s(self) -> float:
        return time.perf_counter()

    def sleep_until(self, deadline_s: float) -> None:
        remaining_s = deadline_s - time.perf_counter()
        if remaining_s > 0:
            time.sleep(remaining_s)
