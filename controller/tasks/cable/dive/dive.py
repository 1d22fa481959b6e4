"""Flies a whole dive. The policy steers only while it follows the cable.

| Phase      | The vehicle                       | Until                         | Then       |
| DESCENDING | sinks on the spot                 | it measures its altitude there | SEARCHING  |
|            |                                   | it is blind at the safe depth | SURFACING  |
| SEARCHING  | goes out, and round a ring        | a line shows                  | CHECKING   |
|            |                                   | the ring ends                 | SURFACING  |
| CHECKING   | stops over the line               | it stays firmly in sight      | LINING_UP  |
|            |                                   | it does not                   | as before  |
| LINING_UP  | turns along it                    | it leads ahead                | FOLLOWING  |
| FOLLOWING  | is steered by the policy          | the cable is out of sight     | BRIDGING   |
|            |                                   | the distance is made          | see below  |
| BRIDGING   | goes on, then sweeps to each side | a line leads onward           | CHECKING   |
|            |                                   | the sweep ends                | see below  |
| TURNING    | turns where it last saw the cable | it faces back                 | BRIDGING   |
| SURFACING  | climbs, for `dive.ascent_s`       | it is at the surface          | the end    |

The way out ends in TURNING if that was ordered, and any way otherwise in SURFACING. So does any
phase near the limit of time or depth. A line that ends at once was not the cable, and the search
or sweep that found it goes on. Faults are the supervisor's: they cut the thrust, and it floats up.
"""

import math
from collections import deque
from collections.abc import Callable
from enum import StrEnum
from typing import Any

from .....firmware_bridge.errors import PilotfishError
from .....firmware_bridge.link import Telemetry
from ....interfaces import Command, DiveOrders, Reading
from ....pilot import Pilot
from ....runtime.modes.commander import Conclude
from ..hover import measurement as field
from ..hover.state import HoverState
from ..measurement import FOUND, THETA
from . import routes
from .helm import Helm
from .routes import Route, Waypoint

DESCENT_M_PER_S, ASCENT_M_PER_S = 0.2, 0.3
ARRIVED_SHARE = 0.15
"""Of the altitude: this near to it, the descent is over."""
BLIND_WAIT_S = 6.0
"""How long it hangs at the safe depth, for the bottom to show."""
AFLOAT_M, SURFACE_MARGIN_M = 0.5, 0.15
"""A dive that starts above the first takes that depth as the surface, since gauges are offset."""
DEPTH_MARGIN_M = 0.5
TIME_MARGIN_S, ASCENT_ALLOWANCE = 8.0, 1.5
WAYPOINT_REACHED_M = 0.45
GLIMPSE_S, CHECK_S, FIRM_SHARE = 0.3, 1.2, 0.7
"""A line stops the vehicle after the first time, and must be firm for that share of the second."""
OVERLOOK_S = 1.0
"""After a failed check no line counts for this long, so that the route is got on with."""
ONWARD_RAD, LINED_UP_RAD = math.radians(55), math.radians(15)
LOST_S = 1.5
SCRAP_M, STRAY_M = 1.0, 4.0
"""A line shorter than the first is debris. Without the second in all, it was not the cable."""


class Phase(StrEnum):
    DESCENDING = "descending"
    SEARCHING = "searching"
    CHECKING = "checking a line"
    LINING_UP = "lining up"
    FOLLOWING = "following"
    BRIDGING = "bridging a gap"
    TURNING = "turning back"
    SURFACING = "surfacing"


