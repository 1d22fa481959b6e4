"""A fixed sequence of wheel commands, driven by the usual loop under the usual safety rules."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ...controller.interfaces import Command, Reading
from ...controller.pilot import Pilot
from ...controller.policy.policy import Policy
from ...controller.profile import Profile
from ...controller.runtime.session import Session
from ...controller.runtime.supervisor import DRIVING, Plan
from ...controller.runtime.tick import Ending, Tick
from ...controller.util.arrays import Floats
from ...firmware_bridge.clock import Clock
from ...firmware_bridge.errors import PilotfishError
from ...firmware_bridge.link import Port, Telemetry

_ROUNDING_S = 1e-6


class Leg(NamedTuple):
    command: Command
    duration_s: float


class WheelLog(NamedTuple):
    """What was sent and read while the legs were driven, one row a tick."""

    t_s: Floats
    effort_s: Floats
    """(ticks, 2): each wheel's commands so far, summed over time."""
    readings: Floats


def drive_legs(legs: Sequence[Leg], profile: Profile, port: Port, clock: Clock) -> WheelLog:
    """Raises `PilotfishError`, with the wheels stopped, unless every leg was driven unbroken."""
    script = _Script(legs)
    plan = Plan(sum(leg.duration_s for leg in legs) + 1)
    pilot = Pilot(Policy.idle(profile), profile)
    ending = Session(pilot, port, clock, plan, commander=script).run(lambda _: [script])
    if not ending.stop_confirmed:
        raise PilotfishError("The robot did not confirm its stop: pick it up. Check the link.")
    if ending.reason != "finished" or script.broken_by:
        cause = f"It paused for {script.broken_by}." if script.broken_by else ending.cause
        raise PilotfishError(f"The robot did not finish its run. {cause} {ending.next_step}")
    t_s = np.array([tick.t_s + tick.late_s for tick, _ in script.ticks])
    sent = np.array([tick.sent for tick, _ in script.ticks])
    effort_s = np.cumsum(np.vstack([(0, 0), sent[:-1] * np.diff(t_s)[:, None]]), axis=0)
    return WheelLog(t_s, effort_s, np.array([values for _, values in script.ticks], float))


class _Script:
    """The loop's commander, and an observer of what was really sent."""

    notes: dict[str, Any] | None = None

    def __init__(self, legs: Sequence[Leg]) -> None:
        self._legs = legs
        self._started = False
        self.ticks: list[tuple[Tick, Any]] = []
        self.broken_by = ""

    def command(
        self, reading: Reading, asked: Command, telemetry: Telemetry, driven_s: float
    ) -> Command | None:
        self._started = True
        for leg in () if self.broken_by else self._legs:
            driven_s -= leg.duration_s
            if driven_s < -_ROUNDING_S:
                return leg.command
        return None

    def record(self, tick: Tick, reading: Reading | None) -> None:
        if self._started and reading is not None:
            self.ticks.append((tick, reading.value))
        if self._started and tick.faults and tick.phase != DRIVING and not self.broken_by:
            name, detail = tick.faults[0]
            self.broken_by = f"the fault {name} ({detail})"

    def close(self, ending: Ending) -> None:
        """The caller gets the ending from the session."""
