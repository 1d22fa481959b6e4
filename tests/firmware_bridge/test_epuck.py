import json
import math
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pilotfish.firmware_bridge.epuck import END_AVOIDANCE, RESYNC, EpuckLink
from pilotfish.firmware_bridge.errors import LinkError
from pilotfish.firmware_bridge.link import Telemetry
from pilotfish.tools.emulators.devices.epuck import BANNER, FIRMWARES, EpuckDevice
from pilotfish.tools.emulators.wire import LockstepClock, Wire
from tests.firmware_bridge.rigs import Babbler, fault_names, record_writes, wait

PROXIMITY = (13, 10, 2573, 3338, 0, 255, 256, 4095)
"""Their bytes include zeros and line ends."""
FRAME_BYTES = 9
NOT_EMULATED = ("selector", "reset", "all_sensors", "all_actuators", "battery", "calibrate")
"""Recorded cases about commands that the driver never sends: C, R, F8, and b and K as text."""


def rig(firmware="epuck2", latency_s=0.005, seed=0):
    device = EpuckDevice(firmware)
    device.proximity = PROXIMITY
    clock = LockstepClock(0.05)
    wire = Wire(device, clock, latency_s, seed)
    return EpuckLink(wire, clock), device, wire, clock


def driving(*arguments, **settings):
    link, device, wire, clock = rig(*arguments, **settings)
    link.connect()
    assert link.exchange((100, 100), 0.2).proximity == PROXIMITY
    return link, device, wire, clock


def assert_recovers(link, device):
    assert link.stop()
    assert device.outputs == (0, 0)
    link.connect()
    telemetry = link.exchange((300, -200), 0.05)
    assert (telemetry.faults, device.outputs) == ((), (300, -200))
    assert telemetry.proximity


@pytest.fixture(scope="module")
def transcripts(shared_data):
    return json.loads((shared_data / "epuck/transcripts.json").read_text())


def device_before(case, firmware):
    device = EpuckDevice(firmware)
    before = case["before"]
    device.proximity, device.ambient = before["proximity"], before["ambient"]
    device.encoders, device.outputs = list(before["encoders"]), tuple(before["motors"])
    return device


def test_the_emulator_gives_the_recorded_replies_and_speeds(transcripts):
    assert transcripts["resync_sequence"] == RESYNC.hex()
    replayed = 0
    for case in transcripts["cases"]:
        for firmware in case["firmwares"]:
            device = device_before(case, firmware)
            assert device.advance(0).hex() == transcripts["firmwares"][firmware]["banner"]
            for step in case["steps"]:
                device.proximity = step.get("set_proximity", device.proximity)
                device.feed(bytes.fromhex(step["send"]), 0)
                reply = device.advance(0).hex()
                assert list(device.outputs) == step["motors_after"], (case["id"], firmware)
                if case["id"].partition("@")[0] not in NOT_EMULATED:
                    assert reply == step["reply"], (case["id"], firmware)
            replayed += 1
    assert replayed > 700


def test_the_driver_recovers_from_every_recorded_cut(transcripts):
    cases = [case for case in transcripts["cases"] if case["group"] in ("resync", "half_sent")]
    assert len(cases) > 200
    for case in cases:
        for firmware in set(case["firmwares"]):
            device, clock = device_before(case, firmware), LockstepClock(0.05)
            for step in case["steps"]:
                if step["send"].endswith(RESYNC[1:].hex()):
                    break
                device.feed(bytes.fromhex(step["send"]), 0)
            link = EpuckLink(Wire(device, clock), clock)
            link.connect()
            assert device.outputs == (0, 0), (case["id"], firmware)
            assert_recovers(link, device)


