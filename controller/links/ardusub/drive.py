"""A profile's link to an ArduSub vehicle, and how a command becomes its sticks."""

from collections.abc import Sequence

from ....firmware_bridge.ardusub.channel import Settings
from ....firmware_bridge.ardusub.link import ArduSubLink
from ....firmware_bridge.ardusub.wire import FULL_AXIS, Offsets
from ....firmware_bridge.clock import Clock
from ....firmware_bridge.link import Port
from ...interfaces import LinkOptions, MotorTest
from ...profile import Profile
from .sticks import Sticks

GENTLE_SHARE = 0.15
GENTLE_HEAVE_SHARE = 0.4
"""Heave is a rate, and a slower one would hardly show in the length of a test."""
MOTIONS = (
    ("the vehicle pushes straight ahead", GENTLE_SHARE),
    ("the vehicle turns to starboard", GENTLE_SHARE),
    ("the vehicle pushes sideways, to starboard", GENTLE_SHARE),
    ("the vehicle pushes down", GENTLE_HEAVE_SHARE),
)
"""What a small command on each axis should be seen to do."""


def link_settings(profile: Profile) -> Settings:
    keys = profile.ardusub.to_table()
    return Settings(
        camera_tilt_deg=profile.camera.tilt_deg if keys.pop("camera_on_mount") else None,
        min_battery_v=profile.safety.min_battery_v,
        max_depth_m=profile.safety.max_depth_m,
        has_four_axes="heave" in profile.axes,
        **keys,
    )


class ArduSubDrive:
    def __init__(self, profile: Profile, port: Port, clock: Clock, options: LinkOptions) -> None:
        self._sticks, self._n_axes = Sticks(profile), len(profile.axes)
        settings = link_settings(profile)
        self.link = ArduSubLink(port, clock, settings, self._command, **options._asdict())

    def outputs(self, command: Sequence[float]) -> Sequence[float]:
        per_us = FULL_AXIS / self._sticks.full_stick_us
        return [us * per_us for us in self._sticks.offsets_us(command, self.link.rates)]

    def motor_tests(self) -> list[MotorTest]:
        """ArduSub does the mixing, so it is the axes that are tried."""
        axes = range(self._n_axes)
        return [
            (seen, self.outputs([share * (axis == tried) for axis in axes]))
            for tried, (seen, share) in enumerate(MOTIONS[: self._n_axes])
        ]

    def _command(self, offsets_us: Offsets) -> Sequence[float]:
        return self._sticks.command(*offsets_us[: self._n_axes], rates=self.link.rates)
