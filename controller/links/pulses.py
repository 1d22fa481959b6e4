"""What the links share that give each thruster's ESC its own pulse."""

from abc import abstractmethod
from collections.abc import Sequence

from ...firmware_bridge.clock import Clock
from ...firmware_bridge.link import Link, Port
from ..bodies.underwater.hovering import check_four_axes
from ..bodies.underwater.mixing import Mixer
from ..bodies.underwater.thrusters import Thruster
from ..interfaces import Drive, LinkKind, LinkOptions, MotorTest
from ..profile import Profile
from ..profile.schema import Section, key

GENTLE_THRUST_SHARE = 0.05


class EscKeys(Section):
    arming_hold_s: float = key(3.0, "Neutral pulses that the ESCs need before they start.", 0, 30)


class PulseKind(LinkKind):
    bodies = ("underwater",)

    @abstractmethod
    def open_link(
        self, profile: Profile, port: Port, clock: Clock, channels: tuple[int, ...]
    ) -> Link: ...

    def check(self, profile: Profile) -> None:
        if "heave" in profile.axes:
            check_four_axes(profile)

    def open(self, profile: Profile, port: Port, clock: Clock, options: LinkOptions) -> Drive:
        mixer = Mixer(profile)
        return ThrusterDrive(self.open_link(profile, port, clock, mixer.channels), mixer, profile)

    def full_force(self, profile: Profile) -> tuple[float, ...]:
        return Mixer(profile).full_force()


class ThrusterDrive:
    def __init__(self, link: Link, mixer: Mixer, profile: Profile) -> None:
        self.link, self._mixer, self._thrusters = link, mixer, profile.thrusters
        self._neutral_us = [mixer.curve.neutral_us] * len(profile.thrusters)

    def outputs(self, command: Sequence[float]) -> Sequence[float]:
        return self._mixer.pulses_us(command)

    def motor_tests(self) -> list[MotorTest]:
        curve = self._mixer.curve
        tests: list[MotorTest] = []
        for index, thruster in enumerate(self._thrusters):
            sign = -1 if thruster.reversed else 1
            pulses_us = self._neutral_us.copy()
            pulses_us[index] = curve.pulse_us(sign * GENTLE_THRUST_SHARE * curve.most_n(sign))
            tests.append((_describe(thruster), pulses_us))
        return tests


def _describe(thruster: Thruster) -> str:
    def word(value: float, positive: str, negative: str) -> list[str]:
        return [positive if value > 0 else negative] if abs(value) > 0.01 else []

    place = word(thruster.forward_m, "bow", "stern") + word(
        thruster.starboard_m, "starboard", "port"
    )
    ahead, _, aside = thruster.effect
    push = word(ahead, "ahead", "astern") + word(aside, "to starboard", "to port")
    return (
        f"the {' '.join(place) or 'centre'} thruster (channel {thruster.channel}) pushes the "
        f"vehicle {' and '.join(push) or 'up'}"
    )
