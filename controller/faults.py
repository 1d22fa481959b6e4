"""Every fault, with its consequence and the user's next step. No policy has a say in these."""

from enum import Enum
from typing import NamedTuple

from .runtime.tick import Ending

Faults = tuple[tuple[str, str], ...]
"""The (name, detail) of each fault that holds."""


class Consequence(Enum):
    HOLD = "stop, and go on if it passes"
    RECONNECT = "stop, resynchronise, and go on if that works"
    END = "stop and end the run"


class Fault(NamedTuple):
    consequence: Consequence
    cause: str
    next_step: str
    must_surface: bool = False
    """Nothing may go on holding the vehicle's depth after it."""


HOLD, RECONNECT, END = Consequence
STOP_UNCONFIRMED = "stop_unconfirmed"
"""Joins a tick's faults after safety has decided: it is the result of another, and only told."""

FAULTS = {
    "leak": Fault(END, "The leak sensor is wet", "Surface and power down now.", True),
    "kill_switch": Fault(END, "The kill switch is open", "Close it, then start a new run."),
    "low_battery": Fault(END, "The battery is low", "Charge or change it.", True),
    "too_deep": Fault(
        END,
        "The vehicle passed its depth limit",
        "Check its buoyancy, or safety.max_depth_m.",
        True,
    ),
    "pilot_takeover": Fault(
        END, "The pilot took over", "To hand over again, centre the sticks and start a new run."
    ),
    "kill_forgotten": Fault(
        END,
        "The board restarted, so it cannot tell whether its kill switch was opened",
        "Check its supply and its USB cable, then start a new run.",
    ),
    "tether_lost": Fault(END, "The ground station went silent", "Check the tether."),
    "camera_tilt": Fault(
        END, "The camera is not at the profile's tilt", "Tilt it back, or set camera.tilt_deg."
    ),
    "input_hold": Fault(
        END, "The pilot pressed input hold", "With the hold released, start a new run."
    ),
    "settings_changed": Fault(
        END, "The vehicle no longer obeys as it did", "Put that right, then start a new run."
    ),
    "cable_lost": Fault(
        END,
        "The cable is lost",
        "Look at the last frames in the report. Try a lower speed or a greater altitude.",
    ),
    "wall_lost": Fault(END, "No wall was found", "Start the robot nearer to a wall."),
    "no_lock": Fault(
        END,
        "There was no steady lock on the cable",
        "Start above the cable, where `pilotfish detect` gives a confidence of 0.6 or more.",
    ),
    "gave_up": Fault(END, "The manoeuvre cannot go on", ""),
    "bad_command": Fault(
        END, "A command lay outside the limits", "This is a bug: please report it with the log."
    ),
    "guardian_lost": Fault(
        END, "The guardian process ended", "Find what killed it, such as a lack of memory."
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
    "not_ready": Fault(HOLD, "The vehicle is not ready", "Then start a new run."),
    "no_reading": Fault(
        HOLD, "No reading has arrived", "Check the sensor with `pilotfish doctor`."
    ),
    "slow_sensor": Fault(
        HOLD, "Readings come too slowly", "Raise the sensor's rate, or train with a lower --rate."
    ),
    "stale_reading": Fault(
        HOLD, "The newest reading is too old", "Check the camera's or the robot's connection."
    ),
    "camera_frozen": Fault(
        HOLD, "The camera repeats one picture", "Restart the camera or its stream."
    ),
    "ir_implausible": Fault(
        HOLD, "An IR reading is impossible", "Check the link, and safety.ir_full_scale."
    ),
    "ir_stuck": Fault(END, "IR readings do not change as the robot moves", "Restart the robot."),
    "obstacle": Fault(
        HOLD, "Something is too near ahead", "Clear the way, or start 2 cm beside the wall."
    ),
    "overrun": Fault(
        HOLD,
        "The loop cannot keep its rate",
        "Close other programs, use smaller frames, or train with a lower --rate.",
    ),
    STOP_UNCONFIRMED: Fault(HOLD, "The stop is not confirmed", ""),
}
"""Gravest first: of several faults, the first listed is the one that a run's ending names."""

PLANNED_ENDINGS = {
    "duration": "The run reached its duration.",
    "finished": "The manoeuvre is finished.",
    "recording_ended": "The recording ended.",
    "interrupted": "The run was stopped by the user.",
}


def fault_named(name: str) -> Fault:
    """A fault of a link's own, which the table lacks, ends the run."""
    return FAULTS.get(name) or Fault(END, f"The robot reports {name}", "See its link's page.")


def gravest(faults: Faults) -> tuple[str, str]:
    order = list(FAULTS)
    unlisted = order.index("crash")  # The last that ends a run.
    return min(faults, key=lambda fault: order.index(fault[0]) if fault[0] in FAULTS else unlisted)


def describe(name: str, detail: str, at_s: float | None = None) -> str:
    cause = fault_named(name).cause + ("" if at_s is None else f" at {at_s:.1f} s")
    return f"{cause}: {detail.rstrip('.')}." if detail else f"{cause}."


def ending(reason: str, detail: str = "") -> Ending:
    """Whoever stops the motors fills in `stop_confirmed`."""
    if reason in PLANNED_ENDINGS:
        return Ending(reason, PLANNED_ENDINGS[reason], "", ok=True, stop_confirmed=False)
    next_step = fault_named(reason).next_step
    return Ending(reason, describe(reason, detail), next_step, ok=False, stop_confirmed=False)
