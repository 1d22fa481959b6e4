"""The state with four axes: the cable's line, moved by measured motion, and the altitude.

Some inputs are the commands of plain loops, which a policy can pass on or improve. Two of them
bind every policy: it never asks for more surge or heave than `most_surge` and `most_heave`.
"""

from functools import partial

import numpy as np

from ....bodies.underwater.dynamics import SURGE, SWAY, YAW
from ....bodies.underwater.hover_dynamics import HEAVE
from ....profile import Profile
from ....sensors.camera.geometry import View
from ....state import Input, Status
from ....util.arrays import Bools, Floats, Shape, feature_array
from ..measurement import CABLE_FIELDS, FOUND, XG
from ..states import line
from ..states.base import within
from ..states.sight import SEARCH_SPEED_M_PER_S, SEARCH_YAW, SightState, mirrored
from . import measurement as field
from .altitude import EVIDENCE_S, AltitudeFilter
from .velocity import VelocityFilter

# Stored policies depend on every number here.
GAINS = line.Gains(alpha=(0.3, 0.35), beta=(0.04, 0.04))
ALTITUDE_SETTLING_S = 1.0
MAX_CLIMB_M_PER_S, MAX_DESCENT_M_PER_S = 0.4, 0.25
DESCENT_LEEWAY_M_PER_S = 0.05
"""How much faster than the loop a policy may descend."""
PROBE_SHARE, PROBE_S = 0.14, (1.0, 4.5)
"""Until the scale is known it rises by this share of its altitude, at this time, to get a zoom."""
PROBE_EVERY_S = 8.0
"""With a set altitude, which cannot be held without the scale, it tries again this often."""
MAX_ALTITUDE_INPUT = 4

_loop = partial(Input, echoes_command=True)


