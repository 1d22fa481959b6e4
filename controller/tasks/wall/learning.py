"""What a wall follower can measure of its own driving, for learning on board."""

import numpy as np

from ...bodies.wheeled.motion import cruise_share
from ...profile import Profile
from ...runtime.modes.learn.score import Knob, Score, Sensed
from ...sensors.range.response import ir_signal
from ...util.arrays import Bools, Floats
from .sensing import LEAD_DEG, SIDE_DEG, sensor_bearings_deg, sensors_facing

IR_FILTER_S = 0.2
BRIGHTNESS_RANGE = (0.15, 4.0)
FAR_EDGE_BANDS, NEAR_EDGE_BANDS = 0.6, 0.35
"""The band's edges are soft, over these shares of its width, so that small gains show."""
SQUEEZE_COST = 3.0
HELD_TURN_COST = 10.0


class WallScore(Score):
    """Pace from the wheel commands, and the gap from the IR sensors' curve.

    A dark wall reads like a far one. So the wall is taken to lie in the middle of the profile's
    starting gaps where the robot was set down, and later readings are judged against that one.
    """

    window_s = 1.5
    least_drop = 0.4  # A few corners in a row cost nearly this much.
    knobs = {
        "wheel_balance": Knob("trim", (1, -1), 0.04, -7, 7),
        "turn_gain": Knob("gain", (1, -1), 0.05, -4, 4),
    }
    trims_only_raise = True  # A wheel grows weaker, never stronger.

    def __init__(self, profile: Profile, runs: int) -> None:
        ir, course = profile.ir, profile.course
        self._smoothing = min(1, 1 / (profile.control.rate_hz * IR_FILTER_S))
        self._cruise = cruise_share(profile)
        self._beside = sensors_facing(profile, (SIDE_DEG, LEAD_DEG))
        self._in_danger = np.flatnonzero(np.abs(sensor_bearings_deg(profile) + 35) <= 60)
        self._sensor_gains = course.reflectance * np.array(ir.gains or 1.0)
        self._gaps_m = np.linspace(ir.range_m, 0, 121)
        self._signals = ir_signal(self._gaps_m, ir)
        self._start_signal = float(ir_signal(np.array([np.mean(course.start_gap_m)]), ir)[0])
        self._band_m = course.band_m
        shape = (runs, len(ir.angles_deg))
        self._smooth, self._floor = np.zeros(shape), np.full(shape, np.inf)
        self._highest_floor = np.array(ir.offsets or ir.offset_range[1]) + ir.drift
        self._brightness, self._ticks = np.zeros((2, runs))
        self._as_set_down = np.zeros(shape)

    def __call__(self, sensed: Sensed) -> Floats:
        readings, command, following = sensed
        self._ticks += 1
        smoothing = np.maximum(self._smoothing, 1 / self._ticks)[:, None]
        self._smooth += (readings - self._smooth) * smoothing
        np.copyto(self._as_set_down, readings, where=self._ticks[:, None] == 1)
        np.minimum(self._floor, np.minimum(self._smooth, self._highest_floor), out=self._floor)
        signals = (self._smooth - self._floor) / self._sensor_gains
        beside = signals[:, self._beside].max(-1)
        if (first := following & (self._brightness == 0)).any():
            # A weak wheel carries the robot away from the wall during its opening turn.
            before = ((self._as_set_down - self._floor) / self._sensor_gains)[:, self._beside]
            nearest = np.maximum(beside, before.max(-1))[first]
            self._brightness[first] = (nearest / self._start_signal).clip(*BRIGHTNESS_RANGE)
        strongest = np.array([beside, signals[:, self._in_danger].max(-1, initial=0)])
        strongest /= np.where(self._brightness > 0, self._brightness, 1)
        gap_m, least_m = np.interp(strongest, self._signals, self._gaps_m)

        near_m, far_m = self._band_m
        width_m = max(far_m - near_m, 1e-3)
        in_band = ((far_m - gap_m) / (FAR_EDGE_BANDS * width_m) + 0.5).clip(0, 1)
        squeeze = ((near_m - least_m) / (NEAR_EDGE_BANDS * width_m) + 1).clip(0, 1)
        pace = np.minimum(command.mean(-1) / self._cruise, 1)
        score: Floats = following * in_band * (1 + pace) - SQUEEZE_COST * squeeze**2
        return score

    def hint(self, mean_setpoint: Floats) -> Floats:
        """Most wall is straight, so a well trimmed robot seldom has to hold a turn.

        Corners make the score itself far too noisy to find a wheel's weakness from.
        """
        turn = np.abs(mean_setpoint[:, 0] - mean_setpoint[:, 1])
        cost: Floats = HELD_TURN_COST * turn / np.maximum(mean_setpoint.max(-1), 0.3 * self._cruise)
        return -cost

    def reset(self, which: Bools) -> None:
        self._brightness[which] = self._ticks[which] = 0
        self._floor[which] = np.inf
