"""Thrusters on a Pololu Maestro."""

from ...firmware_bridge.clock import Clock
from ...firmware_bridge.link import Link, Port
from ...firmware_bridge.maestro import MaestroLink
from ..errors import ProfileError
from ..profile import Profile
from ..profile.schema import Section, key
from .pulses import EscKeys, PulseKind


class MaestroKeys(EscKeys):
    crc: bool = key(False, 'True if the Maestro has "Enable CRC" set.')


class MaestroSettings(Section):
    link: MaestroKeys = key(MaestroKeys(), "")


class MaestroKind(PulseKind):
    settings = MaestroSettings
    emulator = "pilotfish.tools.emulators.devices.maestro:MaestroElectronics"

    def check(self, profile: Profile) -> None:
        if "heave" in profile.axes:
            raise ProfileError(
                "[hover] needs a depth gauge, and a Maestro reads none. Use the reference board "
                '(link.kind = "board") with a Bar30, or start from a robot with two axes.'
            )

    def open_link(
        self, profile: Profile, port: Port, clock: Clock, channels: tuple[int, ...]
    ) -> Link:
        return MaestroLink(
            port,
            clock,
            channels,
            neutral_us=profile.thrust_curve.neutral_us,
            arming_hold_s=profile.link.arming_hold_s,
            period_s=1 / profile.control.rate_hz,
            crc=profile.link.crc,
            patience_s=profile.silence_limit_s,
        )


LINK = MaestroKind()
