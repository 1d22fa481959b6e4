"""One run from bring-up to confirmed stop, however it ends."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from ...firmware_bridge.clock import Clock
from ...firmware_bridge.link import NO_ANSWER_TO_STOP, Check, Port
from ..faults import FAULTS, STOP_UNCONFIRMED
from ..interfaces import Feed, LinkOptions
from ..pilot import Pilot
from .connection import Connection
from .endings import PLANNED_ENDINGS, ending
from .loop import drive
from .modes.commander import Commander, Shadow
from .modes.keyboard import Keyboard
from .signals import quit_requests
from .supervisor import Plan, Supervisor
from .tick import Ending, TickListener
from .verdict import UNCONFIRMED_STOP

DIVE_PATIENCE_S = 3.0
"""An autopilot keeps its depth through a hold, while a current may carry it toward a hill."""


class Session(NamedTuple):
    pilot: Pilot
    port: Port
    clock: Clock
    plan: Plan
    camera: Feed | None = None
    commander: Commander | None = None
    options: LinkOptions = LinkOptions()

    def run(self, listen: Callable[[list[Check]], Sequence[TickListener]] = lambda _: ()) -> Ending:
        """`listen` gets what bring-up found, and returns those who watch the run.

        A failed bring-up raises `LinkError`. A bug raises too, once the motors are stopped and
        the listeners closed.
        """
        listeners: Sequence[TickListener] = ()
        profile = self.pilot.profile
        commander = Shadow() if self.options.shadow else self.commander
        plan = self.plan._replace(
            follows=commander is None, is_by_hand=isinstance(commander, Keyboard)
        )
        if self.options.is_dive:
            plan = plan._replace(patience_s=DIVE_PATIENCE_S)
        safety = Supervisor(profile, plan)
        robot = Connection(profile, self.port, self.clock, self.options)
        with quit_requests() as requests:
            try:
                with robot:
                    try:
                        listeners = listen(robot.connect())
                        if robot.feeds:  # Their readings come in answer to commands.
                            robot.send(None)
                        sensors = robot.watch_sensors(self.camera)
                        drive(sensors, robot, self.pilot, safety, listeners, commander)
                    finally:
                        requests.ending = True
                        robot.must_surface = self.options.is_dive or _must_surface(safety.ending)
                        robot.show(f"ended, {safety.ending.cause}" if safety.ending else "ended")
            except KeyboardInterrupt:
                safety.end("interrupted")
            except BaseException as error:
                safety.end("crash", repr(error))
                if not robot.stop_confirmed:
                    error.add_note(UNCONFIRMED_STOP)
                raise
            finally:
                assert safety.ending is not None
                end = _with_stop(safety.ending, robot)
                for listener in listeners:
                    listener.close(end)
        return end


def _must_surface(end: Ending | None) -> bool:
    return end is not None and end.reason in FAULTS and FAULTS[end.reason].must_surface


def _with_stop(end: Ending, robot: Connection) -> Ending:
    """The ending, with how the last stop went and what becomes of the robot."""
    if not robot.stop_confirmed:
        doubt = robot.drive.link.stop_doubt() or NO_ANSWER_TO_STOP
        failed_stop = ending(STOP_UNCONFIRMED, doubt)
        if end.reason in PLANNED_ENDINGS:  # The link died before any tick could notice.
            end = failed_stop._replace(holds=end.holds)
        elif doubt != NO_ANSWER_TO_STOP and doubt not in end.cause:
            end = end._replace(cause=f"{end.cause} {failed_stop.cause}")
    next_step = f"{end.next_step} {robot.parting_note}".strip()
    return end._replace(next_step=next_step, stop_confirmed=robot.stop_confirmed)
