"""One tick's thinking: the pilot's command, and a commander's where there is one."""

from typing import Any, NamedTuple

from ...firmware_bridge.link import Telemetry
from ..faults import Faults
from ..pilot import STOP, Command, Pilot
from ..sensor import Reading
from ..util.arrays import Floats, Int16s
from .modes.commander import Commander, GiveUp
from .supervisor import Supervisor

UNUSABLE = frozenset({"no_reading", "stale_reading", "ir_implausible"})
"""Faults under which the pilot does not get the reading at all."""


class Decision(NamedTuple):
    restarted: bool
    measurement: Floats | None = None
    state: Int16s | None = None
    asked: Command = STOP
    setpoint: Command = STOP
    """What should drive the robot, if safety agrees."""
    notes: dict[str, Any] | None = None


class CommandMux:
    def __init__(self, pilot: Pilot, safety: Supervisor, commander: Commander | None) -> None:
        self._pilot, self._safety, self._commander = pilot, safety, commander
        pilot.checks_use = False
        self._measured: tuple[int, Floats] | None = None

    def think(
        self, reading: Reading | None, faults: Faults, telemetry: Telemetry, t_s: float
    ) -> Decision:
        pilot, safety = self._pilot, self._safety
        if restarted := safety.restart_due:
            pilot.steering.reset()  # The tracker keeps its lock.
        if reading is None or any(name in UNUSABLE for name, _ in faults):
            return Decision(restarted)
        if self._measured is None or self._measured[0] != reading.sequence:
            self._measured = reading.sequence, pilot.measure(reading.value)
        measurement = self._measured[1]
        asked = pilot.act(measurement, t_s)
        setpoint, notes = asked, pilot.notes
        if self._commander is not None:
            setpoint = STOP
            if safety.may_drive:
                order = self._ask(self._commander, reading, asked, telemetry, t_s)
                setpoint, notes = pilot.limit(order, after=safety.sent), self._commander.notes
        return Decision(restarted, measurement, pilot.state, asked, setpoint, notes)

    def _ask(
        self,
        commander: Commander,
        reading: Reading,
        asked: Command,
        telemetry: Telemetry,
        t_s: float,
    ) -> Command:
        try:
            order = commander.command(reading, asked, telemetry, t_s - self._safety.started_at_s)
        except GiveUp as reason:
            self._safety.end("gave_up", ". ".join(part.rstrip(".") for part in reason.args))
            return STOP
        if order is None:
            self._safety.end("finished")
        return order or STOP
