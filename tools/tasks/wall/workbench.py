"""A wheeled robot as calibration needs it: of known values, set down by hand, and measured."""

import math

import numpy as np

from ....controller.profile import Profile
from ....controller.util.arrays import Bools, Ints
from ...emulators.robots import EmulatedRobot
from .world.world import SCENARIOS, WallWorld

ROOM_M = 3.0
FACING_GAP_M = 0.01


def exactly(profile: Profile) -> Profile:
    """The same robot with no flaws left to draw. Noise and unmeasured offsets remain."""
    return profile.replace(wheels={"speed_spread": 0}, ir={"gain_spread": 1, "drift": 0})


class Workbench(EmulatedRobot):
    """In the middle of a large room, or squarely facing the middle of one of its walls."""

    def __init__(self, profile: Profile, seed: int, facing_wall: bool) -> None:
        half_m = ROOM_M / 2
        corners_m = [(half_m * x, half_m * y) for x, y in ((-1, -1), (1, -1), (1, 1), (-1, 1))]
        self._start_x_m = half_m - profile.wheels.body_radius_m - FACING_GAP_M if facing_wall else 0
        profile = exactly(profile).replace(course={"corners_m": corners_m})
        super().__init__(profile, seed, lambda seed: _Room(profile, seed, self._start_x_m))

    def ruler(self) -> dict[str, float]:
        """How it has moved since it was set down."""
        x_m, y_m, heading_rad = np.asarray(self.world.pose()[0], float).tolist()
        return {
            "ahead_mm": round((x_m - self._start_x_m) * 1e3, 1),
            "left_mm": round(y_m * 1e3, 1),
            "turned_deg": round(math.degrees(heading_rad), 1),
        }


class _Room(WallWorld):
    def __init__(self, profile: Profile, seed: int, start_x_m: float) -> None:
        self._start_x_m = start_x_m
        super().__init__(profile, SCENARIOS["course"], seed, (1,))

    def _put_down(self, episodes: Ints, in_open: Bools, anywhere: bool = False) -> None:
        self._pose[:, 0] = self._start_x_m, 0, 0
        self._look_around(math.inf)
