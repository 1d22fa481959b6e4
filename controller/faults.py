"""Every fault, with its consequence and the user's next step. No policy has a say in these."""

from enum import Enum, IntEnum
from typing import NamedTuple

Faults = tuple[tuple[str, str], ...]
"""The (name, detail) of each fault that holds."""


class Consequence(Enum):
    """Gravest first."""

    END = "stop and end the run"
    RECONNECT = "stop, resynchronise, and go on if that works"
    HOLD = "stop, and go on if it passes"


class Precedence(IntEnum):
    """Which of several faults with one consequence names the run's ending."""

    URGENT = 0
    """A person must hear of it before anything else."""
    USUAL = 1
    SYMPTOM = 2
    """It may follow from another fault, or say less than one."""


class Fault(NamedTuple):
    consequence: Consequence
    cause: str
    next_step: str
    must_surface: bool = False
    """Nothing may go on holding the vehicle's depth after it."""
    spoils_reading: bool = False
    """The pilot does not get the reading at all."""
    dates_reading: bool = False
    """The reading no longer shows the present."""
    allows_retreat: bool = False
    """A person or a manoeuvre may still back away."""
    is_pause: bool = False
    """A person has the robot and means to give it back, so it is waited for however long."""
    precedence: Precedence = Precedence.USUAL
    is_left_to_a_driver: bool = False
    """A person who drives by hand may mean it, as on a test stand."""


END, RECONNECT, HOLD = Consequence
URGENT, _, SYMPTOM = Precedence
STOP_UNCONFIRMED = "stop_unconfirmed"
"""Joins a tick's faults after safety has decided: it is the result of another, and only told."""

FAULTS = {
    "low_battery": Fault(END, "The battery is low", "Charge or change it.", True),
    "pilot_takeover": Fault(
        END, "The pilot took over", "To hand over again, centre the sticks and start a new run."
    ),
    "settings_changed": Fault(
        END,
        "The vehicle no longer obeys as it did",
        "Put that right, then start a new run.",
        precedence=SYMPTOM,
    ),
    "no_lock": Fault(END, "There was no steady lock", "Check the sensors with `pilotfish doctor`."),
    "gave_up": Fault(END, "The manoeuvre cannot go on", ""),
    "bad_command": Fault(
        END, "A command lay outside the limits", "This is a bug: please report it with the log."
    ),
    "guardian_lost": Fault(
        END,
        "The guardian process ended",
        "Find what killed it, such as a lack of memory.",
        precedence=SYMPTOM,
    ),
    "crash": Fault(END, "The program failed", "This is a bug: please report it with the log."),
    "loop_late": Fault(
        RECONNECT,
        "The guardian stopped the motors, since the loop was late",
        "Check this computer's load, and that nothing pauses the process.",
    ),
    "port_failed": Fault(RECONNECT, "The port failed", "Check the cable and the robot's power."),
    "link_silent": Fault(
        RECONNECT, "The robot stopped answering", "Check its power, and the cable or the range."
    ),
    "link_garbled": Fault(
        RECONNECT, "Bytes on the link were lost or changed", "Check the cable and its shielding."
    ),
    "rebooted": Fault(
        RECONNECT, "The robot restarted", "Check its supply: motors can pull the voltage down."
    ),
    "failsafe": Fault(
        RECONNECT, "The robot's own failsafe acted", "Check the link, and this computer's load."
    ),
    "paused": Fault(HOLD, "The pilot took over", "Hand back, or start a new run.", is_pause=True),
    "not_ready": Fault(HOLD, "The vehicle is not ready", "Then start a new run."),
    "no_reading": Fault(
        HOLD,
        "No reading has arrived",
        "Check the sensor with `pilotfish doctor`.",
        spoils_reading=True,
    ),
    "slow_sensor": Fault(
        HOLD, "Readings come too slowly", "Raise the sensor's rate, or train with a lower --rate."
    ),
    "stale_reading": Fault(
        HOLD,
        "The newest reading is too old",
        "Check the camera's or the robot's connection.",
        spoils_reading=True,
        dates_reading=True,
    ),
    "overrun": Fault(
        HOLD,
        "The loop cannot keep its rate",
        "Close other programs, use smaller frames, or train with a lower --rate.",
        precedence=SYMPTOM,
    ),
    STOP_UNCONFIRMED: Fault(HOLD, "The stop is not confirmed", "", precedence=SYMPTOM),
}
"""The faults of every robot. The registry adds those of each part as it loads it."""


def fault_named(name: str) -> Fault:
    """A fault that nobody declared ends the run."""
    return FAULTS.get(name) or Fault(END, f"The robot reports {name}", "See its link's page.")


def without_pauses(faults: Faults) -> Faults:
    """An operator who takes over for a while is nothing that went wrong."""
    return tuple(fault for fault in faults if not fault_named(fault[0]).is_pause)


def gravest(faults: Faults) -> tuple[str, str]:
    """By consequence and precedence, then those that bring a vehicle up, then as listed."""

    def rank(named: tuple[str, str]) -> tuple[int, int, bool, int]:
        fault, order = fault_named(named[0]), [*FAULTS, named[0]].index(named[0])
        severity = list(Consequence).index(fault.consequence)
        return severity, fault.precedence, not fault.must_surface, order

    return min(faults, key=rank)


def describe(name: str, detail: str, at_s: float | None = None) -> str:
    cause = fault_named(name).cause + ("" if at_s is None else f" at {at_s:.1f} s")
    return f"{cause}: {detail.rstrip('.')}." if detail else f"{cause}."
