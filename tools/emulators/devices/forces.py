"""From the pulses that an emulated vehicle's thrusters get to the push on its hull.

This shares no arithmetic with the controller's mixer, so that a wrong sign there cannot cancel.
"""

import math
from collections.abc import Sequence

import numpy as np

from ....controller.bodies.underwater.thrusters import ThrustCurve
from ....controller.interfaces import Command
from ....controller.profile import Profile
from ...training.world import World
from ..electronics import Electronics


def thrust_n(curve: ThrustCurve, pulse_us: float) -> float:
    """An ESC stops with no pulse, which is written as 0, and within its dead band."""
    if not pulse_us or abs(pulse_us - curve.neutral_us) <= curve.dead_band_us:
        return 0.0
    return float(np.interp(pulse_us, curve.pulse_us, curve.force_n))


def shares_of_full(profile: Profile, pulses_us: Sequence[float]) -> Command:
    """The force or torque on each of the profile's axes. `pulses_us` is by channel."""
    ahead_n = to_starboard_nm = sideways_n = down_n = 0.0
    for thruster in profile.thrusters:
        push_n = thrust_n(profile.thrust_curve, pulses_us[thruster.channel])
        push_n = -push_n if thruster.reversed else push_n
        if thruster.vertical:
            down_n -= push_n
            continue
        forward_n = push_n * math.cos(math.radians(thruster.direction_deg))
        starboard_n = push_n * math.sin(math.radians(thruster.direction_deg))
        ahead_n, sideways_n = ahead_n + forward_n, sideways_n + starboard_n
        # The bow swings to starboard if it is pushed that way, or if the port side is pushed ahead.
        to_starboard_nm += starboard_n * thruster.forward_m + forward_n * -thruster.starboard_m
    shares = ahead_n / profile.vehicle.max_surge_n, to_starboard_nm / profile.vehicle.max_yaw_nm
    if "heave" not in profile.axes:
        return shares
    return *shares, sideways_n / profile.hover.max_sway_n, down_n / profile.hover.max_heave_n


class PulseElectronics(Electronics):
    """For a device whose outputs are each channel's pulse."""

    _last: tuple[Sequence[float], Command] = (), ()

    def command(self, world: World, now_s: float) -> Command:
        if (pulses_us := tuple(self.device.outputs)) != self._last[0]:
            self._last = pulses_us, shares_of_full(self.profile, pulses_us)
        return self._last[1]
