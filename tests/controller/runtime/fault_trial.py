"""One short run of the real loop and link, with a fault thrown in and a watch kept on the wire.

There is no physics and no picture: readings are scripted, and the policy's outputs are wild, so
that only the limits keep its commands in bounds.
"""

import functools
import math
import random

import numpy as np

from pilotfish.controller.interfaces import LinkOptions
from pilotfish.controller.pilot import Pilot
from pilotfish.controller.policy.policy import Policy
from pilotfish.controller.profile import load_profile
from pilotfish.controller.runtime.session import Session
from pilotfish.controller.runtime.supervisor import Plan
from pilotfish.controller.tasks.cable.measurement import CONFIDENCE, FOUND
from pilotfish.firmware_bridge.ardusub.wire import Parser
from pilotfish.firmware_bridge.errors import LinkError
from pilotfish.tools.emulators.devices.ardusub.device import ArduSubDevice
from pilotfish.tools.emulators.devices.ardusub.station import AT_REST, GroundStation
from pilotfish.tools.emulators.devices.board import BoardDevice
from pilotfish.tools.emulators.devices.epuck import EpuckDevice
from pilotfish.tools.emulators.devices.forces import shares_of_full
from pilotfish.tools.emulators.devices.maestro import MaestroDevice
from pilotfish.tools.emulators.lockstep import LockstepCamera
from pilotfish.tools.emulators.wire import LockstepClock, Wire
from tests.firmware_bridge.ardusub.rig import sticks_of

ROBOTS = ("epuck", "auv", "auv-arduino", "auv6", "bluerov2")
LATENCY_S = 0.002
VERSIONS = (4, 5, 6), (4, 0, 2), (4, 7, 0)
"""Of ArduSub, by seed. The oldest can drive only two axes."""
SHARE_TOLERANCE = 0.01
"""Outputs are whole numbers on the wire. A step between two of them has two roundings."""


class InjectedError(Exception):
    pass


@functools.cache
def idle_policy(robot, has_two_axes=False):
    """Only waits are shortened: the limits that decide how soon it stops are the built-in ones."""
    profile = load_profile(robot).basic() if has_two_axes else load_profile(robot)
    n_axes = len(profile.axes)
    profile = profile.replace(
        link={"arming_hold_s": 0.2},
        limits={"max_command": (0.6, 0.5, 0.4, 0.7)[:n_axes], "slew_per_s": (3, 4, 2, 3)[:n_axes]},
        safety={"countdown_s": 0.2, "patience_s": 3, "lock_timeout_s": 3},
    )
    if robot == "bluerov2" and not profile.safety.min_battery_v:
        profile = profile.replace(safety={"min_battery_v": 12})
    if robot in ("auv", "auv-arduino"):
        lift = {"channel": 4, "vertical": True, "trim_n": -10}
        profile = profile.replace(thrusters=[*profile.thrusters, lift])
    return Policy.idle(profile)


class WildPilot(Pilot):
    def __init__(self, policy, rng):
        super().__init__(policy)
        self.sees_cable = True
        self._rng = rng
        self._drive, self.steering.drive = self.steering.drive, self._drive_wildly

    def measure(self, reading, **others):
        if self.profile.task == "wall":
            return super().measure(reading)
        measurement = np.zeros(len(self.task.measurement_names(self.profile)))
        measurement[[FOUND, CONFIDENCE]] = self.sees_cable
        return measurement

    def _drive_wildly(self, outputs, elapsed_s):
        wild = [self._rng.uniform(0.3, 3), *(self._rng.uniform(-3, 3) for _ in self.axes[1:])]
        return self._drive(np.array(wild, np.float32), elapsed_s)


class Electronics:
    """A robot's device, what its motors do, and what the host's undamaged bytes ask of them."""

    def __init__(self, profile, seed):
        self._profile = profile
        self.device, self._twin = self._make(seed), self._make(seed)

    def asked(self, data):
        self._twin.feed(data, 0.0)
        self._twin.advance(0.0)
        return [self._shares(self._twin.outputs)]


class Wheels(Electronics):
    def _make(self, seed):
        return EpuckDevice(("epuck2", "epuck1", "epuck1_btcom")[seed % 3])

    def _shares(self, outputs):
        return tuple(speed / self._profile.wheels.max_steps_per_s for speed in outputs)

    def turning(self):
        return any(self.device.outputs)


class Thrusters(Electronics):
    def _make(self, seed):
        if self._profile.link.kind == "board":
            device = BoardDevice()
            device.depth_m = 2.0 if "heave" in self._profile.axes else None
            return device
        return MaestroDevice(6, home_us=(1500, 0)[seed % 2])

    def _shares(self, outputs):
        channels = [thruster.channel for thruster in self._profile.thrusters]
        others = {us for channel, us in enumerate(outputs) if channel not in channels}
        assert others <= {0, 1500}, "a channel outside the profile was written"
        return shares_of_full(self._profile, outputs)

    def turning(self):
        return any(us and abs(us - 1500) > 25 for us in self.device.outputs)


