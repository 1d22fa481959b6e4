"""The realtime loop: wait, read, think, let safety decide, send, record."""

from collections.abc import Sequence

from ..pilot import STOP, Pilot
from ..sensor import Sensor
from .command_mux import CommandMux
from .connection import Connection
from .health import Health, Pace
from .modes.commander import Commander
from .schedule import Schedule
from .supervisor import Supervisor
from .tick import Tick, TickListener


def drive(
    sensor: Sensor,
    robot: Connection,
    pilot: Pilot,
    safety: Supervisor,
    listeners: Sequence[TickListener],
    commander: Commander | None = None,
) -> None:
    """Run until `safety` has an ending. The caller stops the motors, however this returns."""
    health = Health(pilot.profile, sensor.is_recording)
    pace = Pace(pilot.profile, sensor.is_recording, pilot.profile.safety.countdown_s)
    mux = CommandMux(pilot, safety, commander)
    schedule = Schedule(robot, pilot.rate_hz)

    while safety.ending is None:
        if safety.reconnect_due:
            robot.recover()
        t_s, now_s, late_s, missed_ticks = schedule.wait()

        reading = sensor.newest()
        if sensor.ended:
            safety.end("recording_ended")
        faults = (
            health.of_reading(reading, safety.sent != STOP, now_s, sensor.problem)
            + health.of_robot(robot.telemetry, now_s)
            + health.of_timing(0 if safety.reconnect_due else missed_ticks, now_s)
            + (() if safety.may_drive or safety.has_started else pace.faults())
        )
        decision = mux.think(reading, faults, robot.telemetry, t_s)
        command = safety.permit(decision.setpoint, pilot.status, decision.measurement, faults, t_s)
        decided_s = robot.now_s()

        sent = robot.send(command)
        pilot.note_sent(sent)
        pace.note(reading, decided_s - now_s)

        tick = Tick(
            t_s, safety.phase, pilot.status,
            decision.restarted, decision.measurement, decision.state, decision.asked, sent,
            late_s, decided_s - now_s, robot.now_s() - decided_s,
            robot.telemetry, faults + robot.unconfirmed_stop(faults), decision.notes,
            safety.waiting_for,
        )  # fmt: skip
        for listener in listeners:
            listener.record(tick, reading)
