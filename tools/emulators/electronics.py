"""The laptop's half of a link: the device at its far end, as a part of an emulated robot."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, Protocol

from ...controller.interfaces import Command
from ...controller.profile import Profile
from ...controller.registry import link_of, load
from ...firmware_bridge.link import Port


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


class Electronics(ABC):
    """Joins a `Device` to a world. It must share no arithmetic with the link that it checks."""

    profile: Profile
    device: Device
    serves_tcp = False
    """Whether it is reached over a network, and not a serial port."""
    around_simulator: Callable[[Profile, int, Port, str | None], Any] | None = None
    """From a seed, a port and a site, a `Servable` around real firmware in its simulator."""
    senses_world = False
    """Whether `sense` is called before the host's bytes are fed, for readings in the answer."""

    @abstractmethod
    def __init__(self, profile: Profile) -> None:
        """Sets `profile` and `device`."""

    @abstractmethod
    def command(self, world: Any, now_s: float) -> Command:
        """What the motors are doing, as shares of full command."""

    def sense(self, world: Any) -> None:  # noqa: B027
        """Give the device its sensors' readings."""

    def set_down(self) -> None:  # noqa: B027
        """The robot has been put at a new start."""


def electronics_of(profile: Profile) -> type[Electronics]:
    kind: type[Electronics] = load(link_of(profile).emulator)
    return kind
