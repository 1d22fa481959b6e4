"""A gentle manoeuvre that shows a vehicle's dynamics: steps of surge and yaw about one spot."""

import cmath
import math
import random
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from ....firmware_bridge.link import Telemetry
from ...bodies.underwater.dynamics import YAW, Dynamics
from ...interfaces import Command, Reading
from ...profile import Profile
from ...runtime.modes.commander import GiveUp
from ...sensors.camera.motion import MAX_FRAME_GAP_S, Odometer

MAX_SPEED_M_PER_S = 0.5
MAX_ALTITUDES_PER_S = 0.5
"""Faster than this, the bottom blurs."""
TURN_RAD_PER_S = 0.5
MAX_PUSH = 2.0
"""Times what the profile says would hold the top speed, so that a draggier vehicle moves too."""
MAX_SHARE = 0.5
SURGE_HOLD_S = (2.0, 5.0)
YAW_HOLD_S = (0.8, 2.2)
HOME_M = 0.6
"""Beyond this from its start, the vehicle chooses steps that lead back."""
LEASH_M = 3.0
SWING_RAD = 0.5
MAX_HEADING_RAD = 1.5 * math.pi
DIRECTION_SAMPLES = 120
RESPONSE_S = 1.5
"""About how long any vehicle takes to follow a command."""
BLIND_STOP_S, BLIND_GIVE_UP_S = 1.0, 10.0


class StepAxis(NamedTuple):
    note: str
    """The name under which its speed is logged."""
    top_speed: float
    largest: float
    """Of its commands."""
    hold_s: tuple[float, float]
    need: Callable[[], float]
    """Beyond 1 either way, the next step must have that sign."""


