"""The stream parser and the log reader, on noise and on real vehicles' logs."""

import random
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pilotfish.controller.links.ardusub.drive import link_settings
from pilotfish.firmware_bridge.ardusub.channel import Channel
from pilotfish.firmware_bridge.ardusub.tlog import MAX_GAP_BYTES, read_tlog
from pilotfish.firmware_bridge.ardusub.wire import (
    Axes,
    Parser,
    Sender,
    frame_length,
    sticks_message,
)
from pilotfish.firmware_bridge.errors import PilotfishError
from pilotfish.tools.emulators.wire import LockstepClock

from .rig import BLUEROV2

FRAMES = [Sender(255, 191).pack(sticks_message(1, Axes(x=x)), x == 2) for x in (500, 1, 2, 3)]
RECORDS = [(10**15 + 10**6 * n).to_bytes(8, "big") + frame for n, frame in enumerate(FRAMES)]
NOISE = st.lists(st.sampled_from([0xFD, 0xFE, 0, 0xFF]) | st.integers(0, 255)).map(bytes)


def test_a_known_frame():
    assert FRAMES[0].hex() == "fd0b000000ffbf450000f4010000f40100000000019aaa"


@given(NOISE, NOISE, st.integers(1, 40))
def test_noise_neither_hides_nor_delays_a_frame(before, between, chunk):
    parser, stream = Parser(), before + FRAMES[0] + between + FRAMES[2]
    pieces = [stream[at : at + chunk] for at in range(0, len(stream), chunk)]
    assert [message.x for piece in pieces for message in parser.feed(piece)] == [500, 2]


def test_random_bytes_give_nothing_and_are_not_kept():
    parser = Parser()
    for data in (random.Random(0).randbytes(200_000), b"\xfd" * 5000, b"\xfe\x00" * 2500):
        assert parser.feed(data) == []
        assert len(parser._pending) < 300


@pytest.mark.parametrize("position", range(8, len(RECORDS[1])))
def test_damage_in_a_log_costs_one_record(tmp_path, position):
    damaged = RECORDS[1][:position] + RECORDS[1][position + 1 :]
    (tmp_path / "a.tlog").write_bytes(RECORDS[0] + damaged + RECORDS[2] + RECORDS[3][:-4])
    found = [(t_s - 1e9, message.x) for t_s, message in read_tlog(tmp_path / "a.tlog")]
    assert found == [(0, 500), (2, 2)]


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (None, "Cannot read"),
        (b"", "no MAVLink frames"),
        (random.Random(1).randbytes(2 * MAX_GAP_BYTES), "no MAVLink frames"),
        (RECORDS[0] + bytes(2 * MAX_GAP_BYTES) + RECORDS[1], "damaged"),
    ],
    ids=["missing", "empty", "random", "hole"],
)
def test_what_is_no_log_is_refused(tmp_path, content, words):
    if content is not None:
        (tmp_path / "a.tlog").write_bytes(content)
    with pytest.raises(PilotfishError, match=words):
        list(read_tlog(tmp_path / "a.tlog"))


def test_a_log_that_a_power_cut_padded_with_zeros_is_read(tmp_path):
    (tmp_path / "a.tlog").write_bytes(RECORDS[0] + bytes(2 * MAX_GAP_BYTES))
    assert len(list(read_tlog(tmp_path / "a.tlog"))) == 1


def records_of(path):
    data, at = path.read_bytes(), 0
    while at < len(data):
        end = at + 8 + frame_length(data[at + 8 : at + 11])
        yield int.from_bytes(data[at : at + 8], "big") / 1e6, data[at + 8 : end]
        at = end


class Playback(LockstepClock):
    def read(self, timeout_s):
        return self.data


@pytest.mark.parametrize(
    ("name", "version", "n_sticks", "armed_s", "steered_s"),
    [("small", (4, 1, 1), 1450, 16, 12), ("2023-04-18_11-03-34", (4, 1, 0), 7463, 0, 0)],
)
def test_real_logs(shared_data, name, version, n_sticks, armed_s, steered_s):
    path = shared_data / "ardusub" / "real" / f"{name}.tlog"
    kinds = Counter(message.get_type() for _, message in read_tlog(path))
    assert kinds["MANUAL_CONTROL"] == n_sticks

    playback = Playback(step_s=1e10)
    channel = Channel(playback, playback, link_settings(BLUEROV2))
    armed_beats, steered_at_s, heard_sticks = set(), [], 0
    for t_s, playback.data in records_of(path):
        playback.sleep_until(t_s)
        heard_sticks += len(channel.listen(0))
        assert not channel.tether_lost
        if channel.vehicle.armed:
            armed_beats.add(channel.vehicle.heartbeat_at_s)
        if channel.operator.steered_at_s == t_s:
            steered_at_s.append(t_s)
    assert (heard_sticks, channel.frames_heard) == (n_sticks, kinds.total())
    # BlueOS and QGroundControl say "armed" all along, and the joysticks rest off centre.
    assert len(armed_beats) == armed_s
    assert round(steered_at_s[-1] - steered_at_s[0] if steered_at_s else 0) == steered_s
    vehicle = channel.vehicle
    assert (vehicle.version, vehicle.gain, vehicle.restarted) == (version, 0.5, False)
    assert vehicle.parameters["SYSID_MYGCS"] == 255
    assert 15 < vehicle.battery_v < 17
    assert abs(vehicle.depth_m) < 0.5
