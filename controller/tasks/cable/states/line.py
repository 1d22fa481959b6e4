"""Where the cable is now, rather than where a late, noisy frame saw it.

Two alpha-beta filters, on the cable's angle and on its offset, are moved by the vehicle's motion
and corrected by each frame. They learn the rates that the motion does not explain: bend, current,
and its own errors. They run at the time of the newest frame, and the motion since then carries
them on to the present. Without a frame they go by dead reckoning.
"""

import math
from typing import NamedTuple

import numpy as np

from ....profile import Profile
from ....sensors.camera.geometry import View
from ....util.arrays import Floats, feature_array
from ..measurement import CABLE_FIELDS
from .base import per_row, within
from .sight import SightState, mirrored

# Stored policies depend on every number here.
LANE_ALTITUDES = 0.55
"""Offsets count in lanes of this share of the altitude: half of the paper's frame."""
BEND_LENGTH_M = 2
"""The bend counts in rad over this length of cable."""
TUNED_PERIOD_S = 0.1
"""The gains are for frames this far apart, and are converted for other rates."""
BEND_GAIN = 0.3
"""The share of a frame's news of the bend that is believed."""
STEADYING_BASE, STEADYING_PER_S = 0.75, 2.5
"""A rate that is carried further ahead must be steadier: past a delay of 0.1 s, beta shrinks."""
HALF_TRUST_FRAMES = 3
"""After this many missed frames, the prediction counts half as much against a new frame."""
SINE_CUBIC = 0.15
"""sin x is x (1 - 0.15 x²) within 0.011 up to a quarter turn, where the series' 1/6 is worse."""
RATE_MEMORY_S = 1.0
"""While the cable is hidden, the learned rates fade with this time constant."""
MAX_ANGLE_RAD, MAX_OFFSET_LANES = 2.0, 4.0
"""Dead reckoning goes no further."""
MAX_SURPRISE = 0.3
"""A larger jump, in rad or lanes, is another cable or a bad detection, not a rate."""
WRAPPED_PRODUCT_RAD2 = -1
"""A seen angle times the expected one is below this if both are large and their signs differ."""

_LANE, _BEND = f"lanes ({LANE_ALTITUDES} altitudes)", f"rad per {BEND_LENGTH_M} m"
THETA = mirrored("theta", "The cable's direction to starboard, with no wrap at 90 degrees.", "rad")
OFFSET = mirrored("offset", "The cable line's distance to starboard.", _LANE)
OFFSET_RATE = mirrored("offset_rate", "How fast the cable's line moves to starboard.", f"{_LANE}/s")
THETA_DRIFT = mirrored(
    "theta_drift", "The cable's turn that the vehicle's does not explain.", "rad/s"
)
BEND = mirrored("bend", "The cable's smoothed curve to starboard.", _BEND, follows_command=True)


class Gains(NamedTuple):
    """Each for the angle and for the offset."""

    alpha: tuple[float, float]
    beta: tuple[float, float]


def share_per_step(period_s: float, lag_s: float) -> float:
    """How much of the way a first-order lag goes in one step."""
    return -math.expm1(-period_s / lag_s)


def late_steps(profile: Profile) -> int:
    """How many ticks old a frame usually is."""
    usual_delay_s: float = sum(profile.vehicle.delay_s) / 2
    return round(usual_delay_s / (1 / profile.control.rate_hz))


