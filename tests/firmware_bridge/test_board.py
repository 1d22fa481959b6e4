"""The host's code against the real sketch under simavr, and against the emulated board."""

import random
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pilotfish.controller.faults import HOLD, fault_named, gravest
from pilotfish.controller.interfaces import LinkOptions
from pilotfish.controller.profile import load_profile
from pilotfish.controller.runtime.connection import Connection
from pilotfish.controller.runtime.health import Health
from pilotfish.firmware_bridge import board
from pilotfish.firmware_bridge.board import BoardLink, BoardStatus, GaugeState
from pilotfish.firmware_bridge.errors import LinkError
from pilotfish.firmware_bridge.framing import FrameReader, encode_frame
from pilotfish.tools.emulators.devices.board import BoardDevice, BoardElectronics
from pilotfish.tools.emulators.wire import LockstepClock, Wire
from tests.firmware_bridge.rigs import Babbler, fault_names, wait
from tests.firmware_bridge.simulated_ms5837 import TROUBLES, compensate
from tests.firmware_bridge.simulated_uno import (
    CYCLES_PER_S,
    CYCLES_PER_US,
    PROTOCOL_1_SKETCH,
    SimulatedUno,
    build,
)

NEUTRAL = [1500] * 8
READING_S = 0.12
"""By then a board with a gauge has its first reading."""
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


@pytest.fixture(scope="session")
def older_binaries(tmp_path_factory):
    return build(tmp_path_factory.mktemp("older_sketch"), PROTOCOL_1_SKETCH)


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


def frame(kind, sequence, pulses_us=None, version=board.PROTOCOL_VERSION):
    body = board.PULSES.pack(*pulses_us) if pulses_us else b""
    return encode_frame(board.HEADER.pack(version, kind, sequence) + body)


def test_the_sketch_boots_at_neutral_at_50_hz(uno):
    uno.advance(0.15)
    for pulses in uno.pulses:
        assert pulses[0][0] < 0.021 * CYCLES_PER_S
        assert [cycles / CYCLES_PER_US for _, cycles in pulses] == about([1500] * len(pulses))
        assert (pulses[5][0] - pulses[0][0]) / 5 == pytest.approx(CYCLES_PER_S / 50, rel=1e-3)


