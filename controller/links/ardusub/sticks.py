"""Between a command and what ArduSub's channels must read, in µs from neutral.

ArduSub passes forward and lateral straight to the thrusters' pulses, so their dead band and curve
are undone here. In depth hold, yaw and the vertical channel ask for rates, beyond dead zones.
Offsets come in the order forward, yaw, lateral, up: two of them, or four, as the command has axes.
"""

import math
from collections.abc import Sequence
from itertools import product

import numpy as np

from ....firmware_bridge.ardusub.rates import ASSUMED_RATES, Rates
from ...bodies.underwater.mixing import ThrustLookup
from ...profile import Profile

VECTORED_PAIR = math.sqrt(2)
"""Four thrusters at 45 degrees, of which two spin ahead and two astern."""
FULL_YAW_US = 200.0
NEGLIGIBLE_SHARE = 0.005
MAX_OFFSET_US = 400


class Sticks:
    def __init__(self, profile: Profile) -> None:
        curve = ThrustLookup(profile.thrust_curve)
        self._offsets_us = np.arange(MAX_OFFSET_US + 1.0)
        pair_n = [
            curve.force_n(curve.neutral_us + offset_us)
            - curve.force_n(curve.neutral_us - offset_us)
            for offset_us in range(MAX_OFFSET_US + 1)
        ]
        # Measured curves dip here and there.
        self._surge_n = VECTORED_PAIR * np.maximum.accumulate(pair_n)
        self._profile, self._max_surge_n = profile, profile.vehicle.max_surge_n
        self.full_stick_us = MAX_OFFSET_US * profile.ardusub.gain

    @property
    def full_surge_n(self) -> float:
        """The force of a full stick at the profile's gain, ahead or to the side."""
        return self._force_n(self.full_stick_us)

    def offsets_us(
        self, command: Sequence[float], rates: Rates = ASSUMED_RATES
    ) -> tuple[float, ...]:
        """Never beyond a full stick. Anything that is not a number is a stop."""
        if not all(map(math.isfinite, command)):
            return (0.0,) * len(command)
        surge, yaw, *others = (
            max(-1.0, min(share, 1.0)) if abs(share) >= NEGLIGIBLE_SHARE else 0.0
            for share in command
        )
        forward_us = self._signed(self._offset_us(abs(surge) * self._max_surge_n), surge)
        dead_us = rates.yaw_dead_zone_us
        yaw_us = self._signed(dead_us + round(abs(yaw) * _yaw_span_us(rates)), yaw)
        if not others:
            return forward_us, yaw_us
        (sway, heave), hover, lateral_us = others, self._profile.hover, 0.0
        if sway:
            forces_n = surge * self._max_surge_n, sway * hover.max_sway_n
            forward_us, lateral_us = self._unmix(*forces_n)
        ramp = rates.down if heave > 0 else rates.up
        up_us = self._signed(ramp.offset_us(abs(heave) * hover.max_heave_m_per_s), -heave)
        return forward_us, yaw_us, lateral_us, up_us

    def command(self, *offsets_us: float, rates: Rates = ASSUMED_RATES) -> tuple[float, ...]:
        """What those offsets amount to. A pilot on a high gain can pass 1."""
        forward_us, yaw_us, *others = offsets_us
        beyond_us = max(0.0, abs(yaw_us) - rates.yaw_dead_zone_us)
        yaw = math.copysign(beyond_us / _yaw_span_us(rates), yaw_us)
        if not others:
            return self._force_n(forward_us) / self._max_surge_n, yaw
        (lateral_us, up_us), hover = others, self._profile.hover
        surge_n, sway_n = self._mix(forward_us, lateral_us)
        rate_m_per_s = (rates.up if up_us > 0 else rates.down).rate_m_per_s(abs(up_us))
        heave = math.copysign(rate_m_per_s / hover.max_heave_m_per_s, -up_us)
        return surge_n / self._max_surge_n, yaw, sway_n / hover.max_sway_n, heave

    def _mix(self, forward_us: float, lateral_us: float) -> tuple[float, float]:
        """Surge and sway in N. One diagonal pair gets the channels' sum, one their difference."""
        sum_n, difference_n = (self._force_n(forward_us + side * lateral_us) for side in (1, -1))
        return (sum_n + difference_n) / 2, (sum_n - difference_n) / 2

    def _unmix(self, surge_n: float, sway_n: float) -> tuple[float, float]:
        """The whole microseconds nearest to both forces. What is too much shrinks as a whole."""
        overload = max(1.0, (abs(surge_n) + abs(sway_n)) / float(self._surge_n[-1]))
        wanted_n = surge_n / overload, sway_n / overload
        pairs_n = wanted_n[0] + wanted_n[1], wanted_n[0] - wanted_n[1]
        sum_us, difference_us = (
            math.copysign(self._offset_us(abs(force_n)), force_n) if force_n else 0.0
            for force_n in pairs_n
        )
        exact_us = (sum_us + difference_us) / 2, (sum_us - difference_us) / 2
        most_us = math.floor(self.full_stick_us)
        overload = max(1.0, max(map(abs, exact_us)) / most_us)
        forwards_us, laterals_us = (
            [max(-most_us, min(round(us / overload) + step, most_us)) for step in (0, -1, 1)]
            for us in exact_us
        )
        return min(
            product(forwards_us, laterals_us), key=lambda us: math.dist(self._mix(*us), wanted_n)
        )

    def _offset_us(self, force_n: float) -> float:
        """The last whole microsecond that gives no more than was asked, so that limits hold."""
        return float(np.searchsorted(self._surge_n, force_n, "right") - 1)

    def _force_n(self, offset_us: float) -> float:
        force_n = float(np.interp(abs(offset_us), self._offsets_us, self._surge_n))
        return math.copysign(force_n, offset_us)

    def _signed(self, offset_us: float, share: float) -> float:
        return math.copysign(min(offset_us, self.full_stick_us), share) if share else 0.0


def _yaw_span_us(rates: Rates) -> float:
    return max(FULL_YAW_US - rates.yaw_dead_zone_us, 1.0)
