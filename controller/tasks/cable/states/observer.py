"""The default cable state: where the cable is now, rather than where a late, noisy frame saw it.

The profile's model says how the commands have moved the vehicle. Two alpha-beta filters, on the
cable's angle and on its offset, correct that with each frame and learn the rates that the model
does not explain: bend, current, and its own errors. They run at the time of the newest
frame, and the model carries them on to the present. Without a frame they go by dead reckoning.
"""

import math

import numpy as np

from ....profile import Profile
from ....sensors.camera.geometry import View
from ....util.arrays import Floats, Shape, feature_array
from ..measurement import FOUND
from ..rewards import LANE_ALTITUDES
from .base import CableState

# For the angle and the offset, with frames 0.1 s apart.
VALUE_GAINS = (0.5, 0.4)
RATE_GAINS = (0.2, 0.15)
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
    mirrored_inputs = frozenset(LEFT_RIGHT_INPUTS)
    command_echoes = frozenset({"speed", "last_surge"})
    command_effects = frozenset({"yaw_rate", "bend", *MIRROR_PROOF_INPUTS}) - command_echoes
    needs_model = True
    crab_gain = 0.7

    def __init__(self, profile: Profile, batch_shape: Shape) -> None:
        super().__init__(profile, batch_shape)
        view, altitude_m = View(profile.camera), profile.camera.altitude_m
        self._lane_m = LANE_ALTITUDES * altitude_m
        self._xg_lanes = float(view.half_width) / LANE_ALTITUDES
        self._yg_lanes = float(view.half_length) / LANE_ALTITUDES
        self._centre_lanes = float(view.centre_ahead * altitude_m + view.lens_m[0]) / self._lane_m
        self._bend_scale = 2 / (float(view.half_width) * altitude_m)
        self._fading = -math.expm1(-self.period_s / RATE_MEMORY_S)

        n_late = round(sum(profile.vehicle.delay_s) / 2 / self.period_s)
        self._delay_s = n_late * self.period_s
        value_gains, rate_gains = np.array([VALUE_GAINS, RATE_GAINS])
        gains = 1 - (1 - value_gains) ** (self.period_s / 0.1)
        rate_gains *= (gains / value_gains) ** 2 / self.period_s
        # A rate that is carried further ahead must be steadier.
        rate_gains /= max(1.0, 0.75 + 2.5 * self._delay_s)
        self._doubts, self._rate_gains, self._limits = (
            np.array(values, np.float32, ndmin=len(batch_shape) + 1).T
            for values in (1 - gains, rate_gains, (MAX_ANGLE_RAD, MAX_OFFSET_LANES))
        )
        self._bend_gain = 1 - (1 - BEND_GAIN) ** (self.period_s / 0.1)

        # Each of these holds the angle, then the offset.
        self._seen = feature_array(batch_shape, 2).T
        self._then = self.remember("then", feature_array(batch_shape, 2)).T
        """At the time of the newest frame."""
        self._drift = self.remember("drift", feature_array(batch_shape, 2)).T
        moves = self.remember("moves", feature_array(batch_shape, 2 * n_late + 2)).T
        self._moves = moves.reshape(-1, 2, *moves.shape[1:])
        """What the model says that each step since then has changed, newest first."""

    def estimate(self, measurement: Floats, last_command: Floats) -> None:
        features, then, drift, moves = self.features.T, self._then, self._drift, self._moves
        found, missed = measurement[FOUND], self.missed[()]
        speed, sway, yaw_rate = self.velocity

        # The sine's series is plenty for a term that is only partly trusted.
        theta = features[0]
        sideways = speed * theta * (1 - theta * theta * 0.15) - sway
        sideways *= SIDEWAYS_TRUST / self._lane_m
        moves[1:] = moves[:-1]
        moves[0, 0], moves[0, 1] = -self.turned_rad, sideways * self.period_s
        then += moves[-1] + drift * self.period_s

        seen_bend = self._read(measurement, missed)
        error = (self._seen - then) * found
        # The longer the gap, the more the frame is believed and the less it says about rates.
        weight = 3 / (missed + 3)
        drift *= found * self._fading + (1 - self._fading)
        drift += error.clip(-MAX_SURPRISE, MAX_SURPRISE) * weight * self._rate_gains
        then += error * (1 - weight * self._doubts)
        np.maximum(np.minimum(then, self._limits, out=then), -self._limits, out=then)
        now = then + drift * self._delay_s
        for move in moves[:-1]:
            now += move

        theta, offset = features[:2] = now
        bend = features[5] + (seen_bend - features[5]) * found * self._bend_gain
        features[2] = offset_rate = drift[1] + sideways
        features[3] = yaw_rate
        features[4] = drift[0]
        features[5] = bend
        features[6] = speed
        features[7] = last_command[0]
        features[8] = theta * offset
        features[9] = theta * offset_rate
        features[10] = theta * bend
        features[11] = offset * offset_rate

    def _read(self, measurement: Floats, missed: Floats) -> Floats:
        """Put the frame's angle, and its line's offset from the vehicle, into `_seen`.

        Returns its bend.
        """
        _, theta, xg, yg, bend = measurement[:5]
        # Near a quarter turn the detector's angle wraps. Keep to the direction being followed.
        past_wrap = (theta * self._then[0] < -1) & (missed <= self.max_coasting)
        if past_wrap.any():
            past_wrap = past_wrap.astype(np.float32)
            theta = theta - np.copysign(math.pi * past_wrap, theta)
            bend = bend * (1 - 2 * past_wrap)
        ahead = yg * self._yg_lanes + self._centre_lanes
        self._seen[0] = theta
        self._seen[1] = xg * self._xg_lanes * np.cos(theta) - ahead * np.sin(theta)
        scaled: Floats = bend * self._bend_scale
        return scaled
