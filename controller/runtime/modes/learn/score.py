"""Each task's score as a robot can measure it, with no knowledge of where it really is.

Arrays have the runs first. Good driving earns about 1.5 a tick, and nothing to follow earns 0.
"""

from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np

from ....bodies.wheeled.motion import cruise_share
from ....profile import Profile
from ....sensors.range.response import ir_signal
from ....tasks.cable.measurement import THETA, YG
from ....tasks.cable.rewards import (
    CENTRED_HALF_FRAMES,
    CENTRED_RAD,
    risk,
    tracking_reward,
    working_speed_m_per_s,
)
from ....tasks.wall.sensing import sensor_bearings_deg, sensors_facing
from ....util.arrays import Bools, Floats

SPEED_FILTER_S = 0.5
ENOUGH_SPEED = 0.9
"""Of the working speed. A little short, since a head current passes for drag."""
OVERSPEED_COST = 0.5
"""Speed beyond that counts against the score, at this share of what it would earn."""

IR_FILTER_S = 0.2
BRIGHTNESS_RANGE = (0.15, 4.0)
FAR_EDGE_BANDS, NEAR_EDGE_BANDS = 0.6, 0.35
"""The band's edges are soft, over these shares of its width, so that small gains show."""
SQUEEZE_COST = 3.0
HELD_TURN_COST = 10.0


class Sensed(NamedTuple):
    """One tick."""

    measurement: Floats
    command: Floats
    following: Bools
    """Whether the state has the cable or wall, and the network steers."""
    speed_m_per_s: Floats | None = None
    """Along the cable."""


class Score(ABC):
    window_s: float
    """Long enough for a change of policy to show."""
    least_drop = 0.15
    """A smaller one in the score is the place's doing."""

    @abstractmethod
    def __call__(self, sensed: Sensed) -> Floats: ...

    def hint(self, mean_setpoint: Floats) -> Floats | float:
        """Added to a window's score for learning alone. The setpoint is untrimmed."""
        return 0.0

    @abstractmethod
    def reset(self, which: Bools) -> None:
        """For robots that have been set down afresh."""


class CableScore(Score):
    """The trainers' tracking reward, with a soft edge to "centred" so that small gains show."""

    window_s = 6.0

    def __init__(self, profile: Profile, runs: int) -> None:
        self._period_s = 1 / profile.control.rate_hz
        self._working_speed = working_speed_m_per_s(profile)
        self._enough = ENOUGH_SPEED * self._working_speed
        self._speed = np.zeros(runs)
        self._seen, self._command = np.zeros((2, runs, 2))

    def __call__(self, sensed: Sensed) -> Floats:
        measurement, command, following, speed = sensed
        assert speed is not None
        np.copyto(self._seen, measurement[:, THETA:YG], where=measurement[:, :THETA] > 0)
        theta, xg = self._seen.T
        self._speed += (speed - self._speed) * min(1, self._period_s / SPEED_FILTER_S)
        paid = self._speed - (1 + OVERSPEED_COST) * np.maximum(self._speed - self._enough, 0)
        off = (theta / CENTRED_RAD) ** 2 + (xg / CENTRED_HALF_FRAMES) ** 2
        centred = 1 / (1 + off * off / 2)
        change = np.abs(command - self._command).sum(-1) / self._period_s
        self._command[:] = command
        reward = tracking_reward(self._working_speed, paid, centred, change, risk(xg), np.zeros(()))
        return np.where(following, reward, np.minimum(reward, 0))

    def reset(self, which: Bools) -> None:
        self._speed[which] = self._seen[which] = self._command[which] = 0


class WallScore(Score):
    """Pace from the wheel commands, and the gap from the IR sensors' curve.

    A dark wall reads like a far one. So the wall is taken to lie in the middle of the profile's
    starting gaps where the robot was set down, and later readings are judged against that one.
    """

    window_s = 1.5
    least_drop = 0.4  # A few corners in a row cost nearly this much.

    def __init__(self, profile: Profile, runs: int) -> None:
        ir, course = profile.ir, profile.course
        self._smoothing = min(1, 1 / (profile.control.rate_hz * IR_FILTER_S))
        self._cruise = cruise_share(profile)
        self._beside = sensors_facing(profile, (-90, -46))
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
        readings, command, following, _ = sensed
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


def score_for(profile: Profile, runs: int) -> Score:
    return (CableScore if profile.task == "cable" else WallScore)(profile, runs)
