"""Whole emulated robots: a device that speaks the real protocol, in a simulated world."""

import math
from collections import deque
from collections.abc import Callable, Sequence
from typing import Protocol, runtime_checkable

import numpy as np

from ...controller.profile import Profile
from ...controller.util.arrays import Floats, Frame
from ..training.world import FAILURES, Moving
from .electronics import electronics_of

LONGEST_MOVE_S = 0.05
MAX_TRACK_POINTS = 200_000
HOST_GONE_S = 2.0


@runtime_checkable
class Filming(Protocol):
    def frame(self, transport_s: float = ...) -> Frame: ...


class EmulatedRobot:
    """A `Device`. It is held at its start, as by a hand, until its motors first turn."""

    def __init__(self, profile: Profile, seed: int, make_world: Callable[[int], Moving]) -> None:
        """`make_world` gives a world of one robot, from a seed."""
        self.profile, self._make_world = profile, make_world
        self._electronics = electronics_of(profile)(profile)
        self.device = self._electronics.device
        self._now_s = 0.0
        self.place(seed)

    def place(self, seed: int) -> None:
        """Set it down at a new start in a new world. Its electronics carry on."""
        self.seed = seed
        self.released = False
        self.command = (0.0,) * len(self.profile.axes)
        """What its motors are doing."""
        self.world = self._make_world(seed)
        self._electronics.set_down()
        self._moved_until_s = self._now_s
        self._poses = deque([(self._now_s, self.world.pose()[0].copy())], MAX_TRACK_POINTS)
        self._measures: dict[str, Floats] | None = None

    def feed(self, data: bytes, now_s: float) -> None:
        if self._electronics.senses_world:
            self._move_until(now_s)
            self._electronics.sense(self.world)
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
        stopped = not any(self.command) and self._measures
        return {name: float(value[0]) for name, value in (stopped or self.world.measures()).items()}

    @property
    def failed(self) -> bool:
        measures = self.measures()
        return any(measures.get(name) for name in FAILURES)

    def track_m(self) -> Floats:
        return np.array([pose[:2] for _, pose in self._poses])

    def side_view_m(self) -> Floats | None:
        """(points, 3): the distance gone, its depth and the bottom's. None if it stays level."""
        return None

    def _follow_motors(self, now_s: float) -> None:
        self._now_s = now_s
        command = self._electronics.command(self.world, now_s)
        if command != self.command or now_s - self._moved_until_s >= LONGEST_MOVE_S:
            self._move_until(now_s)
            if any(self.command) and not any(command):
                self._measures = self.world.measures()
            self.command, self.released = command, self.released or any(command)

    def _move_until(self, now_s: float) -> None:
        elapsed_s, self._moved_until_s = now_s - self._moved_until_s, now_s
        if not self.released:
            self._poses[0] = now_s, self._poses[0][1]
        elif elapsed_s > 0:
            n_moves = math.ceil(elapsed_s / (1.5 * LONGEST_MOVE_S))
            for _ in range(n_moves):
                self.world.move(np.array([self.command], np.float32), elapsed_s / n_moves)
            self._poses.append((now_s, self.world.pose()[0].copy()))
