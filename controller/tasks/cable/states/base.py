"""What all cable states share: gaps in sight, the bounded search, and the cap on speed."""

import math
from abc import abstractmethod
from typing import Any

import numpy as np

from ....bodies.underwater.dynamics import SURGE, Dynamics, Hull, top_speed_m_per_s
from ....profile import Profile
from ....state import State, Status
from ....util.arrays import Floats, Shape, feature_array
from ..measurement import FOUND

NEVER_SEEN = 2.0**25
"""As a count of missed frames. Adding one to it in float32 changes nothing."""
SEARCH_SPEED_M_PER_S = 0.15
SEARCH_YAW = 0.25
SPEED_SETTLING_S = 0.6
MAX_CRAB_ALLOWANCE = 2


class CableState(State):
    """The vehicle has no speed sensor, so its speed is that of the profile's model of it.

    Subclasses work on transposed arrays, whose rows are plain numbers for a single robot.
    """

    needs_model = False
    crab_gain = 0.0
    """If not zero, the first input is theta, and `crab_allowance` grows with its square."""

    @property
    @abstractmethod
    def mirrored_inputs(self) -> frozenset[str]:
        """Those that change sign when port and starboard are swapped. Training relies on it."""

    def __init__(self, profile: Profile, batch_shape: Shape) -> None:
        super().__init__(profile, batch_shape)
        rate_hz, cable = profile.control.rate_hz, profile.cable
        self.period_s = 1 / rate_hz
        self.features = self.remember("features", feature_array(batch_shape, len(self.input_names)))
        self.missed = self.remember("missed", np.full(batch_shape, NEVER_SEEN, np.float32)).T
        """Frames since the cable was last seen."""
        self.max_coasting = round(cable.coast_s * rate_hz)
        self._max_searching = self.max_coasting + round(cable.search_s * rate_hz)

        self._cruise = profile.control.cruise_m_per_s
        self.is_capped = self._cruise < 0.95 * top_speed_m_per_s(profile.vehicle)
        self.velocity = self.remember("velocity", feature_array(batch_shape, 3)).T
        self.turned_rad: Floats = np.zeros(batch_shape, np.float32).T
        """In the last step."""
        self._thrust = self.remember("thrust", feature_array(batch_shape, 2)).T
        self.model = model = Dynamics.of(profile)
        broadcast = (..., *[None] * len(batch_shape))
        arrays = [np.asarray(values)[broadcast] for values in model[:-1]]
        self._hull = Hull(Dynamics._make([*arrays, model.thrust_lag_s]), np.float32)
        self.surge_per_speed = float(model.mass[SURGE] / model.force[0] / SPEED_SETTLING_S)
        self.yaw_per_surge = -float(model.cross_force[1] / model.force[1])

    @abstractmethod
    def estimate(self, measurement: Floats, last_command: Floats) -> None:
        """Fill in `features`. `missed` does not count this frame yet."""

    def update(self, measurement: Floats, last_command: Floats) -> Floats:
        if self.needs_model or self.is_capped:
            self.turned_rad = self._hull.advance(
                self.velocity, self._thrust, last_command.T, self.period_s
            )
        self.estimate(measurement.T, last_command.T)
        self.missed[...] = (self.missed[()] + 1) * (1 - measurement.T[FOUND])
        missed = self.missed[()]
        status = self.status.T
        status[...] = missed > 0
        status += np.int8(Status.TRACKING)
        if missed.max() > self.max_coasting:
            status += missed > self.max_coasting
            status += missed > self._max_searching
            status *= missed < NEVER_SEEN
        return self.features

    def guide(self, command: Floats) -> Floats:
        rows = command.T
        surge, yaw = rows
        if self.is_capped:
            allowed: Any = self._cruise * self.crab_allowance()
            speed = self.velocity[SURGE]
            most = self.model.surge_to_hold(allowed) + self.surge_per_speed * allowed
            correction = self.surge_per_speed * speed
            surge = np.maximum(np.minimum(surge + correction, most), -most) - correction
        if self.missed.max() > self.max_coasting:
            status = self.status.T
            searching = (status == Status.SEARCHING).astype(np.float32)
            following = (self.missed <= self.max_coasting).astype(np.float32)
            creep = self.model.surge_to_hold(min(SEARCH_SPEED_M_PER_S, self._cruise))
            surge = surge * following + creep * searching
            most_yaw = following + SEARCH_YAW * searching
            yaw = np.maximum(np.minimum(yaw, most_yaw), -most_yaw)
        # A weak thruster turns the vehicle whenever it pushes: cancel that before it is seen.
        rows[1] = yaw + self.yaw_per_surge * surge if self.yaw_per_surge else yaw
        rows[0] = surge
        return command

    def unguide(self, commands: Floats) -> Floats:
        outputs: Floats = commands + commands[:, :1] * [0, -self.yaw_per_surge]
        return outputs

    def crab_allowance(self) -> Floats | float:
        """Speed through the water, over the cruise along the cable that it makes good.

        About 1 / cos(theta): in a cross current, part of the speed only resists it.
        """
        if not self.crab_gain:
            return 1.0
        theta = self.features.T[0]
        allowance: Floats = np.minimum(1 + self.crab_gain * theta * theta, MAX_CRAB_ALLOWANCE)
        return allowance


def wrap_line_angle(angle_rad: Floats) -> Floats:
    """A line has no front or back: the same direction, within a quarter turn of zero."""
    wrapped: Floats = angle_rad - math.pi * np.rint(angle_rad * (1 / math.pi))
    return wrapped
