"""The equations of a vehicle with four axes: those of dynamics.py, with a sway force, and

    m_w dw/dt = heave force - buoyancy - a w - b w|w|

where w is the speed downward. Velocities are (u, v, r, w), and commands in the order of the axes.
"""

from typing import NamedTuple

import numpy as np

from ...profile import Profile
from ...util.arrays import Floats
from .dynamics import Dynamics, Hull

HEAVE = 3
COMMAND_OF = (0, 2, 1, 3)
"""For each row of a velocity, the axis of the command that drives it."""


class Heave(NamedTuple):
    """Each field has the batch's shape."""

    mass: Floats
    linear_drag: Floats
    quadratic_drag: Floats
    force: Floats
    buoyancy: Floats


class HoverDynamics(NamedTuple):
    level: Dynamics
    sway_force: Floats
    heave: Heave
    yaw_is_rate: bool
    """An autopilot's loop then hides the lag of thrust in yaw too, as real ArduSub's steps show."""

    @classmethod
    def of(cls, profile: Profile) -> "HoverDynamics":
        """The profile's own vehicle, with its buoyancy in the middle of its range."""
        hover = profile.hover
        heave = hover.heave_mass_kg, *hover.heave_drag, hover.max_heave_n, np.mean(hover.buoyancy_n)
        if hover.heave_demand == "rate":
            # The autopilot's loop hides drag and buoyancy, and leaves a plain lag.
            drag = hover.heave_mass_kg / hover.heave_lag_s
            heave = hover.heave_mass_kg, drag, 0.0, drag * hover.max_heave_m_per_s, 0.0
        level, yaw_is_rate = Dynamics.of(profile), profile.vehicle.yaw_demand == "rate"
        return cls(level, np.array(hover.max_sway_n), Heave(*map(np.array, heave)), yaw_is_rate)


class HoverHull(Hull):
    """Heave is integrated by the same rule as the other axes."""

    def __init__(self, dynamics: HoverDynamics, dtype: type[np.floating] = np.float64) -> None:
        super().__init__(dynamics.level, dtype)
        self._yaw_is_rate = dynamics.yaw_is_rate
        _, sway_mass, _ = dynamics.level.mass
        self._sway_force = (dynamics.sway_force / (2 * sway_mass)).astype(dtype)
        self._heave = (np.array(dynamics.heave[1:]) / (2 * dynamics.heave.mass)).astype(dtype)
        self._dead_zone = np.concatenate([self._dead_zone, np.zeros_like(self._dead_zone)])

    def _step(self, velocity: Floats, thrust: Floats, command: Floats, step_s: float) -> Floats:
        mean_thrust = self._lag(thrust, command, step_s)
        if self._yaw_is_rate:
            mean_thrust[1] = command[1]
        _, _, sway, heave = mean_thrust
        linear, quadratic, force, buoyancy = self._heave
        w = velocity[HEAVE]
        quadratic = quadratic * np.abs(w)
        dw = force * heave - buoyancy - (linear + quadratic) * w
        velocity[HEAVE] += 2 * dw / (1 / step_s + linear + 2 * quadratic)
        return self._accelerate(velocity[:HEAVE], mean_thrust[:2], self._sway_force * sway, step_s)
