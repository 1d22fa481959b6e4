"""A vehicle's speed along its cable, for the score of a learning run."""

import math

from ...bodies.underwater.dynamics import top_speed_m_per_s
from ...pilot import Command
from ...profile import Profile
from ...sensor import Reading
from ...sensors.camera.motion import MotionEstimator
from ...util.arrays import Floats
from .measurement import FOUND, THETA

MAX_FRAME_GAP_S = 0.6


class Speedometer:
    """From the way the bottom slides through the picture.

    Where the bottom shows no texture the profile's speed for the command stands in, so that a
    vehicle which cannot see itself move is never rewarded for pushing beyond its cruise.
    """

    def __init__(self, profile: Profile) -> None:
        self._vehicle, self._estimator = profile.vehicle, MotionEstimator(profile.camera)
        self._previous: Reading | None = None
        self._measured_at_s = -math.inf
        self._speed = self._theta = 0.0

    def along_cable(self, reading: Reading, measurement: Floats, sent: Command) -> float:
        previous, self._previous = self._previous, reading
        if measurement[FOUND]:
            self._theta = float(measurement[THETA])
        if previous is None or reading.sequence != previous.sequence:
            motion = self._estimator.update(reading.value)
            span_s = reading.arrived_at_s - previous.arrived_at_s if previous else 0.0
            if motion is not None and 0 < span_s <= MAX_FRAME_GAP_S:
                along_m = motion.forward_m * math.cos(self._theta)
                along_m += motion.starboard_m * math.sin(self._theta)
                self._speed, self._measured_at_s = along_m / span_s, reading.arrived_at_s
        if reading.arrived_at_s - self._measured_at_s <= MAX_FRAME_GAP_S:
            return self._speed
        return math.copysign(top_speed_m_per_s(self._vehicle, abs(sent[0])), sent[0])
