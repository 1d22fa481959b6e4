"""The default policy's claims, on the sample; and each method, briefly."""

import numpy as np
import pytest

from pilotfish.controller import Pilot, Policy
from pilotfish.controller.profile import load_profile
from pilotfish.controller.registry import task_of
from pilotfish.tools.tasks.wall import recipes as wall_recipes
from pilotfish.tools.tasks.wall.lab import LAB
from pilotfish.tools.tasks.wall.world.world import SCENARIOS, Scenario
from pilotfish.tools.training.request import Request
from pilotfish.tools.training.scoring import Trial, score
from pilotfish.tools.training.trainer import train
from tests.enki import drive, load_enki
from tests.support import ROOT, SAMPLES

EPUCK = load_profile("epuck")
POLICY = Policy.load(SAMPLES / "wall.pfp")


def means(policy=POLICY, robot=None, **trial):
    return {name: run.mean() for name, run in score(policy, robot, Trial(**trial)).items()}


@pytest.fixture
def short_runs(monkeypatch):
    """Fewer robots and shorter scores, for tests of the plumbing."""
    monkeypatch.setattr(wall_recipes, "ROBOTS", 64)
    monkeypatch.setattr(wall_recipes, "SEARCH_EPISODES", 2)
    monkeypatch.setitem(SCENARIOS, "course", Scenario(5.0))
    monkeypatch.setitem(LAB.scenarios, "course", 8)


@pytest.mark.parametrize("side", ["right", "left"])
def test_the_default_policy_meets_its_targets_on_either_side(side):
    found = means(robot=EPUCK.replace(course={"side": side}))
    assert found["speed_m_per_s"] >= 0.12 and found["in_band"] >= 0.95
    # Another CPU's rounding leads to other runs, and one in a thousand or so does collide.
    assert found["collided"] <= 0.005


def test_a_transform_changes_nothing():
    plain, changed = (means(episodes=10, transform=name) for name in ("none", "log"))
    assert changed == plain


@pytest.mark.parametrize("scenario", ["open", "pickup"])
def test_it_finds_a_wall_from_the_open_and_after_being_picked_up(scenario):
    found = means(scenario=scenario, episodes=60)
    assert found["speed_m_per_s"] >= 0.12 and found["in_band"] >= 0.9 and found["collided"] < 0.04


def test_it_holds_its_distance_for_ten_minutes():
    found = means(scenario="long", episodes=30)
    assert found["speed_m_per_s"] >= 0.12 and found["in_band"] >= 0.9


def test_it_follows_walls_unchanged_in_enki():
    enki = load_enki() or pytest.skip("python3-enki2 is not installed")
    runs = [drive(enki, POLICY, seed, name) for seed, name in enumerate(["none", "sqrt"])]
    for run in runs:
        assert run["speed_m_per_s"] >= 0.12 and run["in_band"] >= 0.9 and not run["collided"]


def test_a_robot_of_another_size_and_sensor_count_learns_with_no_new_code():
    robot = load_profile(ROOT / "docs" / "examples" / "twelve-sensor-robot.toml")
    scores = train(Request(robot, effort=0.1)).scores
    assert scores["speed_m_per_s"].mean > 0.15 and scores["in_band"].mean > 0.85
    assert scores["collided"].mean < 0.15


@pytest.mark.parametrize(
    ("method", "state", "sizes"),
    [
        ("search", "paper", (15, 24)),
        ("search", "ranks", (20, 24)),
        ("pid", None, (6, 2)),
        ("pid", "ladder", (POLICY.n_inputs, 2)),
        ("actor-critic", None, (15, 20)),
    ],
)
def test_each_method_and_state_gives_a_file_that_drives(short_runs, method, state, sizes):
    name = state and f"wall-{state}/1"
    policy = train(Request(EPUCK, state=name, effort=0.015), method).policy
    assert policy.layers[0].weights.shape[::-1] == sizes
    pilot, rng = Pilot(policy), np.random.default_rng(0)
    commands = np.array([pilot.step(rng.integers(0, 900, 8), step / 20) for step in range(45)])
    assert commands.any() and np.abs(commands).max() <= 1


def test_a_seed_gives_one_file_and_an_interruption_keeps_the_best_so_far(short_runs):
    first, again, other = (train(Request(EPUCK, seed, effort=0.02)).policy for seed in (1, 1, 2))
    assert first.data == again.data != other.data
    stopped = train(Request(EPUCK, start=POLICY), progress=lambda *_: False)
    assert stopped.policy.training["gradient_rounds"] == 1 and stopped.scores["in_band"].mean > 0.9


def test_cruise_and_rate_bind_the_speed(short_runs):
    for control, top_speed in (({"cruise_m_per_s": 0.05}, 0.05), ({"rate_hz": 5}, 0.06)):
        pilot = Pilot(train(Request(EPUCK.replace(control=control), effort=0.01)).policy)
        assert pilot.rate_hz == control.get("rate_hz", 20)
        commands = [pilot.step([0] * 8, step / pilot.rate_hz) for step in range(80)]
        assert 0 < np.abs(commands).max() * EPUCK.wheels.top_speed_m_per_s <= top_speed + 1e-6


def test_a_policy_that_stands_still_cannot_do_the_task():
    idle = {"collided": 0, "in_band": 1, "speed_m_per_s": 0}
    assert "m/s" in task_of(POLICY.spec.profile).why_failed(POLICY.spec.profile, idle)
