"""The electronics of an emulated robot: bytes in, bytes out, and what its motors get."""

from collections.abc import Sequence
from typing import Protocol


class Device(Protocol):
    """Knows no physics and no port. `now_s` never goes back."""

    @property
    def resets_on_open(self) -> bool:
        """Whether opening its port restarts it, as the pulse on DTR does an Arduino."""

    def feed(self, data: bytes, now_s: float) -> None:
        """Take bytes from the host. Any bytes: it never raises."""

    def advance(self, now_s: float) -> bytes:
        """Run the timers up to now, and return all that it has sent since the last call."""

    def reboot(self, now_s: float) -> None:
        """Lose power and start again."""

    @property
    def outputs(self) -> Sequence[float]:
        """What the motors really get now: steps a second, or each channel's pulse (0: none)."""
