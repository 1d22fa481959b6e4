"""The base of the states with two axes: a model of the vehicle, and the cap on speed."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ....bodies.underwater.dynamics import SURGE, Dynamics, Hull, top_speed_m_per_s
from ....profile import Profile
from ....state import Status
from ....util.arrays import Floats, Shape, feature_array
from .sight import SEARCH_SPEED_M_PER_S, SEARCH_YAW, SightState

SPEED_SETTLING_S = 0.6
"""The time constant with which the cap brings the speed to what is allowed."""
UNCAPPED_SHARE = 0.95
"""A cruise of this share of the top speed, or more, needs no cap."""
MAX_CRAB_ALLOWANCE = 2
"""The most speed through the water, in cruises."""


class CableState(SightState):
    """The base of the cable's states. A new one declares `inputs` and fills in `estimate`.

    The vehicle has no speed sensor, so its speed is that of the profile's model of it.
    """

    needs_model = False
    """Whether `estimate` reads `velocity` or `turned_rad`."""
    crab_gain = 0.0
    """If not zero, the first input is theta, and `crab_allowance` grows with its square."""

    def __init__(self, profile: Profile, batch_shape: Shape) -> None:
        super().__init__(profile, batch_shape)
        self._cruise = profile.control.cruise_m_per_s
        self.is_capped = self._cruise < UNCAPPED_SHARE * top_speed_m_per_s(profile.vehicle)
        self.velocity = self.remember("velocity", feature_array(batch_shape, 3)).T
        self.turned_rad: Floats = np.zeros(batch_shape, np.float32).T
        """In the last step."""
        self._thrust = self.remember("thrust", feature_array(batch_shape, 2)).T
        self.model = model = Dynamics.of(profile)
        broadcast = (..., *[None] * len(batch_shape))
        arrays = [np.asarray(values)[broadcast] for values in model[:-1]]
        self._hull = Hull(Dynamics._make([*arrays, model.thrust_lag_s]), np.float32)
        full_force_n, full_torque_nm = model.force
        _, torque_of_surge_nm = model.cross_force
        self.surge_per_speed = float(model.mass[SURGE] / full_force_n / SPEED_SETTLING_S)
        self.yaw_per_surge = -float(torque_of_surge_nm / full_torque_nm)
        self._creep = np.float32(model.surge_to_hold(min(SEARCH_SPEED_M_PER_S, self._cruise)))

    def update(self, measurement: Floats, last_command: Floats) -> Floats:
        if self.needs_model or self.is_capped:
            self.turned_rad = self._hull.advance(
                self.velocity, self._thrust, last_command.T, self.period_s
            )
        return super().update(measurement, last_command)

    def guide(self, command: Floats) -> Floats:
        surge, yaw = command.T
        if self.is_capped:
            surge = self._capped(surge)
        is_following = self.missed <= self.max_coasting
        if not is_following.all():
            is_searching = Status.SEARCHING.value == self.status.T
            surge = np.where(is_following, surge, self._creep * is_searching)
            yaw = within(yaw, np.where(is_following, 1, np.float32(SEARCH_YAW) * is_searching))
        if self.yaw_per_surge:
            # A weak thruster turns the vehicle whenever it pushes: cancel that before it is seen.
            yaw = yaw + self.yaw_per_surge * surge
        command.T[...] = surge, yaw
        return command

    def _capped(self, surge: Floats) -> Floats:
        """At most what holds the allowed speed, plus a share of the speed that is still lacking."""
        allowed: Any = self._cruise * self.crab_allowance()
        most_from_rest = self.model.surge_to_hold(allowed) + self.surge_per_speed * allowed
        for_speed: Floats = self.surge_per_speed * self.velocity[SURGE]
        return within(surge + for_speed, most_from_rest) - for_speed

    def unguide(self, commands: Floats) -> Floats:
        outputs: Floats = commands + commands[:, :1] * [0, -self.yaw_per_surge]
        return outputs

    def crab_allowance(self) -> Floats | float:
        """Speed through the water, over the cruise along the cable that it makes good.

        About 1 / cos(theta): in a cross current, part of the speed only resists it.
        """
        if not self.crab_gain:
            return 1.0
        theta = self.latest("theta")
        allowance: Floats = np.minimum(1 + self.crab_gain * theta * theta, MAX_CRAB_ALLOWANCE)
        return allowance


def within(values: Floats, limit: Floats | float) -> Floats:
    """Cut off at ±limit. `np.clip` takes several times as long for one robot."""
    return np.maximum(np.minimum(values, limit), -limit)


def per_row(values: ArrayLike, batch_shape: Shape) -> Floats:
    """One constant for each row of a transposed array."""
    return np.array(values, np.float32, ndmin=len(batch_shape) + 1).T


def wrap_line_angle(angle_rad: Floats) -> Floats:
    """A line has no front or back: the same direction, within a quarter turn of zero."""
    wrapped: Floats = angle_rad - math.pi * np.rint(angle_rad * (1 / math.pi))
    return wrapped
