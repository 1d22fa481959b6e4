"""Finds faults in readings, telemetry and timing. What follows from them is decided elsewhere."""

import math
from collections import deque
from typing import Any

from ...firmware_bridge.link import Telemetry
from ..faults import Faults
from ..profile import Profile
from ..sensor import Reading
from ..sensors.range.response import forward_sensors

OVERRUN_WINDOW_S = 2.0
MIN_SHARE_OF_RATE = 0.7
MIN_STUCK_SAMPLES = 5
SLOW_STUCK_FACTOR = 8
"""Zeros in the open, and one quiet sensor, are common: they need this much longer to count."""
PACE_WINDOW_S = 1.5
MIN_PACE_TICKS = 3
MIN_SHARE_FRESH = 0.5
MAX_SHARE_THINKING = 0.5


class Health:
    def __init__(self, profile: Profile, is_recording: bool = False) -> None:
        self._limits = profile.safety
        self._period_s = 1 / profile.control.rate_hz
        self._content: CameraHealth | InfraredHealth = (
            CameraHealth(profile, is_recording)
            if profile.task == "cable"
            else InfraredHealth(profile)
        )
        self._sequence = -1
        self._content_faults: Faults = ()
        self._misses: deque[float] = deque()
        self._low_since_s = math.inf

    def of_reading(
        self, reading: Reading | None, moving: bool, now_s: float, problem: str | None = None
    ) -> Faults:
        """`problem` is the sensor's own account of why no readings come."""
        if reading is None:
            return (("no_reading", problem or ""),)
        age_s = now_s - reading.arrived_at_s
        if age_s > self._limits.stale_s + self._period_s:
            return (("stale_reading", f"{age_s:.2f} s. {problem or ''}".strip()),)
        if reading.sequence != self._sequence:
            self._sequence = reading.sequence
            self._content_faults = self._content.check(reading, moving)
        return self._content_faults

    def of_robot(self, telemetry: Telemetry, now_s: float) -> Faults:
        limits, faults = self._limits, telemetry.faults
        silence_s = now_s - telemetry.heard_at_s
        if silence_s > limits.link_silent_s + self._period_s:
            faults += (("link_silent", f"nothing for {silence_s:.1f} s"),)
        if telemetry.depth_m is not None and telemetry.depth_m > limits.max_depth_m:
            faults += (("too_deep", f"{telemetry.depth_m:.1f} m of {limits.max_depth_m:g} m"),)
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


class CameraHealth:
    """A live sensor has noise, so its frames never repeat exactly."""

    def __init__(self, profile: Profile, is_recording: bool) -> None:
        self._frozen_s = math.inf if is_recording else profile.safety.frozen_s
        self._sample = b""
        self._changed_at_s = 0.0

    def check(self, reading: Reading, moving: bool) -> Faults:
        frame = reading.value
        sample = frame[:: max(1, len(frame) // 8)].tobytes()
        if sample != self._sample:
            self._sample, self._changed_at_s = sample, reading.arrived_at_s
        same_s = reading.arrived_at_s - self._changed_at_s
        return (("camera_frozen", f"for {same_s:.1f} s"),) if same_s >= self._frozen_s else ()


class InfraredHealth:
    def __init__(self, profile: Profile) -> None:
        self._limits = profile.safety
        angles_deg = profile.ir.angles_deg
        self._forward = forward_sensors(profile)
        self._previous: Any = [None] * len(angles_deg)
        self._repeats = [0] * len(angles_deg)
        samples = round(profile.safety.frozen_s * profile.control.rate_hz)
        self._stuck_samples = max(MIN_STUCK_SAMPLES, samples)

    def check(self, reading: Reading, moving: bool) -> Faults:
        values, full_scale = reading.value, self._limits.ir_full_scale
        if len(values) != len(self._repeats):
            return (("ir_implausible", f"{len(values)} values for {len(self._repeats)} sensors"),)
        if min(values) < 0 or max(values) > full_scale:
            return (("ir_implausible", f"{list(values)} is not within 0 to {full_scale:g}"),)
        self._repeats = [
            count + moving if value == before else 0
            for count, value, before in zip(self._repeats, values, self._previous, strict=True)
        ]
        self._previous = values
        return self._stuck(values) + self._obstacle(values)

    def _stuck(self, values: Any) -> Faults:
        slow_samples = self._stuck_samples * SLOW_STUCK_FACTOR
        if min(self._repeats) >= (self._stuck_samples if any(values) else slow_samples):
            return (("ir_stuck", f"all stay at {list(values)}"),)
        for sensor, count in enumerate(self._repeats):
            if count >= slow_samples and values[sensor] > self._limits.too_near / 10:
                return (("ir_stuck", f"sensor {sensor} stays at {values[sensor]}"),)
        return ()

    def _obstacle(self, values: Any) -> Faults:
        for sensor in self._forward:
            if values[sensor] >= self._limits.too_near:
                return (("obstacle", f"sensor {sensor} reads {values[sensor]}"),)
        return ()
