"""Thrusters on the reference Arduino board."""

from ...firmware_bridge.board import (
    GAUGE_STEP,
    MAX_US,
    MIN_US,
    N_CHANNELS,
    NEUTRAL_US,
    SEA_WATER_KG_PER_M3,
    STANDARD_AIR_MBAR,
    BoardLink,
)
from ...firmware_bridge.clock import Clock
from ...firmware_bridge.link import Link, Port
from ..errors import ProfileError
from ..faults import END, HOLD, URGENT, Fault
from ..profile import Profile
from ..profile.schema import Section, key
from .pulses import EscKeys, PulseKind


class BoardKeys(EscKeys):
    water_density_kg_per_m3: float = key(
        SEA_WATER_KG_PER_M3,
        "Turns the gauge's pressure into depth. Fresh water is 998.",
        950,
        1300,
        is_stored_if_default=False,
    )
    surface_pressure_mbar: float = key(
        STANDARD_AIR_MBAR,
        "What the depth gauge reads in air. `doctor` shows it.",
        400,
        1200,
        is_stored_if_default=False,
    )


class BoardSettings(Section):
    link: BoardKeys = key(BoardKeys(), "")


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
        # Urgent, to be named before the stale reading that it causes.
        "gauge_lost": Fault(
            HOLD, "The depth gauge gives no reading", GAUGE_STEP, precedence=URGENT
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
        return BoardLink(
            port,
            clock,
            channels,
            arming_hold_s=profile.link.arming_hold_s,
            period_s=1 / profile.control.rate_hz,
            needs_gauge="heave" in profile.axes,
            water_density_kg_per_m3=profile.link.water_density_kg_per_m3,
            surface_pressure_mbar=profile.link.surface_pressure_mbar,
        )


LINK = BoardKind()
