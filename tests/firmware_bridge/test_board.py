"""The host's code against the real sketch under simavr, and against the emulated board."""

import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pilotfish.firmware_bridge import board
from pilotfish.firmware_bridge.board import BoardLink, BoardStatus
from pilotfish.firmware_bridge.errors import LinkError
from pilotfish.firmware_bridge.framing import FrameReader, encode_frame
from pilotfish.tools.emulators.devices.board import BoardDevice
from pilotfish.tools.emulators.wire import LockstepClock, Wire
from tests.firmware_bridge.rigs import Babbler, fault_names, wait
from tests.firmware_bridge.simulated_uno import CYCLES_PER_S, CYCLES_PER_US, SimulatedUno, build

NEUTRAL = [1500] * 8
TOLERANCE_US = 12
"""Another interrupt can hold up a falling edge. The ESCs' dead band is 25 µs."""


def about(pulses_us):
    return pytest.approx(pulses_us, abs=TOLERANCE_US)


@pytest.fixture(scope="session")
def binaries(tmp_path_factory):
    return build(tmp_path_factory.mktemp("sketch"))


@pytest.fixture
def uno(binaries):
    return SimulatedUno(*binaries)


@pytest.fixture(params=["sketch", "emulated"])
def device(request):
    return request.getfixturevalue("uno") if request.param == "sketch" else BoardDevice()


def rig(device, channels=(0, 1), **settings):
    clock = LockstepClock(0.002)
    wire = Wire(device, clock)
    return BoardLink(wire, clock, channels, **{"arming_hold_s": 0} | settings), wire, clock


def driving(device):
    link, wire, clock = rig(device)
    link.connect()
    link.exchange((1700, 1300), 0.05)
    wait(clock, 0.025)
    assert device.outputs == about([1700, 1300, *NEUTRAL[2:]])
    return link, wire, clock


def frame(kind, sequence, pulses_us=None, version=1):
    body = board.PULSES.pack(*pulses_us) if pulses_us else b""
    return encode_frame(board.HEADER.pack(version, kind, sequence) + body)


def test_the_sketch_boots_at_neutral_at_50_hz(uno):
    uno.advance(0.15)
    for pulses in uno.pulses:
        assert pulses[0][0] < 0.021 * CYCLES_PER_S
        assert [cycles / CYCLES_PER_US for _, cycles in pulses] == about([1500] * len(pulses))
        assert (pulses[5][0] - pulses[0][0]) / 5 == pytest.approx(CYCLES_PER_S / 50, rel=1e-3)


