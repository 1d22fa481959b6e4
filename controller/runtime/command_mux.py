"""One tick's thinking: the pilot's command, and a commander's where there is one."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from ...firmware_bridge.link import Telemetry
from ..faults import Faults, fault_named
from ..interfaces import Command, Reading
from ..pilot import Pilot
from ..util.arrays import Floats, Int16s
from .modes.commander import Commander, Conclude, GiveUp
from .supervisor import Supervisor


class Decision(NamedTuple):
    restarted: bool
    asked: Command
    """By the policy."""
    setpoint: Command
    """What should drive the robot, if safety agrees."""
    measurement: Floats | None = None
    state: Int16s | None = None
    notes: dict[str, Any] | None = None
    words: str = ""


class CommandMux:
    def __init__(self, pilot: Pilot, safety: Supervisor, commander: Commander | None) -> None:
        self._pilot, self._safety, self._commander = pilot, safety, commander
        self._stop = pilot.task.body.stop
        pilot.checks_use = False
        self._measured: tuple[list[int], Floats] | None = None

    def think(
        self, newest: Sequence[Reading | None], faults: Faults, telemetry: Telemetry, t_s: float
    ) -> Decision:
        """`newest` has each of the task's sensors' readings."""
        pilot, safety = self._pilot, self._safety
        if restarted := safety.restart_due:
            pilot.steering.reset()  # The measurer keeps its lock.
        first = newest[0]
        is_spoilt = any(fault_named(name).spoils_reading for name, _ in faults)
        if first is None or is_spoilt or not are_enough(pilot, newest):
            return Decision(restarted, self._stop, self._stop)
        sequences = [reading.sequence if reading else -1 for reading in newest]
        if self._measured is None or self._measured[0] != sequences:
            self._measured = sequences, measure(pilot, newest)
        measurement = self._measured[1]
        asked = pilot.act(measurement, t_s)
        setpoint, notes = asked, pilot.notes
        if self._commander is not None:
            setpoint = self._stop
            if safety.may_drive:
                order = self._ask(self._commander, first, asked, telemetry, t_s)
                setpoint, notes = pilot.limit(order, after=safety.sent), self._commander.notes
        doing = (notes or {}).get("doing", pilot.status)
        words = f"{doing}, {how}" if (how := pilot.steering.state.in_words()) else ""
        return Decision(restarted, asked, setpoint, measurement, pilot.state, notes, words)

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
            return self._stop
        except Conclude as conclusion:
            self._safety.end(*conclusion.args)
            return self._stop
        if order is None:
            self._safety.end("finished")
        return order or self._stop


def are_enough(pilot: Pilot, readings: Sequence[Reading | None]) -> bool:
    pairs = zip(pilot.task.sensors, readings, strict=True)
    return all(reading or sensor.is_optional for sensor, reading in pairs)


def measure(pilot: Pilot, readings: Sequence[Reading | None]) -> Floats:
    """From the newest reading of each of the task's sensors."""
    first, *others = (reading.value if reading else None for reading in readings)
    names = (sensor.name for sensor in pilot.task.sensors[1:])
    return pilot.measure(first, **dict(zip(names, others, strict=True)))
