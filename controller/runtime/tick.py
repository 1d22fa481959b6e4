"""What the loop hands to those who watch it: the log, the live view and the status line."""

from enum import StrEnum
from typing import Any, NamedTuple, Protocol

from ...firmware_bridge.link import Telemetry
from ..interfaces import Command, Reading
from ..util.arrays import Floats, Int16s


class Tick(NamedTuple):
    """The pilot saw, in this order: `reset` if `restarted`; `act(measurement, t_s)` unless the
    measurement is None; `note_sent(sent)`. Then listeners get the tick.
    """

    t_s: float
    """When the tick was due, from the loop's start."""
    phase: str
    """waiting, countdown, driving, holding, or stopped on the last tick."""
    status: str
    """The pilot's."""
    restarted: bool
    measurement: Floats | None
    state: Int16s | None
    asked: Command
    sent: Command
    """What the robot got; in a shadow run, from the person driving."""
    late_s: float
    think_s: float
    """From reading in hand to command decided."""
    send_s: float
    telemetry: Telemetry
    faults: tuple[tuple[str, str], ...]
    """(name, detail) of each fault that holds."""
    notes: dict[str, Any] | None = None
    """Plain data from special kinds of run, such as weight updates."""
    waiting_for: str = ""
    """What a countdown lacks, apart from any fault."""
    words: str = ""
    """For the operator, while it drives: what it is doing and, after a comma, how."""


class TaskResult(StrEnum):
    DONE = "done"
    FAILED = "failed"
    TOO_SHORT = "too_short"
    NOT_STARTED = "not_started"


class Ending(NamedTuple):
    """Why a run ended."""

    reason: str
    """A fault's name, or one of `PLANNED_ENDINGS`."""
    cause: str
    next_step: str
    ok: bool
    stop_confirmed: bool
    at_s: float | None = None
    """When the first cause of a fault's ending came."""
    task: str = ""
    """A `TaskResult`. Empty after a fault, or if a person or a manoeuvre drove."""
    holds: int = 0
    """How often a fault stopped the robot on the way."""


class TickListener(Protocol):
    def record(self, tick: Tick, reading: Reading | None) -> None:
        """Called on the control thread after the command is sent: be quick, and never block."""

    def close(self, ending: Ending) -> None:
        """Called once, after the motors are stopped."""
