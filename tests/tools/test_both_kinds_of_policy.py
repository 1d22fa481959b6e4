"""A vehicle with four axes takes policies with two and with four."""

import json
import shutil
from pathlib import Path

import pytest

from pilotfish.controller.policy.store import Store
from pilotfish.tools.tasks.cable import failure_map
from tests.hover_policies import plain_loops
from tests.support import SAMPLES, pilotfish


@pytest.fixture(autouse=True)
def _policies(_scratch_folder):
    plain_loops("bluerov2").save("four.pfp")
    shutil.copy(SAMPLES / "bluerov2.pfp", "two.pfp")


@pytest.mark.parametrize(("name", "n_axes"), [("two.pfp", 2), ("four.pfp", 4)])
def test_each_is_described_and_flashed(name, n_axes):
    assert len(json.loads(pilotfish("inspect", name, "--json").stdout)["outputs"]) == n_axes
    pilotfish("flash", name, "--to", "store", "--robot", "bluerov2")
    assert Store(Path("store")).active().data == Path(name).read_bytes()


def test_four_axes_are_not_flashed_to_a_robot_with_two():
    refusal = pilotfish("flash", "four.pfp", "--to", "store", "--robot", "auv", status=1)
    assert "steers surge, yaw, sway, heave" in refusal.stderr


def test_they_are_scored_and_drawn_side_by_side(monkeypatch):
    monkeypatch.setattr(failure_map, "EPISODES_PER_CELL", 1)
    monkeypatch.setattr(failure_map, "DELAYS_S", (0.6,))
    pictures = "--tracks", "tracks.png", "--failure-map", "map.png"
    words = "evaluate", "four.pfp", "two.pfp", "--robot", "bluerov2", "--episodes", 4, "--json"
    four, two = map(json.loads, pilotfish(*words, *pictures).stdout.splitlines())
    assert four["scenario"] == two["scenario"] == "survey"
    assert "altitude_error_m" in four.keys() - two.keys()
    assert min(Path(name).stat().st_size for name in pictures[1::2]) > 10_000
