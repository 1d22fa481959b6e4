"""The greeting on every emulated robot, after every cut of all that its driver sends."""

from functools import cache

import pytest

from pilotfish.controller.profile import load_profile
from pilotfish.firmware_bridge.transfer.client import GREETING, Client, NoAnswerError
from pilotfish.tools.emulators.devices.ardusub.device import ArduSubDevice
from pilotfish.tools.emulators.devices.board import BoardDevice
from pilotfish.tools.emulators.devices.epuck import FIRMWARES, EpuckDevice
from pilotfish.tools.emulators.devices.maestro import MaestroDevice
from pilotfish.tools.emulators.wire import LockstepClock, Wire
from tests.support import make_drive

EPUCK_BYTE_S = 10 / 115_200
DEVICES = {
    "epuck": EpuckDevice,
    "auv": MaestroDevice,
    "auv-arduino": BoardDevice,
    "bluerov2": lambda: ArduSubDevice(load_profile("bluerov2")),
}


def connected(robot):
    clock = LockstepClock(0.05)
    wire = Wire(DEVICES[robot](), clock)
    return make_drive(load_profile(robot), wire, clock, arm=True), wire, clock


@cache
def half_sent(robot):
    """Every start of every write, from connecting through driving to stopping."""
    drive, wire, _ = connected(robot)
    writes = []
    wire.on_write = writes.append
    drive.link.connect()
    for command in [(0.3, -0.2), (-1.0, 1.0)]:
        drive.link.exchange(drive.outputs(command), 0.05)
    drive.link.stop()
    return sorted({data[:cut] for data in writes for cut in range(len(data) + 1)})


def outputs_during(device, before, greeting=GREETING, now_s=0.0):
    """As they were before the greeting, and after each of its bytes."""
    device.feed(before, now_s)
    outputs = [acting(device)]
    for byte in greeting:
        device.feed(bytes([byte]), now_s)
        outputs.append(acting(device))
    return outputs


def acting(device):
    """ArduSub acts on its input only at its next read, so there the input itself is watched."""
    return tuple(device.autopilot.overrides_us if hasattr(device, "autopilot") else device.outputs)


@pytest.mark.parametrize("robot", DEVICES)
def test_a_robot_at_rest_gets_only_greetings_and_never_stirs(robot):
    _, wire, clock = connected(robot)
    writes, at_rest = [], acting(wire.device)
    wire.on_write = writes.append
    with pytest.raises(NoAnswerError):
        Client(wire, 3.0, clock=clock)
    assert set(writes) == {GREETING}
    assert set(outputs_during(wire.device, b"", 2 * GREETING, clock.now_s())) == {at_rest}


@pytest.mark.parametrize("firmware", FIRMWARES)
def test_an_epuck_ends_stopped_whatever_was_half_sent(firmware):
    typed = b"D,1000,-1000\r\n"
    by_others = [typed[:cut] for cut in range(len(typed) + 1)]
    by_others += [bytes([opcode]) for opcode in range(0x80, 0x100)]
    for before in half_sent("epuck") + by_others:
        epuck = EpuckDevice(firmware)
        outputs = outputs_during(epuck, before, 2 * GREETING)
        assert set(outputs[len(GREETING) :]) == {(0, 0)} and not epuck.avoiding, before
    assert len(GREETING) * EPUCK_BYTE_S < 0.004


@pytest.mark.parametrize("home_us", [1500.0, 0.0, None])
def test_a_maestro_never_completes_a_half_sent_target(home_us):
    for before in half_sent("auv"):
        first, *later = outputs_during(MaestroDevice(home_us=home_us), before)
        assert set(later) <= {first, (home_us,) * len(first)}, before


def test_plain_zeros_would_not_be_harmless():
    assert outputs_during(EpuckDevice(), b"\xbc\x2c\x01", bytes(40))[-1] == (300, 0)
    assert outputs_during(MaestroDevice(home_us=None), b"\x84\x00\x70", bytes(40))[-1][0] == 992


def about_to_drive(robot):
    """A device that is connected and armed, the bytes of a full command, and the time."""
    drive, wire, clock = connected(robot)
    drive.link.connect()
    writes = []
    wire.write = writes.append
    drive.link.exchange(drive.outputs((1.0, 1.0)), 0.0)
    return wire.device, b"".join(writes), clock.now_s()


@pytest.mark.parametrize("robot", ["auv-arduino", "bluerov2"])
def test_a_live_checksummed_link_obeys_no_half_sent_command(robot):
    device, command, now_s = about_to_drive(robot)
    at_rest = acting(device)
    assert outputs_during(device, command, b"", now_s) != [at_rest]
    for cut in range(len(command)):
        device, command, now_s = about_to_drive(robot)
        first, *later = outputs_during(device, command[:cut], 2 * GREETING, now_s)
        assert set(later) == {first}, cut
