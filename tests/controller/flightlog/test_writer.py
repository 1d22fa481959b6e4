import errno
import os
import signal
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import pytest

from pilotfish.controller import PilotfishError
from pilotfish.controller.flightlog import storage, writer
from pilotfish.controller.flightlog.reader import Log
from pilotfish.controller.flightlog.replay import replay
from pilotfish.controller.flightlog.summary import summarise
from pilotfish.controller.flightlog.writer import LogWriter, default_log_path
from pilotfish.controller.interfaces import Reading
from tests.flights import DONE, LEAK, fly, pilot_for, reading_of, step
from tests.support import ROOT, pilotfish, wait_for


def frame_times(path):
    return [round(frame.t_s, 1) for frame in Log(path).frames()]


@pytest.fixture
def disk(monkeypatch):
    """Writes go through only while this is set."""
    flowing, append = threading.Event(), storage.LogFile.append
    monkeypatch.setattr(
        storage.LogFile, "append", lambda file, data: flowing.wait(30) and append(file, data)
    )
    yield flowing
    flowing.set()


def test_an_existing_file_is_never_overwritten():
    fly("a.pflog", 5)
    before = Path("a.pflog").read_bytes()
    with pytest.raises(PilotfishError, match="never overwritten"):
        LogWriter("a.pflog", pilot_for(), {})
    assert "never overwritten" in pilotfish("report", "a.pflog", "-o", "a.pflog", status=1).output
    assert Path("a.pflog").read_bytes() == before


def test_default_names_are_fresh_and_stay_under_logs():
    paths = set()
    for _ in range(3):
        paths.add(path := default_log_path("../../my: <auv>"))
        fly(path, 1)
    assert paths == set(Path("logs").iterdir())
    assert len(paths) == 3


def test_an_unusable_path_is_named():
    Path("file").touch()
    with pytest.raises(PilotfishError, match="Cannot create the log"):
        LogWriter("file/a.pflog", pilot_for(), {})


def test_a_stalled_disk_drops_and_counts_and_replay_resumes(disk, monkeypatch):
    monkeypatch.setattr(writer, "MAX_QUEUED_TICKS", 50)
    monkeypatch.setattr(writer, "MAX_QUEUED_FRAME_BYTES", 3 * 120 * 160 * 3)
    pilot = pilot_for()
    log = LogWriter("a.pflog", pilot, {}, frames_per_s=1)
    for number in range(120):
        if number == 83:
            assert log.problem == "The disk is too slow: 33 ticks and 6 frames were dropped."
            disk.set()
            wait_for(lambda: b"tally" in Path("a.pflog").read_bytes())
        tick = step(pilot, number)
        log.record(tick, reading_of(pilot, tick, number))
    log.close(DONE)
    assert log.dropped == 39
    assert "33 ticks and 6 frames were dropped" in summarise("a.pflog")["losses"][0]
    outcome = replay(Log("a.pflog"))
    assert (outcome.ticks, outcome.skipped, outcome.mismatches) == (87, 1, 0)


def test_a_dead_disk_cannot_hang_the_close(disk, monkeypatch):
    monkeypatch.setattr(writer, "CLOSE_TIMEOUT_S", 0.05)
    pilot = pilot_for()
    log = LogWriter("a.pflog", pilot, {})
    log.record(step(pilot, 0), None)
    log.close(DONE)
    assert "did not answer" in log.problem
    assert log.dropped == 1


def test_recording_stops_before_the_disk_is_full_and_the_log_says_so(monkeypatch):
    room = storage.RESERVE_BYTES + 40_000
    monkeypatch.setattr(storage, "disk_space", lambda _: (room - os.path.getsize("a.pflog"), 1e12))
    monkeypatch.setattr(writer, "MAX_QUEUED_TICKS", 20)
    pilot = pilot_for()
    log = LogWriter("a.pflog", pilot, {}, wait=True)
    for number in range(400):
        log.record(step(pilot, number), None)
    log.close(LEAK)
    summary = summarise("a.pflog")
    assert "nearly full" in log.problem
    assert "nearly full" in summary["losses"][0]
    assert os.path.getsize("a.pflog") < 41_000
    assert 0 < summary["ticks"] == 400 - log.dropped < 400
    assert summary["ending"]["reason"] == "leak"


