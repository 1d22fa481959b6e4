"""The default state with two axes: the cable's line, moved by a model of the vehicle."""

from functools import partial

from ....profile import Profile
from ....state import Input
from ....util.arrays import Floats, Shape
from .base import CableState
from .line import BEND, BEND_LENGTH_M, OFFSET, OFFSET_RATE, THETA, THETA_DRIFT, Gains, LineFilter
from .sight import mirrored

# Stored policies depend on every number here.
GAINS = Gains(alpha=(0.5, 0.4), beta=(0.2, 0.15))
SIDEWAYS_TRUST = 0.6
"""Sway is the least known part of the model, so only this share of its prediction is used."""

_product = partial(Input, follows_command=True)


class ObserverState(CableState):
    """The cable's present angle, offset and bend, with products that tell when to slow down."""

    inputs = (
        THETA,
        OFFSET,
        OFFSET_RATE,
        mirrored("yaw_rate", "The modelled turn to starboard.", "rad/s", follows_command=True),
        THETA_DRIFT,
        BEND,
        Input("speed", "The modelled speed ahead through the water.", "m/s", echoes_command=True),
        Input("last_surge", "The last surge command, positive ahead.", echoes_command=True),
        _product("theta_by_offset", "The product of theta and offset.", "rad lanes"),
        _product("theta_by_offset_rate", "The product of theta and offset_rate.", "rad lanes/s"),
        _product("theta_by_bend", "The product of theta and bend.", f"rad^2 per {BEND_LENGTH_M} m"),
        _product("offset_by_offset_rate", "The product of offset and offset_rate.", "lanes^2/s"),
    )
    needs_model = True
    crab_gain = 0.7

    def __init__(self, profile: Profile, batch_shape: Shape) -> None:
        super().__init__(profile, batch_shape)
        self._line = LineFilter(self, GAINS)

    def estimate(self, measurement: Floats, last_command: Floats) -> dict[str, Floats]:
        speed, sway, yaw_rate = self.velocity
        last_surge, _ = last_command
        per_m = SIDEWAYS_TRUST / self._line.lane_m
        line = self._line.update(measurement, speed, sway, self.turned_rad, per_m)
        theta, offset, offset_rate = line["theta"], line["offset"], line["offset_rate"]
        return line | {
            "yaw_rate": yaw_rate,
            "speed": speed,
            "last_surge": last_surge,
            "theta_by_offset": theta * offset,
            "theta_by_offset_rate": theta * offset_rate,
            "theta_by_bend": theta * line["bend"],
            "offset_by_offset_rate": offset * offset_rate,
        }