@pytest.mark.parametrize(
    ("firmware", "model", "battery_v"),
    [
        ("epuck1", "e-puck1", pytest.approx(3.94, abs=0.01)),
        ("epuck1_rev11", "e-puck1", None),
        ("epuck1_btcom", "e-puck1", None),
        ("epuck2", "e-puck2", pytest.approx(3.91, abs=0.01)),
    ],
)
def test_each_firmware_is_identified_and_driven_with_one_frame_a_tick(firmware, model, battery_v):
    link, device, wire, clock = rig(firmware)
    assert dict(link.connect())["firmware"].startswith(model)
    written = record_writes(wire)
    for _ in range(50):
        telemetry = link.exchange((300, -200), 0.05)
        assert telemetry == Telemetry(clock.now_s(), (), PROXIMITY, battery_v)
        wait(clock, 0.04)
    assert len(written) == 50
    assert written[0].hex(" ") == "bc 2c 01 38 ff bb bb b2 00"
    assert device.outputs == (300, -200)
    link.exchange(None, 0.05)
    assert device.outputs == (0, 0)


def test_a_flat_battery_shows_on_old_hardware_too():
    link, device, _, clock = driving("epuck1_rev11")
    device.battery_raw = 2000
    for _ in range(3):
        wait(clock, 1)
        telemetry = link.exchange(None, 0.05)
    assert fault_names(telemetry) == ["low_battery"]


@pytest.mark.parametrize(
    ("asked", "got"), [((40_000, -40_000), (1100, -1100)), ((math.nan, 500), (0, 0))]
)
def test_speeds_never_wrap(asked, got):
    link, device, _, _ = driving()
    link.exchange(asked, 0.05)
    assert device.outputs == got


@pytest.mark.parametrize("firmware", FIRMWARES)
def test_the_stop_bytes_alone_stop_it_after_a_cut_anywhere(firmware):
    for position in range(FRAME_BYTES + 1):
        link, device, wire, clock = driving(firmware)
        if position < FRAME_BYTES:
            wire.to_device.cut_at(position)
        link.exchange((-300, -200), 0)
        wire.write(link.stop_bytes())
        wait(clock, 0.01)
        assert device.outputs == (0, 0)


def test_the_stop_fits_the_first_models_receive_buffer():
    assert len(driving("epuck1")[0].stop_bytes()) <= 64


@pytest.mark.parametrize("speeds", [(0, 0), (300, -200), (247, 2)])
@pytest.mark.parametrize("damage", ["drop_at", "flip_at"])
def test_a_damaged_request_leaves_no_wrong_speed_for_longer_than_a_round_trip(damage, speeds):
    for seed in range(8 * FRAME_BYTES):
        link, device, wire, clock = driving(seed=seed)
        device.proximity = (0,) * 8  # A calibrated robot in the open: the hardest to tell.
        position = seed % FRAME_BYTES
        getattr(wire.to_device, damage)(position)
        link.exchange(speeds, 0.05)
        wait(clock, 0.01)
        assert device.outputs in (speeds, (100, 100), (0, 0)), seed
        assert_recovers(link, device)


