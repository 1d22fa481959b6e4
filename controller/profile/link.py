"""The profile's section on the wire to the robot."""

from .schema import Section, key


class LinkSettings(Section):
    kind: str = key("maestro", "The protocol.", choices=("maestro", "board", "ardusub", "epuck"))
    baud: int = key(115_200, "Speed of a serial port.", 1200, 4_000_000)
    crc: bool = key(
        False, 'True if a Maestro has "Enable CRC" set.', task="cable", links=("maestro",)
    )
    arming_hold_s: float = key(
        3.0,
        "Neutral pulses that the ESCs need before they start.",
        0,
        30,
        task="cable",
        links=("maestro", "board"),
    )
