"""Where a dive is, by dead reckoning, and the commands that take it somewhere else."""

import math
from cmath import rect

from ....bodies.underwater.dynamics import SURGE, SWAY, YAW
from ....bodies.underwater.hover_dynamics import HEAVE
from ....interfaces import Command
from ....sensors.camera.geometry import View
from ....util.arrays import Floats
from ..hover import measurement as field
from ..hover.state import HoverState
from ..states.line import LANE_ALTITUDES
from .routes import Waypoint

TURN_SETTLING_S, MAX_TURN_RAD_S = 1.2, 0.4
PLACE_SETTLING_S = 0.8
MAX_SPEED_ALTITUDES_PER_S = 0.5
"""Any faster, and a cable crosses the view before the vehicle can stop above it."""
AFLOAT_M, SURFACE_MARGIN_M = 0.5, 0.15
"""A dive that starts above the first takes that depth as the surface, since gauges are offset."""
BLIND_CLIMB_SLOPE = 0.3
"""Blind below the safe depth, it climbs this steeply as it goes, since the bottom may too."""


class Helm:
    """Places and headings are those of routes.py. It reads `state`, and changes nothing there."""

    def __init__(self, state: HoverState) -> None:
        self._state, profile = state, state.profile
        self.place, self.heading_rad = 0j, 0.0
        self.ahead_m = 0.0
        """The distance made ahead in the last tick."""
        self.altitude_m: float = profile.altitude.hold_m or profile.camera.altitude_m
        """The height at which the whole dive is flown."""
        fastest = MAX_SPEED_ALTITUDES_PER_S * self.altitude_m
        self._speed_m_per_s = min(profile.control.cruise_m_per_s, fastest)
        self._view_ahead_m = float(View(profile.camera).centre_ahead) * self.altitude_m
        self._compass_rad: float | None = None
        self._surface_m = math.inf

    @property
    def depth_m(self) -> float:
        """A gauge that began by reading above the water is corrected by as much."""
        return float(self._state.velocity.depth_m) - min(self._surface_m, 0)

    @property
    def is_afloat(self) -> bool:
        return bool(self._state.velocity.depth_m < self._surface_m + SURFACE_MARGIN_M)

    @property
    def theta_rad(self) -> float:
        return float(self._state.latest("theta"))

    def reckon(self, measurement: Floats) -> None:
        """Take one tick."""
        velocity = self._state.velocity
        if self._surface_m == math.inf:
            self._surface_m = min(float(velocity.depth_m), AFLOAT_M)
        compass_rad = float(measurement[field.HEADING]) if measurement[field.HAS_COMPASS] else None
        if compass_rad is None or self._compass_rad is None:
            self.heading_rad += float(velocity.turned_rad)
        else:
            self.heading_rad += math.remainder(compass_rad - self._compass_rad, math.tau)
        self._compass_rad = compass_rad
        moved_m = complex(*velocity.over_bottom[:YAW].tolist()) * self._state.period_s
        self.place += moved_m * rect(1, self.heading_rad)
        self.ahead_m = moved_m.real

    def on_cable(self) -> Waypoint:
        """The point of the cable's line that is abreast, and its direction."""
        heading_rad = self.heading_rad + self.theta_rad
        return Waypoint(self.place + rect(self._offset_m, heading_rad + math.pi / 2), heading_rad)

    def turn_to_rad(self, heading_rad: float) -> float:
        return math.remainder(heading_rad - self.heading_rad, math.tau)

    def toward(self, goal: Waypoint, descent_m_per_s: float | None = None) -> Command:
        """At the dive's altitude, unless a descent is given."""
        apart_m = (goal.place - self.place) * rect(1, -self.heading_rad)
        return self._moving(apart_m, self.turn_to_rad(goal.heading_rad), descent_m_per_s)

    def over_cable(self, turns_along: bool) -> Command:
        """Keep the cable's line in the middle of the view."""
        theta_rad = self.theta_rad
        across_m = self._offset_m + self._view_ahead_m * math.sin(theta_rad)
        return self._moving(rect(across_m, theta_rad + math.pi / 2), theta_rad * turns_along, None)

    def heave(self, descent_m_per_s: float | None = None) -> float:
        if descent_m_per_s is None:
            altitude = self._state.altitude
            is_sure = altitude.has_evidence & altitude.knows_scale
            descent_m_per_s = float(self._state.descent_to(self.altitude_m, is_sure))
            if not altitude.has_evidence and self.depth_m > self._state.profile.dive.safe_depth_m:
                speed_m_per_s = math.hypot(*self._state.velocity.over_bottom[:YAW].tolist())
                descent_m_per_s = min(descent_m_per_s, -BLIND_CLIMB_SLOPE * speed_m_per_s)
        return float(self._state.velocity.thrust_for(HEAVE, descent_m_per_s))

    @property
    def _offset_m(self) -> float:
        return float(self._state.latest("offset") * self._state.altitude.now_m) * LANE_ALTITUDES

    def _moving(self, apart_m: complex, turn_rad: float, descent_m_per_s: float | None) -> Command:
        """`apart_m` is ahead and to starboard."""
        wanted = apart_m / max(PLACE_SETTLING_S, abs(apart_m) / self._speed_m_per_s)
        turn_rad_s = turn_rad / max(TURN_SETTLING_S, abs(turn_rad) / MAX_TURN_RAD_S)
        speeds = (SURGE, wanted.real), (YAW, turn_rad_s), (SWAY, wanted.imag)
        level = (float(self._state.velocity.thrust_for(row, speed)) for row, speed in speeds)
        return *level, self.heave(descent_m_per_s)
