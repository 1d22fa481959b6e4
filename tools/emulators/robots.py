"""Whole emulated robots: a device that speaks the real protocol, in a simulated world."""

import math
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING

import numpy as np

from ...controller.pilot import STOP, Command
from ...controller.profile import Profile
from ...controller.util.arrays import Floats, Frame
from ..tasks.cable.seabed.render import ALL_HARDSHIPS
from ..tasks.cable.seabed.scene import Scene
from ..tasks.cable.world.scenarios import SURVEY
from ..tasks.cable.world.world import CableWorld
from ..tasks.wall.world.world import make_world
from ..training.world import World
from .device import Device
from .devices.board import BoardDevice
from .devices.epuck import EpuckDevice
from .devices.forces import surge_and_yaw
from .devices.maestro import MaestroDevice

if TYPE_CHECKING:
    from .devices.ardusub.device import ArduSubDevice

LONGEST_MOVE_S = 0.05
MAX_TRACK_POINTS = 200_000
HOST_GONE_S = 2.0


class EmulatedRobot(ABC):
    """A `Device`. It is held at its start, as by a hand, until its motors first turn."""

    device: Device
    world: World

    def __init__(self, profile: Profile, seed: int, duration_s: float) -> None:
        """`duration_s` is the longest run that its world must have room for."""
        self.profile, self._duration_s = profile, duration_s
        self._now_s = 0.0
        self.place(seed)

    def place(self, seed: int) -> None:
        """Set it down at a new start in a new world. Its electronics carry on."""
        self.seed = seed
        self.released = False
        self.command = STOP
        """What its motors are doing."""
        self.world = self._make_world(seed)
        self._moved_until_s = self._now_s
        self._poses = deque([(self._now_s, self.world.pose()[0].copy())], MAX_TRACK_POINTS)
        self._measures: dict[str, Floats] | None = None

    def feed(self, data: bytes, now_s: float) -> None:
        self.device.feed(data, now_s)
        self._follow_motors(now_s)

    def advance(self, now_s: float) -> bytes:
        sent = self.device.advance(now_s)
        self._follow_motors(now_s)
        return sent

    def reboot(self, now_s: float) -> None:
        self.device.reboot(now_s)
        self._follow_motors(now_s)

    @property
    def resets_on_open(self) -> bool:
        return self.device.resets_on_open

    @property
    def outputs(self) -> Sequence[float]:
        return self.device.outputs

    def has_finished(self, host_silent_s: float) -> bool:
        return self.released and host_silent_s > HOST_GONE_S

    def measures(self) -> dict[str, float]:
        """The task's measures, from the motors' first turn to their last."""
        stopped = self.command == STOP and self._measures
        return {name: float(value[0]) for name, value in (stopped or self.world.measures()).items()}

    @property
    def failed(self) -> bool:
        measures = self.measures()
        return bool(measures.get("lost") or measures.get("collided"))

    def track_m(self) -> Floats:
        return np.array([pose[:2] for _, pose in self._poses])

    @abstractmethod
    def _make_world(self, seed: int) -> World: ...

    @abstractmethod
    def _motor_command(self) -> Command: ...

    def _follow_motors(self, now_s: float) -> None:
        self._now_s = now_s
        command = self._motor_command()
        if command != self.command or now_s - self._moved_until_s >= LONGEST_MOVE_S:
            self._move_until(now_s)
            if command == STOP != self.command:
                self._measures = self.world.measures()
            self.command, self.released = command, self.released or command != STOP

    def _move_until(self, now_s: float) -> None:
        elapsed_s, self._moved_until_s = now_s - self._moved_until_s, now_s
        if not self.released:
            self._poses[0] = now_s, self._poses[0][1]
        elif elapsed_s > 0:
            n_moves = math.ceil(elapsed_s / (1.5 * LONGEST_MOVE_S))
            for _ in range(n_moves):
                self.world.move(np.array([self.command], np.float32), elapsed_s / n_moves)
            self._poses.append((now_s, self.world.pose()[0].copy()))


class EmulatedEpuck(EmulatedRobot):
    device: EpuckDevice

    def __init__(self, profile: Profile, seed: int, duration_s: float) -> None:
        self.device = EpuckDevice()
        super().__init__(profile, seed, duration_s)

    def feed(self, data: bytes, now_s: float) -> None:
        self._move_until(now_s)
        self.device.proximity = self.world.measure()[0].tolist()
        super().feed(data, now_s)

    def _make_world(self, seed: int) -> World:
        return make_world(self.profile, "course", seed, (1,))

    def _motor_command(self) -> Command:
        left, right = (speed / self.profile.wheels.max_steps_per_s for speed in self.outputs)
        return left, right


class EmulatedVehicle(EmulatedRobot):
    world: CableWorld
    scenario = SURVEY

    def __init__(
        self,
        profile: Profile,
        seed: int,
        duration_s: float,
        hardships: Collection[str] = ALL_HARDSHIPS,
    ) -> None:
        self._hardships = hardships
        self._autopilot: ArduSubDevice | None = None
        if profile.link.kind == "ardusub":
            from .devices.ardusub import device as ardusub_vehicle
            from .devices.ardusub import station as ardusub_station  # These need pymavlink.

            self.device = self._autopilot = ardusub_vehicle.ArduSubDevice(profile)
            ids = profile.ardusub.station_id, profile.ardusub.vehicle_id
            self._autopilot.station = self._person = ardusub_station.WaitingPilot(*ids)
        else:
            is_maestro = profile.link.kind == "maestro"
            self.device = MaestroDevice(crc=profile.link.crc) if is_maestro else BoardDevice()
            self._mixed: tuple[Sequence[float], Command] = ((), STOP)
        super().__init__(profile, seed, duration_s)

    def frame(self, transport_s: float = 0.0) -> Frame:
        """The picture that the camera delivers now. `transport_s` of its delay is yet to come."""
        self._move_until(self._now_s)
        return self._scene.frame(self._poses, self._now_s, transport_s, self._scene.altitude_m)

    def _make_world(self, seed: int) -> World:
        world = CableWorld(self.profile, seed, (1,), self.scenario)
        self._scene = Scene(world, seed, self._duration_s, self._hardships)
        if self._autopilot is not None:
            self._autopilot.set_down()
        return world

    def _motor_command(self) -> Command:
        if self._autopilot is not None:
            self._autopilot.yaw_rate_rad_per_s = float(self.world.velocity[0, 2])
            self._person.watch(self.command != STOP, self._now_s)
            return self._autopilot.command
        if (pulses_us := tuple(self.outputs)) != self._mixed[0]:
            self._mixed = pulses_us, surge_and_yaw(self.profile, pulses_us)
        return self._mixed[1]


def emulate(profile: Profile, seed: int = 0, duration_s: float = 600.0) -> EmulatedRobot:
    return (EmulatedVehicle if profile.task == "cable" else EmulatedEpuck)(
        profile, seed, duration_s
    )
