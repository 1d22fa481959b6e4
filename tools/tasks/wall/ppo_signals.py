"""What the policy gradient is told at each step: a dense reward, and the critic's extra inputs."""

import numpy as np

from ....controller.bodies.wheeled.motion import cruise_share
from ....controller.profile import Profile
from ....controller.sensors.range.response import forward_sensors
from ....controller.util.arrays import Floats
from .world.world import Truth

AIM = 1.35
"""The gap asked of a robot that starts at the smallest."""
CLEARANCE, FRONT_CLEARANCE, LOOK_AHEAD = 1.2, 1.6, 2.0
WEIGHTS = {
    "pace": 0.4,
    "inside_aim": -1.0,
    "outside_aim": -0.3,
    "out_of_band": -1.0,
    "too_near": -30.0,
    "too_near_soon": -10.0,
    "too_near_ahead": -12.0,
    "roughness": -0.08,
}


class PpoSignals:
    """Lengths are in units of the smallest starting gap, so that robots of any size learn alike."""

    def __init__(self, profile: Profile) -> None:
        course = profile.course
        self._per_m = 1 / course.start_gap_m[0]
        self._furthest_start = course.start_gap_m[1] * self._per_m
        self._far_edge = 0.9 * course.band_m[1] * self._per_m
        self._cruise = cruise_share(profile)
        self._forward = forward_sensors(profile)

    def reward(self, truth: Truth, before: Truth) -> Floats:
        gap, speed = truth.gap_m * self._per_m, truth.wheels.mean(0) / self._cruise
        error = gap - self._aim(truth)
        soon = gap + LOOK_AHEAD * np.minimum(truth.outward, 0) * np.maximum(speed, 0)
        ahead = truth.ray_gap_m[self._forward].min(0, initial=np.inf) * self._per_m
        terms = {
            "pace": speed * truth.along,
            "inside_aim": np.square(np.minimum(error, 0)),
            "outside_aim": error.clip(0, 3),
            "out_of_band": (gap - self._far_edge).clip(0, 1.6),
            "too_near": np.square(np.maximum(CLEARANCE - gap, 0)),
            "too_near_soon": np.square(np.maximum(CLEARANCE - soon, 0)),
            "too_near_ahead": np.maximum(1 - ahead / FRONT_CLEARANCE, 0),
            "roughness": np.abs(truth.wheels - before.wheels).sum(0) / self._cruise,
        }
        reward: Floats = np.sum([WEIGHTS[name] * term for name, term in terms.items()], 0)
        return reward

    def privileged_inputs(self, truth: Truth) -> Floats:
        gap, aim = truth.gap_m * self._per_m, self._aim(truth)
        near = 4 / (np.maximum(truth.ray_gap_m * self._per_m, 0) + 2) - 0.7
        soon = gap + LOOK_AHEAD * truth.outward
        rows = [
            gap - aim,
            aim - 2,
            3 * truth.outward,
            soon - aim,
            np.minimum(soon - 1, 0),
            truth.along,
            truth.prompt,
        ]
        return np.vstack([near, *rows]).clip(-3, 3)

    def _aim(self, truth: Truth) -> Floats:
        """The robot knows only the gap it started at, so that is what it can be asked to hold."""
        start = np.minimum(truth.start_gap_m * self._per_m, self._furthest_start)
        aim: Floats = AIM + 0.7 * (start - 1)
        return aim
