"""Thrusters on the reference Arduino board."""

from ...firmware_bridge.board import MAX_US, MIN_US, N_CHANNELS, NEUTRAL_US, BoardLink
from ...firmware_bridge.clock import Clock
from ...firmware_bridge.link import Link, Port
from ..errors import ProfileError
from ..faults import END, URGENT, Fault
from ..profile import Profile
from ..profile.schema import Section, key
from .pulses import EscKeys, PulseKind


class BoardSettings(Section):
    link: EscKeys = key(EscKeys(), "")


class BoardKind(PulseKind):
    settings = BoardSettings
    emulator = "pilotfish.tools.emulators.devices.board:BoardElectronics"
    faults = {
        "kill_switch": Fault(
            END, "The kill switch is open", "Close it, then start a new run.", precedence=URGENT
        ),
        "kill_forgotten": Fault(
            END,
            "The board restarted, so it cannot tell whether its kill switch was opened",
            "Check its supply and its USB cable, then start a new run.",
        ),
    }

    def check(self, profile: Profile) -> None:
        super().check(profile)
        for index, thruster in enumerate(profile.thrusters):
            if thruster.channel >= N_CHANNELS:
                raise ProfileError(
                    f"thrusters[{index}].channel is {thruster.channel}, but the reference board "
                    f"has channels 0 to {N_CHANNELS - 1}."
                )
        curve = profile.thrust_curve
        if (
            curve.pulse_us[0] < MIN_US
            or curve.pulse_us[-1] > MAX_US
            or curve.neutral_us != NEUTRAL_US
        ):
            raise ProfileError(
                f"thrust_curve must lie within {MIN_US} to {MAX_US} µs, with neutral_us = "
                f"{NEUTRAL_US}: the reference board gives no other pulses."
            )

    def open_link(
        self, profile: Profile, port: Port, clock: Clock, channels: tuple[int, ...]
    ) -> Link:
        hold_s, period_s = profile.link.arming_hold_s, 1 / profile.control.rate_hz
        return BoardLink(port, clock, channels, arming_hold_s=hold_s, period_s=period_s)


LINK = BoardKind()
