"""A stand-in for a person: a simple rule, a quarter of a second late, with an unsteady hand."""

from collections import deque

import numpy as np

from pilotfish.controller import Pilot, Policy
from pilotfish.controller.flightlog.writer import LogWriter
from pilotfish.controller.links.ardusub.sticks import Sticks
from pilotfish.firmware_bridge.ardusub.wire import Axes
from pilotfish.tools.emulators.devices.ardusub.station import GroundStation
from pilotfish.tools.emulators.lockstep import Rig
from pilotfish.tools.lab import emulate

REACTION_S = 0.25
TREMOR_S = 0.5


class ScriptedPilot:
    """A `Commander`. It looks at the robot, as a person does, and not at the robot's readings."""

    notes = None

    def __init__(self, robot, seed=0):
        self._robot, self._rng = robot, np.random.default_rng(seed)
        self._rate_hz = robot.profile.control.rate_hz
        self._decided = deque([(0.0, 0.0)] * round(REACTION_S * self._rate_hz + 0.01))
        self._tremor, self._before = 0.0, None

    def command(self, *_):
        fading = 1 / (TREMOR_S * self._rate_hz)
        self._tremor += self._rng.normal() * (2 * fading) ** 0.5 - fading * self._tremor
        is_cable = self._robot.profile.task == "cable"
        self._decided.append(self._along_cable() if is_cable else self._along_wall())
        return self._decided.popleft()

    def _along_cable(self):
        _, theta, xg, _, _ = self._robot.world.exact_measurement()[0].tolist()
        error = 0.6 * theta + 0.5 * xg
        rate = 0 if self._before is None else (error - self._before) * self._rate_hz
        self._before = error
        surge = 0.08 if self._robot.profile.link.kind != "ardusub" else 0.15
        return surge, float(np.clip(error + 0.6 * rate + 0.04 * self._tremor, -1, 1))

    def _along_wall(self):
        """Heads for a point beside the wall, a little way ahead."""
        world = self._robot.world
        *place, heading = world.pose()[0].tolist()
        if self._before is None:
            (corners,) = world.outline(0)
            along_m = np.r_[0, np.hypot(*np.diff(corners, axis=0).T).cumsum()]
            marks_m = np.arange(0, along_m[-1], 0.004)
            self._before = np.column_stack([np.interp(marks_m, along_m, c) for c in corners.T])
        wall = self._before[np.hypot(*(self._before - place).T) < 0.2]
        turns = np.linspace(-1.2, 2.2, 69)
        aims = place + 0.035 * np.column_stack([np.cos(heading + turns), np.sin(heading + turns)])
        clear = np.linalg.norm(aims[:, None] - wall, axis=-1).min(-1, initial=1) > 0.057
        turn = 0.3 * turns[clear.argmax() if clear.any() else -1] + 0.02 * self._tremor
        ahead = 0.4 * max(0.0, 1 - 2 * abs(turn))
        return float(ahead - turn), float(ahead + turn)


def record_in_shadow(path, pilot, duration_s, seed=0, by_policy=False):
    """A `run --shadow` in lockstep, while the person works the ground station's joystick.

    With `by_policy`, that person does as the policy asks.
    """
    rig, sticks = Rig(emulate(pilot.profile, seed, duration_s)), Sticks(pilot.profile)
    person, vehicle = ScriptedPilot(rig.robot, seed), rig.robot.device
    vehicle.station, vehicle.autopilot.armed = GroundStation(), True

    class Hands:
        def record(self, tick, reading):
            offsets_us = sticks.offsets_us(tick.asked if by_policy else person.command())
            x, r, y, up = (
                round(1000 * us / sticks.full_stick_us) for us in (*offsets_us, 0, 0)[:4]
            )
            vehicle.station.sticks = Axes(x=x, y=y, z=500 + up // 2, r=r)

        def close(self, ending):
            pass

    log = LogWriter(path, pilot, {"mode": "shadow"}, 0, wait=True)
    ending = rig.run(pilot, duration_s, [log, Hands()], shadow=True)
    assert ending.ok, ending
    return rig.robot


def record_by_hand(path, profile, duration_s, seed=0):
    """A `run --manual` in lockstep. Returns the emulated robot."""
    pilot, rig = Pilot(Policy.idle(profile), profile), Rig(emulate(profile, seed, duration_s))
    log = LogWriter(path, pilot, {"mode": "manual"}, 0, wait=True)
    ending = rig.run(pilot, duration_s, [log], ScriptedPilot(rig.robot, seed))
    assert ending.ok, ending
    return rig.robot
