"""An underwater vehicle's equations in surge, sway and yaw, for one vehicle or a batch.

    m_u du/dt = surge force + m_v v r - a u - b u|u|
    m_v dv/dt =             - m_u u r - a v - b v|v|
    I   dr/dt = yaw torque            - a r - b r|r|

u and v are speeds through the water, ahead and to starboard; r is the turn to starboard. Arrays
here have the axis first and the batch after it, and keep the precision that they are given.
"""

import math
from typing import NamedTuple, TypeVar

import numpy as np

from ...profile import Profile
from ...util.arrays import Floats
from .settings import Vehicle

SURGE, SWAY, YAW = range(3)
MAX_STEP_S = 0.1
Speed = TypeVar("Speed", float, Floats)


class Dynamics(NamedTuple):
    mass: Floats
    """(3, *batch): surge, sway and yaw, as are the drags."""
    linear_drag: Floats
    quadratic_drag: Floats
    force: Floats
    """(2, *batch): the force of a full surge command, and the torque of a full yaw command."""
    cross_force: Floats
    """(2, *batch): the force of a full yaw command, and the torque of a full surge command."""
    dead_zone: Floats
    """(2, *batch)"""
    thrust_lag_s: float

    @classmethod
    def of(cls, profile: Profile) -> "Dynamics":
        """The profile's own vehicle, with dead zones in the middle of their range."""
        vehicle = profile.vehicle
        strength = (vehicle.port_thrust + vehicle.starboard_thrust) / 2
        imbalance = (vehicle.port_thrust - vehicle.starboard_thrust) / 2
        arm_m = max([0.01, *(abs(thruster.starboard_m) for thruster in profile.thrusters)])
        torque_nm, yaw_drag = vehicle.max_yaw_nm * strength, vehicle.yaw_drag
        cross_force = [
            imbalance * vehicle.max_yaw_nm / arm_m,
            imbalance * vehicle.max_surge_n * arm_m,
        ]
        if vehicle.yaw_demand == "rate":
            # The autopilot's loop hides the hull's drag and any imbalance, and leaves a plain lag.
            yaw_drag = (vehicle.yaw_inertia_kg_m2 / vehicle.yaw_rate_lag_s, 0.0)
            torque_nm, cross_force = yaw_drag[0] * vehicle.max_yaw_rate_rad_s, [0.0, 0.0]
        linear, quadratic = np.array([vehicle.surge_drag, vehicle.sway_drag, yaw_drag]).T
        return cls(
            np.array([vehicle.surge_mass_kg, vehicle.sway_mass_kg, vehicle.yaw_inertia_kg_m2]),
            linear,
            quadratic,
            np.array([vehicle.max_surge_n * strength, torque_nm]),
            np.array(cross_force),
            np.array(vehicle.dead_zone) / 2,
            vehicle.thrust_lag_s,
        )

    def surge_to_hold(self, speed_m_per_s: Speed) -> Speed:
        """The command that keeps one vehicle at this speed."""
        force_n = float(self.force[0])
        linear = float(self.linear_drag[SURGE]) / force_n
        quadratic = float(self.quadratic_drag[SURGE]) / force_n
        return (linear + quadratic * speed_m_per_s) * speed_m_per_s + float(self.dead_zone[0])


def top_speed_m_per_s(vehicle: Vehicle, surge: float = 1.0) -> float:
    linear, quadratic = vehicle.surge_drag
    force_n = max(surge, 1e-3) * vehicle.max_surge_n
    force_n *= (vehicle.port_thrust + vehicle.starboard_thrust) / 2
    return 2 * force_n / (linear + math.sqrt(linear**2 + 4 * quadratic * force_n))


class Hull:
    """Integrates the equations. Stable at any step, and accurate to its second order."""

    def __init__(self, dynamics: Dynamics, dtype: type[np.floating] = np.float64) -> None:
        def per(mass: Floats, values: Floats) -> Floats:
            return (values / mass).astype(dtype)

        mass = dynamics.mass
        self._half_linear = per(2 * mass, dynamics.linear_drag)
        self._half_quadratic = per(2 * mass, dynamics.quadratic_drag)
        self._half_force = per(2 * mass[::2], dynamics.force)
        self._half_cross_force = per(2 * mass[::2], dynamics.cross_force)
        self._half_coriolis = per(2 * mass[:2], np.stack([mass[SWAY], -mass[SURGE]]))
        self._dead_zone = dynamics.dead_zone.astype(dtype)
        self._has_cross_force = bool(dynamics.cross_force.any())
        self._has_dead_zone = bool(dynamics.dead_zone.any())
        self._thrust_lag_s = dynamics.thrust_lag_s

    def advance(
        self, velocity: Floats, thrust: Floats, command: Floats, duration_s: float
    ) -> Floats:
        """Change `velocity` (u, v, r) and `thrust` (the lagging command) in place.

        Returns the angle turned, in radians.
        """
        if self._has_dead_zone:
            command = command - np.maximum(np.minimum(command, self._dead_zone), -self._dead_zone)
        n_steps = math.ceil(duration_s / MAX_STEP_S * (1 - 1e-9))
        turned = self._step(velocity, thrust, command, duration_s / n_steps)
        for _ in range(n_steps - 1):
            turned += self._step(velocity, thrust, command, duration_s / n_steps)
        return turned

    def _step(self, velocity: Floats, thrust: Floats, command: Floats, step_s: float) -> Floats:
        lags = step_s / self._thrust_lag_s
        thrust -= command
        mean_thrust = thrust * (-math.expm1(-lags) / lags)
        mean_thrust += command
        thrust *= math.exp(-lags)
        thrust += command

        # The trapezoid rule, with drag linearised about the present speed. Working with half of
        # each acceleration gives the speeds at mid-step, which the turn's coupling needs.
        damping = np.abs(velocity)
        damping *= self._half_quadratic
        change = damping + self._half_linear
        damping += change
        damping += 1 / step_s
        change *= velocity
        change[::2] -= mean_thrust * self._half_force
        if self._has_cross_force:
            change[::2] -= mean_thrust[::-1] * self._half_cross_force
        middle = velocity - change / damping
        coriolis = self._half_coriolis * middle[YAW]
        middle[:2] += coriolis * middle[1::-1] / damping[:2]
        change[:2] -= coriolis * middle[1::-1]
        change /= damping
        change += change
        velocity -= change
        turned: Floats = middle[YAW] * step_s
        return turned
