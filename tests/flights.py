"""Logs of made-up runs, through the real pilot and writer but without a robot.

`python -m tests.flights` remakes the sample logs, through the real loop and the emulators.
"""

import math

import numpy as np

from pilotfish.controller import Pilot
from pilotfish.controller.flightlog.writer import LogWriter
from pilotfish.controller.interfaces import Reading
from pilotfish.controller.profile import load_profile
from pilotfish.controller.runtime.endings import ending
from pilotfish.controller.runtime.tick import Tick
from pilotfish.controller.tasks.cable.measurement import DETECTOR_FIELDS
from pilotfish.firmware_bridge.link import Telemetry
from pilotfish.tools.emulators.lockstep import Rig
from pilotfish.tools.lab import emulate

from .random_policies import random_policy
from .support import SAMPLES

load_profile("auv")  # Its body declares the leak.
DONE = ending("duration")._replace(stop_confirmed=True)
LEAK = ending("leak", "aft probe")._replace(stop_confirmed=True)
HOSTILE = "=1+1 <script>alert(1)</script><img src=x onerror=alert(2)>\"'&"


def pilot_for(robot="auv", seed=0, **profile_changes):
    return Pilot(random_policy(seed, robot, **profile_changes))


def cable_seen(theta=0.0, xg=0.0, found=True):
    fields = {"found": 1, "theta": theta, "xg": xg, "confidence": 0.9}
    fields |= {"x1": 0.5, "y1": 1, "x2": 0.5, "y2": 0}
    return np.array([fields.get(name, 0) * found for name in DETECTOR_FIELDS], np.float32)


def measurement_at(pilot, number):
    if pilot.profile.task == "cable":
        return cable_seen(0.4 * math.sin(number / 9), 0.5 * math.cos(number / 13), number % 17 != 5)
    return np.random.default_rng(number).integers(20, 900, 8).astype(float)


def step(pilot, number, **changes):
    """One tick as the loop makes it. `changes` replace its fields."""
    t_s = number / pilot.rate_hz
    measurement = changes.pop("measurement", measurement_at(pilot, number))
    if changes.get("restarted"):
        pilot.reset()
    asked, state = pilot.task.body.stop, None
    if measurement is not None:
        asked, state = pilot.act(measurement, t_s), pilot.state
    tick = Tick(
        t_s, "driving", pilot.status, False, measurement, state, asked, asked,
        1e-4, 2e-4, 3e-3, Telemetry(t_s, battery_v=16 - t_s / 100), (),
    )._replace(**changes)  # fmt: skip
    pilot.note_sent(tick.sent)
    return tick


def reading_of(pilot, tick, number):
    if pilot.profile.task != "cable":
        return Reading(tick.measurement, tick.t_s, number)
    return Reading(np.full((120, 160, 3), number % 200, np.uint8), tick.t_s, number)


def fly(path, n_ticks=100, pilot=None, script=None, end=DONE, about=None, frames_per_s=1.0):
    """`script(number)` gives that tick's changes. Returns the ticks."""
    pilot = pilot or pilot_for()
    writer = LogWriter(path, pilot, about or {"mode": "policy"}, frames_per_s, wait=True)
    ticks = []
    for number in range(n_ticks):
        ticks.append(step(pilot, number, **((script and script(number)) or {})))
        writer.record(ticks[-1], reading_of(pilot, ticks[-1], number))
    writer.close(end)
    assert writer.problem is None
    return ticks


def drive(path, pilot, duration_s, frames_per_s=1.0, seed=1):
    """The real loop against an emulated robot, whose replies stall once on the way."""
    rig = Rig(emulate(pilot.profile, seed, duration_s))
    writer = LogWriter(path, pilot, {"mode": "policy"}, frames_per_s, wait=True)
    stall_at = round((pilot.profile.safety.countdown_s + duration_s / 3) * pilot.rate_hz)

    class Saboteur:
        def record(self, tick, reading):
            if round(tick.t_s * pilot.rate_hz) == stall_at:
                rig.wire.to_host.stall_until(rig.clock.now_s() + 0.7)

        def close(self, ending):
            pass

    rig.run(pilot, duration_s, [writer] if rig.camera else [writer, Saboteur()])
    return rig


def remake_samples():
    for task, duration_s in (("cable", 3), ("wall", 6)):
        path = SAMPLES / f"{task}-v1.pflog"
        path.unlink(missing_ok=True)
        drive(path, Pilot.load(SAMPLES / f"{task}.pfp"), duration_s, frames_per_s=0.25)


if __name__ == "__main__":
    remake_samples()
