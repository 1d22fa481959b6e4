"""The profile's sections on thrusters: where they sit and how they answer a pulse."""

from .schema import Section, key


class Thruster(Section):
    channel: int = key(0, "Output that drives it. No other output is ever written.", 0, 23)
    forward_m: float = key(0.0, "Position ahead of the centre of mass.", -10, 10)
    starboard_m: float = key(0.0, "Position to starboard of the centre of mass.", -10, 10)
    direction_deg: float = key(0.0, "Where it pushes: 0 ahead, 90 to starboard.", -180, 180)
    reversed: bool = key(False, "True if a longer pulse pushes backwards.")


class ThrustCurve(Section):
    pulse_us: tuple[float, ...] = key(
        (1100.0, 1300.0, 1470.0, 1530.0, 1700.0, 1900.0), "Pulse widths, rising.", 500, 2500
    )
    force_n: tuple[float, ...] = key(
        (-80.0, -28.0, 0.0, 0.0, 35.0, 100.0), "One thruster's force at each pulse.", -1e4, 1e4
    )


REFERENCE_THRUSTERS = (
    Thruster(channel=0, starboard_m=-0.25),
    Thruster(channel=1, starboard_m=0.25),
)
