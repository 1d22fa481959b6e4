"""How the vehicle moves over the bottom, and the thrust that would make it move otherwise.

The profile's model turns the commands into a velocity through the water, at once. Late, noisy
sensors add the drift: all that the model leaves out, such as a current, another hull or buoyancy.
Nothing here sums the error of a goal, so nothing winds up, whoever gives the commands.

| Drift in      | Is measured by, best first        | With none of those |
| surge, sway   | a DVL, the bottom's motion        | it is kept         |
| yaw           | a gyro, a compass, the picture    | it fades           |
| heave         | the depth gauge                   |                    |
"""

import math

import numpy as np

from ....bodies.underwater.dynamics import SURGE, SWAY, YAW, Dynamics
from ....bodies.underwater.hover_dynamics import HEAVE, Heave, HoverDynamics, HoverHull
from ....util.arrays import Floats, feature_array
from ..states.base import within
from ..states.line import late_steps, share_per_step
from ..states.sight import SightState
from . import measurement as field

# Stored policies depend on every number here. Times are those of first-order lags.
SPEED_DRIFT_S = 1.0
GYRO_DRIFT_S, PICTURE_TURN_DRIFT_S, TURN_FADING_S = 0.25, 0.6, 1.0
DEPTH_S, HEAVE_DRIFT_S = 0.25, 1.0
MAX_DEPTH_SURPRISE_M = 0.1
"""A larger jump of the gauge is a gap in its readings, and says nothing of speed."""
MAX_DRIFT_M_PER_S, MAX_HEAVE_DRIFT_M_PER_S = 0.35, 0.25
"""A sensor that wrongly shows no motion can add only this, and the cruise, to the speed."""
SETTLING_S = 0.6
"""How quickly `thrust_for` brings a speed to what is wanted."""
SENSOR_LATE_STEPS = 1
"""A link's readings come in answer to the command before."""