class Identification:
    """The loop's commander for `run --identify`. It notes the speeds that the camera sees.

    Steps are random, so that the motion tells mass from drag. Only their signs are chosen from
    where the vehicle is, by dead reckoning, and a step is cut short once it is fast enough.
    """

    def __init__(self, profile: Profile) -> None:
        self.notes: dict[str, Any] | None = None
        self._odometer = Odometer(profile.camera)
        self._random = random.Random(0)
        self._axes = self._step_axes(profile)
        self._command, self._hold_until_s = [0.0] * len(self._axes), [0.0] * len(self._axes)
        self._speeds, self._recent_command = np.zeros((2, len(self._axes)))
        self._picture_scale = 1.0
        """The altitude, over the profile's."""
        self._first_responses: list[list[float]] = []
        self._place_m, self._heading_rad = 0j, 0.0
        """From the start: ahead is the real part, and starboard the imaginary."""
        self._called_at_s = self._blind_s = 0.0

    def command(
        self, reading: Reading, asked: Command, telemetry: Telemetry, driven_s: float
    ) -> Command:
        self.notes = self._observe(reading)
        # A pause for a fault is not time spent blind.
        elapsed_s, self._called_at_s = min(driven_s - self._called_at_s, MAX_FRAME_GAP_S), driven_s
        self._blind_s = 0.0 if self.notes else self._blind_s + elapsed_s
        self._recent_command += (self._command - self._recent_command) * elapsed_s / RESPONSE_S
        self._check()
        if self._blind_s > BLIND_STOP_S:
            return (0.0,) * len(self._axes)
        for index, axis in enumerate(self._axes):
            if driven_s >= self._hold_until_s[index]:
                self._hold_until_s[index] = driven_s + self._random.uniform(*axis.hold_s)
                self._command[index] = self._step(axis)
            if math.copysign(1, self._command[index]) * self._speeds[index] > axis.top_speed:
                self._command[index] = 0.0
        return tuple(self._command)

    def _step_axes(self, profile: Profile) -> list[StepAxis]:
        """In the order of a command."""
        speed = min(
            profile.control.cruise_m_per_s,
            MAX_SPEED_M_PER_S,
            MAX_ALTITUDES_PER_S * profile.camera.altitude_m,
        )
        dynamics = Dynamics.of(profile)
        drag = dynamics.linear_drag[YAW] + dynamics.quadratic_drag[YAW] * TURN_RAD_PER_S
        yaw = float(drag * TURN_RAD_PER_S / dynamics.force[1] + dynamics.dead_zone[1])
        surge = MAX_PUSH * dynamics.surge_to_hold(speed)
        return [
            StepAxis("u_m_per_s", speed, min(surge, MAX_SHARE), SURGE_HOLD_S, self._surge_need),
            StepAxis(
                "r_rad_per_s", TURN_RAD_PER_S, min(yaw, MAX_SHARE), YAW_HOLD_S, self._yaw_need
            ),
        ]

    def _observe(self, reading: Reading) -> dict[str, Any] | None:
        if not (moved := self._odometer.update(reading)):
            return None
        motion, span_s = moved
        course = cmath.rect(1, self._heading_rad + motion.turn_rad / 2)
        moved_m = complex(motion.forward_m, motion.starboard_m) * self._picture_scale
        self._place_m += course * moved_m
        self._heading_rad += motion.turn_rad
        speeds = [each / span_s for each in (moved_m.real, motion.turn_rad, moved_m.imag)]
        notes = {axis.note: speed for axis, speed in zip(self._axes, speeds, strict=False)}
        self._speeds += 0.5 * (list(notes.values()) - self._speeds)
        return notes | {"motion_span_s": span_s}

    def _check(self) -> None:
        if self._blind_s > BLIND_GIVE_UP_S:
            raise GiveUp(
                f"The camera showed no movement of the bottom to follow for {BLIND_GIVE_UP_S:g} s.",
                "Go nearer to the bottom, light it, or choose a place with some texture.",
            )
        if abs(self._place_m) > LEASH_M:
            raise GiveUp(
                f"The vehicle strayed more than {LEASH_M:g} m from where it began.",
                "Choose stiller water, and check the thrusters with `pilotfish doctor`.",
            )
        if abs(self._heading_rad) > MAX_HEADING_RAD or self._moves_against_commands():
            raise GiveUp(
                "The vehicle kept moving one way while it was steered the other.",
                "Check the thrusters with `pilotfish doctor`, and the camera's mounting.",
            )

    def _moves_against_commands(self) -> bool:
        """Judged once, early, since a reversed thruster defeats the steps that lead back."""
        responses = self._first_responses
        if not self.notes or len(responses) >= DIRECTION_SAMPLES:
            return False
        responses.append([*self._recent_command, *self._speeds])
        if len(responses) < DIRECTION_SAMPLES:
            return False
        commands, speeds = np.hsplit(responses - np.mean(responses, axis=0), 2)
        agreement = (commands * speeds).mean(0)
        return bool((agreement < -0.5 * commands.std(0) * speeds.std(0)).any())

    def _step(self, axis: StepAxis) -> float:
        size, need = axis.largest * self._random.uniform(0.25, 1), axis.need()
        if abs(need) > 2:
            size = max(size, 0.75 * axis.largest)
        return math.copysign(size, need if abs(need) > 1 else self._random.uniform(-1, 1))

    def _surge_need(self) -> float:
        ahead_m = (self._place_m * cmath.rect(1, -self._heading_rad)).real
        return -(ahead_m + 2 * float(self._speeds[0])) / HOME_M

    def _yaw_need(self) -> float:
        """Far from home it lines up with the way back, bow or stern first, so as not to wind up."""
        wanted_rad = 0.0
        if abs(self._place_m) > HOME_M:
            bearing_rad = cmath.phase(self._place_m)
            near_rad = min(max(self._heading_rad, -1.0), 1.0)
            wanted_rad = near_rad + math.remainder(bearing_rad - near_rad, math.pi)
        return (wanted_rad - self._heading_rad - float(self._speeds[1])) / SWING_RAD