class Dive:
    """A `Commander`. Each phase's method gives a command, or changes the phase and gives None."""

    def __init__(self, pilot: Pilot, orders: DiveOrders) -> None:
        profile, state = pilot.profile, pilot.steering.state
        assert isinstance(state, HoverState)
        if not profile.hover.buoyancy_n[0] > 0:
            raise PilotfishError(
                f"A dive needs a vehicle that floats, since a fault cuts its thrust, but "
                f"hover.buoyancy_n is {list(profile.hover.buoyancy_n)}. Ballast it to float, and "
                "give both values above zero."
            )
        self._pilot, self._state, self._orders, self._limits = pilot, state, orders, profile.dive
        self._helm = Helm(state)
        self.notes: dict[str, Any] | None = None
        self.phase, self._t_s, self._entered_s = Phase.DESCENDING, 0.0, 0.0
        self._asked: Command = ()
        self._firm: deque[bool] = deque(maxlen=max(1, round(CHECK_S * pilot.rate_hz)))
        self._surface_m: float | None = None
        self._blind_since_s = math.inf
        self._search: Route = deque()
        self._sweep: Route | None = None
        """None until a cable has been followed."""
        self._scraps: list[complex] = []
        self._last_seen = self._line_seen = self._helm.here
        self._overlook_s = self._gap_m = 0.0
        self._stretch_m = self._unseen_m = self._followed_m = self._out_m = 0.0
        """Along the line in hand; since that was seen; on this way; on the way out, once over."""
        self._result = "", ""
        """The ending and its detail, to be given at the surface."""
        self._steps: dict[Phase, Callable[[], Command | None]] = {
            Phase.DESCENDING: self._descend,
            Phase.SEARCHING: self._look,
            Phase.CHECKING: self._check,
            Phase.LINING_UP: self._line_up,
            Phase.FOLLOWING: self._follow,
            Phase.BRIDGING: self._look,
            Phase.TURNING: self._turn,
            Phase.SURFACING: self._surface,
        }

    def command(
        self, reading: Reading, asked: Command, telemetry: Telemetry, driven_s: float
    ) -> Command:
        measurement, self._asked, self._t_s = self._pilot.measurement, asked, driven_s
        self._unseen_m += self._helm.reckon(measurement)
        self._firm.append(self._pilot.task.is_firm(measurement))
        if self._surface_m is None:
            self._surface_m = self._depth_m if self._depth_m < AFLOAT_M else AFLOAT_M
        if measurement[field.AUTOPILOT_CLIMBS]:
            raise Conclude("dive_failed", "the autopilot holds the altitude by itself")
        if self.phase is not Phase.SURFACING:
            self._keep_limits()
        while (command := self._steps[self.phase]()) is None:
            pass
        self.notes = {"doing": self.phase.value, "followed_m": round(self._total_m, 2)}
        return command

    @property
    def _depth_m(self) -> float:
        return float(self._state.velocity.depth_m)

    @property
    def _total_m(self) -> float:
        return self._out_m + self._followed_m + self._stretch_m

    @property
    def _in_phase_s(self) -> float:
        return self._t_s - self._entered_s

    def _enter(self, phase: Phase) -> None:
        self.phase, self._entered_s = phase, self._t_s

    def _keep_limits(self) -> None:
        ascent_s = ASCENT_ALLOWANCE * self._depth_m / ASCENT_M_PER_S + TIME_MARGIN_S
        limit_m = self._pilot.profile.safety.max_depth_m
        if self._t_s + ascent_s > self._orders.duration_s:
            if self._total_m > SCRAP_M:
                self._succeed("its time was up")
            else:
                self._fail(f"its {self._orders.duration_s:g} s were too short to find the cable")
        elif self._depth_m > limit_m - DEPTH_MARGIN_M:
            self._fail(f"after {self._total_m:.0f} m of cable it neared its limit of {limit_m:g} m deep")

    def _descend(self) -> Command | None:
        altitude, helm = self._state.altitude, self._helm
        start = Waypoint(0j, 0.0)
        if altitude.has_evidence and altitude.knows_scale:
            self._blind_since_s = math.inf
            if altitude.now_m > (1 + ARRIVED_SHARE) * helm.altitude_m:
                return helm.toward(start)
            self._search = routes.ring(start, self._limits.search_radius_m)
            return self._enter(Phase.SEARCHING)
        # It slows toward the safe depth, so as not to overshoot that.
        room_m = self._limits.safe_depth_m - self._depth_m
        if room_m < DESCENT_M_PER_S:
            self._blind_since_s = min(self._blind_since_s, self._t_s)
        if self._t_s - self._blind_since_s > BLIND_WAIT_S:
            found = f"at {self._depth_m:.1f} m deep it could not measure its range to the bottom"
            return self._fail(f"{found}, and dive.safe_depth_m lets it go no deeper blind")
        return helm.toward(start, min(DESCENT_M_PER_S, max(room_m / 2, 0)))

    def _look(self) -> Command | None:
        """Along the search's route or the sweep's."""
        helm, route = self._helm, self._search if self._sweep is None else self._sweep
        if self._glimpses_line():
            return self._enter(Phase.CHECKING)
        while route and abs(route[0].place - helm.place) < WAYPOINT_REACHED_M:
            route.popleft()
        if route:
            return helm.toward(route[0])
        if self._sweep is None:
            return self._fail(f"it found no cable within {self._limits.search_radius_m:g} m")
        if self._total_m < STRAY_M and self._search:
            self._sweep, self._followed_m = None, 0.0
            return self._enter(Phase.SEARCHING)
        return self._end_way(f"the cable was not found again within {self._limits.max_gap_m:g} m")

    def _glimpses_line(self) -> bool:
        measurement, place = self._pilot.measurement, self._helm.place
        leads_on = self._sweep is None or abs(measurement[THETA]) < ONWARD_RAD
        is_known_scrap = any(abs(place - scrap) < SCRAP_M for scrap in self._scraps)
        if measurement[FOUND] and not (self._firm[-1] and leads_on and not is_known_scrap):
            self._pilot.measurer.reset()  # Its lock on that line would hide any other.
            self._firm[-1] = False
        n_frames = max(1, round(GLIMPSE_S * self._pilot.rate_hz))
        return all(list(self._firm)[-n_frames:]) and self._in_phase_s >= self._overlook_s

    def _check(self) -> Command | None:
        if self._in_phase_s < CHECK_S:
            return self._helm.over_cable(turns_along=False)
        if sum(self._firm) >= FIRM_SHARE * len(self._firm):
            return self._enter(Phase.LINING_UP)
        return self._look_on(OVERLOOK_S)

    def _line_up(self) -> Command | None:
        if self._is_out_of_sight:
            return self._reject_scrap()
        if abs(self._helm.theta_rad) > LINED_UP_RAD:
            return self._helm.over_cable(turns_along=True)
        self._gap_m = 0.0 if self._sweep is None else abs(self._helm.place - self._last_seen.place)
        self._line_seen, self._unseen_m = self._helm.on_cable(), 0.0
        return self._enter(Phase.FOLLOWING)

    def _follow(self) -> Command | None:
        if self._pilot.measurement[FOUND]:
            self._stretch_m, self._unseen_m = self._stretch_m + self._unseen_m, 0.0
            self._line_seen = self._helm.on_cable()
        wanted_m = self._out_m or self._orders.distance_m
        is_far_enough = self._followed_m + self._gap_m + self._stretch_m >= wanted_m
        if not (is_far_enough or self._is_out_of_sight):
            *level, _ = self._asked
            return *level, self._helm.heave()
        if self._stretch_m < SCRAP_M and not is_far_enough:
            return self._reject_scrap()
        self._followed_m, self._stretch_m = self._followed_m + self._gap_m + self._stretch_m, 0.0
        self._last_seen = self._line_seen
        if is_far_enough:
            return self._end_way("it was back where it began" if self._out_m else "that was the distance asked")
        return self._bridge(float(self._state.latest("bend")) > 0)

    @property
    def _is_out_of_sight(self) -> bool:
        return float(self._state.missed) > min(LOST_S * self._pilot.rate_hz, self._state.max_coasting)

    def _bridge(self, is_to_starboard_first: bool) -> None:
        self._sweep = routes.sweep(self._last_seen, self._limits.max_gap_m, is_to_starboard_first)
        self._look_on(0.0)

    def _reject_scrap(self) -> None:
        self._scraps.append(self._helm.place)
        self._stretch_m = 0.0
        self._look_on(0.0)

    def _look_on(self, overlook_s: float) -> None:
        self._pilot.measurer.reset()
        self._overlook_s, self._firm[-1] = overlook_s, False
        self._enter(Phase.SEARCHING if self._sweep is None else Phase.BRIDGING)

    def _end_way(self, why: str) -> None:
        if not self._orders.turns_back or self._out_m:
            return self._succeed(why)
        self._out_m, self._followed_m = self._followed_m, 0.0
        place, heading_rad = self._last_seen
        self._last_seen = Waypoint(place, heading_rad + math.pi)
        return self._enter(Phase.TURNING)

    def _turn(self) -> Command | None:
        helm, goal = self._helm, self._last_seen
        is_there = abs(goal.place - helm.place) < WAYPOINT_REACHED_M
        if is_there and abs(helm.turn_to_rad(goal.heading_rad)) < LINED_UP_RAD:
            return self._bridge(True)
        return helm.toward(goal)

    def _succeed(self, why: str) -> None:
        self._result = "surfaced", f"It followed {self._total_m:.1f} m of cable, and came up since {why}."
        self._enter(Phase.SURFACING)

    def _fail(self, why: str) -> None:
        self._result = "dive_failed", f"{why}. It is at the surface"
        self._enter(Phase.SURFACING)

    def _surface(self) -> Command:
        assert self._surface_m is not None
        if self._depth_m < self._surface_m + SURFACE_MARGIN_M:
            raise Conclude(*self._result)
        is_late = self._t_s + 2 / self._pilot.rate_hz > self._orders.duration_s
        if is_late or self._in_phase_s > self._limits.ascent_s:
            found = f"after a climb of {self._in_phase_s:.0f} s it is {self._depth_m:.1f} m deep"
            raise Conclude("dive_failed", f"{found}, and is left to float up")
        return 0.0, 0.0, 0.0, self._helm.heave(-ASCENT_M_PER_S)
