"""The real loop and protocol against an emulated robot, in simulated time."""

from collections.abc import Callable, Sequence

from ...controller.interfaces import DiveOrders, Feed, LinkOptions, Reading
from ...controller.pilot import Pilot
from ...controller.runtime.modes.commander import Commander
from ...controller.runtime.session import Session
from ...controller.runtime.supervisor import Plan
from ...controller.runtime.tick import Ending, TickListener
from ...controller.util.arrays import Frame
from .robots import EmulatedRobot, Filming
from .wire import LockstepClock, Wire


class LockstepCamera(Feed):
    """Takes a picture whenever the loop looks, unless it is stalled."""

    def __init__(self, film: Callable[[], Frame], clock: LockstepClock) -> None:
        self.film, self._clock = film, clock
        self.stalled = False

    def newest(self) -> Reading | None:
        if not self.stalled:
            self.take(self.film(), self._clock.now_s())
        return self._newest


class Rig:
    """Everything that `run` would find at its port and camera."""

    def __init__(
        self, robot: EmulatedRobot, latency_s: float = 0.001, step_s: float = 0.025
    ) -> None:
        self.robot = robot
        self.clock = LockstepClock(step_s)
        self.wire = Wire(robot, self.clock, latency_s, robot.seed)
        self.camera = None
        if isinstance(robot, Filming):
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
        dive: DiveOrders | None = None,
    ) -> Ending:
        plan, options = (
            Plan(duration_s),
            LinkOptions(arm and not shadow, shadow, is_dive=bool(dive)),
        )
        commander = pilot.task.dive(pilot, dive) if dive else commander
        session = Session(pilot, self.wire, self.clock, plan, self.camera, commander, options)
        return session.run(lambda _: listeners)