def test_a_damaged_stop_is_sent_again():
    for seed in range(150):
        link, device, wire, _ = driving(seed=seed)
        (wire.to_device.flip_at if seed % 2 else wire.to_device.drop_at)(seed // 2)
        assert link.stop()
        assert device.outputs == (0, 0), seed


def test_a_lost_reply_byte_never_shifts_the_readings():
    for position in range(24):
        link, device, wire, _ = driving()
        wire.to_host.drop_at(position)
        for _ in range(25):
            telemetry = link.exchange((100, 100), 0.05)
            assert telemetry.proximity is None
        assert fault_names(telemetry) == ["link_garbled"]
        assert_recovers(link, device)


@pytest.mark.parametrize("lane", ["to_device", "to_host"])
def test_a_latency_spike_pairs_no_late_reply_and_needs_no_reconnection(lane):
    link, device, wire, clock = driving(latency_s=0.015)
    getattr(wire, lane).stall_until(clock.now_s() + 0.4)
    written = record_writes(wire)
    answered = []
    for tick in range(14):
        due_s = clock.now_s() + 0.05
        device.proximity = (tick,) * 8
        telemetry = link.exchange((100, 100), 0.045)
        assert not telemetry.faults
        assert telemetry.proximity in (None, (tick,) * 8)
        answered.append(bool(telemetry.proximity))
        clock.sleep_until(due_s)
    assert not any(answered[:8]) and all(answered[10:])
    assert len(written) <= 7, "stale commands must not pile up behind the spike"
    assert wire.n_reopens == 0


def test_standing_by_does_not_wait_for_a_late_reply():
    link, device, wire, clock = driving()
    wire.to_host.stall_until(clock.now_s() + 0.4)
    link.exchange((500, 500), 0.05)
    link.exchange(None, 0.05)
    assert device.outputs == (0, 0)


@pytest.mark.parametrize("pause_s", [0, 0.1])
def test_the_banner_means_a_reboot(pause_s):
    link, device, _, clock = driving()
    device.reboot(clock.now_s())
    wait(clock, pause_s)
    assert fault_names(link.exchange((100, 100), 0.05)) == ["rebooted"]
    assert fault_names(link.exchange((100, 100), 0.05)) == ["rebooted"]
    wait(clock, 0.01)
    assert device.outputs == (0, 0)
    assert_recovers(link, device)


@pytest.mark.parametrize("round_trip_s", [0.033, 0.085, 0.226, 0.402, 0.7])
def test_the_round_trip_is_measured_through_a_spike(round_trip_s):
    link, _, wire, _ = rig(latency_s=round_trip_s / 2)
    wire.to_host.delay_at(len(BANNER) + 250, 0.4)
    link.connect()
    assert link.round_trip_s == pytest.approx(round_trip_s)


@pytest.mark.parametrize("lane", ["to_device", "to_host"])
def test_a_link_that_takes_seconds_to_come_up_is_not_reopened(lane):
    link, device, wire, _ = rig(latency_s=0.03)
    getattr(wire, lane).stall_until(2.5)
    link.connect()
    assert link.exchange((1, 2), 0.1).proximity == PROXIMITY
    assert (device.outputs, wire.n_reopens) == ((1, 2), 0)


def test_connecting_ends_the_robots_own_avoidance():
    link, device, _, _ = rig()
    device.feed(b"D,300,200\r\xf7\x02" + END_AVOIDANCE[2:], 0)
    link.connect()
    assert (device.avoiding, device.outputs) == (False, (0, 0))


def test_an_undelivered_stop_is_not_confirmed():
    link, device, wire, clock = driving()
    wire.to_device.drop_share = 1
    start_s = clock.now_s()
    assert not link.stop()
    assert clock.now_s() - start_s < 1.5
    assert device.outputs == (100, 100), "it has no watchdog"
    wire.unplug()
    assert not link.stop()


@pytest.mark.parametrize(
    ("says", "words"), [(b"", "No bytes.*selector"), (b"ok\r\n", "Bytes but no frames.*selector")]
)
def test_silence_and_other_firmware_are_explained(says, words):
    clock = LockstepClock(0.1)
    with pytest.raises(LinkError, match=words):
        EpuckLink(Wire(Babbler(says), clock), clock).connect()


@given(st.binary(max_size=200), st.binary(max_size=200), st.sampled_from(list(FIRMWARES)))
def test_it_recovers_from_random_bytes_either_way(to_robot, to_host, firmware):
    link, device, wire, clock = driving(firmware)
    device.feed(to_robot, clock.now_s())
    wire.to_host.put(to_host, clock.now_s())
    link.exchange((100, 100), 0.05)
    assert_recovers(link, device)


def test_an_endless_stream_of_noise_hangs_nothing():
    link, _, wire, clock = driving()
    rng = random.Random(0)
    wire.to_device.drop_share = 1
    clock.add_stepper(lambda now_s: wire.to_host.put(rng.randbytes(50), now_s))
    link.exchange(None, 0.05)
    assert not link.stop()
    with pytest.raises(LinkError, match="no frames"):
        link.connect()
    assert clock.now_s() < 5


def test_on_a_link_with_little_slack_one_late_reply_does_not_make_the_next_ones_late():
    link, _, wire, clock = driving(latency_s=0.0185)
    start_s, answered = clock.now_s(), []
    wire.to_host.stall_until(start_s + 0.085)
    for tick in range(5):
        clock.sleep_until(start_s + 0.05 * tick)
        answered.append(link.exchange((100, 100), 0.04).proximity is not None)
    assert answered == [False, False, True, True, True]
