"""The cable task's measures for a vehicle that something else moves, from its true poses."""

import math

import numpy as np

from .....controller.sensors.camera.geometry import View
from .....controller.sensors.camera.settings import Camera
from .....controller.tasks.cable.rewards import is_centred
from .....controller.util.arrays import Floats
from .cables import STEP_M, evenly_spaced

REACH_ALTITUDES = 5.0
"""Along the cable, either way. A stretch that loops back into view does not count."""


class SceneScore:
    """`lost` is the simulator's: the cable left the view, however briefly.

    A run may find it again, so the other measures go on counting whenever it is in view.
    """

    def __init__(self, cable_m: Floats, camera: Camera, start_pose: Floats) -> None:
        self._cable_m = evenly_spaced(cable_m)
        self._view = View(camera)
        self._reach = round(REACH_ALTITUDES * camera.altitude_m / STEP_M)
        self._abreast = self._first = int(np.hypot(*(self._cable_m - start_pose[:2]).T).argmin())
        self._is_lost = False
        self._elapsed_s = self._followed_s = self._centred_s = self.offset_m = 0.0
        """`offset_m` is from the vehicle to the cable, now."""

    def add(self, pose: Floats, altitude_m: float, span_s: float) -> None:
        self._elapsed_s += span_s
        first = max(self._abreast - self._reach, 0)
        apart_m = self._cable_m[first : self._abreast + self._reach] - pose[:2]
        self.offset_m = float(np.hypot(*apart_m.T).min())
        cos, sin = math.cos(pose[2]), math.sin(pose[2])
        forward_and_starboard_m = apart_m @ np.array([[cos, sin], [sin, -cos]])
        seen_m = forward_and_starboard_m[self._view.sees(forward_and_starboard_m, altitude_m)]
        if len(seen_m) < 2:
            self._is_lost = True
            return
        self._abreast = first + int(np.hypot(*apart_m.T).argmin())
        ends_m = seen_m[[0, len(seen_m) // 2, -1]] * self._view.camera.altitude_m / altitude_m
        theta, xg, yg, _ = self._view.describe(*ends_m.tolist())
        place = np.array([theta, xg, xg if self._view.looks_ahead else yg])
        self._followed_s += span_s
        self._centred_s += span_s * bool(is_centred(*place))

    def measures(self) -> dict[str, float]:
        distance_m = (self._abreast - self._first) * STEP_M
        followed_s = max(self._followed_s, 1e-9)
        return {
            "speed_m_per_s": distance_m / max(self._elapsed_s, 1e-9),
            "lost": float(self._is_lost),
            "in_view_share": self._followed_s / max(self._elapsed_s, 1e-9),
            "centred": self._centred_s / followed_s,
            "distance_m": distance_m,
        }
