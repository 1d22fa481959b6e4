"""The profile's sections on how fast, how long and how hard the robot is driven."""

from .schema import Decider, Section, key


class Control(Section):
    rate_hz: float = key(10.0, "Readings and commands a second.", 1, 200, by=Decider.POLICY)
    cruise_m_per_s: float = key(
        0.3, "Speed that policies are trained to hold.", 0.005, 5, by=Decider.POLICY
    )
    duration_s: float = key(60.0, "How long a run lasts without --duration.", 0.1, 86_400)


class Limits(Section):
    max_command: tuple[float, float] = key(
        (1.0, 1.0),
        "Largest share of full command: surge and yaw, or left and right wheel.",
        0,
        1,
        by=Decider.TIGHTER,
    )
    slew_per_s: tuple[float, float] = key(
        (4.0, 8.0),
        "Fastest change of each command. A stop is never slowed.",
        0.01,
        1000,
        by=Decider.TIGHTER,
    )
