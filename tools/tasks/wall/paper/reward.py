"""The wall paper's reward, which a robot can compute from its own readings."""

import numpy as np

from .....controller.bodies.wheeled.motion import cruise_share
from .....controller.profile import Profile
from .....controller.tasks.wall.sensing import FRONT_DEG, SIDE_DEG, sensors_facing
from .....controller.util.arrays import Floats

FULL_SIGNAL_SHARE = 1 / 8
"""The paper gives no scale for its signals. Here they reach 1, and stop, at this share of the
sensors' peak."""
LEAST_SIDE_SIGNAL = 0.05
"""The paper pays only under conditions that it does not list. Here a wall must be in sight."""
TOUCHING_SHARE, TOUCHING_REWARD = 0.5, -3.0
"""A reading past this share of the peak costs: otherwise rubbing along the wall would pay best."""


class PaperReward:
    """Equation 6: the side sensor, less the far front one, plus both wheel commands.

    The paper's commands run backward when small, so here they go from 0 to 1, and 0.5 is a stop.
    """

    def __init__(self, profile: Profile) -> None:
        self._sensors = sensors_facing(profile, (SIDE_DEG, -FRONT_DEG))
        self._full_signal = FULL_SIGNAL_SHARE * profile.ir.peak
        self._touching = TOUCHING_SHARE * profile.ir.peak
        self._cruise = cruise_share(profile)

    def __call__(self, readings: Floats, command: Floats) -> Floats:
        signals = np.minimum(readings[..., self._sensors] / self._full_signal, 1)
        wheels = 1 + (command[..., 0] + command[..., 1]) / (2 * self._cruise)
        earned = (signals[..., 0] - signals[..., 1] + wheels) * (
            signals[..., 0] > LEAST_SIDE_SIGNAL
        )
        reward: Floats = np.where(readings.max(-1) < self._touching, earned, TOUCHING_REWARD)
        return reward
