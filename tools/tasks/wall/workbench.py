"""Emulated robots as calibration needs them: of known values, set down by hand, and measured."""

import math

import numpy as np

from ....controller.profile import Profile
from ....controller.util.arrays import Bools, Ints
from ....firmware_bridge.errors import PilotfishError
from ...emulators.robots import EmulatedEpuck, EmulatedRobot, EmulatedVehicle
from ...training.world import World
from ..cable.world.scenarios import SURVEY
from .world.world import SCENARIOS, WallWorld

ROOM_M = 3.0
FACING_GAP_M = 0.01


def exactly(profile: Profile) -> Profile:
    """The same robot with no flaws left to draw. Noise, current and unmeasured offsets remain."""
    if profile.task == "wall":
        return profile.replace(wheels={"speed_spread": 0}, ir={"gain_spread": 1, "drift": 0})
    delay_s = sum(profile.vehicle.delay_s) / 2
    spreads = dict.fromkeys(("mass_spread", "drag_spread", "sway_spread", "thrust_spread"), 1)
    return profile.replace(vehicle=spreads | {"delay_s": (delay_s, delay_s)})


def emulate_exactly(profile: Profile, seed: int = 0, duration_s: float = 600.0) -> EmulatedRobot:
    robot = _LevelVehicle if profile.task == "cable" else EmulatedEpuck
    return robot(exactly(profile), seed, duration_s)


class _LevelVehicle(EmulatedVehicle):
    scenario = SURVEY._replace(altitude_spread=0.0)


class WorkbenchEpuck(EmulatedEpuck):
    """In the middle of a large room, or squarely facing the middle of one of its walls."""

    def __init__(self, profile: Profile, seed: int, facing_wall: bool) -> None:
        if profile.task != "wall":
            raise PilotfishError(f"{profile.name} has no wheels to set down. Leave out --start.")
        half_m = ROOM_M / 2
        corners_m = [(half_m * x, half_m * y) for x, y in ((-1, -1), (1, -1), (1, 1), (-1, 1))]
        self._start_x_m = half_m - profile.wheels.body_radius_m - FACING_GAP_M if facing_wall else 0
        super().__init__(exactly(profile).replace(course={"corners_m": corners_m}), seed, math.inf)

    def ruler(self) -> dict[str, float]:
        """How it has moved since it was set down."""
        x_m, y_m, heading_rad = np.asarray(self.world.pose()[0], float).tolist()
        return {
            "ahead_mm": round((x_m - self._start_x_m) * 1e3, 1),
            "left_mm": round(y_m * 1e3, 1),
            "turned_deg": round(math.degrees(heading_rad), 1),
        }

    def _make_world(self, seed: int) -> World:
        return _Room(self.profile, seed, self._start_x_m)


class _Room(WallWorld):
    def __init__(self, profile: Profile, seed: int, start_x_m: float) -> None:
        self._start_x_m = start_x_m
        super().__init__(profile, SCENARIOS["course"], seed, (1,))

    def _put_down(self, episodes: Ints, in_open: Bools, anywhere: bool = False) -> None:
        self._pose[:, 0] = self._start_x_m, 0, 0
        self._look_around(math.inf)
