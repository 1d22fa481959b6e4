"""The cable states that need no model of the vehicle: the paper's, and a PID controller's."""

import math

import numpy as np

from ....profile import Profile
from ....util.arrays import Floats, Shape, feature_array
from ..measurement import BEND, FOUND, THETA
from .base import CableState, wrap_line_angle

PAPER_SCALES = (3 / (math.pi / 2), 3.0, 1.0)
"""Of theta, xg and yg, and of their rates per second. The paper says only "normalized"."""
RATE_FILTER_S = 0.125
MAX_INTEGRAL_S = 2.0


class _Differencing(CableState):
    """Keeps theta, xg and yg as last seen, and gives their rates.

    A missed frame holds the values and has zero rates; the next one divides its change by the
    whole gap. Theta's change is taken the short way round, so its rate is smooth where the
    angle wraps from +90° to -90°.
    """

    def __init__(self, profile: Profile, batch_shape: Shape) -> None:
        super().__init__(profile, batch_shape)
        self.held = self.remember("held", feature_array(batch_shape, 3)).T

    def rates_per_s(self, measurement: Floats) -> Floats:
        change: Floats = measurement[THETA:BEND] - self.held
        change *= measurement[FOUND]
        self.held += change
        change[0] = wrap_line_angle(change[0])
        change /= (self.missed + 1) * self.period_s
        return change


class PaperState(_Differencing):
    input_names = ("theta", "xg", "yg", "theta_rate", "xg_rate", "yg_rate")
    mirrored_inputs = frozenset({"theta", "xg", "theta_rate", "xg_rate"})

    def __init__(self, profile: Profile, batch_shape: Shape) -> None:
        super().__init__(profile, batch_shape)
        self._scales = np.array(PAPER_SCALES, np.float32, ndmin=len(batch_shape) + 1).T

    def estimate(self, measurement: Floats, last_command: Floats) -> None:
        features = self.features.T
        np.multiply(self.rates_per_s(measurement), self._scales, out=features[3:])
        np.multiply(self.held, self._scales, out=features[:3])


class PidState(_Differencing):
    """The terms of a PID on angle and offset. A weight on the last yaw smooths its output."""

    input_names = ("theta", "xg", "theta_rate", "xg_rate", "xg_integral", "last_yaw")
    mirrored_inputs = frozenset(input_names)
    command_echoes = frozenset({"last_yaw"})

    def estimate(self, measurement: Floats, last_command: Floats) -> None:
        features = self.features.T
        gain = -math.expm1(-self.period_s / RATE_FILTER_S) * measurement[FOUND]
        features[2:4] += (self.rates_per_s(measurement)[:2] - features[2:4]) * gain
        features[:2] = self.held[:2]
        integral = features[4] + self.held[1] * self.period_s
        features[4] = np.clip(integral, -MAX_INTEGRAL_S, MAX_INTEGRAL_S)
        features[5] = last_command[1]
