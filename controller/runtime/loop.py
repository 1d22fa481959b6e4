"""The realtime loop: wait, read, think, let safety decide, send, record."""

from collections.abc import Sequence

from ..pilot import STOP, Pilot
from ..sensor import Sensor
from ..tick import Ending, Observer, Tick
from .commander import Commander
from .connection import Connection
from .health import Health
from .helm import Helm
from .schedule import Schedule
from .supervisor import Plan, Supervisor


def drive(
    sensor: Sensor,
    robot: Connection,
    pilot: Pilot,
    plan: Plan,
    observers: Sequence[Observer],
    commander: Commander | None = None,
) -> Ending:
    """Run until there is a reason to end. The caller stops the motors, however this returns."""
    health = Health(pilot.profile, sensor.is_recording)
    safety = Supervisor(pilot.profile, plan._replace(follows=commander is None))
    helm = Helm(pilot, safety, commander)
    schedule = Schedule(robot, pilot.rate_hz)

    while safety.ending is None:
        if safety.reconnect_due:
            robot.recover()
        t_s, now_s, late_s, missed_ticks = schedule.wait()

        reading = sensor.newest()
        if sensor.ended:
            safety.end("recording_ended")
        faults = (
            health.of_reading(reading, safety.sent != STOP, now_s)
            + health.of_robot(robot.telemetry, now_s)
            + health.of_timing(0 if safety.reconnect_due else missed_ticks, now_s)
        )
        thought = helm.think(reading, faults, robot.telemetry, t_s)
        command = safety.permit(thought.wish, pilot.status, thought.measurement, faults, t_s)
        decided_s = robot.now_s()

        sent = robot.send(command)
        pilot.note_sent(sent)

        tick = Tick(
            t_s, safety.phase, pilot.status,
            thought.restarted, thought.measurement, thought.state, thought.asked, sent,
            late_s, decided_s - now_s, robot.now_s() - decided_s,
            robot.telemetry, faults, thought.notes,
        )  # fmt: skip
        for observer in observers:
            observer.record(tick, reading)
    return safety.ending
