"""An e-puck, driven by the speeds of its wheels."""

from collections.abc import Sequence

from ...firmware_bridge.clock import Clock
from ...firmware_bridge.epuck import N_SENSORS, EpuckLink
from ...firmware_bridge.errors import PilotfishError
from ...firmware_bridge.link import Link, Port
from ..interfaces import Drive, LinkKind, LinkOptions, MotorTest
from ..profile import Profile

GENTLE_WHEEL_SHARE = 0.15


class EpuckKind(LinkKind):
    bodies = ("wheeled",)
    emulator = "pilotfish.tools.emulators.devices.epuck:EpuckElectronics"

    def open(self, profile: Profile, port: Port, clock: Clock, options: LinkOptions) -> Drive:
        if len(profile.ir.angles_deg) != N_SENSORS:
            raise PilotfishError(
                f"The profile lists {len(profile.ir.angles_deg)} IR sensors, but an e-puck has "
                f"{N_SENSORS}. Drive another robot from your own loop, with `Pilot`."
            )
        link = EpuckLink(port, clock, profile.silence_limit_s)
        return WheelDrive(link, profile.wheels.max_steps_per_s)


class WheelDrive:
    def __init__(self, link: Link, top_steps_per_s: int) -> None:
        self.link, self._top = link, top_steps_per_s

    def outputs(self, command: Sequence[float]) -> Sequence[float]:
        return [min(max(share, -1.0), 1.0) * self._top for share in command]

    def motor_tests(self) -> list[MotorTest]:
        return [
            ("the left wheel rolls forward", self.outputs((GENTLE_WHEEL_SHARE, 0))),
            ("the right wheel rolls forward", self.outputs((0, GENTLE_WHEEL_SHARE))),
        ]


LINK = EpuckKind()
