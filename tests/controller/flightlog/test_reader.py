import io
import json
from pathlib import Path

import msgpack
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pilotfish.controller import PilotfishError
from pilotfish.controller.flightlog import reader, writer
from pilotfish.controller.flightlog.blocks import FORMAT_VERSION, scan, seal
from pilotfish.controller.flightlog.reader import Log, is_log
from pilotfish.controller.flightlog.summary import summarise
from pilotfish.firmware_bridge.link import Telemetry
from tests.flights import LEAK, fly, pilot_for
from tests.support import SAMPLES, pilotfish


def varied(number):
    if number == 7:
        return {"measurement": None, "faults": (("stale_reading", "0.6 s"),), "phase": "holding"}
    if number >= 40:
        telemetry = Telemetry(1.0, depth_m=2.5, pilot_command=(0.1, -0.2))
        return {"notes": {"u_m_per_s": number, "word": "text"}, "telemetry": telemetry}
    return {}


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    path = tmp_path_factory.mktemp("log") / "whole.pflog"
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(writer, "MAX_QUEUED_TICKS", 20)
        fly(path, 200, script=varied, end=LEAK)
    return path.read_bytes()


@pytest.mark.parametrize("robot", ["auv", "epuck"])
def test_every_field_comes_back(robot):
    pilot = pilot_for(robot)
    written = fly("a.pflog", 60, pilot, varied, LEAK, {"mode": "manual"})
    log = Log("a.pflog")
    np.testing.assert_equal([tuple(tick) for tick in log.ticks()], list(map(tuple, written)))
    assert (log.about, log.ending, log.profile) == ({"mode": "manual"}, LEAK, pilot.profile)
    assert log.policy.data == pilot.policy.data


def test_columns_agree_with_ticks_across_batches(monkeypatch):
    monkeypatch.setattr(reader, "BATCH_TICKS", 10)
    written = fly("a.pflog", 60, script=varied)
    columns = Log("a.pflog").columns()
    assert columns.number.tolist() == list(range(60))
    assert columns.sent.tolist() == [list(tick.sent) for tick in written]
    assert np.flatnonzero(~columns.measured).tolist() == [7]
    assert np.isnan(columns.measurement[7]).all()
    assert np.array_equal(columns.state[8:], [tick.state for tick in written[8:]])
    assert np.array_equal(columns.measurement[8:], [tick.measurement for tick in written[8:]])
    np.testing.assert_equal(columns.notes, {"u_m_per_s": [np.nan] * 40 + list(range(40, 60))})
    np.testing.assert_equal(columns.telemetry["pilot_command"][39:41], [[np.nan] * 2, [0.1, -0.2]])


def test_a_log_is_plain_msgpack(whole):
    kinds = {record["kind"] for _, _, _, record, _ in msgpack.Unpacker(io.BytesIO(whole))}
    assert kinds == {"header", "memory", "ticks", "frame", "tally", "ending"}


@given(
    st.floats(0, 1), st.binary(min_size=1, max_size=600), st.integers(0, 600), st.integers(7, 9999)
)
def test_damage_costs_only_the_blocks_it_touches(whole, where, junk, n_lost, read_bytes):
    start = int(where * len(whole))
    damaged = whole[:start] + junk + whole[start + n_lost :]
    blocks = list(scan(io.BytesIO(whole)))
    spared = [b for b in blocks if b.offset + b.size <= start or b.offset >= start + n_lost]
    found = [block.packed_record for block in scan(io.BytesIO(damaged), read_bytes=read_bytes)]
    assert {block.packed_record for block in spared} <= set(found)
    assert set(found) <= {block.packed_record for block in blocks}
    assert len(found) <= len(blocks)


@pytest.mark.parametrize("where", [0, 0.3, 0.6])
def test_a_lost_sector_leaves_the_rest_to_replay_and_report(whole, where):
    start = int(where * len(whole))
    Path("a.pflog").write_bytes(whole[:start] + bytes(4096) + whole[start + 4096 :])
    assert is_log("a.pflog")
    result = json.loads(pilotfish("replay", "a.pflog", "--json").stdout)
    assert result["mismatches"] == 0
    assert result["compared"] >= 160
    assert "damaged" in result["losses"][0]
    assert "leak sensor is wet" in pilotfish("report", "a.pflog").stderr


def test_a_log_cut_anywhere_gives_the_ticks_before_the_cut(whole):
    counts = []
    for size in range(next(scan(io.BytesIO(whole))).size, len(whole), 2999):
        Path("a.pflog").write_bytes(whole[:size])
        log = Log("a.pflog")
        numbers = log.columns().number.tolist()
        assert (numbers, log.ending) == (list(range(len(numbers))), None)
        counts.append(len(numbers))
    assert counts == sorted(counts)
    assert (counts[0], counts[-1] > 170) == (0, True)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (lambda _: b"", "not a pilotfish log"),
        (lambda _: b"t,surge\n0,1\n", "not a pilotfish log"),
        (lambda _: pilot_for().policy.data, "not a pilotfish log"),
        (lambda _: seal({"kind": "header"}, FORMAT_VERSION + 1), "Upgrade pilotfish"),
        (lambda _: seal({"kind": "header"}), "no pilotfish writes"),
        (
            lambda log: log + seal({"kind": "ticks", "first": 999, "t_s": [1]}),
            "no pilotfish writes",
        ),
        (lambda log: log + log, "joined into one file"),
    ],
)
@pytest.mark.parametrize("command", ["replay", "report"])
def test_other_files_are_refused_by_name(whole, command, content, message):
    Path("a.bin").write_bytes(content(whole))
    output = pilotfish(command, "a.bin", status=1).stderr
    assert message in output
    assert "a.bin" in output


@pytest.mark.parametrize("path", ["missing.pflog", "."])
def test_what_is_no_file_is_no_log(path):
    assert not is_log(path)
    with pytest.raises(PilotfishError, match="Cannot read the log"):
        Log(path)


@pytest.mark.parametrize("task", ["cable", "wall"])
def test_the_samples_of_version_1_open_and_replay(task):
    path = SAMPLES / f"{task}-v1.pflog"
    summary = json.loads(json.dumps(summarise(path)))
    assert (summary["task"], summary["ending"]["reason"], summary["losses"]) == (
        task,
        "duration",
        [],
    )
    result = json.loads(pilotfish("replay", path, "--json").stdout)
    assert result["ticks"] == summary["ticks"] > 50
    assert result["mismatches"] == 0
