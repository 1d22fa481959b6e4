"""The default state for wall following: each reading's place on its own sensor's ladder."""

import numpy as np

from ..arrays import Floats, Shape
from ..profile import Profile
from ..wheeled import sensors_facing
from .wall_search import WallSearch

ROLES = {"side": -90, "lead": -46, "front": -17, "far_front": 17, "far_lead": 46, "rear": -150}
"""The bearings that the network looks along, with the wall on its right."""
USUAL_LEAD_DEPTH = 6.0
"""Beside a straight wall, the lead sensor looks 45° past it: a quarter of the turn read higher."""
BLIND_DEPTH = 8
BLIND_RADII = 7.0
"""Further than any way round a corner. After that much travel without a wall, it is lost."""
STUCK_RADII = 14.0


class LadderState(WallSearch):
    input_names = (
        *ROLES,
        "side_nearer",
        "side_before",
        "lead_before",
        "front_steady",
        "outer_wheel",
        "inner_wheel",
        "width",
    )

    def __init__(self, profile: Profile, batch_shape: Shape) -> None:
        super().__init__(profile, batch_shape)
        self._roles = np.array(sensors_facing(profile, tuple(ROLES.values())))
        self._lead_depth = self.rows("lead_depth", fill=USUAL_LEAD_DEPTH)
        self._before = self.rows("before", 3)
        self._blind_radii = self.rows("blind_radii")
        self._stuck_radii = self.rows("stuck_radii")
        self._step_radii = self.step_m / profile.wheels.body_radius_m
        self._fade = min(1.0, 2.5 * self._step_radii)

    def update(self, measurement: Floats, last_command: Floats) -> Floats:
        readings, wheels = self.flat(measurement), self.wheels(last_command)
        self.search(readings, wheels)
        depths = self.depths(readings).take(self._roles, 0).astype(np.float32)
        self._keep_watch(depths[0], depths[1], wheels)

        features = np.empty((len(self.input_names), self.n_robots), np.float32)
        near = features[:6]
        np.subtract(self._lead_depth, depths, out=near)
        near[0] = 2 - depths[0]
        near[2:] += 3
        near *= 1 / 6
        np.maximum(near, _LOWEST, out=near)
        features[6] = depths[0] == 0
        features[7:9] = self._before[:2]
        self._before[:2] += self._fade * (near[:2] - self._before[:2])
        front = np.maximum(near[2], near[3])
        np.minimum(front, self._before[2], out=features[9])
        self._before[2] = front
        features[10:12] = wheels
        features[12] = np.minimum(self.width, 8) / 4 - 1.5
        return self.batched(features)

    def _keep_watch(self, side: Floats, lead: Floats, wheels: Floats) -> None:
        """Learn the lead sensor's usual depth, and notice when the ladder no longer serves."""
        following = self.mode == 0
        travel = (wheels[0] + wheels[1]) * (self._step_radii / 2)
        beside = following & (side <= 5)
        self._lead_depth += (np.minimum(lead, 11) - self._lead_depth) * (beside * travel * 0.1)
        blind = np.minimum(side, lead) >= BLIND_DEPTH
        self._blind_radii += travel * (blind * np.float32(3) - 2)
        self._stuck_radii += self._step_radii - 5 * travel
        for radii in (self._blind_radii, self._stuck_radii):
            np.maximum(radii, 0, out=radii)
            radii *= following
        lost = (self._blind_radii > BLIND_RADII) | (self._stuck_radii > STUCK_RADII)
        if lost.any():
            self.start_again(lost.nonzero()[0])
            self._lead_depth[lost] = USUAL_LEAD_DEPTH


_LOWEST = np.float32([[-1.3], [-0.7], [0], [0], [0], [0]])
