"""The host's CPU time for one tick, from command to checked reply, without the emulator's."""

import itertools
import time

from pilotfish.controller.profile import load_profile
from pilotfish.tools.emulators.devices.board import BoardDevice
from pilotfish.tools.emulators.devices.epuck import EpuckDevice
from pilotfish.tools.emulators.devices.maestro import MaestroDevice
from pilotfish.tools.emulators.wire import LockstepClock, Wire
from tests.support import make_drive

TICKS = 2000
TWENTY_THRUSTERS = [{"channel": n, "starboard_m": (n - 9.5) / 20} for n in range(20)]


class Tape:
    """A port that records what it reads from another, and can then play that back."""

    def __init__(self, port):
        self.write, self._port, self._reads = port.write, port, []

    def read(self, timeout_s):
        self._reads.append(self._port.read(timeout_s))
        return self._reads[-1]

    def play(self):
        reads = iter(self._reads)
        self.write, self.read = lambda data: None, lambda timeout_s: next(reads)


def microseconds_a_tick(profile, device):
    clock = LockstepClock()
    tape = Tape(Wire(device, clock, latency_s=0))
    for _ in ("record", "play"):
        drive = make_drive(profile.replace(link={"arming_hold_s": 0}), tape, clock)
        drive.link.connect()
        start_s = time.process_time()
        for yaw in itertools.islice(itertools.cycle([-0.3, 0.1, 0.4]), TICKS):
            telemetry = drive.link.exchange(drive.outputs((0.5, yaw)), 0.05)
        elapsed_s = time.process_time() - start_s
        assert not telemetry.faults
        tape.play()
    return elapsed_s / TICKS * 1e6


def main():
    auv = load_profile("auv")
    for name, profile, device in (
        ("e-puck", load_profile("epuck"), EpuckDevice()),
        ("Maestro", auv, MaestroDevice()),
        ("Maestro with CRC", auv.replace(link={"crc": True}), MaestroDevice(crc=True)),
        ("Maestro, 20 thrusters", auv.replace(thrusters=TWENTY_THRUSTERS), MaestroDevice()),
        ("reference board", load_profile("auv-arduino"), BoardDevice()),
    ):
        print(f"{name}: {microseconds_a_tick(profile, device):.0f} us a tick")


if __name__ == "__main__":
    main()
