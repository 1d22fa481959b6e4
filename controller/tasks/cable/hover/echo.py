"""Which of an altimeter's readings to believe.

An altimeter can freeze, or jump to a second echo, and either would fly the vehicle into the bottom.
So each echo is compared with what earlier echoes and the vehicle's motion lead one to expect.
A low echo is always safe to believe.

| The echo                                   | Is                                       |
| has just come back, or has jumped          | waited on, for `STEADY_S`                |
| has jumped to well above what is expected  | not believed while it is that high       |
| has crept there, since it failed to shrink | frozen, and not believed until it moves  |
"""

from typing import NamedTuple

import numpy as np

from ....util.arrays import Bools, Floats, feature_array
from ..states.sight import SightState
from . import measurement as field

# Stored policies depend on every number here.
STEADY_S = 0.5
LEEWAY_M, JUMP_SHARE = 0.3, 0.02
"""How far above the expected echo one may lie. A jump is this, and that share of the range."""
THAW_M = 0.15
RISE_SHARE_PER_S, FALL_M_PER_S = 0.002, 0.02
"""How fast the expected echo gives way to the real one: enough for the picture's drift, and too
slowly to follow a rock."""
BLIND_SLOPE, BLIND_CURRENT_M_PER_S = 0.3, 0.25
"""With no motion in the picture it also gives way to such a slope, at its speed and that much."""
LEAST_M, MOST_M = 0.05, 1000.0


class EchoTrust(NamedTuple):
    is_believed: Bools
    is_first: Bools
    """Since the start, or since it was frozen."""
    has_just_frozen: Bools


class EchoGate:
    """Keeps its memory in `state`."""

    def __init__(self, state: SightState) -> None:
        self._period_s = state.period_s
        self._memory = state.remember("echo", feature_array(state.batch_shape, 5)).T

    def judge(
        self, measurement: Floats, at_frame_m: Floats, sunk_m: Floats, speed_m_per_s: Floats
    ) -> EchoTrust:
        """`at_frame_m` is the echo, brought to the time of the frame. Take one step."""
        last_m, steady_s, expected_m, frozen_at_m, was_believed = self._memory
        echo_m, is_blind = measurement[field.ALTIMETER], 1 - measurement[field.HAS_MOTION]
        is_smooth = (echo_m > 0) & (np.abs(echo_m - last_m) < LEEWAY_M + JUMP_SHARE * echo_m)
        steady_s = (steady_s + self._period_s) * is_smooth
        is_steady = steady_s > STEADY_S

        has_thawed = is_steady & (frozen_at_m > 0) & (np.abs(echo_m - frozen_at_m) > THAW_M)
        is_first = has_thawed | (is_steady & (expected_m == 0))
        moved_m = expected_m * (1 + measurement[field.LOG_CLIMB]) - is_blind * sunk_m
        moved_m = np.where(is_first, at_frame_m, moved_m)
        excess_m = at_frame_m - moved_m

        unseen_m_per_s = is_blind * BLIND_SLOPE * (speed_m_per_s + BLIND_CURRENT_M_PER_S)
        most_rise_m = (unseen_m_per_s + RISE_SHARE_PER_S * expected_m) * self._period_s
        most_fall_m = (unseen_m_per_s + FALL_M_PER_S) * self._period_s
        moved_m += np.where(is_steady, np.clip(excess_m, -most_fall_m, most_rise_m), most_rise_m)
        expected_m = np.clip(moved_m, LEAST_M, MOST_M) * (is_first | (expected_m > 0))

        is_high = excess_m > LEEWAY_M
        has_just_frozen = is_steady & is_high & (was_believed > 0)
        frozen_at_m = np.where(has_just_frozen, echo_m, frozen_at_m * ~has_thawed)
        is_believed = is_steady & ~is_high & (frozen_at_m == 0)
        self._memory[...] = echo_m, steady_s, expected_m, frozen_at_m, is_believed
        return EchoTrust(is_believed, is_first, has_just_frozen)
