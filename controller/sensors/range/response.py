"""What an IR sensor answers to a surface, and which sensors look ahead."""

from ...profile import Profile
from ...util.arrays import Floats
from .settings import Infrared


def ir_signal(gap_m: Floats, ir: Infrared) -> Floats:
    """The signal, without offset or noise, of a wall this far from the body along the ray.

    It is peak / (1 + (gap / half_distance) ** falloff), lowered to end at zero at the range.
    """
    at_range = ir.peak / (1 + (ir.range_m / ir.half_distance_m) ** ir.falloff)
    signal: Floats = gap_m.clip(0, ir.range_m)
    signal *= 1 / ir.half_distance_m
    signal **= ir.falloff
    signal += 1
    signal = ir.peak / signal
    signal -= at_range
    return signal


def forward_sensors(profile: Profile) -> list[int]:
    """Those that the reflex against obstacles watches."""
    return [sensor for sensor, angle in enumerate(profile.ir.angles_deg) if abs(angle) <= 60]
