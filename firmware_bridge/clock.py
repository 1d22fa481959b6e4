"""Time as a parameter, so that the same code runs in real time and in lockstep."""

import time
from typing import Protocol

SPIN_S = 0.0003
"""A sleep ends late, and by a varying time, so the last of a wait is spent awake."""


class Clock(Protocol):
    def now_s(self) -> float:
        """Monotonic seconds from an arbitrary start."""

    def sleep_until(self, deadline_s: float) -> None:
        """Return at the deadline, or at once if it has passed."""


class RealClock:
    def now_s(self) -> float:
        return time.perf_counter()

    def sleep_until(self, deadline_s: float) -> None:
        asleep_s = deadline_s - time.perf_counter() - SPIN_S
        if asleep_s > 0:
            time.sleep(asleep_s)
        while time.perf_counter() < deadline_s:
            pass
