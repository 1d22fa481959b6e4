"""The sections that every profile has. A robot's parts add keys to them, and further sections."""

from ..registry import BUILT_IN
from .schema import Decider, Section, key


class LinkSettings(Section):
    kind: str = key("", f"The protocol: {', '.join(BUILT_IN['links'])}, or a plugin's.")
    baud: int = key(115_200, "Speed of a serial port.", 1200, 4_000_000)


class Control(Section):
    rate_hz: float = key(10.0, "Readings and commands a second.", 1, 200, by=Decider.POLICY)
    cruise_m_per_s: float = key(
        0.3, "Speed that policies are trained to hold.", 0.005, 5, by=Decider.POLICY
    )
    duration_s: float = key(60.0, "How long a run lasts without --duration.", 0.1, 86_400)


class Limits(Section):
    max_command: tuple[float, ...] = key(
        (1.0, 1.0),
        "Largest share of full command, for each axis.",
        0,
        1,
        by=Decider.TIGHTER,
    )
    slew_per_s: tuple[float, ...] = key(
        (4.0, 8.0),
        "Fastest change of each command. A stop is never slowed.",
        0.01,
        1000,
        by=Decider.TIGHTER,
    )


class Safety(Section):
    countdown_s: float = key(3.0, "Steady readings needed before anything moves.", 0.2, 600)
    resume_s: float = key(0.3, "Steady readings needed to go on after a fault.", 0.05, 600)
    stale_s: float = key(0.5, "How overdue a reading may be before the robot stops.", 0.02, 3)
    link_silent_s: float = key(0.5, "Silence after which the link counts as lost.", 0.05, 5)
    patience_s: float = key(10.0, "How long to wait, stopped, for a fault to pass.", 0, 600)
    min_battery_v: float = key(0.0, "Stop below this voltage, where it is reported.", 0, 100)
    battery_sag_s: float = key(1.0, "How long the voltage may dip below that.", 0, 60)
    lock_timeout_s: float = key(60.0, "How long to wait for the conditions to start.", 1, 3600)
    frozen_s: float = key(1.0, "Identical readings for this long mean a frozen sensor.", 0.2, 60)
