"""Mistakes in a user's own loop get an error that names the cause, and sound loops get none."""

import math

import numpy as np
import pytest

from pilotfish.controller import Pilot, PilotfishError, Policy
from pilotfish.controller.profile import load_profile
from pilotfish.tools.tasks.wall.world.world import make_world
from tests.support import SAMPLES

EPUCK = load_profile("epuck")


def drive(seed, as_given=lambda signals: signals, times_s=None, scenario="course"):
    pilot, world = Pilot.load(SAMPLES / "wall.pfp"), make_world(EPUCK, scenario, seed, (1,))
    for t_s in np.arange(100) / pilot.rate_hz if times_s is None else times_s:
        world.step(np.array([pilot.step(as_given(world.measure()[0]), t_s)], np.float32))
    return pilot


@pytest.mark.parametrize(
    ("period_s", "words"), [(0.1, "10 times"), (0.02, "50 times"), (50, "0.02")]
)
def test_a_wrong_rate(period_s, words):
    with pytest.raises(PilotfishError, match=f"stepped {words}.*needs 20"):
        drive(0, times_s=np.arange(200) * period_s)


@pytest.mark.parametrize("seed", range(3))
def test_jitter_and_pauses_are_no_wrong_rate(seed):
    rng = np.random.default_rng(seed)
    intervals_s = rng.uniform(0.02, 0.08, 200) + 3 * (rng.random(200) < 0.03)
    assert drive(seed, times_s=intervals_s.cumsum()).status == "tracking"


def as_ranges_mm(signals):
    return np.minimum(4000 / np.sqrt(np.maximum(signals, 1)), 250)


@pytest.mark.parametrize("as_given", [as_ranges_mm, lambda signals: 4095 - signals])
@pytest.mark.parametrize("seed", range(5))
def test_readings_that_fall_toward_the_wall(as_given, seed):
    with pytest.raises(PilotfishError, match="as distances do"):
        drive(seed, as_given)


@pytest.mark.parametrize(
    "as_given",
    [
        lambda signals: signals,
        lambda signals: np.log1p(np.maximum(signals, 0)),
        lambda signals: np.maximum(signals - 150, 0),
        lambda signals: 250 - as_ranges_mm(signals),
    ],
)
def test_any_reading_that_rises_toward_the_wall_is_taken(as_given):
    assert {drive(seed, as_given).status for seed in range(8)} <= {"tracking", "searching"}


@pytest.mark.parametrize("command", [(math.nan, 0), (0, math.inf), (1,), None, ("a", "b")])
def test_a_command_that_is_no_command(command):
    pilot = drive(0, times_s=[0])
    with pytest.raises(PilotfishError, match="a finite share of full for each of left, right"):
        pilot.note_sent(command)
    assert np.isfinite(pilot.step([50] * 8, 0.05)).all()


def test_a_policy_for_another_kind_of_yaw_cannot_be_swapped_in():
    pilot = Pilot.load(SAMPLES / "cable.pfp")
    with pytest.raises(PilotfishError, match="yaw_demand"):
        pilot.policy = Policy.load(SAMPLES / "bluerov2.pfp")
