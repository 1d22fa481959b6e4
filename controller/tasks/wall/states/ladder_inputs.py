"""The ladder state's sensors and inputs, in the order that released policies expect."""

from typing import NamedTuple

from ....state import Input
from ..sensing import FRONT_DEG, LEAD_DEG, SIDE_DEG
from .base import WHEEL_INPUTS

USUAL_SIDE_RUNGS = 2  # How far down its ladder the side sensor reads beside a straight wall.
USUAL_LEAD_RUNGS = 6.0  # The lead sensor looks 45° past it, so a quarter of the turn read higher.
LOOKOUT_RUNGS = 3  # How much further down than that the other sensors begin to count.


class Role(NamedTuple):
    """A direction that the network looks in, served by the sensor that faces most nearly so."""

    bearing_deg: float
    looks: str
    usual_rungs: float = USUAL_LEAD_RUNGS
    lookout_rungs: float = LOOKOUT_RUNGS  # Nearness is 0 at the sum of this and `usual_rungs`.
    least_nearness: float = 0  # Anything lower is only noise.


ROLES = {
    "side": Role(SIDE_DEG, "sideways at the wall", USUAL_SIDE_RUNGS, 0, least_nearness=-1.3),
    "lead": Role(LEAD_DEG, "diagonally ahead at the wall", lookout_rungs=0, least_nearness=-0.7),
    "front": Role(FRONT_DEG, "ahead on the wall's side"),
    "far_front": Role(-FRONT_DEG, "ahead on the open side"),
    "far_lead": Role(-LEAD_DEG, "diagonally ahead on the open side"),
    "rear": Role(-150, "backward on the wall's side"),
}
REMEMBERED = ("side", "lead", "front", "far_front")  # The leading roles, whose past is kept.
TRENDING = ("side", "lead", "front")  # Here "front" stands for the mean of both front sensors.

_SENSOR = {name: f"the sensor that looks {role.looks}" for name, role in ROLES.items()}
_NEAR = {name: f"How near a wall is to {sensor}" for name, sensor in _SENSOR.items()}
_SIDE, _LEAD, _FRONTS = _SENSOR["side"], _SENSOR["lead"], "the two sensors that look ahead"
_READINGS = {"side": _SIDE, "lead": _LEAD, "front": _FRONTS}
_RISE = {name: f"Whether the readings of {of} rise or fall" for name, of in _READINGS.items()}
_HIDDEN = f"since {_LEAD} lost it, scaled to 0 as the wall also leaves the robot's side"

INPUTS = (
    *(Input(n, f"{_NEAR[n]}, by its reading's rank in the last turn on the spot.") for n in ROLES),
    *(Input(f"{n}_last", f"{_NEAR[n]}, one step ago.") for n in REMEMBERED),
    *(Input(f"{n}_slow", f"{_NEAR[n]}, smoothed over earlier steps.") for n in REMEMBERED),
    Input("turn_slow", "The commanded turn away from the wall, smoothed.", follows_command=True),
    *(Input(f"{n}_rise", f"{_RISE[n]} against the last two, from -0.5 to 0.5.") for n in TRENDING),
    *(Input(f"{n}_trend", f"{_RISE[n]}, smoothed over steps, from -2 to 2.") for n in TRENDING),
    Input("side_gone", f"How surely {_SIDE} has lost it, from 0 to 1."),
    Input("lead_gone", f"How surely {_LEAD} has lost it, from 0 to 1."),
    Input("hidden_turn", f"The commanded turn toward the wall {_HIDDEN}.", follows_command=True),
    Input("hidden_travel", f"The commanded travel {_HIDDEN}."),
    Input("gone_travel", f"The commanded travel since {_SIDE} lost it."),
    Input("side_nearer", f"1 if {_SIDE} reads above all of the last turn on the spot, else 0."),
    Input("lead_peak", f"{_NEAR['lead']}, as a recent peak that sinks at a steady rate."),
    Input("front_steady", f"How near a wall has been, two steps running, to one of {_FRONTS}."),
    Input("front_either", f"How near a wall is to the nearer of {_FRONTS}."),
    Input("front_both", f"How near a wall is to the further of {_FRONTS}."),
    Input("front_jitter", f"How much {_FRONTS} drop between steps, on a long average."),
    Input("lead_depth", f"How much lower than usual {_LEAD} ranks its readings while following."),
    Input("width", "How much of the last turn on the spot showed a wall: more if it was near."),
    *WHEEL_INPUTS,
)
