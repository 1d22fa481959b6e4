"""Notices a user's loop that steps a pilot at the wrong rate."""

import math

from ..firmware_bridge.errors import PilotfishError

WINDOW_S, MIN_CALLS = 2.0, 10
RATE_RATIO = 1.4
"""Calls may be this many times slower or faster than the policy's rate."""
SUSTAINED_SHARE = 0.8


class CallRate:
    """A state counts time in calls. Pauses and jitter pass, and a wrong rate does not."""

    def __init__(self, rate_hz: float) -> None:
        self._rate_hz = rate_hz
        self._last_t_s = math.nan
        self._restart()

    def check(self, t_s: float) -> None:
        interval_s, self._last_t_s = t_s - self._last_t_s, t_s
        if not interval_s >= 0:
            self._restart()
            return
        self._calls += 1
        self._span_s += interval_s
        self._slow += interval_s * self._rate_hz > RATE_RATIO
        self._fast += interval_s * self._rate_hz < 1 / RATE_RATIO
        if self._calls < MIN_CALLS or self._span_s < WINDOW_S:
            return
        found_hz = self._calls / self._span_s
        is_sustained = max(self._slow, self._fast) > SUSTAINED_SHARE * self._calls
        self._restart()
        if is_sustained and not 1 / RATE_RATIO < found_hz / self._rate_hz < RATE_RATIO:
            raise PilotfishError(
                f"By its times, the pilot is stepped {found_hz:.3g} times a second, but its policy "
                f"needs {self._rate_hz:g}. Step it at pilot.rate_hz, with t in seconds, or train "
                "with the --rate that your loop has."
            )

    def _restart(self) -> None:
        self._calls = self._slow = self._fast = 0
        self._span_s = 0.0
