"""The rates that ArduSub's depth hold reads from its yaw and vertical channels, step by step."""

import math
from collections.abc import Mapping

LOWEST_US, CENTRE_US, HIGHEST_US = 1100, 1500, 1900
STICK_PARAMETERS = {
    "RC3_DZ": 30,
    "RC4_DZ": 40,
    "RC3_REVERSED": 0,
    "RC6_REVERSED": 0,
    "THR_DZ": 100,
    "JS_THR_GAIN": 1,
    "ACRO_YAW_P": 3.375,
    "PILOT_SPEED_UP": 200,
    "PILOT_SPEED_DN": 0,
}
"""As the firmware's simulator has them. The two reversals are reported, and not acted on."""

Version = tuple[int, int, int]


def stick_yaw_rad_per_s(
    offset_us: int, values: Mapping[str, float], gain: float, version: Version
) -> float:
    dead_us = int(values["RC4_DZ"] * (gain if version >= (4, 5) else 1))
    if abs(offset_us) <= dead_us:
        return 0.0
    angle_deg = 45 * (abs(offset_us) - dead_us) / max(HIGHEST_US - CENTRE_US - dead_us, 1)
    return math.copysign(math.radians(angle_deg * values["ACRO_YAW_P"]), offset_us)


def stick_climb_m_per_s(
    offset_us: int, values: Mapping[str, float], gain: float, version: Version
) -> float:
    """On 4.0 the stick is really a thrust. It is given the rates of 4.1."""
    up_cm_per_s = values["PILOT_SPEED_UP"]
    down_cm_per_s = values["PILOT_SPEED_DN"] or up_cm_per_s
    if version < (4, 5):
        cm_per_s = up_cm_per_s * offset_us / (HIGHEST_US - CENTRE_US)
        is_dead = abs(cm_per_s) < int(values["RC3_DZ"] * gain)
        return 0.0 if is_dead else max(cm_per_s, -down_cm_per_s) / 100
    floor_us = LOWEST_US + values["RC3_DZ"]
    control, middle = (
        int(1000 * max(pulse_us - floor_us, 0) / max(HIGHEST_US - floor_us, 1))
        for pulse_us in (min(CENTRE_US + offset_us, HIGHEST_US), CENTRE_US)
    )
    band = max(values["THR_DZ"], 0) * gain
    if control > (top := middle + band):
        return up_cm_per_s * (control - top) / (1000 - top) / 100
    if control < (bottom := middle - band):
        return down_cm_per_s * (control - bottom) / bottom / 100
    return 0.0
