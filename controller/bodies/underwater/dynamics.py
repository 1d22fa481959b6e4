"""An underwater vehicle's equations in surge, sway and yaw, for one vehicle or a batch.

    m_u du/dt = surge force + m_v v r - a u - b u|u|
    m_v dv/dt = sway force  - m_u u r - a v - b v|v|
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
    """Integrates the equations. Stable at any step, and accurate to its second order.

    The trapezoid rule, with drag linearised about the present speed, takes a speed to mid-step by
    half its acceleration over (1 / step + half the drag's slope). So every coefficient is kept
    divided by twice its axis's mass.
    """

    def __init__(self, dynamics: Dynamics, dtype: type[np.floating] = np.float64) -> None:
        def per_twice_mass(values: Floats, *axes: int) -> Floats:
            return (values / (2 * dynamics.mass[list(axes)])).astype(dtype)

        self._linear_drag = per_twice_mass(dynamics.linear_drag, SURGE, SWAY, YAW)
        self._quadratic_drag = per_twice_mass(dynamics.quadratic_drag, SURGE, SWAY, YAW)
        self._force = per_twice_mass(dynamics.force, SURGE, YAW)
        self._cross_force = per_twice_mass(dynamics.cross_force, SURGE, YAW)
        self._m_v = per_twice_mass(dynamics.mass[SWAY], SURGE)[0]
        self._m_u = per_twice_mass(dynamics.mass[SURGE], SWAY)[0]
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
        return self._accelerate(velocity, self._lag(thrust, command, step_s), 0.0, step_s)

    def _accelerate(
        self, velocity: Floats, mean_thrust: Floats, sway_force: Floats | float, step_s: float
    ) -> Floats:
        surge_force, yaw_torque = self._force * mean_thrust
        (drag_u, drag_v, drag_r), (damping_u, damping_v, damping_r) = self._drag(velocity, step_s)

        # Half of each acceleration, so far without the terms in v r and u r.
        du = surge_force - drag_u
        dv = sway_force - drag_v
        dr = yaw_torque - drag_r
        if self._has_cross_force:
            force_of_yaw, torque_of_surge = self._cross_force * mean_thrust[::-1]
            du += force_of_yaw
            dr += torque_of_surge

        # Those terms take the speeds at mid-step: a first guess, improved once by the terms.
        u = velocity[SURGE] + du / damping_u
        v = velocity[SWAY] + dv / damping_v
        r = velocity[YAW] + dr / damping_r
        m_v_r, m_u_r = self._m_v * r, self._m_u * r
        u, v = u + m_v_r * v / damping_u, v - m_u_r * u / damping_v

        velocity[SURGE] += 2 * ((du + m_v_r * v) / damping_u)
        velocity[SWAY] += 2 * ((dv - m_u_r * u) / damping_v)
        velocity[YAW] += 2 * (dr / damping_r)
        turned_rad: Floats = r * step_s
        return turned_rad

    def _lag(self, thrust: Floats, command: Floats, step_s: float) -> Floats:
        """Let the gap from `thrust` to `command` decay, in place. Returns the mean thrust."""
        lags = step_s / self._thrust_lag_s
        thrust -= command
        mean = thrust * (-math.expm1(-lags) / lags)
        thrust *= math.exp(-lags)
        thrust += command
        mean += command
        return mean

    def _drag(self, velocity: Floats, step_s: float) -> tuple[Floats, Floats]:
        """For each axis, (a + b|u|) u, and the rule's divisor: its slope a + 2b|u|, plus 1/step."""
        quadratic = self._quadratic_drag * np.abs(velocity)
        per_speed = self._linear_drag + quadratic
        damping = per_speed + quadratic
        damping += 1 / step_s
        return per_speed * velocity, damping
