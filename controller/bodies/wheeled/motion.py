"""How a robot on two wheels moves."""

import numpy as np

from ...profile import Profile
from ...util.arrays import Floats


def advance(pose: Floats, left_m: Floats, right_m: Floats, axle_m: float) -> None:
    """Roll each wheel by a short distance. `pose` is x, y and heading on its first axis."""
    half_turn = (right_m - left_m) * (0.5 / axle_m)
    forward_m = (left_m + right_m) * 0.5
    pose[2] += half_turn
    pose[0] += forward_m * np.cos(pose[2])
    pose[1] += forward_m * np.sin(pose[2])
    pose[2] += half_turn


def cruise_share(profile: Profile) -> float:
    """The cruising speed as a share of a full command, within the profile's limits.

    Scaling to a limit keeps the difference between the wheels, where clipping would not.
    """
    share = profile.control.cruise_m_per_s / profile.wheels.top_speed_m_per_s
    return max(1e-3, min(share, *profile.limits.max_command))
