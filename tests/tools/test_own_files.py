"""No command replaces a file that pilotfish did not write, unless told to."""

import shutil
from pathlib import Path

import cv2
import pytest

from pilotfish.tools.tasks.wall.paper import figures as wall
from tests.pictures import cable_picture
from tests.support import SAMPLES, pilotfish

QUICK = [
    ("export a.pflog -o dive.mp4", "dive.mp4"),
    ("export a.pflog -o table.csv", "table.csv"),
    ("export a.pfp -o policy.h", "policy.h"),
    ("export a.pfp --format c -o notes.txt", "notes.txt"),
    ("export a.pfp -o net.onnx", "net.onnx"),
    ("report a.pflog -o index.html", "index.html"),
    ("report a.pflog", "a.html"),
    ("evaluate a.pfp --episodes 4 --tracks photo.png", "photo.png"),
    ("import a.onnx --robot auv --episodes 4 -o mine.pfp", "mine.pfp"),
    ("detect frame.png --out drawn", "drawn/frame.overlay.jpg"),
]
SLOW = [
    ("train auv -o mine.pfp", "mine.pfp"),
    ("demo auv --out .", "demo-cable.png"),
    ("reproduce wall --out .", wall.FILE_NAMES[0]),
    ("calibrate camera frame.png --plot photo.png", "photo.png"),
    ("calibrate thrusters frame.png --plot photo.png", "photo.png"),
    ("init auv -o mine.toml", "mine.toml"),
    ("run epuck --policy w.pfp --port x --log mine.pflog", "mine.pflog"),
    ("run epuck --policy w.pfp --port x --learn -o mine.pfp", "mine.pfp"),
]


@pytest.fixture(autouse=True)
def _inputs(_scratch_folder):
    for name, sample in (
        ("a.pfp", "cable.pfp"),
        ("w.pfp", "wall.pfp"),
        ("a.pflog", "cable-v1.pflog"),
    ):
        shutil.copy(SAMPLES / sample, name)
    pilotfish("export", "a.pfp", "-o", "a.onnx")
    cv2.imwrite("frame.png", cable_picture(0.1))
    Path("drawn").mkdir()


def assert_spared(line, name):
    Path(name).write_text("my only copy")
    assert Path(name).name in pilotfish(*line.split(), status=1).stderr
    assert Path(name).read_text() == "my only copy"


@pytest.mark.parametrize(("line", "name"), SLOW)
def test_a_users_file_is_spared_before_any_work(line, name):
    assert_spared(line, name)


@pytest.mark.parametrize(("line", "name"), QUICK)
def test_a_users_file_needs_force_and_an_earlier_result_does_not(line, name):
    assert_spared(line, name)
    pilotfish(*line.split(), "--force")
    assert Path(name).read_bytes() != b"my only copy"
    pilotfish(*line.split())


def test_not_even_force_replaces_a_log():
    shutil.copy("a.pflog", "b.pflog")
    assert "is a log" in pilotfish("report", "a.pflog", "-o", "b.pflog", "--force", status=1).stderr
