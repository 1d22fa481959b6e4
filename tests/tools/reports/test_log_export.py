import csv
from pathlib import Path

import cv2
import numpy as np
import pytest

from pilotfish.controller import PilotfishError
from pilotfish.controller.flightlog import reader
from pilotfish.tools.reports.log_export import export_csv, export_video
from tests.flights import HOSTILE, fly, pilot_for


def test_pandas_opens_the_csv_as_it_is(monkeypatch):
    pandas = pytest.importorskip("pandas")
    monkeypatch.setattr(reader, "BATCH_TICKS", 10)

    def script(number):
        notes = {"u_m_per_s": 0.25, "exploration": [0.5, -0.5], "policy": b"x", "t_s": 7}
        return {"measurement": None} if number == 3 else {"notes": notes} if number > 30 else {}

    pilot = pilot_for()
    ticks = fly("a.pflog", 40, pilot, script)
    assert export_csv("a.pflog", "a.csv") == []
    table = pandas.read_csv("a.csv")
    assert table.columns[0] == "t_s"
    assert table.t_s.tolist() == [number / 10 for number in range(40)]
    assert table.sent_yaw.tolist() == pytest.approx([tick.sent[1] for tick in ticks], abs=1e-12)
    states = table[[f"state_{name}" for name in pilot.policy.input_names]]
    assert states.iloc[9].tolist() == ticks[9].state.tolist()
    assert states.iloc[3].isna().all()
    assert table.theta.isna().tolist() == [number == 3 for number in range(40)]
    late = table[["u_m_per_s", "exploration_1", "note_t_s"]].dropna()
    assert late.to_numpy().tolist() == [[0.25, -0.5, 7]] * 9
    assert set(table.select_dtypes(exclude="number")) == {"phase", "status"}


@pytest.mark.parametrize("text", [HOSTILE, "\t@SUM(1)", "-2+3", "x;=1+1", "a\r\n=1+1"])
@pytest.mark.parametrize("separator", ",;")
def test_no_cell_is_a_formula_or_spans_lines(text, separator):
    changes = {"faults": ((text, text),), "notes": {text: 1}, "sent": (0, 0), "measurement": None}
    fly("a.pflog", 3, script=lambda _: changes)
    export_csv("a.pflog", "a.csv")
    lines = Path("a.csv").read_text("utf-8").splitlines()
    assert len(lines) == 4
    for row in csv.reader(lines, delimiter=separator):
        assert not any(cell.strip().startswith(("=", "+", "-", "@")) for cell in row)


@pytest.mark.parametrize("name", ["a.mp4", "a.AVI"])
def test_the_video_runs_in_real_time_with_the_line_on_it(name):
    fly("a.pflog", 100, script={60: {"faults": (("overrun", ""),)}}.get)
    export_video("a.pflog", name)
    video = cv2.VideoCapture(name)
    assert (video.get(cv2.CAP_PROP_FRAME_COUNT), video.get(cv2.CAP_PROP_FPS)) == (91, 10)
    frames = np.array([video.read()[1] for _ in range(91)], int)
    # Each made-up frame is as bright as its tick's number.
    assert frames[[15, 45, 90], -5, -5].mean(1) == pytest.approx([10, 45, 90], abs=5)
    colourfulness = np.ptp(frames[45, frames.shape[1] // 2], axis=1)
    assert colourfulness[len(colourfulness) // 2 - 2 :][:4].max() > 40 > colourfulness[-5]


@pytest.mark.parametrize(
    ("robot", "frames_per_s", "out", "message"),
    [
        ("epuck", 1, "a.mp4", "no camera"),
        ("auv", 0, "a.mp4", "no frames"),
        ("auv", 1, "a.gif", "End it in .mp4"),
        ("auv", 1, "a.pflog", "never overwritten"),
        ("auv", 1, "missing/a.mp4", "writable folder"),
    ],
)
def test_a_video_that_cannot_be_made_leaves_nothing_behind(robot, frames_per_s, out, message):
    fly("a.pflog", 5, pilot_for(robot), frames_per_s=frames_per_s)
    with pytest.raises(PilotfishError, match=message):
        export_video("a.pflog", out)
    assert [path.name for path in Path().iterdir()] == ["a.pflog"]
