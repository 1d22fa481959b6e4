"""`export` tells a log from a policy."""

from pathlib import Path

from tests.support import SAMPLES, pilotfish

LOG = SAMPLES / "cable-v1.pflog"


def test_a_log_becomes_csv_or_video():
    pilotfish("export", LOG, "-o", "run.CSV")
    pilotfish("export", LOG, "--format", "video", "-o", "run.mp4")
    assert "t_s" in Path("run.CSV").read_text().splitlines()[0]
    assert Path("run.mp4").read_bytes()[4:8] == b"ftyp"


def test_a_format_that_does_not_suit_the_input_is_named():
    assert "is a log" in pilotfish("export", LOG, "-o", "p.h", status=1).stderr
    assert "log" in pilotfish("export", SAMPLES / "cable.pfp", "-o", "p.csv", status=1).stderr
    assert "Give --format" in pilotfish("export", LOG, "-o", "p.txt", status=2).stderr
    assert not list(Path().iterdir())
