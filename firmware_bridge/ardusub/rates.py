"""What depth hold makes of the yaw and vertical channels: rates, by the vehicle's own parameters.

| Version | Yaw's dead zone | The vertical channel asks for                                       |
| 4.5 on  | RC4_DZ x gain   | a rate that grows from zero beyond THR_DZ x gain                    |
| 4.1     | RC4_DZ          | a rate in proportion, but none under RC3_DZ x gain, counted in cm/s |
| 4.0     | RC4_DZ          | thrust, and no rate at all                                          |
"""

import math
from collections import ChainMap
from typing import NamedTuple

from .vehicle_state import VehicleState
from .wire import FULL_GAIN_US

CLIMB_RATE_FROM, SMOOTH_FROM = (4, 1), (4, 5)
ASSUMED_YAW_DEAD_ZONE_US = 30.0
"""Between the 20 of a stock 4.5 at half gain and the 40 of older versions."""
ASSUMED_PARAMETERS: dict[str, float] = {
    "RC3_DZ": 30,
    "THR_DZ": 100,
    "PILOT_SPEED_UP": 500,
    "PILOT_SPEED_DN": 0,
}
"""The speed is the highest that ArduSub offers, so that a guess climbs slower than asked."""
REVERSALS = ("RC3_REVERSED", "RC6_REVERSED")
RATE_PARAMETERS = ("RC4_DZ", "JS_THR_GAIN", *ASSUMED_PARAMETERS, *REVERSALS)
THROTTLE_RANGE = 1000
"""The firmware's scale for the vertical channel, on which THR_DZ is counted."""
MAX_THROTTLE_DEAD_ZONE = 400


class Ramp(NamedTuple):
    """How the climb rate grows with the vertical channel, one way. All sizes are positive."""

    dead_zone_us: float
    m_per_s_per_us: float
    slowest_m_per_s: float = 0.0
    """A rate under this is taken for none."""

    def rate_m_per_s(self, offset_us: float) -> float:
        rate = max(0.0, offset_us - self.dead_zone_us) * self.m_per_s_per_us
        return rate if rate >= self.slowest_m_per_s else 0.0

    def offset_us(self, rate_m_per_s: float) -> int:
        """The whole microsecond whose rate is nearest."""
        if rate_m_per_s <= self.slowest_m_per_s / 2 or not self.m_per_s_per_us:
            return 0
        # A microsecond to spare, since the firmware rounds a stick down.
        least_us = (
            self.slowest_m_per_s and math.ceil(self.slowest_m_per_s / self.m_per_s_per_us) + 1
        )
        return round(self.dead_zone_us + max(rate_m_per_s / self.m_per_s_per_us, least_us))


class Rates(NamedTuple):
    yaw_dead_zone_us: float
    up: Ramp
    down: Ramp


def rates_of(vehicle: VehicleState, gain: float) -> Rates:
    """As they are now: the pilot's gain buttons move the dead zones."""
    values = ChainMap(vehicle.parameters, ASSUMED_PARAMETERS)
    is_smooth = vehicle.version is None or vehicle.is_at_least(SMOOTH_FROM)
    yaw_us = ASSUMED_YAW_DEAD_ZONE_US
    if "RC4_DZ" in values:
        yaw_us = int(values["RC4_DZ"] * (gain if is_smooth else 1))
    up_m_per_s = abs(values["PILOT_SPEED_UP"]) / 100
    if not is_smooth:
        ramp = Ramp(0.0, up_m_per_s / FULL_GAIN_US, int(values["RC3_DZ"] * gain) / 100)
        return Rates(yaw_us, ramp, ramp)
    down_m_per_s = abs(values["PILOT_SPEED_DN"]) / 100 or up_m_per_s
    # RC3_DZ is cut from the bottom of the travel, which puts the centre below half of the range.
    cut_us = min(max(values["RC3_DZ"], 0), FULL_GAIN_US / 2)
    us_per_unit = (2 * FULL_GAIN_US - cut_us) / THROTTLE_RANGE
    dead_us = min(max(values["THR_DZ"], 0), MAX_THROTTLE_DEAD_ZONE) * gain * us_per_unit
    return Rates(
        yaw_us,
        Ramp(dead_us, up_m_per_s / (FULL_GAIN_US - dead_us)),
        Ramp(dead_us, down_m_per_s / max(FULL_GAIN_US - cut_us - dead_us, 1)),
    )


ASSUMED_RATES = rates_of(VehicleState(), gain=0.5)
"""For a vehicle that has told nothing."""


def four_axes_problem(vehicle: VehicleState) -> str | None:
    """Why sway or heave would not do what is asked."""
    if not vehicle.is_at_least(CLIMB_RATE_FROM):
        return (
            "On ArduSub 4.0 the vertical stick is a thrust, and four axes need a climb rate. "
            "Upgrade to 4.5, or use a profile without [hover]."
        )
    for name in REVERSALS:
        if vehicle.parameters.get(name):
            return (
                f"{name} is 1, so the vehicle would sway or heave the wrong way. Set it to 0 in "
                "the ground station, and reverse that stick in the joystick's own setup."
            )
    return None
