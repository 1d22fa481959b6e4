"""The emulated autopilot in a simulated vehicle, with an operator who waits for each run to end."""

from typing import Any

from .....controller.interfaces import Command
from .....controller.profile import Profile
from ...electronics import Electronics
from .device import ArduSubDevice
from .simulator import SimulatedArduSub
from .station import WaitingOperator


class ArduSubElectronics(Electronics):
    device: ArduSubDevice
    serves_tcp = True
    around_simulator = SimulatedArduSub

    def __init__(self, profile: Profile) -> None:
        self.profile, self.device = profile, ArduSubDevice(profile)
        ids = profile.ardusub.station_id, profile.ardusub.vehicle_id
        self.device.station = self._operator = WaitingOperator(*ids)
        self._is_moving = False

    def command(self, world: Any, now_s: float) -> Command:
        self.device.yaw_rate_rad_per_s = float(world.velocity[0, 2])
        if "heave" in self.profile.axes:
            self._join(world)
        self._operator.watch(self._is_moving, now_s)
        command = self.device.command
        self._is_moving = any(command)
        return command

    def set_down(self) -> None:
        self.device.set_down()

    def _join(self, world: Any) -> None:
        """With four axes the world moves the vehicle up and down too, and feeds its sensors."""
        device = self.device
        device.moves_itself, device.depth_m = False, float(world.gauge_m())
        device.heading_rad = -float(world.pose()[0, 2])
        device.sonar.altitude_m = world.altimeter_m()
        device.sonar.velocity_m_per_s = world.dvl_m_per_s()
        world.holds_depth = device.autopilot.controls_depth
        self._operator.watch_start(device.autopilot.armed, device.depth_m)