@pytest.mark.parametrize("trouble", [None, *TROUBLES])
def test_the_sketchs_pulses_hold_their_width_under_traffic(uno, trouble):
    uno.depth_m = 2.0
    wanted_us = [1000, 1100, 1475, 1500, 1525, 1777, 1900, 2000]
    link, _, clock = rig(uno, range(8))
    link.connect()
    uno.gauge.suffer(trouble)
    start = uno.cycle_at(clock.now_s() + 0.03)
    for _ in range(40):
        link.exchange(wanted_us, 0.05)
    for pulse_us, pulses in zip(wanted_us, uno.pulses, strict=True):
        widths_us = sorted(cycles / CYCLES_PER_US for at, cycles in pulses if at > start)
        assert len(widths_us) > 10
        assert widths_us == about([pulse_us] * len(widths_us))
        assert widths_us[len(widths_us) // 2] == pytest.approx(pulse_us, abs=2)


@pytest.mark.parametrize(
    ("noise", "trouble"),
    [
        *((noise, None) for noise in ("silence", "random bytes", "an old frame")),
        *(("silence", trouble) for trouble in TROUBLES),
    ],
)
def test_the_sketchs_watchdog_in_cycles(uno, noise, trouble):
    uno.depth_m = 2.0
    link, wire, clock = rig(uno, range(8))
    link.connect()
    uno.gauge.suffer(trouble)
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
                frame(rng.randrange(5), sequence, rng.choice([None, pulses_us]), rng.randrange(4)),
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
        (frame(board.STATUS, 1, version=3), "firmware", "newer sketch: it speaks protocol 3"),
        (frame(board.STOP, 1, version=1), "link", "Bytes but no frames"),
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


# Other versions


def test_an_older_sketch_is_named_at_once_and_its_stop_is_confirmed(older_binaries):
    link, _, clock = rig(SimulatedUno(*older_binaries))
    with pytest.raises(LinkError, match=r"older sketch.*protocol 1.*Upload the new one") as refusal:
        link.connect()
    assert refusal.value.stage == "firmware" and clock.now_s() < 0.1
    assert link.stop() and link.stop_doubt() is None
    with pytest.raises(LinkError, match="older sketch"):
        link.connect()


@pytest.mark.parametrize("way", ["connect", "stop", "stop_bytes"])
def test_an_older_sketch_that_was_left_driving_stops_before_its_watchdog(older_binaries, way):
    uno = SimulatedUno(*older_binaries)
    link, wire, clock = rig(uno)
    wire.write(frame(board.BEGIN, 1, version=1) + frame(board.DRIVE, 2, [1700] * 8, version=1))
    wait(clock, 0.035)
    assert uno.outputs == about([1700] * 8)
    wire.read(0)
    if way == "connect":
        with pytest.raises(LinkError, match="older sketch"):
            link.connect()
    elif way == "stop":
        assert link.stop()
    else:
        wire.write(link.stop_bytes())
    wait(clock, 0.03)
    assert uno.outputs == about(NEUTRAL) and clock.now_s() < 0.1


@pytest.mark.parametrize("version", [1, 3])
def test_a_host_of_another_version_can_stop_it_but_not_drive_it(device, version):
    _, wire, clock = driving(device)
    wire.write(frame(board.STOP, 0, version=version) + frame(board.DRIVE, 1, [1700] * 8, version))
    wait(clock, 0.035)
    assert device.outputs == about(NEUTRAL)


# The depth gauge


def statuses(device, start_s, duration_s):
    """The answers to a STOP every 10 ms."""
    frames, payloads = FrameReader(64), []
    for tick in range(round(duration_s / 0.01)):
        device.feed(frame(board.STOP, tick), start_s + tick * 0.01)
        payloads += frames.feed(device.advance(start_s + tick * 0.01 + 0.009))
    return [BoardStatus.parse(payload) for payload in payloads]


def telemetries(link, clock, duration_s):
    """One every 20 ms."""
    start_s, found = clock.now_s(), []
    for tick in range(round(duration_s / 0.02)):
        clock.sleep_until(start_s + 0.02 * tick)
        found.append(link.exchange(None, 0.016))
    return found


def gauged(device, depth_m=2.0, **settings):
    device.depth_m = depth_m
    link, wire, clock = rig(device, **settings)
    link.connect()
    return link, wire, clock


def test_the_data_sheets_worked_example(uno):
    uno.gauge.is_plugged = True
    status = statuses(uno, READING_S, 0.01)[-1]
    assert status[-3:] == (GaugeState.GOOD, 399_980, 19.81)


@pytest.mark.parametrize(
    ("pressure_pa", "temperature_c"),
    [(400_000, 2), (2_900_000, 2), (2_900_000, -19), (101_325, 80)],
)
def test_the_second_order_is_applied(uno, pressure_pa, temperature_c):
    uno.gauge.is_plugged = True
    uno.gauge.expose_to(pressure_pa, temperature_c)
    first_order_pa, _ = compensate(uno.gauge.d1, uno.gauge.d2, second_order=False)
    assert abs(first_order_pa - pressure_pa) > 50
    status = statuses(uno, READING_S, 0.01)[-1]
    assert status.pressure_pa == pytest.approx(pressure_pa, abs=10)
    assert status.temperature_c == pytest.approx(temperature_c, abs=0.015)


@pytest.mark.parametrize(("word", "bit"), [(0, 13), (0, 5), (1, 15), (6, 0)])
def test_a_prom_that_fails_its_crc_gives_no_pressure(uno, word, bit):
    uno.gauge.is_plugged = True
    uno.gauge.prom[word] ^= 1 << bit
    assert {each[-3:] for each in statuses(uno, 0.04, 0.08)} == {(GaugeState.BAD_PROM, 0, 0)}


@pytest.mark.parametrize(
    "conversions",
    [
        {"d1": 0},
        {"d1": 0xFFFFFF},
        {"d1": 4_370_000},
        {"d1": 9_000_000},
        {"d2": 1},
        {"d2": 9_500_000},
    ],
    ids=str,
)
def test_an_impossible_conversion_gives_no_pressure(uno, conversions):
    for name, value in {"is_plugged": True, **conversions}.items():
        setattr(uno.gauge, name, value)
    assert {each[-3:] for each in statuses(uno, 0.1, 0.04)} == {(GaugeState.IMPLAUSIBLE, 0, 0)}


def test_one_wild_conversion_is_reported_as_no_reading(uno):
    uno.gauge.is_plugged = True
    uno.advance(READING_S)
    uno.gauge.next_d1_error = 1 << 18
    seen = [each[-3:-1] for each in statuses(uno, READING_S, 0.15)]
    assert set(seen) == {(GaugeState.GOOD, 399_980), (GaugeState.IMPLAUSIBLE, 0)}
    assert seen[-1][0] == GaugeState.GOOD


@pytest.mark.parametrize("bit", [3, 12])
@pytest.mark.parametrize("cut", ["unplug_at_d1_bit", "stick_sda_at_d1_bit", "stick_scl_at_d1_bit"])
def test_a_reading_cut_short_is_never_reported_and_the_bus_is_freed(uno, cut, bit):
    uno.gauge.is_plugged = True
    uno.advance(READING_S)
    setattr(uno.gauge, cut, bit)
    during = statuses(uno, READING_S, 0.05)
    uno.gauge.suffer(None)
    after = statuses(uno, READING_S + 0.05, 0.16)
    assert {each.pressure_pa for each in during + after} == {399_980, 0}
    assert (during[-1].pressure_pa, after[-1].pressure_pa) == (0, 399_980)


def test_a_reading_that_a_flood_of_frames_has_let_age_is_not_reported(uno):
    uno.gauge.is_plugged = True
    uno.feed(frame(board.STOP, 0) * 300, READING_S)
    answers = [
        BoardStatus.parse(each) for each in FrameReader(64).feed(uno.advance(READING_S + 0.3))
    ]
    assert {each[-3:-1] for each in answers} == {(GaugeState.GOOD, 399_980), (GaugeState.STALE, 0)}


def test_over_twenty_fresh_readings_a_second_reach_the_host(uno):
    link, _, clock = gauged(uno)
    depths_m, end_s = set(), clock.now_s() + 0.5
    while clock.now_s() < end_s:
        uno.gauge.d1 += 100
        depths_m.add(link.exchange(None, 0.016).depth_m)
        wait(clock, 0.01)
    assert None not in depths_m and len(depths_m) > 10


@pytest.mark.parametrize("depth_m", [None, -8.0, -0.1, 3.456, 280.0, 295.0])
def test_the_emulated_gauge_answers_as_the_sketchs_does(uno, depth_m):
    answers = []
    for each in (uno, BoardDevice()):
        each.depth_m = depth_m
        answers.append(statuses(each, 0.03, 0.01) + statuses(each, READING_S, 0.01))
    for real, emulated in zip(*answers, strict=True):
        assert real.gauge == emulated.gauge
        assert real.pressure_pa == pytest.approx(emulated.pressure_pa, abs=10)
        assert real.temperature_c == pytest.approx(emulated.temperature_c, abs=0.015)


@pytest.mark.parametrize(
    ("trouble", "words"),
    [("unplugged", "nothing answers"), ("SDA stuck", "held low"), ("SCL stuck", "held low")],
)
def test_a_gauge_in_trouble_holds_the_run_and_not_the_kill_switch(uno, trouble, words):
    link, _, clock = gauged(uno)
    uno.gauge.suffer(trouble)
    link.exchange((1700, 1300), 0.05)
    wait(clock, 0.025)
    telemetry = link.exchange((1700, 1300), 0.05)
    assert telemetry.depth_m is None and words in dict(telemetry.faults)["gauge_lost"]
    assert uno.outputs[:2] == about([1700, 1300])
    uno.kill_switch = True
    wait(clock, 0.025)
    assert uno.outputs == about(NEUTRAL)
    uno.gauge.suffer(None)
    telemetry = telemetries(link, clock, 0.18)[-1]
    assert telemetry.depth_m == pytest.approx(2.0, abs=0.002)
    assert fault_names(telemetry) == ["kill_switch"]


def test_a_gauge_that_comes_back_at_another_depth_never_gives_the_old_one(device):
    link, _, clock = gauged(device, needs_gauge=True)
    device.depth_m = None
    wait(clock, 0.03)
    link.connect()
    assert "depth_m" in link.measured
    assert fault_names(link.exchange(None, 0.05)) == ["gauge_lost"]
    device.depth_m = 2.3
    found = telemetries(link, clock, 0.18)
    assert {each.depth_m and round(each.depth_m, 2) for each in found} - {None} == {2.3}
    assert not found[-1].faults


def test_without_a_gauge_two_axes_run_and_one_plugged_in_later_counts(device):
    link, _, clock = gauged(device, None)
    assert link.measured == ("battery_v",)
    telemetry = link.exchange(None, 0.05)
    assert (telemetry.depth_m, telemetry.faults) == (None, ())
    device.depth_m = 1.0
    assert telemetries(link, clock, 0.18)[-1].depth_m == pytest.approx(1.0, abs=0.002)
    device.depth_m = None
    assert fault_names(telemetries(link, clock, 0.06)[-1]) == ["gauge_lost"]


def test_a_depth_is_given_once_and_never_late():
    link, wire, clock = gauged(BoardDevice())
    wire.to_host.drop_share = 1
    telemetry = link.exchange(None, 0.016)
    assert (telemetry.depth_m, telemetry.faults) == (None, ())
    wire.to_host.drop_share, wire.to_host.latency_s = 0, 0.1
    found = telemetries(link, clock, 0.2)
    assert {each.depth_m for each in found} == {None}
    assert "late" in dict(found[-1].faults)["gauge_lost"]


def test_two_axes_run_with_a_broken_gauge_and_are_told(uno):
    uno.depth_m = 1.0
    uno.gauge.prom[3] ^= 1
    link, _, _ = rig(uno)
    assert "checksum" in dict(link.connect())["gauge"] and link.measured == ("battery_v",)


def connection(profile, device):
    clock = LockstepClock(0.002)
    return Connection(profile, Wire(device, clock), clock, LinkOptions())


def profile_with(tmp_path, **link_keys):
    keys = "".join(f"{name} = {value}\n" for name, value in link_keys.items())
    path = tmp_path / "mine.toml"
    path.write_text(f'task = "cable"\n[link]\nkind = "board"\n{keys}')
    return load_profile(str(path))


def test_four_axes_are_refused_without_a_gauge():
    device, profile = BoardDevice(), load_profile("auv6")
    with pytest.raises(LinkError, match=r"needs a depth gauge.*nothing answers.*A4") as refusal:
        connection(profile, device).connect()
    assert refusal.value.stage == "gauge"
    device = BoardDevice()
    device.depth_m = 0.0
    assert "a depth of 0.00 m" in dict(connection(profile, device).connect())["gauge"]


def test_the_depth_limit_binds_two_axes_and_a_lost_gauge_holds_them():
    device, profile = BoardDevice(), load_profile("auv-arduino")
    assert "max_depth_m guards NOTHING" in str(connection(profile, BoardDevice()).connect())
    device.depth_m = 1.0
    robot = connection(profile, device)
    assert "NOTHING" not in str(robot.connect())
    for device.depth_m, names in ((9.9, []), (10.1, ["too_deep"]), (None, ["gauge_lost"])):
        robot.send(None)
        faults = Health(profile).of_robot(robot.telemetry, robot.now_s())
        assert [name for name, _ in faults] == names
    assert fault_named("gauge_lost").consequence is HOLD
    assert gravest((("stale_reading", ""), *faults)) == faults[0]


def test_the_profiles_water_and_air_turn_pressure_into_depth(uno, tmp_path):
    lake = profile_with(
        tmp_path, arming_hold_s=0, water_density_kg_per_m3=1000, surface_pressure_mbar=800
    )
    uno.gauge.is_plugged = True
    uno.gauge.expose_to(80_000 + 98_066.5, 4)
    emulated = BoardElectronics(lake).device
    emulated.depth_m = 10.0
    for device in (uno, emulated):
        robot = connection(lake, device)
        robot.connect()
        robot.send(None)
        assert robot.telemetry.depth_m == pytest.approx(10.0, abs=0.002)


@pytest.mark.parametrize(("robot", "depth_m"), [("auv6", 4.5), ("auv-arduino", None)])
def test_only_an_emulated_vehicle_with_four_axes_has_a_gauge(robot, depth_m):
    electronics = BoardElectronics(load_profile(robot))
    electronics.sense(SimpleNamespace(gauge_m=lambda: 4.5))
    assert (electronics.senses_world, electronics.device.depth_m) == (bool(depth_m), depth_m)
