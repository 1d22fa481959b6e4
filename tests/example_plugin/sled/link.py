"""The link. This runs on the robot.

The host sends a line of three speeds in percent. The sled answers with those that it took, the
beacon's place and its heading.
"""

from pilotfish.controller.interfaces import LinkKind
from pilotfish.firmware_bridge.errors import LinkError, PortError
from pilotfish.firmware_bridge.link import Telemetry
from pilotfish.firmware_bridge.plain_link import PlainLink

ANSWER_S = 0.3
STOP = b"\n0 0 0\n"
"""The first newline ends any line that was half sent."""


class LineLink(PlainLink):
    def connect(self):
        if not self.stop():
            raise LinkError("The sled does not answer. Check its power and the port.")
        return [self._measure_round_trip(self.stop)]

    def exchange(self, outputs, timeout_s):
        line = "{} {} {}\n".format(*map(round, outputs or (0, 0, 0)))
        readings = self._ask(line.encode(), timeout_s)
        return Telemetry(self._heard_at_s, other=readings)

    def stop(self):
        try:
            self._ask(STOP, ANSWER_S)
        except PortError:
            return False
        return self._is_at_rest

    def stop_bytes(self):
        return STOP

    def _ask(self, line, timeout_s):
        deadline_s, received = self._clock.now_s() + timeout_s, b""
        self._port.read(0)  # A late answer is not to this line.
        self._is_at_rest = False
        self._port.write(line)
        while not received.endswith(b"\n") and self._clock.now_s() < deadline_s:
            received += self._read_until(deadline_s)
        try:
            *speeds, ahead_m, right_m, heading_rad = map(float, received.splitlines()[-1].split())
        except (ValueError, IndexError):
            return None
        self._heard_at_s, self._is_at_rest = self._clock.now_s(), speeds == [0, 0, 0]
        return {"beacon": (ahead_m, right_m), "heading_rad": (heading_rad,)}


class SledDrive:
    def __init__(self, link):
        self.link = link

    def outputs(self, command):
        return [100 * share for share in command]

    def motor_tests(self):
        return [("the sled rolls ahead", self.outputs((0.1, 0, 0)))]


class LineKind(LinkKind):
    bodies = ("sled",)
    emulator = "sled.lab:SledElectronics"

    def open(self, profile, port, clock, options):
        return SledDrive(LineLink(port, clock))


LINK = LineKind()
