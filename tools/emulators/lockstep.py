"""The real loop and protocol against an emulated robot, in simulated time."""

from collections.abc import Callable, Sequence

from ...controller.pilot import Pilot
from ...controller.runtime.modes.commander import Commander
from ...controller.runtime.session import Session
from ...controller.runtime.supervisor import Plan
from ...controller.runtime.tick import Ending, TickListener
from ...controller.sensor import Reading
from ...controller.util.arrays import Frame
from .robots import EmulatedRobot, EmulatedVehicle
from .wire import LockstepClock, Wire


class LockstepCamera:
    """Takes a picture whenever the loop looks, unless it is stalled."""

    is_recording = ended = False
    problem = None

    def __init__(self, take: Callable[[], Frame], clock: LockstepClock) -> None:
        self.take = take
        self.stalled = False
        self._clock = clock
        self._reading: Reading | None = None

    def newest(self) -> Reading | None:
        if not self.stalled:
            sequence = self._reading.sequence + 1 if self._reading else 0
            self._reading = Reading(self.take(), self._clock.now_s(), sequence)
        return self._reading


class Rig:
    """Everything that `run` would find at its port and camera."""

    def __init__(
        self, robot: EmulatedRobot, latency_s: float = 0.001, step_s: float = 0.025
    ) -> None:
        self.robot = robot
        self.clock = LockstepClock(step_s)
        self.wire = Wire(robot, self.clock, latency_s, robot.seed)
        self.camera = None
        if isinstance(robot, EmulatedVehicle):
            self.camera = LockstepCamera(robot.frame, self.clock)

    def run(
        self,
        pilot: Pilot,
        duration_s: float,
        listeners: Sequence[TickListener] = (),
        commander: Commander | None = None,
        *,
        arm: bool = True,
        shadow: bool = False,
    ) -> Ending:
        plan, arm = Plan(duration_s), arm and not shadow
        session = Session(pilot, self.wire, self.clock, plan, self.camera, commander, arm, shadow)
        return session.run(lambda _: listeners)
