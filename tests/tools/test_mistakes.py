"""Usual slips at the command line lose nothing, and end in no traceback."""

import shlex
import shutil
from pathlib import Path

import pytest

from tests.support import SAMPLES, pilotfish


@pytest.fixture(autouse=True)
def _files():
    for name in ("a.pfp", "b.pfp"):
        shutil.copy(SAMPLES / "cable.pfp", name)
    shutil.copy(SAMPLES / "cable-v1.pflog", "a.pflog")
    pilotfish("init", "auv", "-o", "mine.toml")
    shutil.copy("mine.toml", "mine")
    Path("photo.png").write_bytes(b"a photo")


@pytest.mark.parametrize(
    ("line", "status", "cause"),
    [
        ("train mine.toml -o mine.toml", 1, "the input itself"),
        ("train mine -o ./mine", 1, "the input itself"),
        ("train auv -o mine.toml", 1, "is not a policy"),
        ("import a.onnx --robot mine.toml -o mine.toml", 1, "the input itself"),
        ("evaluate --tracks a.pfp b.pfp", 2, "draws a PNG"),
        ("evaluate a.pfp --failure-map a.pfp", 2, "draws a PNG"),
        ("evaluate a.pfp --tracks a.png --failure-map a.png", 2, "different names"),
        ("report a.pflog --output a.pfp", 1, "is not a report"),
        ("report a.pflog -o a.pflog", 1, "is a log"),
        ("export a.pflog --format csv -o a.pfp", 1, "is not a log's table"),
        ("export a.pfp --format c -o a.pfp", 1, "the input itself"),
        ("calibrate camera photo.png --plot photo.png", 1, "the input itself"),
        ("detect a.png --out a.pfp", 1, "Cannot make the folder"),
    ],
)
def test_an_output_never_replaces_another_kind_of_file(line, status, cause):
    before = {path: path.read_bytes() for path in Path().iterdir()}
    assert cause in pilotfish(*line.split(), status=status).stderr
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_a_printed_command_can_be_pasted():
    hint = pilotfish("init", "epuck", "-o", "my robot.toml").stderr.partition("then: ")[2]
    assert shlex.split(hint) == ["pilotfish", "train", "my robot.toml", "-o", "my robot.pfp"]