class HoverState(SightState):
    inputs = (
        line.THETA,
        line.OFFSET,
        line.OFFSET_RATE,
        line.THETA_DRIFT,
        line.BEND,
        mirrored("yaw_rate", "The estimated turn to starboard.", "rad/s", follows_command=True),
        Input("speed", "The speed ahead over the bottom.", "m/s", follows_command=True),
        mirrored("slip", "The speed to starboard over the bottom.", "m/s", follows_command=True),
        Input("sinking", "The estimated speed downward.", "m/s", follows_command=True),
        Input("altitude", "The estimated height above the bottom.", "usual altitudes"),
        Input("too_high", "How far it is above the height that it holds.", "usual altitudes"),
        Input("astray", "The square of offset, which tells when to slow down.", "lanes^2"),
        _loop("most_surge", "The surge that brings it to the speed that is allowed."),
        _loop("steady_yaw", "The yaw that stops it turning.", is_mirrored=True),
        _loop("steady_sway", "The sway that stops it slipping sideways.", is_mirrored=True),
        _loop("steady_heave", "The heave that brings it to the height that it holds."),
        _loop("most_heave", "The heave that brings it to the fastest descent that is allowed."),
        Input("may_heave", "1, or 0 while an autopilot follows the bottom by itself."),
    )

    def __init__(self, profile: Profile, batch_shape: Shape) -> None:
        super().__init__(profile, batch_shape)
        self.velocity, self.altitude = VelocityFilter(self), AltitudeFilter(self)
        self._line = line.LineFilter(self, GAINS)
        self._timers_s = self.remember("timers_s", feature_array(batch_shape, 2)).T
        """Since the start, and since speed was last measured."""
        self._xg_per_roll = 1 / float(View(profile.camera).half_width)

    def estimate(self, measurement: Floats, last_command: Floats) -> dict[str, Floats]:
        velocity, altitude = self.velocity, self.altitude
        before_m = np.where(self._timers_s[0] > 0, velocity.depth_m, measurement[field.DEPTH])
        velocity.update(measurement, last_command, altitude.at_frame_m)
        speed, slip, yaw_rate, sinking = over_bottom = velocity.over_bottom
        altitude.update(measurement, over_bottom, velocity.depth_m - before_m)
        self._timers_s += self.period_s
        self._timers_s[1] *= measurement[field.HAS_MOTION] + measurement[field.HAS_DVL] == 0

        # With its starboard side down, the camera looks to port.
        cable = measurement[: len(CABLE_FIELDS)].copy()
        cable[XG] -= measurement[field.ROLL] * self._xg_per_roll * cable[FOUND]
        altitude_m, usual_m = altitude.now_m, self.profile.camera.altitude_m
        per_m = 1 / (line.LANE_ALTITUDES * altitude_m)
        seen = self._line.update(cable, speed, slip, velocity.turned_rad, per_m)

        held_m, is_sure = self._height_to_hold()
        descent = self.descent_to(held_m, is_sure)
        fastest = np.minimum(descent + DESCENT_LEEWAY_M_PER_S, MAX_DESCENT_M_PER_S * is_sure)
        cruise = self.profile.control.cruise_m_per_s
        is_following = self.missed * (1 - measurement[FOUND]) < self.max_coasting
        allowed = np.where(is_following, np.float32(cruise), min(cruise, SEARCH_SPEED_M_PER_S))
        return seen | {
            "yaw_rate": yaw_rate,
            "speed": speed,
            "slip": slip,
            "sinking": sinking,
            "altitude": np.minimum(altitude_m / usual_m, MAX_ALTITUDE_INPUT),
            "too_high": within((altitude_m - held_m) / usual_m, MAX_ALTITUDE_INPUT),
            "astray": np.square(within(seen["offset"], 2)),
            "most_surge": within(velocity.thrust_for(SURGE, allowed), 1),
            "steady_yaw": within(velocity.thrust_for(YAW, 0), 1),
            "steady_sway": within(velocity.thrust_for(SWAY, 0), 1),
            "steady_heave": within(velocity.thrust_for(HEAVE, descent), 1),
            "most_heave": within(velocity.thrust_for(HEAVE, fastest), 1),
            "may_heave": 1 - measurement[field.AUTOPILOT_CLIMBS],
        }

    def descent_to(self, altitude_m: Floats | float, is_sure: Bools | bool) -> Floats:
        """The speed downward that reaches this height and follows the slope. On doubt, none."""
        rising_m_per_s = self.altitude.slope * self.velocity.over_bottom[SURGE]
        descent = (self.altitude.now_m - altitude_m) / ALTITUDE_SETTLING_S - rising_m_per_s
        fastest = np.float32(MAX_DESCENT_M_PER_S) * is_sure
        limited: Floats = np.maximum(np.minimum(descent, fastest), -MAX_CLIMB_M_PER_S)
        return limited

    def guide(self, command: Floats) -> Floats:
        surge, yaw, sway, heave = command.T
        surge = np.minimum(surge, self.latest("most_surge"))
        heave = np.minimum(heave, self.latest("most_heave")) * self.latest("may_heave")
        status = self.status.T
        yaw = within(yaw, np.where(status == Status.SEARCHING.value, np.float32(SEARCH_YAW), 1))
        is_driving = (status != Status.WAITING.value) & (status != Status.LOST.value)
        command.T[...] = np.array([surge, yaw, sway, heave]) * is_driving
        return command

    def in_words(self) -> str:
        altitude_m, speed = float(self.altitude.now_m), float(self.velocity.over_bottom[SURGE])
        height = f"{'' if self.altitude.knows_scale else 'about '}{altitude_m:.1f} m up"
        if not self.latest("may_heave"):
            height = "height left to the autopilot"
        elif not self.altitude.has_evidence:
            height = "height unknown"
        source = "" if self._timers_s[1] < EVIDENCE_S else " by the model"
        return f"{height}, {speed:z.2f} m/s{source}"

    def _height_to_hold(self) -> tuple[Floats, Bools]:
        """And whether it can tell how far it is from that height."""
        altitude, age_s, set_m = self.altitude, self._timers_s[0], self.profile.altitude.hold_m
        age_s = age_s % PROBE_EVERY_S if set_m else age_s
        is_probing = (age_s > PROBE_S[0]) & (age_s < PROBE_S[1]) & ~altitude.knows_scale
        held_m = altitude.at_start_m * (1 + np.float32(PROBE_SHARE) * is_probing)
        is_known = altitude.knows_start
        if set_m:
            held_m = np.where(altitude.knows_scale, np.float32(set_m), held_m)
            is_known = is_known | altitude.knows_scale
        return held_m, is_known & altitude.has_evidence
