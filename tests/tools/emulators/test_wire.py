"""The fault tests are worth only as much as the wire's faults are real."""

import pytest

from pilotfish.firmware_bridge.errors import PortError
from pilotfish.tools.emulators.wire import LockstepClock, Wire
from tests.firmware_bridge.rigs import Babbler


class Echo(Babbler):
    def feed(self, data, now_s):
        self._outbox += data


@pytest.fixture
def clock():
    return LockstepClock()


@pytest.fixture
def wire(clock):
    return Wire(Echo(b""), clock, latency_s=0.003)


def echo(wire, data):
    wire.write(data)
    return wire.read(1)


def test_a_read_waits_exactly_as_long_as_it_must(wire, clock):
    assert (echo(wire, b"abc"), clock.now_s()) == (b"abc", pytest.approx(0.006))
    assert (wire.read(0.5), clock.now_s()) == (b"", pytest.approx(0.506))


@pytest.mark.parametrize("lane", ["to_device", "to_host"])
def test_each_fault_strikes_once_at_its_position(wire, clock, lane):
    lane = getattr(wire, lane)
    lane.drop_at(4)
    assert [echo(wire, b"abc"), echo(wire, b"abc")] == [b"abc", b"ac"]
    lane.cut_at(1)
    assert [echo(wire, b"abc"), echo(wire, b"abc")] == [b"a", b"abc"]
    lane.flip_at(2)
    assert int.from_bytes(echo(wire, bytes(3))) in [1 << bit for bit in range(8)]
    lane.delay_at(1, 0.4)
    start_s = clock.now_s()
    assert [echo(wire, b"abc"), echo(wire, b"d")] == [b"a", b"bcd"]
    assert clock.now_s() - start_s == pytest.approx(0.406)


def test_an_unplugged_wire_fails_until_it_is_replugged_and_reopened(wire):
    wire.write(b"lost")
    wire.unplug()
    with pytest.raises(PortError):
        wire.reopen()
    wire.replug()
    with pytest.raises(PortError):
        wire.read(0)
    wire.reopen()
    assert echo(wire, b"back") == b"back"
