"""The ArduSub link against the emulated autopilot and its pilot, in simulated time."""

from itertools import pairwise

from pilotfish.controller.drive import make_drive
from pilotfish.controller.profile import load_profile
from pilotfish.firmware_bridge.ardusub_wire import DEPTH_HOLD, NEUTRAL, Axes, Parser
from pilotfish.tools.emulators.ardusub_station import GroundStation
from pilotfish.tools.emulators.ardusub_vehicle import ArduSubDevice
from pilotfish.tools.emulators.wire import LockstepClock, Wire

BLUEROV2 = load_profile("bluerov2")
AHEAD = (0.4, 0.2)
STILL = (0.0, 0.0)
PERIOD_S = 0.1


class Dive:
    def __init__(self, version=(4, 5, 6), joystick=None, step_s=0.01, latency_s=0.001, **settings):
        """`joystick`: None for no ground station, False for one whose joystick is off."""
        self.profile = BLUEROV2.replace(ardusub=settings)
        self.device = ArduSubDevice(BLUEROV2, version)
        if joystick is not None:
            self.device.station = GroundStation() if joystick else GroundStation(None)
        self.station = self.device.station
        self.clock = LockstepClock(step_s)
        self.wire = Wire(self.device, self.clock, latency_s)
        self.sent = []
        parser = Parser()
        self.wire.on_write = lambda data: self.sent.extend(parser.feed(data))

    @property
    def autopilot(self):
        return self.device.autopilot

    def submerge(self):
        """As a pilot leaves it before handing over."""
        self.autopilot.armed, self.autopilot.mode = True, DEPTH_HOLD
        return self

    def connect(self, arm=False, shadow=False):
        self.drive = make_drive(self.profile, self.wire, self.clock, arm, shadow)
        self.link = self.drive.link
        self.checks = dict(self.link.connect())
        return self

    def under_way(self):
        self.connect(arm=True)
        assert self.tick(AHEAD, 1) == {}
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
        return [Axes(m.x, m.y, m.z, m.r) for m in self.sent_of("MANUAL_CONTROL")]

    def orders_sent(self):
        """Arming and modes, but not requests for telemetry."""
        return [m.command for m in self.sent_of("COMMAND_LONG") if m.command in (176, 400)]

    def ends_with_one_neutral(self):
        return self.sticks_sent()[-1] == NEUTRAL != self.sticks_sent()[-2]


def share_of_time_obeyed(latency_s, attends=True, duration_s=3):
    dive = Dive(joystick=True, step_s=0.0005, latency_s=latency_s).submerge().connect()
    if not attends:
        dive.link.wait_until = dive.clock.sleep_until
    dive.tick(AHEAD)
    samples = []
    dive.clock.add_stepper(lambda now_s: samples.append((now_s, dive.device.command != STILL)))
    faults = dive.tick(AHEAD, duration_s)
    spans = pairwise(samples)
    return sum(b - a for (a, obeyed), (b, _) in spans if obeyed) / duration_s, faults
