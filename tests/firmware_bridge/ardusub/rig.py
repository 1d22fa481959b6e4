"""The ArduSub link against the emulated autopilot and its pilot, in simulated time."""

from itertools import pairwise

from pilotfish.controller.profile import load_profile
from pilotfish.firmware_bridge.ardusub.wire import DEPTH_HOLD, NEUTRAL, Axes, Parser
from pilotfish.tools.emulators.devices.ardusub.device import ArduSubDevice
from pilotfish.tools.emulators.devices.ardusub.station import GroundStation
from pilotfish.tools.emulators.wire import LockstepClock, Wire
from tests.support import make_drive

FOUR_AXES = load_profile("bluerov2")
BLUEROV2 = FOUR_AXES.basic()
AHEAD = (0.4, 0.2)
ASLANT = (*AHEAD, -0.3, 0.2)
STILL = (0.0, 0.0)
PERIOD_S = 0.1


def sticks_of(message):
    if message.get_type() == "MANUAL_CONTROL":
        return Axes(message.x, message.y, message.z, message.r)
    if message.get_type() == "RC_CHANNELS_OVERRIDE" and message.chan5_raw:
        pulses_us = (getattr(message, f"chan{n}_raw") for n in (5, 6, 3, 4))
        x, y, up, r = (0 if us == 0xFFFF else 5 * (us - 1500) for us in pulses_us)
        return Axes(x, y, 500 + up / 2, r)
    return None


class Dive:
    def __init__(
        self,
        version=(4, 5, 6),
        joystick=None,
        step_s=0.01,
        latency_s=0.001,
        robot=BLUEROV2,
        **settings,
    ):
        """`joystick`: None for no ground station, False for one whose joystick is off.

        The vehicle has no leak sensor, and so no wait at its start, until `fit_leak_sensor`.
        """
        self.profile = robot.replace(ardusub=settings)
        self.device = ArduSubDevice(robot, version)
        self.device.parameters["LEAK1_PIN"] = -1
        if joystick is not None:
            self.device.station = GroundStation() if joystick else GroundStation(None)
        self.station = self.device.station
        self.clock = LockstepClock(step_s)
        self.wire = Wire(self.device, self.clock, latency_s)
        self.sent, self.told = [], []
        parser = Parser()
        self.wire.on_write = lambda data: self.sent.extend(parser.feed(data))

    @property
    def autopilot(self):
        return self.device.autopilot

    def submerge(self, mode=DEPTH_HOLD):
        """As a pilot leaves it before handing over."""
        self.autopilot.armed, self.autopilot.mode = True, mode
        return self

    def fit_leak_sensor(self, is_wet=False):
        self.device.parameters["LEAK1_PIN"], self.device.leak = 27, is_wet
        return self

    def connect(self, **options):
        self.drive = make_drive(
            self.profile, self.wire, self.clock, tell=self.told.append, **options
        )
        self.link = self.drive.link
        self.checks = dict(self.link.connect())
        return self

    def under_way(self, **options):
        self.connect(arm=True, **options)
        assert self.tick(ASLANT[: len(self.profile.axes)], 1) == {}
        return self

    def tick(self, command, duration_s=PERIOD_S):
        """Returns the faults of the last tick."""
        outputs = command and self.drive.outputs(command)
        for _ in range(round(duration_s / PERIOD_S)):
            self.telemetry = self.link.exchange(outputs, PERIOD_S)
            self.link.wait_until(self.clock.now_s() + PERIOD_S)
        return dict(self.telemetry.faults)

    def idle(self, duration_s):
        self.clock.sleep_until(self.clock.now_s() + duration_s)

    def sent_of(self, kind):
        return [message for message in self.sent if message.get_type() == kind]

    def sticks_sent(self):
        """Overrides too, as the sticks that would do the same at a gain of one half."""
        return list(filter(None, map(sticks_of, self.sent)))

    def orders_sent(self):
        """Arming and modes, but not requests for telemetry."""
        return [m.command for m in self.sent_of("COMMAND_LONG") if m.command in (176, 400)]

    def ends_with_one_neutral(self):
        return self.sticks_sent()[-1] == NEUTRAL != self.sticks_sent()[-2]


def share_of_time_obeyed(latency_s, duration_s=3, version=(4, 5, 6)):
    dive = Dive(version, joystick=True, step_s=0.001, latency_s=latency_s).submerge().connect()
    dive.tick(AHEAD)
    samples = []
    dive.clock.add_stepper(lambda now_s: samples.append((now_s, dive.device.command != STILL)))
    faults = dive.tick(AHEAD, duration_s)
    spans = pairwise(samples)
    return sum(b - a for (a, obeyed), (b, _) in spans if obeyed) / duration_s, faults
