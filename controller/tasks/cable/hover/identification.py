"""The manoeuvre of `run --identify` with four axes: steps of sway too, and small ones of depth."""

import cmath
import random

import numpy as np

from .....firmware_bridge.link import Telemetry
from ....bodies.underwater.dynamics import SWAY
from ....bodies.underwater.hover_dynamics import HEAVE, HoverDynamics
from ....interfaces import Command, Reading
from ....profile import Profile
from ....runtime.modes.commander import GiveUp
from ..identification import HOME_M, MAX_PUSH, MAX_SHARE, SURGE_HOLD_S, Identification, StepAxis
from . import measurement as field
from .state import HoverState

CLEARANCE_M = 0.08
"""It rests this far above its start, so that no overshoot takes it below."""
RISE_M = (0.1, 0.25)
REST_S, RAISED_S = (4.0, 7.0), (1.5, 4.0)
MAX_HEAVE_M_PER_S = 0.08
"""Too slow for the watch on motion to mistake a wrong buoyancy for a reversed thruster."""
DEPTH_SETTLING_S = 0.8
LEAST_DEPTH_M = 0.4
"""Nearer to the surface, waves and air spoil a step."""
MAX_SUNK_M, MAX_RISEN_M = 0.25, 1.0


class HoverIdentification(Identification):
    """It holds its depth throughout, blind or not. An autopilot that can is left to do so."""

    def __init__(self, profile: Profile) -> None:
        super().__init__(profile)
        self._altitude_m = profile.camera.altitude_m
        self._keeper = DepthKeeper(profile) if profile.hover.heave_demand == "force" else None
        self._start_depth_m: float | None = None
        self._sent: Command = (0.0,) * len(profile.axes)

    def command(
        self, reading: Reading, asked: Command, telemetry: Telemetry, driven_s: float
    ) -> Command:
        depth_m = telemetry.depth_m
        assert depth_m is not None, "No tick drives without the gauge."
        if self._start_depth_m is None:
            self._start_depth_m = depth_m
        risen_m = self._start_depth_m - depth_m
        if not -MAX_SUNK_M < risen_m < MAX_RISEN_M:
            raise GiveUp(
                f"The vehicle {'rose' if risen_m > 0 else 'sank'} {abs(risen_m):.2f} m while it "
                "was to hold its depth.",
                "Check its ballast, hover.buoyancy_n, and each thruster with `pilotfish doctor`.",
            )
        self._picture_scale = 1 + risen_m / self._altitude_m
        level, heave = super().command(reading, asked, telemetry, driven_s), 0.0
        if self._keeper:
            heave = self._keeper.heave(depth_m, self._start_depth_m, self._sent, driven_s)
        self._sent = *level, heave
        return self._sent

    def _step_axes(self, profile: Profile) -> list[StepAxis]:
        surge, yaw = super()._step_axes(profile)
        level, force_n, *_ = HoverDynamics.of(profile)
        speed = surge.top_speed
        drag_n = (level.linear_drag[SWAY] + level.quadratic_drag[SWAY] * speed) * speed
        largest = min(MAX_PUSH * float(drag_n / force_n), MAX_SHARE)
        return [surge, yaw, StepAxis("v_m_per_s", speed, largest, SURGE_HOLD_S, self._sway_need)]

    def _sway_need(self) -> float:
        starboard_m = (self._place_m * cmath.rect(1, -self._heading_rad)).imag
        return -(starboard_m + 2 * float(self._speeds[2])) / HOME_M


class DepthKeeper:
    """Rests just above the starting depth, and now and then rises a little and comes back."""

    def __init__(self, profile: Profile) -> None:
        self._velocity = HoverState(profile, ()).velocity
        self._measurement = np.zeros(len(field.HOVER_FIELDS), np.float32)
        self._random = random.Random(1)
        self._rise_m, self._until_s = 0.0, REST_S[0]

    def heave(self, depth_m: float, start_m: float, sent: Command, driven_s: float) -> float:
        self._measurement[field.DEPTH] = depth_m
        self._velocity.update(self._measurement, np.array(sent, np.float32), np.ones(()))
        if driven_s >= self._until_s:
            self._rise_m = 0.0 if self._rise_m else self._random.uniform(*RISE_M)
            self._until_s = driven_s + self._random.uniform(*RAISED_S if self._rise_m else REST_S)
        rest_m = start_m - CLEARANCE_M
        wanted_m = min(max(rest_m - self._rise_m, LEAST_DEPTH_M), rest_m)
        descent = (wanted_m - float(self._velocity.depth_m)) / DEPTH_SETTLING_S
        # Only a return from below the start may hurry.
        fastest_climb = np.inf if depth_m > start_m else MAX_HEAVE_M_PER_S
        descent = min(max(descent, -fastest_climb), MAX_HEAVE_M_PER_S)
        # Near the start it never pushes down, in case it floats less than the profile says.
        most = MAX_SHARE if depth_m < start_m - CLEARANCE_M / 2 else 0.0
        return float(np.clip(self._velocity.thrust_for(HEAVE, descent), -MAX_SHARE, most))