def test_the_sketchs_pulses_hold_their_width_under_traffic(uno):
    wanted_us = [1000, 1100, 1475, 1500, 1525, 1777, 1900, 2000]
    link, _, clock = rig(uno, range(8))
    link.connect()
    start = uno.cycle_at(clock.now_s() + 0.03)
    for _ in range(40):
        link.exchange(wanted_us, 0.05)
    for pulse_us, pulses in zip(wanted_us, uno.pulses, strict=True):
        widths_us = sorted(cycles / CYCLES_PER_US for at, cycles in pulses if at > start)
        assert len(widths_us) > 10
        assert widths_us == about([pulse_us] * len(widths_us))
        assert widths_us[len(widths_us) // 2] == pytest.approx(pulse_us, abs=2)


@pytest.mark.parametrize("noise", ["silence", "random bytes", "an old frame"])
def test_the_sketchs_watchdog_in_cycles(uno, noise):
    link, wire, clock = rig(uno, range(8))
    link.connect()
    written = []
    wire.on_write = written.append
    sent_at = uno.cycle_at(clock.now_s())
    link.exchange([1900] * 8, 0.05)
    rng = random.Random(1)
    for _ in range(30):
        wire.write({"silence": b"", "random bytes": rng.randbytes(100)}.get(noise, written[0]))
        wait(clock, 0.01)
    # One of the eight channels starts a pulse every 2.5 ms, and the frame took 4 ms to arrive.
    last_thrust_at = max(at for each in uno.pulses for at, cycles in each if cycles > 1600 * 16)
    assert 0.25 * CYCLES_PER_S <= last_thrust_at - sent_at <= 0.256 * CYCLES_PER_S
    assert uno.outputs == about(NEUTRAL)


def test_after_the_watchdog_only_a_stop_lets_it_drive_again(device):
    link, _, clock = driving(device)
    wait(clock, 0.26)
    assert fault_names(link.exchange((1700, 1700), 0.05)) == ["failsafe"]
    wait(clock, 0.025)
    assert device.outputs == about(NEUTRAL)
    link.connect()
    assert not link.exchange((1700, 1700), 0.05).faults
    wait(clock, 0.025)
    assert device.outputs[0] == about(1700)


def test_a_reboot_ends_the_driving_and_the_escs_get_their_hold_again(device):
    link, _, clock = rig(device, arming_hold_s=0.3)
    link.connect()
    assert clock.now_s() >= 0.3
    start_s = clock.now_s()
    link.connect()
    assert clock.now_s() - start_s < 0.02
    device.reboot(start_s := clock.now_s())
    assert fault_names(link.exchange((1700, 1700), 0.05)) == ["kill_forgotten"]
    wait(clock, 0.025)
    assert device.outputs == about(NEUTRAL)
    link.connect()
    assert clock.now_s() - start_s >= 0.3


def test_a_kill_while_usb_was_out_is_not_forgotten_when_it_returns(device):
    link, wire, clock = driving(device)
    wire.unplug()
    for is_open in (True, False):
        device.kill_switch = is_open
        wait(clock, 0.1)
    wire.replug()
    wire.reopen()
    link.connect()
    for _ in range(5):
        assert fault_names(link.exchange((1700, 1700), 0.05)) == ["kill_forgotten"]
        wait(clock, 0.025)
        assert device.outputs == about(NEUTRAL)


def test_the_kill_switch_stops_it_without_the_host_and_closing_it_starts_nothing(device):
    link, _, clock = driving(device)
    device.kill_switch = True
    wait(clock, 0.025)
    assert device.outputs == about(NEUTRAL)
    assert link.stop()
    device.kill_switch = False
    assert fault_names(link.exchange((1700, 1700), 0.05)) == ["kill_switch"]
    wait(clock, 0.025)
    assert device.outputs == about(NEUTRAL)


def test_a_kill_outlasts_a_reconnect_and_only_a_new_run_clears_it(device):
    link, wire, clock = driving(device)
    for is_open in (True, False):
        device.kill_switch = is_open
        wait(clock, 0.025)
    assert link.stop() and link.connect()
    assert fault_names(link.exchange((1700, 1700), 0.05)) == ["kill_switch"]
    new_run = board.BoardLink(wire, clock, (0, 1), arming_hold_s=0)
    new_run.connect()
    assert fault_names(new_run.exchange((1700, 1700), 0.05)) == []


def test_battery_and_leak_are_reported(device):
    link, _, _ = driving(device)
    device.battery_v, device.leak = 12.3, True
    telemetry = link.exchange(None, 0.05)
    assert telemetry.battery_v == pytest.approx(12.3, abs=0.1)
    assert fault_names(telemetry) == ["leak"]


def test_the_stop_bytes_work_after_a_frame_cut_anywhere(device):
    link, wire, clock = driving(device)
    for position in range(len(frame(board.DRIVE, 1, NEUTRAL))):
        link.exchange((1700, 1300), 0.05)
        wire.to_device.cut_at(position)
        link.exchange((1800, 1200), 0)
        wire.write(link.stop_bytes())
        wait(clock, 0.032)
        assert device.outputs == about(NEUTRAL)


def test_the_emulated_board_answers_as_the_sketch_does(uno):
    rng = random.Random(2)
    devices = [(each, FrameReader(64)) for each in (uno, BoardDevice())]
    now_s, sequence, seen = 0.0, 65_500, set()
    for _ in range(100):
        sequence = (sequence + rng.choice([1, 1, 1, 5, 0, -2])) % 65_536
        pulses_us = [rng.choice([0, rng.randint(980, 2020)]) for _ in range(8)]
        data = rng.choices(
            [
                frame(board.DRIVE, sequence, pulses_us),
                frame(board.STOP, sequence),
                frame(rng.randrange(5), sequence, rng.choice([None, pulses_us]), rng.randrange(3)),
                frame(board.DRIVE, sequence, pulses_us)[: rng.randrange(25)],
                rng.randbytes(rng.randrange(80)) + b"\0",
            ],
            [10, 2, 3, 1, 1],
        )[0]
        kill_switch = rng.random() < 0.03
        answers = []
        for each, frames in devices:
            each.kill_switch = kill_switch
            each.feed(data, now_s + 0.001)
            statuses = map(BoardStatus.parse, frames.feed(each.advance(now_s + 0.015)))
            answers.append([status._replace(battery_v=0, uptime_s=0) for status in statuses])
        assert answers[0] == answers[1]
        seen |= {status.flags for status in answers[0]}
        now_s += 0.015
    assert seen >= {0, board.RESTARTED, board.KILLED}


def test_no_flipped_bit_reaches_the_motors():
    device = BoardDevice()
    device.feed(frame(board.STOP, 0), 0)
    good = frame(board.DRIVE, 1, [1700] * 8)
    for bit in range(8 * len(good)):
        damaged = bytearray(good)
        damaged[bit // 8] ^= 1 << bit % 8
        device.feed(b"\0\1" + bytes(damaged[1:]) + b"\0" if bit < 8 else bytes(damaged), 0)
        assert device.outputs == NEUTRAL


def test_it_shakes_hands_with_a_board_that_loses_its_first_bytes():
    link, _, clock = rig(BoardDevice(boot_s=3.0))
    link.connect()
    assert 3.0 < clock.now_s() < 3.3


def test_a_stop_that_is_not_heard_is_not_confirmed():
    link, wire, _ = driving(BoardDevice())
    wire.to_device.drop_share = 1
    assert not link.stop()
    wire.unplug()
    assert not link.stop()


@pytest.mark.parametrize(
    ("says", "stage", "words"),
    [
        (b"", "link", "No bytes"),
        (b"Hello, world\r\n", "link", "Bytes but no frames"),
        (frame(board.STATUS, 1, version=2), "firmware", "protocol 2"),
    ],
)
def test_the_wrong_board_is_named(says, stage, words):
    with pytest.raises(LinkError, match=words) as refusal:
        rig(Babbler(says))[0].connect()
    assert refusal.value.stage == stage


def test_a_rate_that_would_trip_the_watchdog_is_refused():
    with pytest.raises(LinkError, match="rate_hz"):
        rig(BoardDevice(), period_s=0.25)[0].connect()


@given(st.lists(st.binary(max_size=80) | st.binary(min_size=1, max_size=40).map(encode_frame)))
def test_random_frames_never_raise(pieces):
    device = BoardDevice()
    link, wire, clock = rig(device)
    for piece in pieces:
        device.feed(piece, clock.now_s())
        wire.to_host.put(piece, clock.now_s())
        link.exchange(None, 0.01)
    assert link.stop()
