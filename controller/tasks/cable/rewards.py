"""What following a cable well means: the paper's reward, and the one that the defaults maximise."""

import math

import numpy as np

from ...bodies.underwater.dynamics import top_speed_m_per_s
from ...profile import Profile
from ...util.arrays import Bools, Floats
from .states import line

CENTRED_RAD = math.radians(15)
CENTRED_HALF_FRAMES = 0.3
"""15% of the frame's width or height."""
PAPER_OFF_CENTRE, PAPER_LOST = -1.0, -10.0

CENTRED_WEIGHT = 0.55
ROUGHNESS_WEIGHT = 0.7
RISK_WEIGHT = 1.5
LOSS_COST = 60.0
"""Losing the cable costs as much as this many seconds of cruising earn."""
LANE_ALTITUDES = line.LANE_ALTITUDES
"""Risk counts offsets in the default state's lanes. A number here would retune the reward alone."""


def is_centred(theta: Floats, xg: Floats, yg: Floats) -> Bools:
    off_centre = np.maximum(np.abs(xg), np.abs(yg))
    return (np.abs(theta) < CENTRED_RAD) & (off_centre < CENTRED_HALF_FRAMES)


def paper_reward(centred: Floats, lost_now: Floats) -> Floats:
    """0 when centred, -1 elsewhere in the frame, -10 on losing the cable."""
    return np.where(lost_now, PAPER_LOST, PAPER_OFF_CENTRE * (1 - centred))


def risk(offset_lanes: Floats) -> Floats:
    """Grows steeply toward the frame's edge, so that near losses teach as well as rare losses."""
    squared = offset_lanes * offset_lanes
    return squared * squared / (squared + 1)


def working_speed_m_per_s(profile: Profile) -> float:
    """The cruise, unless the vehicle could not follow bends at that speed."""
    top_speed = top_speed_m_per_s(profile.vehicle, profile.limits.max_command[0])
    return min(profile.control.cruise_m_per_s, 0.65 * top_speed)


def tracking_reward(
    working_speed: float,
    distance_m: Floats,
    centred_s: Floats,
    command_change: Floats,
    risk_s: Floats,
    losses: Floats,
) -> Floats:
    """For one step or a whole run. A second along the cable at the working speed earns 1."""
    reward: Floats = (
        distance_m / working_speed
        + CENTRED_WEIGHT * centred_s
        - ROUGHNESS_WEIGHT / 10 * command_change
        - RISK_WEIGHT * risk_s
        - LOSS_COST * losses
    )
    return reward