def test_a_write_error_reaches_the_user_but_not_the_loop(monkeypatch):
    def fail(*_):
        raise OSError(errno.EIO, "Input/output error")

    monkeypatch.setattr(storage.LogFile, "append", fail)
    pilot = pilot_for()
    log = LogWriter("a.pflog", pilot, {})
    for number in range(10):
        log.record(step(pilot, number), None)
    log.close(DONE)
    assert log.problem == "Recording stopped: input/output error. 10 ticks were dropped."


def test_ticks_are_synced_without_waiting_for_more(monkeypatch):
    """What was synced is what a power cut leaves."""
    synced = []
    monkeypatch.setattr(
        storage.LogFile, "sync", lambda file: synced.append(summarise(file.path)["ticks"])
    )
    pilot = pilot_for()
    log = LogWriter("a.pflog", pilot, {})
    for number in range(3):
        log.record(step(pilot, number), None)
    wait_for(lambda: 3 in synced)
    log.close(DONE)


KILLED = """
import os, signal, sys, time
from pilotfish.controller import Pilot
from pilotfish.controller.flightlog.writer import LogWriter
from pilotfish.controller.runtime.tick import Tick
from pilotfish.firmware_bridge.link import Telemetry

pilot = Pilot.load("a.pfp")
log = LogWriter("a.pflog", pilot, {})
for number in range(40):
    seen, t_s = pilot.measure([number] * 8), number / 20
    sent = pilot.act(seen, t_s)
    tick = Tick(t_s, "driving", "", False, seen, pilot.state, sent, sent, 0, 0, 0, Telemetry(0), ())
    log.record(tick, None)
time.sleep(1)
print({"cv2", "shutil", "http"} & set(sys.modules), flush=True)
os.kill(os.getpid(), signal.SIGKILL)
"""


def test_a_kill_spares_all_but_the_last_second_and_an_ir_run_loads_little():
    pilot_for("epuck").policy.save("a.pfp")
    killed = subprocess.run([sys.executable, "-c", KILLED], capture_output=True, text=True)
    assert (killed.returncode, killed.stdout) == (-signal.SIGKILL, "set()\n"), killed.stderr
    assert "40 replayed" in pilotfish("replay", "a.pflog").stdout
    assert "Cut off after 2.0 s" in pilotfish("report", "a.pflog").stderr


def test_frames_are_kept_at_the_chosen_rate():
    fly("a.pflog", 50, frames_per_s=2)
    assert frame_times("a.pflog") == [number / 2 for number in range(10)]


@pytest.mark.parametrize("trouble", [{"faults": (("overrun", ""),)}, {"status": "searching"}])
@pytest.mark.parametrize("frames_per_s", [0, 0.2])
def test_frames_are_always_kept_round_a_fault_and_a_bad_end(trouble, frames_per_s):
    def script(number):
        return trouble if 60 <= number < 100 else {}

    fly("a.pflog", 150, script=script, end=LEAK, frames_per_s=frames_per_s)
    times = frame_times("a.pflog")
    assert times == sorted(set(times))
    assert {n / 10 for n in (*range(30, 81), *range(120, 150))} <= set(times)
    assert not {2.0, 9.0, 11.0} & set(times)


@pytest.mark.parametrize(
    "shape", [(1080, 1920, 3), (480, 640), (90, 120, 1), (90, 120, 4), (1, 999)]
)
def test_any_frame_that_the_pilot_takes_is_kept_and_shown(shape):
    pilot = pilot_for()
    log = LogWriter("a.pflog", pilot, {})
    log.record(step(pilot, 0), Reading(np.zeros(shape, np.uint8), 0, 0))
    log.close(DONE)
    [frame] = Log("a.pflog").frames()
    assert frame.camera_size == (shape[1], shape[0])
    assert len(frame.jpeg) < 10_000
    pilotfish("report", "a.pflog")


def test_numpy_values_paths_and_undecodable_names_are_stored():
    about = {"camera": ROOT, "port": os.fsdecode(b"tty\xff"), "seed": np.int64(3)}
    fly("a.pflog", 2, about=about, script=lambda _: {"notes": {"u": np.float32([1, 2])}})
    log = Log("a.pflog")
    assert log.about == {"camera": str(ROOT), "port": "tty?", "seed": 3}
    assert log.columns().notes["u"].tolist() == [[1, 2], [1, 2]]
