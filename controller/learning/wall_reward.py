"""The wall paper's reward, which a robot can compute from its own readings."""

from ..arrays import Floats
from ..profile import Profile
from ..wheeled import sensors_facing

GOOD_GAP_SHARE = 0.25
"""The paper gives no scale for its signals. Here 1 is this share of the sensors' peak."""


class PaperReward:
    """Equation 6: the side sensor, less the far front one, plus both wheel commands."""

    def __init__(self, profile: Profile) -> None:
        self._side, self._front = sensors_facing(profile, (-90, 17))
        self._per_count = 1 / (GOOD_GAP_SHARE * profile.ir.peak)

    def __call__(self, readings: Floats, command: Floats) -> Floats:
        signals = (readings[..., self._side] - readings[..., self._front]) * self._per_count
        reward: Floats = signals + command[..., 0] + command[..., 1]
        return reward
