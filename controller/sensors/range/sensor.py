"""The ring of IR sensors as a part of a robot."""

from collections.abc import Collection, Sequence
from typing import Any

from ....firmware_bridge.errors import LinkError
from ...faults import END, HOLD, Fault, Faults
from ...interfaces import Reading, ReadingCheck, Sensor
from ...profile import Profile
from ...profile.schema import Section, key
from .response import forward_sensors
from .ring import ir_ring_svg
from .settings import Infrared

MIN_STUCK_SAMPLES = 5
SLOW_STUCK_FACTOR = 8
"""Zeros in the open, and one quiet sensor, are common: they need this much longer to count."""


class RangeLimits(Section):
    ir_full_scale: float = key(4095.0, "Largest possible IR reading.", 1, 1e9)
    too_near: float = key(3000.0, "A forward sensor's reading at which the robot halts.", 1, 1e9)


class RangeSettings(Section):
    safety: RangeLimits = key(RangeLimits(), "")
    ir: Infrared = key(Infrared(), "The IR sensors.")


class RangeSensor(Sensor):
    name = "proximity"
    settings = RangeSettings
    faults = {
        "ir_implausible": Fault(
            HOLD,
            "An IR reading is impossible",
            "Check the link, and safety.ir_full_scale.",
            spoils_reading=True,
        ),
        "ir_stuck": Fault(
            END, "IR readings do not change as the robot moves", "Restart the robot."
        ),
        "obstacle": Fault(
            HOLD,
            "Something is too near ahead",
            "Clear the way, or start 2 cm beside the wall.",
            allows_retreat=True,
        ),
    }

    def field_names(self, profile: Profile) -> tuple[str, ...]:
        return tuple(f"ir{index}" for index in range(len(profile.ir.angles_deg)))

    def idle_guards(self, profile: Profile, measured: Collection[str]) -> dict[str, str]:
        safety = profile.safety
        if safety.too_near > safety.ir_full_scale:
            raise LinkError(
                f"safety.too_near is {safety.too_near:g}, above safety.ir_full_scale, so no "
                f"obstacle could halt the robot. Set too_near under {safety.ir_full_scale:g}.",
                "guards",
            )
        is_guarded = forward_sensors(profile)
        return {} if is_guarded else {"too_near": "no sensor looks within 60 degrees of ahead"}

    def health(self, profile: Profile, is_recording: bool) -> ReadingCheck:
        return InfraredHealth(profile).check

    def describe(self, value: Any) -> str:
        return f"IR reads {list(value)}"

    def draw_svg(self, values: Sequence[float], profile: Profile) -> str:
        return ir_ring_svg(values, profile)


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


RANGE = RangeSensor()
