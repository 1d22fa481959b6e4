"""Between a command and what ArduSub's forward and yaw channels must read, in µs from neutral.

ArduSub passes forward straight to the thrusters' pulses, so their dead band and curve are undone
here. In depth hold, yaw is a demand for a rate of turn, beyond a dead zone of its own.
"""

import math
from collections.abc import Sequence

import numpy as np

from ...bodies.underwater.mixing import ThrustLookup
from ...profile import Profile

VECTORED_PAIR = math.sqrt(2)
"""Four thrusters at 45 degrees, of which two spin ahead and two astern."""
YAW_DEAD_ZONE_US = 30.0
"""Between the 20 of ArduSub 4.5 and the 40 in the logs of real vehicles."""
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
        self._max_surge_n = profile.vehicle.max_surge_n
        self.full_stick_us = MAX_OFFSET_US * profile.ardusub.gain

    @property
    def full_surge_n(self) -> float:
        """The force of a full stick, at the profile's gain."""
        return self._force_n(self.full_stick_us)

    def offsets_us(self, command: Sequence[float]) -> tuple[float, float]:
        """Never beyond a full stick. Anything that is not a number is a stop."""
        surge, yaw = command if all(map(math.isfinite, command)) else (0.0, 0.0)
        force_n = min(abs(surge), 1.0) * self._max_surge_n
        # The last whole microsecond that gives no more than was asked, so that limits hold.
        surge_us = float(np.searchsorted(self._surge_n, force_n, "right") - 1)
        yaw_span_us = FULL_YAW_US - YAW_DEAD_ZONE_US
        yaw_us = YAW_DEAD_ZONE_US + int(min(abs(yaw), 1.0) * yaw_span_us)
        return self._signed(surge_us, surge), self._signed(yaw_us, yaw)

    def command(self, surge_us: float, yaw_us: float) -> tuple[float, float]:
        """What those offsets amount to. A pilot on a high gain can pass 1."""
        surge = self._force_n(abs(surge_us)) / self._max_surge_n
        beyond_us = max(0.0, abs(yaw_us) - YAW_DEAD_ZONE_US)
        yaw = beyond_us / (FULL_YAW_US - YAW_DEAD_ZONE_US)
        return math.copysign(surge, surge_us), math.copysign(yaw, yaw_us)

    def _force_n(self, offset_us: float) -> float:
        return float(np.interp(offset_us, self._offsets_us, self._surge_n))

    def _signed(self, offset_us: float, share: float) -> float:
        if abs(share) < NEGLIGIBLE_SHARE:
            return 0.0
        return math.copysign(min(offset_us, self.full_stick_us), share)
