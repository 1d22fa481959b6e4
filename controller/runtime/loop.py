"""The realtime loop: wait, read, think, let safety decide, send, record."""

from collections.abc import Sequence

from ..pilot import Pilot
from .command_mux import CommandMux
from .connection import Connection
from .health import Health, Pace, SensorWatch
from .modes.commander import Commander
from .schedule import Schedule
from .supervisor import Supervisor
from .tick import Tick, TickListener
from .verdict import in_brief


def drive(
    sensors: Sequence[SensorWatch],
    robot: Connection,
    pilot: Pilot,
    safety: Supervisor,
    listeners: Sequence[TickListener],
    commander: Commander | None = None,
) -> None:
    """Run until `safety` has an ending. The caller stops the motors, however this returns."""
    profile, first = pilot.profile, sensors[0]
    health, mux = Health(profile), CommandMux(pilot, safety, commander)
    pace = Pace(profile, first.feed.is_recording, profile.safety.countdown_s)
    watch_motion = pilot.task.motion_watch(profile)
    schedule = Schedule(robot, pilot.rate_hz)

    while safety.ending is None:
        if safety.reconnect_due:
            robot.recover()
        t_s, now_s, late_s, missed_ticks = schedule.wait()

        is_moving = any(safety.sent)
        faults = (
            tuple(fault for sensor in sensors for fault in sensor.look(is_moving, now_s))
            + health.of_robot(robot.telemetry, now_s)
            + health.of_timing(0 if safety.reconnect_due else missed_ticks, now_s)
            + (() if safety.may_drive or safety.has_started else pace.faults())
        )
        if first.feed.ended:
            safety.end("recording_ended")
        decision = mux.think([sensor.reading for sensor in sensors], faults, robot.telemetry, t_s)
        faults += watch_motion(decision.measurement, safety.sent)
        command = safety.permit(decision.setpoint, pilot.status, decision.measurement, faults, t_s)
        decided_s = robot.now_s()

        sent = robot.send(command)
        pilot.note_sent(sent)
        pace.note(first.reading, decided_s - now_s)

        tick = Tick(
            t_s=t_s, phase=safety.phase, status=pilot.status, restarted=decision.restarted,
            measurement=decision.measurement, state=decision.state, asked=decision.asked, sent=sent,
            late_s=late_s, think_s=decided_s - now_s, send_s=robot.now_s() - decided_s,
            telemetry=robot.telemetry, faults=faults + robot.unconfirmed_stop(faults),
            notes=decision.notes, waiting_for=safety.waiting_for, words=decision.words,
        )  # fmt: skip
        robot.show(in_brief(tick))
        for listener in listeners:
            listener.record(tick, first.reading)
