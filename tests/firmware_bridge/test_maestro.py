import pytest
from hypothesis import given
from hypothesis import strategies as st

from pilotfish.firmware_bridge.errors import LinkError
from pilotfish.firmware_bridge.maestro import MaestroLink, crc7
from pilotfish.tools.emulators.devices.maestro import MaestroDevice
from pilotfish.tools.emulators.wire import LockstepClock, Wire
from tests.firmware_bridge.rigs import Babbler, fault_names, record_writes, wait

CHANNELS = (2, 5)
REQUEST_BYTES = 25


def rig(device, seed=0, **settings):
    clock = LockstepClock(0.05)
    wire = Wire(device, clock, seed=seed)
    return MaestroLink(wire, clock, CHANNELS, **settings), wire, clock


def pulses(device):
    return [device.outputs[channel] for channel in CHANNELS]


def driving(device, **settings):
    link, wire, clock = rig(device, **{"arming_hold_s": 0} | settings)
    link.connect()
    for _ in range(3):
        assert not link.exchange((1600, 1400), 0.05).faults
    assert pulses(device) == [1600, 1400]
    return link, wire, clock


def assert_recovers(link, device):
    assert link.stop()
    assert pulses(device) == [1500, 1500]
    link.connect()
    assert not link.exchange((1700, 1300), 0.05).faults
    assert pulses(device) == [1700, 1300]


def test_the_bytes_are_the_manuals():
    link, wire, _ = driving(MaestroDevice())
    written = record_writes(wire)
    link.exchange((1500, 1900), 0.05)
    assert (
        written[0].hex(" ")
        == "90 02 90 05 84 02 70 2e 84 05 30 3b 90 02 90 05 a1 90 00 90 01 90 03 90 04"
    )
    assert crc7(b"\x83\x01") == 0x17


@pytest.mark.parametrize("home_us", [1500, 0])
def test_connecting_moves_nothing_and_ends_with_the_escs_hold(home_us):
    device = MaestroDevice(home_us=home_us)
    link, _, clock = rig(device)
    history = []
    clock.add_stepper(lambda now_s: history.append((now_s, pulses(device))))
    link.connect()
    assert {round(pulse) for _, both in history for pulse in both} <= {0, 1500}
    last_gap_s = max((now_s for now_s, both in history if 0 in both), default=0)
    assert 3.0 <= clock.now_s() - last_gap_s < 3.1
    assert device.written == set(CHANNELS)


@pytest.mark.parametrize(
    ("settings", "stage", "words"),
    [
        ({"timeout_s": None, "home_us": 0}, "failsafe", "timeout is off.*set Timeout to 0.5 s"),
        ({"timeout_s": 5}, "failsafe", "over 1 s"),
        ({"timeout_s": 0.1}, "failsafe", "too short"),
        ({"home_us": None}, "failsafe", "does not stop channel 2"),
        ({"home_us": 1000}, "failsafe", "does not stop channel 2"),
        ({"n_channels": 4}, "firmware", "has channels 2, 5"),
        ({"limits_us": (1600, 2000)}, "firmware", "Min and Max"),
        ({"crc": True}, "link", "link.crc"),
    ],
)
def test_unsafe_settings_are_refused_with_the_remedy(settings, stage, words):
    link, _, _ = rig(MaestroDevice(**settings))
    for _ in range(2):
        with pytest.raises(LinkError, match=words) as refusal:
            link.connect()
        assert refusal.value.stage == stage


@pytest.mark.parametrize(
    ("says", "words"), [(b"", "No bytes.*USB Dual Port"), (b"hello", "Bytes but no frames")]
)
def test_the_factorys_serial_mode_and_other_devices_are_explained(says, words):
    with pytest.raises(LinkError, match=words):
        rig(Babbler(says))[0].connect()


