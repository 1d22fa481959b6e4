"""The default cable state: where the cable is now, rather than where a late, noisy frame saw it.

The profile's model says how the commands have moved the vehicle. Two alpha-beta filters, on the
cable's angle and on its offset, correct that with each frame and learn the rates that the model
does not explain: bend, current, and its own errors. Without a frame they go by dead reckoning.
"""

import math

import numpy as np

from ..arrays import Floats, Shape, feature_array
from ..cable_rewards import LANE_ALTITUDES
from ..profile import Profile
from ..vision.geometry import View
from .cable_base import CableState

# Gains of the value and of its rate, for frames 0.1 s apart.
ANGLE_GAINS = (0.6, 0.28)
OFFSET_GAINS = (0.5, 0.18)
BEND_GAIN = 0.3
SIDEWAYS_TRUST = 0.6
"""Sway is the least known part of the model, so only this share of its prediction is used."""
RATE_MEMORY_S = 1.0
"""While the cable is hidden, the learned rates fade with this time constant."""
MAX_ANGLE_RAD = 2.0
MAX_OFFSET_LANES = 4.0
MAX_SURPRISE = 0.3
"""A larger jump, in rad or lanes, is another cable or a bad detection, not a rate."""

LEFT_RIGHT_INPUTS = ("theta", "offset", "offset_rate", "yaw_rate", "theta_drift", "bend")
"""These change sign in a mirror. Offsets are in lanes, and the bend is in rad per 2 m."""
MIRROR_PROOF_INPUTS = (
    "speed",
    "last_surge",
    "theta_by_offset",
    "theta_by_offset_rate",
    "theta_by_bend",
    "offset_by_offset_rate",
)


class ObserverState(CableState):
    input_names = LEFT_RIGHT_INPUTS + MIRROR_PROOF_INPUTS
    needs_model = True

    def __init__(self, profile: Profile, batch_shape: Shape) -> None:
        super().__init__(profile, batch_shape)
        view, altitude_m = View(profile.camera), profile.camera.altitude_m
        self._lane_m = LANE_ALTITUDES * altitude_m
        self._xg_lanes = float(view.half_width) / LANE_ALTITUDES
        self._yg_lanes = float(view.half_length) / LANE_ALTITUDES
        self._centre_lanes = float(view.centre_ahead * altitude_m + view.lens_m[0]) / self._lane_m
        self._bend_scale = 2 / (float(view.half_width) * altitude_m)
        self._angle_gains = self._at_this_rate(*ANGLE_GAINS)
        self._offset_gains = self._at_this_rate(*OFFSET_GAINS)
        self._bend_gain, _ = self._at_this_rate(BEND_GAIN, 0)
        self._fading = -math.expm1(-self.period_s / RATE_MEMORY_S)
        self._offset_drift = self.remember("offset_drift", np.zeros(batch_shape, np.float32)).T
        n_late = max(1, round(sum(profile.vehicle.delay_s) / 2 / self.period_s))
        self._delay_s = n_late * self.period_s
        self._turns = self.remember("turns", feature_array(batch_shape, n_late)).T
        """Those that the newest frame is too old to show."""

    def _at_this_rate(self, value_gain: float, rate_gain: float) -> tuple[float, float]:
        gain = 1 - (1 - value_gain) ** (self.period_s / 0.1)
        return gain, rate_gain * (gain / value_gain) ** 2 / self.period_s

    def estimate(self, measurement: Floats, last_command: Floats, turned_rad: Floats) -> None:
        features = self.features.T
        found, seen_theta, xg, yg, seen_bend = measurement[:5]
        theta, offset, _, _, theta_drift, bend = features[:6]
        offset_drift, missed = self._offset_drift[()], self.missed[()]
        speed, sway, yaw_rate = self.velocity

        self._turns[1:] = self._turns[:-1]
        self._turns[0] = turned_rad
        theta = theta + theta_drift * self.period_s - turned_rad
        theta_then = theta + self._turns.sum(0)
        # Near a quarter turn the detector's angle wraps. Keep to the direction being followed.
        past_wrap = (seen_theta * theta_then < -1) & (missed <= self.max_coasting)
        if past_wrap.any():
            past_wrap = past_wrap.astype(np.float32)
            seen_theta = seen_theta - np.copysign(math.pi * past_wrap, seen_theta)
            seen_bend = seen_bend * (1 - 2 * past_wrap)
        sine = np.sin(seen_theta)
        seen_offset = xg * self._xg_lanes * np.cos(seen_theta)
        seen_offset -= (yg * self._yg_lanes + self._centre_lanes) * sine
        # The sine's series is plenty for a term that is only partly trusted.
        sideways = speed * theta * (1 - theta * theta * 0.15) - sway
        sideways *= SIDEWAYS_TRUST / self._lane_m
        offset_rate = offset_drift + sideways
        offset = offset + offset_rate * self.period_s

        angle_error = (seen_theta - theta_then) * found
        offset_error = (seen_offset - offset + offset_rate * self._delay_s) * found
        bend_error = (seen_bend * self._bend_scale - bend) * found
        kept = found * self._fading + (1 - self._fading)
        weight = 3 / (missed + 3)
        theta_drift = theta_drift * kept + _capped(angle_error) * weight * self._angle_gains[1]
        offset_drift = offset_drift * kept + _capped(offset_error) * weight * self._offset_gains[1]
        # The longer the gap, the more the frame is believed: after a long one, wholly.
        theta = theta + angle_error * (1 - weight * (1 - self._angle_gains[0]))
        offset = offset + offset_error * (1 - weight * (1 - self._offset_gains[0]))
        bend = bend + bend_error * self._bend_gain

        features[0] = theta = _capped(theta, MAX_ANGLE_RAD)
        features[1] = offset = _capped(offset, MAX_OFFSET_LANES)
        features[2] = offset_rate = offset_drift + sideways
        features[3] = yaw_rate
        features[4] = theta_drift
        features[5] = bend
        features[6] = speed
        features[7] = last_command[0]
        features[8] = theta * offset
        features[9] = theta * offset_rate
        features[10] = theta * bend
        features[11] = offset * offset_rate
        self._offset_drift[...] = offset_drift

    def crab_allowance(self) -> Floats:
        """About 1 / cos(theta), up to 2: in a cross current, part of the speed only resists it."""
        theta = self.features.T[0]
        return np.minimum(1 + 0.7 * theta * theta, 2)


def _capped(values: Floats, limit: float = MAX_SURPRISE) -> Floats:
    return values.clip(-limit, limit)
