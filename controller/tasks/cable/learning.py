"""What a cable follower can measure of its own driving, for learning on board."""

import math

import numpy as np

from ...bodies.underwater.dynamics import top_speed_m_per_s
from ...interfaces import Command, Reading
from ...profile import Profile
from ...runtime.modes.learn.score import Knob, Score, Sensed, SpeedSensor
from ...sensors.camera.motion import MAX_FRAME_GAP_S, Odometer
from ...util.arrays import Bools, Floats
from .measurement import FOUND, THETA, YG
from .rewards import CENTRED_HALF_FRAMES, CENTRED_RAD, risk, tracking_reward, working_speed_m_per_s

SPEED_FILTER_S = 0.5
ENOUGH_SPEED = 0.9
"""Of the working speed. A little short, since a head current passes for drag."""
OVERSPEED_COST = 0.5
"""Speed beyond that counts against the score, at this share of what it would earn."""


class CableScore(Score):
    """The trainers' tracking reward, with a soft edge to "centred" so that small gains show."""

    window_s = 6.0
    knobs = {
        # Never below 1: a following current or a low altitude would pass for too much thrust.
        "surge_trim": Knob("trim", (1, 0), 0.15, 0, 7),
        "yaw_bias": Knob("bias", (0, 1), 0.03, -8, 8),
        "yaw_gain": Knob("gain", (0, 1), 0.15, -3, 6),
    }

    @staticmethod
    def speedometer(profile: Profile) -> SpeedSensor:
        return Speedometer(profile).along_cable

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


class Speedometer:
    """The speed along the cable, from the way the bottom slides through the picture.

    Where the bottom shows no texture the profile's speed for the command stands in, so that a
    vehicle which cannot see itself move is never rewarded for pushing beyond its cruise.
    """

    def __init__(self, profile: Profile) -> None:
        self._vehicle, self._odometer = profile.vehicle, Odometer(profile.camera)
        self._measured_at_s = -math.inf
        self._speed = self._theta = 0.0

    def along_cable(self, reading: Reading, measurement: Floats, sent: Command) -> float:
        if measurement[FOUND]:
            self._theta = float(measurement[THETA])
        if moved := self._odometer.update(reading):
            motion, span_s = moved
            along_m = motion.forward_m * math.cos(self._theta)
            along_m += motion.starboard_m * math.sin(self._theta)
            self._speed, self._measured_at_s = along_m / span_s, reading.arrived_at_s
        if reading.arrived_at_s - self._measured_at_s <= MAX_FRAME_GAP_S:
            return self._speed
        return math.copysign(top_speed_m_per_s(self._vehicle, abs(sent[0])), sent[0])