class Autopilot:
    def __init__(self, profile, seed):
        self.device = ArduSubDevice(profile, VERSIONS[seed % 3])
        self.device.station = GroundStation(AT_REST if seed % 4 == 3 else None)
        self.device.parameters["LEAK1_PIN"] = -1  # It spares each run the wait.
        self._parser, self._twin = Parser(), ArduSubDevice(profile, VERSIONS[seed % 3])
        self._twin.autopilot.armed = True

    def asked(self, data):
        for message in self._parser.feed(data):
            if sticks := sticks_of(message):
                assert not getattr(message, "buttons", 0)
                assert len(self._twin.command) == 4 or (sticks.y, sticks.z) == (0, 500)
                axes = 2 * (sticks.z - 500), sticks.r, sticks.x, sticks.y
                self._twin.autopilot.channels_us[2:6] = [1500 + round(axis / 5) for axis in axes]
                yield self._twin.command

    def turning(self):
        return any(self.device.command)


class Trial:
    """`inject(trial)` is called once, between two ticks, soon after the motors have started."""

    def __init__(self, robot, inject, seed, duration_s=1.0):
        self.rng = random.Random(seed)
        self.pilot = WildPilot(idle_policy(robot, robot == "bluerov2" and seed % 3 == 1), self.rng)
        self.profile = self.pilot.profile
        kind = {"epuck": Wheels, "ardusub": Autopilot}.get(self.profile.link.kind, Thrusters)
        self.electronics = kind(self.profile, seed)
        self.device = self.electronics.device
        self.clock = LockstepClock(0.05)
        self.wire = Wire(self.device, self.clock, LATENCY_S, seed)
        self.wire.on_write = self._check_write
        self.camera = None
        if self.profile.task == "cable":
            self.camera = LockstepCamera(self._noise_picture, self.clock)
        self.infrared = lambda: [
            self.rng.randint(0, 40) + level for level in (50, 300, 900, *[9] * 5)
        ]
        self.duration_s = duration_s
        self.ticks = []
        self.ending = self.error = None
        self.turning_at_fault = self.turning_at_end = False
        self.injected_at_s = self.stopped_at_s = self.last_turning_s = None
        self._inject = inject
        self._ticks_to_fault = self.rng.randint(2, 4)
        self._timers = []
        self._asked, self._asked_at_tick = self.pilot.task.body.stop, 0
        self._violations = []
        self.clock.add_stepper(self._step)

    def run(self):
        plan = Plan(self.duration_s)
        session = Session(
            self.pilot, self.wire, self.clock, plan, self.camera, options=LinkOptions(arm=True)
        )
        try:
            session.run(lambda checks: [self])
        except (InjectedError, LinkError) as error:
            self.error = error
        self.turning_at_end = self.electronics.turning()
        assert not self._violations, self._violations
        return self

    def after(self, delay_s, action):
        self._timers.append((self.clock.now_s() + delay_s, action))

    def wait(self, duration_s):
        self.clock.sleep_until(self.clock.now_s() + duration_s)

    def record(self, tick, reading):
        self.ticks.append(tick)
        self._ticks_to_fault -= tick.phase == "driving"
        if self.injected_at_s is None and self._ticks_to_fault == 0:
            self.injected_at_s = self.clock.now_s()
            self.turning_at_fault = self.electronics.turning()
            self._inject(self)

    def close(self, ending):
        self.ending = ending

    def _noise_picture(self):
        return np.frombuffer(self.rng.randbytes(4), np.uint8).reshape(2, 2)

    def _step(self, now_s):
        while due := [timer for timer in self._timers if timer[0] <= now_s]:
            self._timers.remove(due[0])
            due[0][1]()
        if self.injected_at_s is not None:
            if self.electronics.turning():
                self.last_turning_s = now_s
            elif self.stopped_at_s is None:
                self.stopped_at_s = now_s

    def _check_write(self, data):
        """Noted, not raised: the loop would take an exception for one more fault to survive."""
        if self.camera is None:
            self.device.proximity = self.infrared()
        limits = self.profile.limits
        for asked in self.electronics.asked(data):
            elapsed_s = max(len(self.ticks) - self._asked_at_tick, 1) / self.pilot.rate_hz
            if any(asked):
                steps = (abs(new - old) for new, old in zip(asked, self._asked, strict=True))
                if not any(tick.phase == "countdown" for tick in self.ticks):
                    self._violations.append(f"{asked} before any countdown")
                if _exceeds(map(abs, asked), limits.max_command):
                    self._violations.append(f"{asked} is beyond the thrust limit")
                allowed = [slew * elapsed_s + SHARE_TOLERANCE for slew in limits.slew_per_s]
                if _exceeds(steps, allowed):
                    self._violations.append(f"{asked} after {self._asked} is beyond the slew limit")
            self._asked, self._asked_at_tick = asked, len(self.ticks)


def _exceeds(values, limits):
    return not all(
        math.isfinite(value) and value <= limit + SHARE_TOLERANCE
        for value, limit in zip(values, limits, strict=True)
    )
