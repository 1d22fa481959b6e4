import csv

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pilotfish.controller import Pilot, PilotfishError, Policy
from pilotfish.controller.policy.network import Layer
from pilotfish.controller.policy.spec import PolicySpec
from pilotfish.controller.profile import load_profile
from pilotfish.controller.registry import task_named
from pilotfish.controller.state import make_state
from pilotfish.controller.steering import Steering
from tests.pictures import cable_picture
from tests.support import SAMPLES


def wild_policy(profile, state, seed=0):
    n_inputs = len(make_state(state, profile).input_names)
    weights = np.random.default_rng(seed).normal(0, 5, (2, n_inputs))
    return Policy.from_float(PolicySpec(profile, state), [Layer(weights, np.ones(2), "linear")], {})


@pytest.mark.parametrize("side", [1, -1])
@pytest.mark.parametrize("size", [(640, 480), (161, 123), (1920, 1080)])
def test_it_turns_toward_the_cable_in_grey_and_colour_frames_of_any_size(side, size):
    frame = cable_picture(0.4 * side, size)
    for picture in (frame, cv2.cvtColor(frame, cv2.COLOR_BGR2GRAY)):
        pilot = Pilot.load(SAMPLES / "cable.pfp", robot="auv")
        commands = [pilot.step(picture, tick / pilot.rate_hz) for tick in range(10)]
        assert all(yaw * side > 0 for _, yaw in commands)
        assert pilot.status == "tracking"


def test_it_waits_for_a_cable_then_coasts_searches_and_stops():
    pilot, empty = Pilot.load(SAMPLES / "cable.pfp"), cable_picture(None)
    assert {pilot.step(empty, tick / 10) for tick in range(5)} == {(0, 0)}
    statuses = [pilot.status]
    for tick in range(5, 150):
        command = pilot.step(cable_picture(0) if tick < 20 else empty, tick / 10)
        statuses.append(pilot.status)
    assert list(dict.fromkeys(statuses)) == ["waiting", "tracking", "coasting", "searching", "lost"]
    assert command == (0, 0)


@given(st.integers(0, 1000), st.sampled_from([1, 0.3, 0, 5]))
def test_limits_bind_any_policy_even_when_called_too_often(seed, share_of_period):
    profile = load_profile("auv").replace(
        limits={"max_command": [0.4, 0.2], "slew_per_s": [1, 0.5]}
    )
    pilot = Pilot(wild_policy(profile, "cable-paper/1", seed))
    pilot.checks_use = False
    rng, gap_s = np.random.default_rng(seed), share_of_period / pilot.rate_hz
    commands = np.array([pilot.act(np.r_[1, rng.uniform(-1, 1, 4)], i * gap_s) for i in range(30)])
    assert (np.abs(commands) <= np.array([0.4, 0.2]) + 1e-6).all()
    assert (np.abs(np.diff(commands, axis=0)) <= np.array([1, 0.5]) * min(gap_s, 0.1) + 1e-6).all()


@pytest.mark.parametrize(
    ("robot", "state"),
    [
        (robot, state)
        for robot in ("auv", "epuck")
        for state in task_named(load_profile(robot).task).states
    ],
)
def test_memory_restores_resets_and_matches_the_trainers_batch(robot, state):
    policy, rng = wild_policy(load_profile(robot), state), np.random.default_rng(1)
    if robot == "auv":
        seen = np.c_[rng.random(90) > 0.1, rng.uniform(-0.5, 0.5, (90, 4))]
    else:
        seen = rng.integers(0, 900, (90, 8)).astype(float)

    def drive(pilot, start, stop):
        return [pilot.act(seen[tick], tick / pilot.rate_hz) for tick in range(start, stop)]

    pilot, other = Pilot(policy), Pilot(policy)
    commands = drive(pilot, 0, 60)
    other.restore_memory(pilot.save_memory())
    commands += drive(pilot, 60, 90)
    assert drive(other, 60, 90) == commands[60:]
    pilot.reset()
    assert drive(pilot, 0, 90) == commands
    batch = Steering(policy.spec, (2, 3))
    batched = [
        batch.step(np.tile(row, (2, 3, 1)).astype(np.float32), policy.decide)[1, 2].copy()
        for row in seen
    ]
    assert np.allclose(batched, commands, atol=0.02)


@pytest.mark.parametrize("state", task_named("wall").states)
def test_real_recordings_give_finite_states_and_commands(shared_data, state):
    recordings = [
        [[float(row[f"{column}{i}"]) for i in range(8)] for row in csv.DictReader(lines)]
        for pattern, column in (("*/IRsensors*.csv", "ps"), ("*/approach*.csv", "raw"))
        for lines in (
            path.read_text().splitlines() for path in shared_data.glob(f"epuck/{pattern}")
        )
    ]
    assert len(recordings) == 8
    for rows in (*recordings, [[0] * 8] * 50, [[7] * 8] * 50):
        pilot = Pilot(wild_policy(load_profile("epuck"), state))
        for tick, row in enumerate(rows):
            assert np.abs(pilot.step(row, tick / pilot.rate_hz)).max() <= 1
            features = pilot.steering.observe(pilot.measure(row))
            assert np.isfinite(features).all()


@pytest.mark.parametrize(
    ("sample", "reading", "words"),
    [
        ("cable", None, "uint8 frame"),
        ("cable", np.zeros((48, 64)), "float64"),
        ("cable", np.zeros((0, 64, 3), np.uint8), "uint8 frame"),
        ("wall", [1] * 7, "8 finite"),
        ("wall", [np.nan] * 8, "8 finite"),
        ("wall", "a few", "8 finite"),
    ],
)
def test_a_wrong_reading_is_named(sample, reading, words):
    with pytest.raises(PilotfishError, match=words):
        Pilot.load(SAMPLES / f"{sample}.pfp").step(reading, 0)