@pytest.mark.parametrize("crc", [False, True])
def test_the_stop_bytes_give_neutral_after_a_cut_anywhere_and_write_no_other_channel(crc):
    for position in range(REQUEST_BYTES):
        device = MaestroDevice(home_us=0, crc=crc)
        link, wire, clock = driving(device, crc=crc)
        wire.to_device.cut_at(position)
        link.exchange((1900, 1100), 0)
        wire.write(link.stop_bytes())
        wait(clock, 0.01)
        assert pulses(device) == [1500, 1500], "no pulses would make the ESCs start afresh"
        assert device.written == set(CHANNELS)


@pytest.mark.parametrize("damage", ["drop_at", "flip_at"])
def test_a_damaged_request_leaves_no_wrong_pulse_for_longer_than_a_round_trip(damage):
    for seed in range(8 * REQUEST_BYTES):
        device = MaestroDevice(6)
        link, wire, clock = driving(device, seed=seed)
        getattr(wire.to_device, damage)(seed % REQUEST_BYTES)
        link.exchange((1650, 1350), 0.05)
        wait(clock, 0.002)
        assert pulses(device)[0] in (1650, 1600, 1500), seed
        assert pulses(device)[1] in (1350, 1400, 1500), seed
        assert {device.outputs[other] for other in (0, 1, 3, 4)} == {1500}, seed
        assert_recovers(link, device)


def test_a_light_on_a_neighbouring_channel_is_left_alone():
    device = MaestroDevice()
    link, _, _ = driving(device)
    device.outputs[3] = 1900
    for pulses_us in [(1600, 1400), (1900, 1900)]:
        assert not link.exchange(pulses_us, 0.05).faults
    assert link.stop()
    assert device.outputs[3] == 1900


def test_with_crc_no_flipped_bit_reaches_any_channel():
    for seed in range(100):
        device = MaestroDevice(crc=True)
        link, wire, _ = driving(device, crc=True, seed=seed)
        wire.to_device.flip_at(seed % 24)
        link.exchange((1600, 1400), 0.05)
        assert set(device.outputs) <= {1400, 1500, 1600}
        assert device.written == set(CHANNELS)


@pytest.mark.parametrize(("home_us", "hold_s"), [(1500, 0), (0, 3)])
def test_a_timeout_is_reported_and_the_hold_repeated_only_if_pulses_ceased(home_us, hold_s):
    device = MaestroDevice(home_us=home_us)
    link, _, clock = driving(device, arming_hold_s=3)
    wait(clock, 0.6)
    assert fault_names(link.exchange((1600, 1400), 0.05)) == ["failsafe"]
    start_s = clock.now_s()
    assert_recovers(link, device)
    assert clock.now_s() - start_s == pytest.approx(hold_s, abs=0.1)


def test_a_pause_at_neutral_is_no_fault():
    link, _, clock = rig(MaestroDevice())
    link.connect()
    wait(clock, 5)
    assert not link.exchange(None, 0.05).faults


@pytest.mark.parametrize("home_us", [1500, 0])
def test_a_reboot_is_noticed(home_us):
    device = MaestroDevice(home_us=home_us)
    link, _, clock = driving(device, arming_hold_s=3)
    device.reboot(start_s := clock.now_s())
    assert fault_names(link.exchange((1600, 1400), 0.05)) == ["rebooted"]
    assert_recovers(link, device)
    assert clock.now_s() - start_s > 3


def test_a_pulse_that_the_channels_limits_cut_short_is_reported():
    link, _, _ = driving(MaestroDevice(limits_us=(1300, 1700)))
    assert "Min and Max" in link.exchange((1900, 1500), 0.05).faults[0][1]


@given(st.binary(max_size=200), st.binary(max_size=200))
def test_it_recovers_from_random_bytes_either_way(to_maestro, to_host):
    device = MaestroDevice()
    link, wire, clock = driving(device)
    device.feed(to_maestro, clock.now_s())
    wire.to_host.put(to_host, clock.now_s())
    link.exchange((1600, 1400), 0.05)
    assert_recovers(link, device)
