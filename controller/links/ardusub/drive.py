"""A profile's link to an ArduSub vehicle, and how a command becomes its sticks."""

from collections.abc import Sequence

from ....firmware_bridge.ardusub.channel import Settings
from ....firmware_bridge.ardusub.link import ArduSubLink
from ....firmware_bridge.ardusub.wire import FULL_AXIS
from ....firmware_bridge.clock import Clock
from ....firmware_bridge.link import Port
from ...interfaces import LinkOptions, MotorTest
from ...profile import Profile
from .sticks import Sticks

GENTLE_SHARE = 0.15


def link_settings(profile: Profile) -> Settings:
    keys = profile.ardusub.to_table()
    return Settings(
        camera_tilt_deg=profile.camera.tilt_deg if keys.pop("camera_on_mount") else None,
        min_battery_v=profile.safety.min_battery_v,
        max_depth_m=profile.safety.max_depth_m,
        **keys,
    )


class ArduSubDrive:
    def __init__(self, profile: Profile, port: Port, clock: Clock, options: LinkOptions) -> None:
        self._sticks = Sticks(profile)
        settings, command_of_offsets = link_settings(profile), self._sticks.command
        self.link = ArduSubLink(port, clock, settings, command_of_offsets, **options._asdict())

    def outputs(self, command: Sequence[float]) -> Sequence[float]:
        per_us = FULL_AXIS / self._sticks.full_stick_us
        return [offset_us * per_us for offset_us in self._sticks.offsets_us(command)]

    def motor_tests(self) -> list[MotorTest]:
        """ArduSub does the mixing, so it is the axes that are tried."""
        return [
            ("the vehicle pushes straight ahead", self.outputs((GENTLE_SHARE, 0))),
            ("the vehicle turns to starboard", self.outputs((0, GENTLE_SHARE))),
        ]
