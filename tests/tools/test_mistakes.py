"""Usual slips at the command line lose nothing, and end in no traceback."""

import shlex
import shutil
from pathlib import Path

import pytest
from click.testing import CliRunner

from pilotfish.tools.cli import main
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
        ("train auv -o mine.toml", 1, "like a profile"),
        ("import a.onnx --robot mine.toml -o mine.toml", 1, "the input itself"),
        ("evaluate --tracks a.pfp b.pfp", 2, "draws a PNG"),
        ("evaluate a.pfp --failure-map a.pfp", 2, "draws a PNG"),
        ("evaluate a.pfp --tracks a.png --failure-map a.png", 2, "different names"),
        ("report a.pflog --output a.pfp", 1, "like a policy"),
        ("report a.pflog -o a.pflog", 1, "is a log"),
        ("export a.pflog --format csv -o a.pfp", 1, "like a policy"),
        ("export a.pfp --format c -o a.pfp", 1, "the input itself"),
        ("calibrate camera photo.png --plot photo.png", 1, "the input itself"),
        ("detect a.png --out a.pfp", 1, "Cannot make the folder"),
    ],
)
def test_an_output_never_replaces_another_kind_of_file(line, status, cause):
    before = {path: path.read_bytes() for path in Path().iterdir()}
    assert cause in pilotfish(*line.split(), status=status).stderr
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


@pytest.mark.parametrize("name", ["policy.h", "policy.txt"])
def test_a_result_replaces_an_earlier_one(name):
    Path(name).write_text("earlier")
    pilotfish("export", "a.pfp", "--format", "c", "-o", name)
    assert "pilotfish_forward" in Path(name).read_text()


def test_a_printed_command_can_be_pasted():
    hint = pilotfish("init", "epuck", "-o", "my robot.toml").stderr.partition("then: ")[2]
    assert shlex.split(hint) == ["pilotfish", "train", "my robot.toml", "-o", "my robot.pfp"]


def test_a_character_that_the_console_lacks_is_escaped():
    result = CliRunner("cp1252").invoke(main, ["flash", "a.pfp", "--to", "récif 海"])
    assert result.exit_code == 0 and "récif \\u6d77" in result.stdout
