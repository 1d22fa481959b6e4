"""What `doctor` checks, stage by stage. Nothing here moves a motor but `pulse_motors`."""

import time
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, NamedTuple

from ...controller.drive import MotorTest
from ...controller.faults import Faults, describe, fault_named, gravest
from ...controller.pilot import Pilot
from ...controller.runtime.connection import Connection
from ...controller.runtime.health import PACE_WINDOW_S, Health, Pace
from ...controller.runtime.schedule import Schedule
from ...controller.sensor import Reading
from ...controller.tasks.cable.measurement import FOUND
from ...firmware_bridge.errors import LinkError, PilotfishError

if TYPE_CHECKING:
    from ...controller.sensors.camera.feed import CameraFeed

FIRST_FRAME_LIMIT_S = 15.0
"""BlueOS repeats its H.264 headers only every 10 s."""
PULSE_S, PAUSE_S = 0.7, 1.3


class Finding(NamedTuple):
    stage: str
    verdict: str
    """ok, note, skipped or failed."""
    detail: str


def watch_link(robot: Connection) -> list[Reading]:
    """Stand by at the real rate for a while. Returns each tick's IR reading, if any.

    Raises on a grave fault.
    """
    readings = []
    watch_s = (Pace(robot.profile, False).n_ticks + 1) / robot.profile.control.rate_hz
    for _ in _ticks(robot, max(PACE_WINDOW_S, watch_s), tolerated="not_ready"):
        robot.send(None)
        if reading := robot.newest():
            readings.append(reading)
    return readings


def judge_robot(robot: Connection) -> Finding:
    telemetry = robot.telemetry
    if telemetry.faults:
        return Finding("robot", "note", _explain(telemetry.faults))
    battery = "" if telemetry.battery_v is None else f", battery {telemetry.battery_v:.2f} V"
    return Finding("robot", "ok", f"no fault reported{battery}")


def watch_camera(camera: "CameraFeed", pilot: Pilot) -> list[Reading]:
    """One frame for each tick, as the loop would get them."""
    deadline_s = time.monotonic() + FIRST_FRAME_LIMIT_S
    while camera.newest() is None:
        if time.monotonic() > deadline_s or camera.ended:
            raise PilotfishError(
                camera.problem or f"No frame came in {FIRST_FRAME_LIMIT_S:g} s. Check the source."
            )
        time.sleep(0.05)
    readings = []
    for _ in range(Pace(pilot.profile, camera.is_recording).n_ticks):
        if reading := camera.newest():
            readings.append(reading)
        time.sleep(1 / pilot.rate_hz)
    return readings


def judge_readings(readings: list[Reading], pilot: Pilot, is_recording: bool) -> Iterator[Finding]:
    stage = "camera" if pilot.profile.task == "cable" else "sensors"
    if not readings:
        yield Finding(stage, "failed", _explain((("no_reading", ""),)))
        return
    health, pace = Health(pilot.profile, is_recording), Pace(pilot.profile, is_recording)
    faults: Faults = ()
    sightings, pilot.checks_use = 0, False
    for number, reading in enumerate(readings):
        faults = health.of_reading(reading, False, reading.arrived_at_s) or faults
        started_s = time.perf_counter()
        measurement = pilot.measure(reading.value)
        pilot.act(measurement, number / pilot.rate_hz)
        pace.note(reading, time.perf_counter() - started_s)
        sightings += bool(measurement[FOUND])
    last, slowness = readings[-1].value, dict(pace.faults())
    if "slow_sensor" in slowness or faults:
        yield Finding(stage, "failed", _explain(faults or pace.faults()))
    elif stage == "sensors":
        yield Finding(stage, "ok", f"IR reads {list(last)}")
    else:
        seen = f"{last.shape[1]} x {last.shape[0]}, cable seen in {sightings} of {len(readings)}"
        yield Finding(stage, "ok" if sightings else "note", f"{seen} frames")
    if "overrun" in slowness:
        yield Finding("rate", "failed", _explain(pace.faults()))
    else:
        yield Finding("rate", "ok", pace.step_in_words)


def pulse_motors(robot: Connection, tests: list[MotorTest], tell: Callable[[str], None]) -> Finding:
    for expected, outputs in tests:
        tell(f"Watch: {expected}.")
        for held, duration_s in ((None, PAUSE_S), (outputs, PULSE_S)):
            for _ in _ticks(robot, duration_s, tolerated="" if held else "not_ready"):
                robot.send_outputs(held)
        robot.send_outputs(None)
    advice = "If one did otherwise, correct its wiring or its entry in the profile."
    return Finding("motors", "ok", f"{len(tests)} pulses sent. {advice}")


def _ticks(robot: Connection, duration_s: float, tolerated: str) -> Iterator[None]:
    """Ticks at the policy's rate for as long as the robot is healthy."""
    rate_hz = robot.profile.control.rate_hz
    health, schedule = Health(robot.profile), Schedule(robot, rate_hz)
    while (slot := schedule.wait()).t_s < duration_s:
        found = health.of_robot(robot.telemetry, slot.now_s)
        if faults := tuple(fault for fault in found if fault[0] != tolerated):
            raise LinkError(_explain(faults), "robot")
        yield


def _explain(faults: Faults) -> str:
    name, detail = gravest(faults)
    return f"{describe(name, detail)} {fault_named(name).next_step}"
