"""What `doctor` checks, stage by stage. Nothing here moves a motor but `pulse_motors`."""

import time
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from ...controller.faults import Faults, describe, fault_named, gravest
from ...controller.interfaces import Feed
from ...controller.pilot import Pilot
from ...controller.runtime.command_mux import are_enough, measure
from ...controller.runtime.connection import Connection
from ...controller.runtime.health import PACE_WINDOW_S, Health, Pace, SensorWatch
from ...controller.runtime.schedule import Schedule
from ...firmware_bridge.clock import RealClock
from ...firmware_bridge.errors import LinkError, PilotfishError

FIRST_FRAME_LIMIT_S = 15.0
"""BlueOS repeats its H.264 headers only every 10 s."""
PULSE_S, PAUSE_S = 0.7, 1.3


class Finding(NamedTuple):
    stage: str
    verdict: str
    """ok, note, skipped or failed."""
    detail: str


class Examination:
    """The sensors' readings, put through the pilot tick by tick as the loop would."""

    def __init__(self, pilot: Pilot, sensors: Sequence[SensorWatch]) -> None:
        self._pilot, self._sensors = pilot, sensors
        self.pace = Pace(pilot.profile, sensors[0].feed.is_recording)
        self._faults: Faults = ()
        self._ticks = self._sightings = 0
        pilot.checks_use = False

    def tick(self, now_s: float) -> None:
        faults = tuple(fault for sensor in self._sensors for fault in sensor.look(False, now_s))
        readings = [sensor.reading for sensor in self._sensors]
        if not are_enough(self._pilot, readings):
            self._faults = faults
            return
        if not self._sensors[0].feed.ended:  # A short recording's last frame only grows old.
            self._faults = faults or (self._faults if self._ticks else ())
        started_s = time.perf_counter()
        measurement = measure(self._pilot, readings)
        self._pilot.act(measurement, self._ticks / self._pilot.rate_hz)
        self.pace.note(readings[0], time.perf_counter() - started_s)
        self._ticks += 1
        self._sightings += self._pilot.task.is_seen(measurement)

    def findings(self) -> Iterator[Finding]:
        has_frames = self._sensors[0].sensor.gives_frames
        stage, slowness = "camera" if has_frames else "sensors", dict(self.pace.faults())
        if not self._ticks:
            yield Finding(stage, "failed", _explain(self._faults or (("no_reading", ""),)))
            return
        found = [each.sensor.describe(each.reading.value) for each in self._sensors if each.reading]
        if has_frames:
            task = self._pilot.profile.task
            found.append(f"{task} seen in {self._sightings} of {self._ticks} frames")
        if "slow_sensor" in slowness or self._faults:
            yield Finding(stage, "failed", _explain(self._faults or self.pace.faults()))
        else:
            yield Finding(stage, "ok" if self._sightings else "note", ", ".join(found))
        if "overrun" in slowness:
            yield Finding("rate", "failed", _explain(self.pace.faults()))
        else:
            yield Finding("rate", "ok", self.pace.step_in_words)


def watch_link(robot: Connection, examination: Examination | None) -> None:
    """Stand by at the real rate for a while. Raises on a grave fault."""
    watch_s = (Pace(robot.profile, False).n_ticks + 1) / robot.profile.control.rate_hz
    for _ in _ticks(robot, max(PACE_WINDOW_S, watch_s), tolerated="not_ready"):
        robot.send(None)
        if examination:
            examination.tick(robot.now_s())


def judge_robot(robot: Connection) -> Finding:
    telemetry = robot.telemetry
    if telemetry.faults:
        return Finding("robot", "note", _explain(telemetry.faults))
    battery = "" if telemetry.battery_v is None else f", battery {telemetry.battery_v:.2f} V"
    return Finding("robot", "ok", f"no fault reported{battery}")


def watch_camera(camera: Feed, pilot: Pilot) -> Iterator[Finding]:
    """Waits for a first frame. If the task needs other sensors too, the rest is left to them."""
    clock, (sensor, *others) = RealClock(), pilot.task.sensors
    deadline_s = clock.now_s() + FIRST_FRAME_LIMIT_S
    while camera.newest() is None:
        if clock.now_s() > deadline_s or camera.ended:
            raise PilotfishError(
                camera.problem or f"No frame came in {FIRST_FRAME_LIMIT_S:g} s. Check the source."
            )
        time.sleep(0.05)
    if not others:
        examination = Examination(pilot, [SensorWatch(sensor, camera, pilot.profile)])
        for _ in range(examination.pace.n_ticks):
            examination.tick(clock.now_s())
            time.sleep(1 / pilot.rate_hz)
        yield from examination.findings()


def pulse_motors(robot: Connection, tell: Callable[[str], None]) -> Finding:
    tests = robot.drive.motor_tests()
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
