"""Finds faults in readings, telemetry and timing. What follows from them is decided elsewhere."""

import math
from collections import deque

from ...firmware_bridge.link import Telemetry
from ..faults import Faults
from ..interfaces import Feed, Reading, Sensor
from ..profile import Profile
from ..registry import task_of

OVERRUN_WINDOW_S = 2.0
MIN_SHARE_OF_RATE = 0.7
PACE_WINDOW_S = 1.5
MIN_PACE_TICKS = 3
MIN_SHARE_FRESH = 0.5
MAX_SHARE_THINKING = 0.5
OPTIONAL_STALE_PERIODS = 1.5
"""An optional sensor counts only if the last exchange brought its reading."""


class SensorWatch:
    """One run's watch on one sensor. It holds the reading that it last judged."""

    def __init__(self, sensor: Sensor, feed: Feed, profile: Profile) -> None:
        self.sensor, self.feed = sensor, feed
        self.reading: Reading | None = None
        self._check = sensor.health(profile, feed.is_recording)
        self._stale_s = profile.safety.stale_s + 1 / profile.control.rate_hz
        self._optional_stale_s = OPTIONAL_STALE_PERIODS / profile.control.rate_hz
        self._label = "" if sensor is task_of(profile).sensors[0] else f" ({sensor.name})"
        self._sequence = -1
        self._content_faults: Faults = ()

    def look(self, is_moving: bool, now_s: float) -> Faults:
        """Take the newest reading, and find its faults."""
        self.reading = reading = self.feed.newest()
        if self.sensor.is_optional:
            if reading and now_s - reading.arrived_at_s > self._optional_stale_s:
                self.reading = None
            return ()
        if reading is None:
            return (("no_reading", f"{self.feed.problem or ''}{self._label}".strip()),)
        if (age_s := now_s - reading.arrived_at_s) > self._stale_s:
            detail = f"{age_s:.2f} s{self._label}. {self.feed.problem or ''}"
            return (("stale_reading", detail.strip()),)
        if reading.sequence != self._sequence:
            self._sequence, self._content_faults = reading.sequence, self._check(reading, is_moving)
        return self._content_faults


class Health:
    """One run's watch on the robot and the loop."""

    def __init__(self, profile: Profile) -> None:
        self._profile, self._limits = profile, profile.safety
        self._period_s = 1 / profile.control.rate_hz
        self._misses: deque[float] = deque()
        self._low_since_s = math.inf

    def of_robot(self, telemetry: Telemetry, now_s: float) -> Faults:
        limits, faults = self._limits, telemetry.faults
        silence_s = now_s - telemetry.heard_at_s
        if silence_s > limits.link_silent_s + self._period_s:
            faults += (("link_silent", f"nothing for {silence_s:.1f} s"),)
        faults += task_of(self._profile).body.faults_in(telemetry, self._profile)
        if (volts := telemetry.battery_v) is not None:
            low = volts < limits.min_battery_v
            self._low_since_s = min(self._low_since_s, now_s) if low else math.inf
            if now_s - self._low_since_s >= limits.battery_sag_s:
                faults += (("low_battery", f"{volts:.2f} V, under {limits.min_battery_v:g} V"),)
        return faults

    def of_timing(self, missed_ticks: int, now_s: float) -> Faults:
        """Only repeated misses count: after a single pause, the loop is as good as before."""
        misses = self._misses
        expected = max(4.0, OVERRUN_WINDOW_S / self._period_s)
        if missed_ticks:
            misses.extend([now_s] * min(missed_ticks, math.ceil(expected / 10)))
        while misses and misses[0] < now_s - expected * self._period_s:
            misses.popleft()
        if len(misses) > (1 - MIN_SHARE_OF_RATE) * expected:
            return (("overrun", f"it keeps missing ticks at {1 / self._period_s:g} Hz"),)
        return ()


class Pace:
    """Whether sensor and computer are quick enough to start. `doctor` and `run` both ask."""

    def __init__(self, profile: Profile, is_recording: bool, within_s: float = math.inf) -> None:
        """It has an answer after `within_s`, if that is sooner than usual."""
        self._rate_hz, self._is_recording = profile.control.rate_hz, is_recording
        # A tick short, since a tick is noted only after its faults are asked for.
        self.n_ticks = max(MIN_PACE_TICKS, round(min(PACE_WINDOW_S, within_s) * self._rate_hz) - 1)
        self._sequences: deque[int] = deque(maxlen=self.n_ticks)
        self._thinking_s: deque[float] = deque(maxlen=self.n_ticks)

    def note(self, reading: Reading | None, think_s: float) -> None:
        if reading is not None:
            self._sequences.append(reading.sequence)
            self._thinking_s.append(think_s)

    @property
    def step_in_words(self) -> str:
        period_ms = 1000 / self._rate_hz
        return f"a step takes {self._median_think_s * 1000:.2f} ms of a {period_ms:.0f} ms period"

    def faults(self) -> Faults:
        if len(self._sequences) < self.n_ticks:
            return ()
        share_fresh = len(set(self._sequences)) / self.n_ticks
        if share_fresh < MIN_SHARE_FRESH and not self._is_recording:
            found = f"about {share_fresh * self._rate_hz:.0f} a second"
            return (("slow_sensor", f"{found}, too few for {self._rate_hz:g} Hz"),)
        is_slow = self._median_think_s * self._rate_hz > MAX_SHARE_THINKING
        return (("overrun", self.step_in_words),) if is_slow else ()

    @property
    def _median_think_s(self) -> float:
        return sorted(self._thinking_s)[len(self._thinking_s) // 2]
