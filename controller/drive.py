"""A profile's link, and how a command becomes that link's outputs."""

from collections.abc import Callable, Sequence
from typing import Protocol

from ..firmware_bridge.clock import Clock
from ..firmware_bridge.errors import PilotfishError
from ..firmware_bridge.link import Link, Port
from .bodies.underwater.thrusters import Thruster
from .profile import Profile

MotorTest = tuple[str, Sequence[float]]
"""What should be seen, and the outputs that cause it."""
GENTLE_WHEEL_SHARE = 0.15
GENTLE_THRUST_SHARE = 0.05


class Drive(Protocol):
    @property
    def link(self) -> Link: ...

    def outputs(self, command: Sequence[float]) -> Sequence[float]:
        """For `link.exchange`. Even a zero command keeps the vertical trim: None cuts that."""

    def motor_tests(self) -> list[MotorTest]:
        """One gentle pulse for each motor on its own."""


def make_drive(
    profile: Profile,
    port: Port,
    clock: Clock,
    arm: bool = False,
    shadow: bool = False,
    tell: Callable[[str], None] = lambda _: None,
) -> Drive:
    """Sends nothing yet. Only ArduSub has arming, or a person who drives while we shadow."""
    if profile.link.kind == "ardusub":
        from .links.ardusub.kind import ArduSubDrive

        return ArduSubDrive(profile, port, clock, arm, shadow, tell)
    return (WheelDrive if profile.task == "wall" else ThrusterDrive)(profile, port, clock, shadow)


def _patience_s(profile: Profile) -> float:
    """A little longer than the loop's, so that plain silence is reported as silence."""
    return profile.safety.link_silent_s + 1 / profile.control.rate_hz


class WheelDrive:
    def __init__(self, profile: Profile, port: Port, clock: Clock, shadow: bool) -> None:
        from ..firmware_bridge.epuck import N_SENSORS, EpuckLink

        if len(profile.ir.angles_deg) != N_SENSORS:
            raise PilotfishError(
                f"The profile lists {len(profile.ir.angles_deg)} IR sensors, but an e-puck has "
                f"{N_SENSORS}. Drive another robot from your own loop, with `Pilot`."
            )
        self.link = EpuckLink(port, clock, _patience_s(profile))
        self._top = 0 if shadow else profile.wheels.max_steps_per_s

    def outputs(self, command: Sequence[float]) -> Sequence[float]:
        return [min(max(share, -1.0), 1.0) * self._top for share in command]

    def motor_tests(self) -> list[MotorTest]:
        return [
            ("the left wheel rolls forward", self.outputs((GENTLE_WHEEL_SHARE, 0))),
            ("the right wheel rolls forward", self.outputs((0, GENTLE_WHEEL_SHARE))),
        ]


class ThrusterDrive:
    link: Link

    def __init__(self, profile: Profile, port: Port, clock: Clock, shadow: bool) -> None:
        from .bodies.underwater.mixing import Mixer

        self._mixer = Mixer(profile)
        self._thrusters = profile.thrusters
        self._shadow = shadow
        self._neutral_us = [profile.thrust_curve.neutral_us] * len(profile.thrusters)
        hold_s, period_s = profile.link.arming_hold_s, 1 / profile.control.rate_hz
        if profile.link.kind == "maestro":
            from ..firmware_bridge.maestro import MaestroLink

            self.link = MaestroLink(
                port,
                clock,
                self._mixer.channels,
                neutral_us=profile.thrust_curve.neutral_us,
                arming_hold_s=hold_s,
                period_s=period_s,
                crc=profile.link.crc,
                patience_s=_patience_s(profile),
            )
        else:
            from ..firmware_bridge.board import BoardLink

            self.link = BoardLink(
                port, clock, self._mixer.channels, arming_hold_s=hold_s, period_s=period_s
            )

    def outputs(self, command: Sequence[float]) -> Sequence[float]:
        return self._neutral_us if self._shadow else self._mixer.pulses_us(command)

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
