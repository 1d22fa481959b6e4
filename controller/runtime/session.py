"""One run from bring-up to confirmed stop, however it ends."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from ...firmware_bridge.clock import Clock
from ...firmware_bridge.link import Check, Port
from ..pilot import Pilot
from ..sensor import Sensor
from ..tick import Ending, Observer
from .commander import Commander, Onlooker
from .connection import Connection
from .faults import ending
from .loop import drive
from .signals import quit_requests
from .status import UNCONFIRMED_STOP
from .supervisor import Plan


class Session(NamedTuple):
    pilot: Pilot
    port: Port
    clock: Clock
    plan: Plan
    camera: Sensor | None = None
    """None for a robot whose readings come over its link."""
    commander: Commander | None = None
    arm: bool = False
    shadow: bool = False

    def run(self, observe: Callable[[list[Check]], Sequence[Observer]] = lambda _: ()) -> Ending:
        """`observe` gets what bring-up found, and returns those who watch the run.

        A failed bring-up raises `LinkError`. A bug raises too, once the motors are stopped and
        the observers closed.
        """
        observers: Sequence[Observer] = ()
        end = ending("interrupted")
        commander = Onlooker() if self.shadow else self.commander
        robot = Connection(self.pilot.profile, self.port, self.clock, self.arm, self.shadow)
        with quit_requests() as requests:
            try:
                with robot:
                    try:
                        observers = observe(robot.connect())
                        sensor = self.camera or robot
                        if sensor is robot:  # Its readings come in answer to commands.
                            robot.send(None)
                        end = drive(sensor, robot, self.pilot, self.plan, observers, commander)
                    finally:
                        requests.ending = True
            except KeyboardInterrupt:
                pass
            except BaseException as error:
                end = ending("crash", repr(error))
                if not robot.stop_confirmed:
                    error.add_note(UNCONFIRMED_STOP)
                raise
            finally:
                next_step = f"{end.next_step} {robot.parting_note}".strip()
                stopped = robot.stop_confirmed
                ok = end.ok and stopped
                end = end._replace(next_step=next_step, ok=ok, stop_confirmed=stopped)
                for observer in observers:
                    observer.close(end)
        return end