class VelocityFilter:
    """Keeps its memory in `state`. Rows are (u, v, r, w), as in hover_dynamics.py."""

    def __init__(self, state: SightState) -> None:
        profile, batch_shape, self._period_s = state.profile, state.batch_shape, state.period_s

        def rows(name: str, count: int) -> Floats:
            return state.remember(name, feature_array(batch_shape, count)).T

        self._modelled, self._thrust = rows("modelled_velocity", 4), rows("thrust", 4)
        self._drift = rows("velocity_drift", 4)
        self._late_steps = late_steps(profile)
        past = rows("past_velocities", 3 * (max(self._late_steps, SENSOR_LATE_STEPS) + 1))
        self._past = past.reshape(-1, 3, *past.shape[1:])
        """The model's (u, v, r), from now back to the newest frame's."""
        self._gauge, self._compass = rows("gauge", 2), rows("compass", 2)
        """The smoothed depth and the last heading, each with whether there is one."""
        self._max_drift = MAX_DRIFT_M_PER_S + profile.control.cruise_m_per_s
        self.turned_rad: Floats = np.zeros(batch_shape, np.float32).T
        """In the last step."""

        level, sway_force, heave, yaw_is_rate = HoverDynamics.of(profile)
        spread = (..., *[None] * len(batch_shape))
        self._hull = HoverHull(
            HoverDynamics(
                Dynamics._make([*(np.asarray(each)[spread] for each in level[:-1]), level[-1]]),
                sway_force[spread],
                Heave._make(each[spread] for each in heave),
                yaw_is_rate,
            ),
            np.float32,
        )
        surge_n, yaw_nm = level.force
        force = np.array([surge_n, sway_force, yaw_nm, heave.force])
        self._linear = (np.append(level.linear_drag, heave.linear_drag) / force).tolist()
        self._quadratic = (np.append(level.quadratic_drag, heave.quadratic_drag) / force).tolist()
        self._per_speed = (np.append(level.mass, heave.mass) / force / SETTLING_S).tolist()
        self._heave_to_hover = float(heave.buoyancy / heave.force)
        self._sway_per_turn = float(level.mass[SURGE] / sway_force)
        self._yaw_per_surge = -float(level.cross_force[1] / yaw_nm)

    @property
    def over_bottom(self) -> Floats:
        velocity: Floats = self._modelled + self._drift
        return velocity

    @property
    def depth_m(self) -> Floats:
        depth_m: Floats = self._gauge[0]
        return depth_m

    def update(self, measurement: Floats, last_command: Floats, altitude_m: Floats) -> None:
        """`altitude_m` gives the picture its scale."""
        turned_rad = self._hull.advance(self._modelled, self._thrust, last_command, self._period_s)
        self._past[1:] = self._past[:-1]
        self._past[0] = self._modelled[:HEAVE]
        self._correct_turn(measurement)
        self.turned_rad = turned_rad + self._drift[YAW] * self._period_s
        self._correct_speeds(measurement, altitude_m)
        self._correct_heave(measurement[field.DEPTH])

    def thrust_for(self, row: int, speed: Floats | float) -> Floats:
        """The command that brings one row of the velocity over the bottom to `speed`."""
        water = speed - self._drift[row]
        thrust: Floats = (self._linear[row] + self._quadratic[row] * np.abs(water)) * water
        thrust += self._per_speed[row] * (water - self._modelled[row])
        if row == SWAY:
            thrust += self._sway_per_turn * self._modelled[SURGE] * self._modelled[YAW]
        elif row == YAW:
            thrust += self._yaw_per_surge * self._thrust[0]
        elif row == HEAVE:
            thrust += self._heave_to_hover
        return thrust

    def _correct_turn(self, measurement: Floats) -> None:
        last_heading_rad, had_compass = self._compass
        change_rad = (measurement[field.HEADING] - last_heading_rad + math.pi) % math.tau - math.pi
        has_gyro = measurement[field.HAS_GYRO] > 0
        is_sensed = has_gyro | (had_compass * measurement[field.HAS_COMPASS] > 0)
        sensed = np.where(has_gyro, measurement[field.YAW_RATE], change_rad / self._period_s)
        self._compass[...] = measurement[[field.HEADING, field.HAS_COMPASS]]

        has_motion = measurement[field.HAS_MOTION] > 0
        seen = measurement[field.TURNED] / self._period_s - self._past[self._late_steps, YAW]
        drift = np.where(is_sensed, sensed - self._past[SENSOR_LATE_STEPS, YAW], seen * has_motion)
        lags_s = GYRO_DRIFT_S, PICTURE_TURN_DRIFT_S, TURN_FADING_S
        by_sensor, by_picture, fading = (np.float32(self._share(lag_s)) for lag_s in lags_s)
        share = np.where(is_sensed, by_sensor, np.where(has_motion, by_picture, fading))
        self._drift[YAW] += share * (drift - self._drift[YAW])

    def _correct_speeds(self, measurement: Floats, altitude_m: Floats) -> None:
        drift = self._drift[:YAW]
        # A current keeps its direction while the vehicle turns.
        drift += self.turned_rad * np.array([drift[SWAY], -drift[SURGE]])
        seen = measurement[field.MOVED_AHEAD : field.TURNED] * (altitude_m / self._period_s)
        has_dvl = measurement[field.HAS_DVL]
        seen = np.where(has_dvl > 0, measurement[field.DVL_AHEAD : field.DVL_STARBOARD + 1], seen)
        share = self._share(SPEED_DRIFT_S) * np.maximum(has_dvl, measurement[field.HAS_MOTION])
        drift += share * (seen - self._past[self._late_steps, :YAW] - drift)
        drift[...] = within(drift, self._max_drift)

    def _correct_heave(self, gauge_m: Floats) -> None:
        depth_m, has_depth = self._gauge
        sunk_m = (self._modelled[HEAVE] + self._drift[HEAVE]) * self._period_s
        depth_m = np.where(has_depth > 0, depth_m + sunk_m, gauge_m)
        correction_m = self._share(DEPTH_S) * (gauge_m - depth_m)
        believed_m = within(correction_m, self._share(DEPTH_S) * MAX_DEPTH_SURPRISE_M)
        drift = self._drift[HEAVE] + believed_m / HEAVE_DRIFT_S
        self._drift[HEAVE] = within(drift, MAX_HEAVE_DRIFT_M_PER_S)
        self._gauge[0], self._gauge[1] = depth_m + correction_m, 1

    def _share(self, lag_s: float) -> float:
        return share_per_step(self._period_s, lag_s)