class LineFilter:
    """Keeps its memory in `state`, which must have the inputs `theta` and `bend`."""

    def __init__(self, state: SightState, gains: Gains) -> None:
        profile, batch_shape = state.profile, state.batch_shape
        self._state, self.period_s = state, state.period_s
        view, altitude_m = View(profile.camera), profile.camera.altitude_m
        self.lane_m = LANE_ALTITUDES * altitude_m
        self._xg_lanes = float(view.half_width) / LANE_ALTITUDES
        self._yg_lanes = float(view.half_length) / LANE_ALTITUDES
        self._centre_lanes = float(view.centre_ahead * altitude_m + view.lens_m[0]) / self.lane_m
        self._bend_scale = BEND_LENGTH_M / (float(view.half_width) * altitude_m)

        n_late = late_steps(profile)
        self._delay_s = n_late * self.period_s
        tuned_periods = self.period_s / TUNED_PERIOD_S
        alpha = 1 - (1 - np.array(gains.alpha)) ** tuned_periods
        beta_per_s = gains.beta * ((alpha / gains.alpha) ** 2 / self.period_s)
        beta_per_s /= max(1.0, STEADYING_BASE + STEADYING_PER_S * self._delay_s)
        self._one_less_alpha = per_row(1 - alpha, batch_shape)
        self._beta_per_s = per_row(beta_per_s, batch_shape)
        self._limits = per_row((MAX_ANGLE_RAD, MAX_OFFSET_LANES), batch_shape)
        self._bend_gain = 1 - (1 - BEND_GAIN) ** tuned_periods
        self._fading = share_per_step(self.period_s, RATE_MEMORY_S)

        # A line is two rows: the cable's angle, then its offset.
        self._line_at_frame = state.remember("then", feature_array(batch_shape, 2)).T
        self._drift = state.remember("drift", feature_array(batch_shape, 2)).T
        """The line's rate of change that the motion does not explain."""
        moves = state.remember("moves", feature_array(batch_shape, 2 * (n_late + 1))).T
        self._moves = moves.reshape(-1, 2, *moves.shape[1:])
        """The motion's change of the line in each step, from now back to the newest frame's."""

    def update(
        self,
        measurement: Floats,
        speed: Floats,
        sway: Floats,
        turned_rad: Floats,
        per_m: Floats | float,
    ) -> dict[str, Floats]:
        """The five inputs above, by name. `per_m` turns the vehicle's travel into lanes."""
        found, seen_theta, xg, yg, seen_bend = measurement[: len(CABLE_FIELDS)]
        moved_offset_rate = self._predict(speed, sway, turned_rad, per_m)
        seen_theta, seen_bend = self._unwrapped(seen_theta, seen_bend)
        self._correct(found, self._line_through(seen_theta, xg, yg))
        theta, offset = self._line_now()
        theta_drift, offset_drift = self._drift
        bend = self._state.latest("bend")
        return {
            "theta": theta,
            "offset": offset,
            "offset_rate": moved_offset_rate + offset_drift,
            "theta_drift": theta_drift,
            "bend": bend + (seen_bend * self._bend_scale - bend) * found * self._bend_gain,
        }

    def _predict(
        self, speed: Floats, sway: Floats, turned_rad: Floats, per_m: Floats | float
    ) -> Floats:
        """Move the line on by one step. Returns the motion's rate of the offset, in lanes/s."""
        theta = self._state.latest("theta")
        across_m_per_s = speed * theta * (1 - SINE_CUBIC * (theta * theta)) - sway
        offset_rate: Floats = across_m_per_s * per_m
        self._moves[1:] = self._moves[:-1]
        self._moves[0] = -turned_rad, offset_rate * self.period_s
        self._line_at_frame += self._moves[-1] + self._drift * self.period_s
        return offset_rate

    def _unwrapped(self, theta: Floats, bend: Floats) -> tuple[Floats, Floats]:
        """A frame's angle and bend in the direction being followed, even past a quarter turn."""
        expected, _ = self._line_at_frame
        is_coasting = self._state.missed <= self._state.max_coasting
        has_wrapped = (theta * expected < WRAPPED_PRODUCT_RAD2) & is_coasting
        if not has_wrapped.any():
            return theta, bend
        turned_round = theta - np.copysign(np.float32(math.pi), theta)
        return np.where(has_wrapped, turned_round, theta), np.where(has_wrapped, -bend, bend)

    def _line_through(self, theta: Floats, xg: Floats, yg: Floats) -> Floats:
        starboard, ahead = xg * self._xg_lanes, yg * self._yg_lanes + self._centre_lanes
        return np.array([theta, starboard * np.cos(theta) - ahead * np.sin(theta)], np.float32)

    def _correct(self, found: Floats, seen_line: Floats) -> None:
        """The alpha-beta update. After a gap, a frame says more of the line and less of rates."""
        line, drift = self._line_at_frame, self._drift
        error = (seen_line - line) * found
        trust = HALF_TRUST_FRAMES / (self._state.missed + HALF_TRUST_FRAMES)
        alpha = 1 - trust * self._one_less_alpha
        drift *= found * self._fading + (1 - self._fading)
        drift += error.clip(-MAX_SURPRISE, MAX_SURPRISE) * trust * self._beta_per_s
        line[...] = within(line + alpha * error, self._limits)

    def _line_now(self) -> Floats:
        line: Floats = self._line_at_frame + self._drift * self._delay_s
        for move in self._moves[:-1]:
            line += move
        return line
