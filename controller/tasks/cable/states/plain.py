"""The cable states that need no model of the vehicle: the paper's, and a PID controller's."""

import math

from ....profile import Profile
from ....state import Input
from ....util.arrays import Floats, Shape, feature_array
from ..measurement import BEND, FOUND, THETA
from .base import CableState, per_row, within, wrap_line_angle
from .line import share_per_step
from .sight import mirrored

PAPER_SCALES = (3 / (math.pi / 2), 3.0, 1.0)
"""Of theta, xg and yg, and of their rates per second. The paper says only "normalized"."""
RATE_FILTER_S = 0.125
"""The time constant that smooths the PID's rates."""
MAX_INTEGRAL_S = 2.0
"""The PID's integral winds up no further than this long at the frame's edge."""

THETA_MEANING = "The cable's direction as last seen, to starboard of straight ahead."
XG_MEANING = "How far to starboard the middle of the visible cable was last seen."
YG_MEANING = "How far ahead of the view's centre the middle of the visible cable was last seen."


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
        """Of theta, xg and yg. Also brings `held` up to date."""
        change: Floats = (measurement[THETA:BEND] - self.held) * measurement[FOUND]
        self.held += change
        turn_rad, _, _ = change
        change[:1] = wrap_line_angle(turn_rad)
        change /= (self.missed + 1) * self.period_s
        return change


class PaperState(_Differencing):
    """The paper's six values: the cable's direction and place in the frame, and their rates."""

    inputs = (
        mirrored("theta", THETA_MEANING, "pi/6 rad"),
        mirrored("xg", XG_MEANING, "1/3 half-frame"),
        Input("yg", YG_MEANING, "half-frames"),
        mirrored("theta_rate", "The cable's turn to starboard in view.", "pi/6 rad/s"),
        mirrored("xg_rate", "The cable's speed to starboard in view.", "1/3 half-frame/s"),
        Input(
            "yg_rate", "The forward speed in view of the visible cable's middle.", "half-frames/s"
        ),
    )

    def __init__(self, profile: Profile, batch_shape: Shape) -> None:
        super().__init__(profile, batch_shape)
        self._scales = per_row(PAPER_SCALES, batch_shape)

    def estimate(self, measurement: Floats, last_command: Floats) -> dict[str, Floats]:
        rates = self.rates_per_s(measurement) * self._scales
        return dict(zip(self.input_names, [*self.held * self._scales, *rates], strict=True))


class PidState(_Differencing):
    """The terms of a PID on angle and offset. A weight on the last yaw smooths its output."""

    inputs = (
        mirrored("theta", THETA_MEANING, "rad"),
        mirrored("xg", XG_MEANING, "half-frames"),
        mirrored("theta_rate", "The cable's turn to starboard in view, smoothed.", "rad/s"),
        mirrored("xg_rate", "The cable's speed to starboard in view, smoothed.", "half-frames/s"),
        mirrored("xg_integral", "The bounded integral of xg over time.", "half-frame s"),
        mirrored("last_yaw", "The last yaw command, positive to starboard.", echoes_command=True),
    )

    def estimate(self, measurement: Floats, last_command: Floats) -> dict[str, Floats]:
        seen_theta_rate, seen_xg_rate, _ = self.rates_per_s(measurement)
        theta, xg, _ = self.held
        _, last_yaw = last_command
        theta_rate, xg_rate = self.latest("theta_rate"), self.latest("xg_rate")
        gain = share_per_step(self.period_s, RATE_FILTER_S) * measurement[FOUND]
        return {
            "theta": theta,
            "xg": xg,
            "theta_rate": theta_rate + gain * (seen_theta_rate - theta_rate),
            "xg_rate": xg_rate + gain * (seen_xg_rate - xg_rate),
            "xg_integral": within(self.latest("xg_integral") + xg * self.period_s, MAX_INTEGRAL_S),
            "last_yaw": last_yaw,
        }
