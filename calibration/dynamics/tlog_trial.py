"""The pilot's sticks and the vehicle's speeds in an ArduSub ground station's log."""

import math
from collections import Counter

import numpy as np

from ...controller.interfaces import Command
from ...controller.links.ardusub.sticks import Sticks
from ...controller.profile import Profile
from ...controller.util.files import PathLike
from ...firmware_bridge.ardusub.tlog import read_tlog
from ...firmware_bridge.ardusub.wire import (
    AUTOPILOT_COMPONENT,
    DEPTH_HOLD,
    FULL_AXIS,
    FULL_GAIN_US,
    MANUAL,
    mavlink,
)
from ...firmware_bridge.errors import PilotfishError
from .sea_trial import WHAT_TO_RECORD, SeaTrial

STABILIZE = 0
DEMAND_OF_MODE = {MANUAL: "torque", STABILIZE: "rate", DEPTH_HOLD: "rate"}
MAX_SIDEWAYS_US = 40
"""The model has no sideways thrust, so stretches with more of that stick are left out."""


def read_tlog_trial(path: PathLike, profile: Profile) -> SeaTrial:
    """Commands are NaN unless the vehicle is armed, in the kind of mode that was driven most."""
    if "ardusub" not in profile.KEYS:
        raise PilotfishError(
            f"{path} is an ArduSub log, but the profile has no [ardusub], so its sticks mean "
            "nothing. Give a profile made with `pilotfish init bluerov2`."
        )
    sticks: list[tuple[float, str | None, float, float]] = []
    speeds = []
    demand: str | None = None
    gain, heading = profile.ardusub.gain, math.nan
    for t_s, message in read_tlog(path):
        kind = message.get_type()
        if kind == "MANUAL_CONTROL":
            us_per_unit = gain * FULL_GAIN_US / FULL_AXIS
            usable = demand if abs(message.y * us_per_unit) < MAX_SIDEWAYS_US else None
            sticks.append((t_s, usable, message.x * us_per_unit, message.r * us_per_unit))
        elif message.get_srcComponent() != AUTOPILOT_COMPONENT:
            continue
        elif kind == "HEARTBEAT" and message.autopilot == mavlink.MAV_AUTOPILOT_ARDUPILOTMEGA:
            armed = message.base_mode & mavlink.MAV_MODE_FLAG_SAFETY_ARMED
            demand = DEMAND_OF_MODE.get(message.custom_mode) if armed else None
        elif kind == "NAMED_VALUE_FLOAT" and message.name == "PilotGain":
            gain = message.value
        elif kind == "ATTITUDE":
            heading = message.yaw
            speeds.append((t_s, math.nan, message.yawspeed))
        elif kind == "LOCAL_POSITION_NED":
            ahead = message.vx * math.cos(heading) + message.vy * math.sin(heading)
            speeds.append((t_s, ahead, math.nan))
    driven = Counter(mode for _, mode, _, _ in sticks if mode)
    if not driven or not speeds:
        lack = "ATTITUDE messages"
        if not driven:
            lack = "joystick input while armed in manual, stabilize or depth hold mode"
        raise PilotfishError(f"{path} holds no {lack}. {WHAT_TO_RECORD}")
    ((demand, _),) = driven.most_common(1)
    sticks.sort(key=lambda stick: stick[0])
    to_command = Sticks(profile)
    commands = [
        _command(to_command, mode, *offsets_us) if mode == demand else (math.nan, math.nan)
        for _, mode, *offsets_us in sticks
    ]
    stick_t_s, measured = np.array([stick[0] for stick in sticks]), np.array(speeds)
    return SeaTrial(
        stick_t_s - stick_t_s[0],
        np.array(commands),
        measured[:, 0] - stick_t_s[0],
        measured[:, 1:],
        shows_delay=False,
        yaw_demand=demand,
    )


def _command(sticks: Sticks, demand: str, surge_us: float, yaw_us: float) -> Command:
    if demand == "rate":
        return sticks.command(surge_us, yaw_us)
    # In manual mode the sticks add as pulses, before the thrusters' dead band and curve.
    port, starboard = (sticks.command(surge_us + side * yaw_us, 0)[0] for side in (1, -1))
    return (port + starboard) / 2, (port - starboard) / 2
