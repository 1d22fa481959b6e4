import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from pilotfish.controller import Pilot, PilotfishError
from pilotfish.controller.steering import Steering
from pilotfish.tools.gym import ENVIRONMENTS
from tests.random_policies import random_policy

each_environment = pytest.mark.parametrize("env_id", ENVIRONMENTS)


@each_environment
@pytest.mark.filterwarnings("error")
def test_gymnasiums_checker_passes_without_a_warning(env_id):
    check_env(gymnasium.make(f"pilotfish.tools.gym:{env_id}").unwrapped)


def record(world, monkeypatch):
    """What the world is asked for from now on: its measurements, and the commands it gets."""
    measurements, commands = [], []
    measure, step = world.measure, world.step
    monkeypatch.setattr(
        world, "measure", lambda: measurements.append(measure()) or measurements[-1]
    )
    monkeypatch.setattr(world, "step", lambda sent: commands.append(sent.copy()) or step(sent))
    return measurements, commands


@each_environment
@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
def test_a_network_sees_and_does_what_it_would_in_a_pilot(env_id, mode, monkeypatch):
    """Robot 1, in a fresh episode, while robot 0 ends and restarts beside it."""
    policy = random_policy(robot=ENVIRONMENTS[env_id][1], scale=0.2)
    envs = gymnasium.make_vec(env_id, 2, autoreset_mode=mode, max_episode_steps=45)
    observations, _ = envs.reset(seed=0)
    envs._steps[:] = 20, 35
    measurements, commands = record(envs.world, monkeypatch)
    ended = [False, False]
    while not ended[1]:
        observations, _, terminated, truncated, _ = envs.step(policy.decide(observations))
        ended = terminated | truncated
    if mode == "NextStep":
        observations, *_ = envs.step(policy.decide(observations))
    pilot, measurement, n_restarts = Pilot(policy), measurements[-1], 0
    for tick in range(25):
        command = pilot.act(measurement[1].astype(float), tick / pilot.rate_hz)
        assert observations[1] == pytest.approx(pilot.state / 4096, abs=0.004)
        measurements.clear()
        observations, _, terminated, truncated, _ = envs.step(policy.decide(observations))
        assert commands[-1][1] == pytest.approx(command, abs=0.004)
        measurement, n_restarts = measurements[0], n_restarts + (terminated | truncated)[0]
    assert n_restarts > 0


@each_environment
def test_an_episode_ends_with_the_tasks_measures_and_failing_costs_reward(env_id):
    env = gymnasium.make(env_id)
    env.reset(seed=1)
    into_trouble = np.float32([1, 0.3] if "Cable" in env_id else [1, 0.7])
    if "Hover" in env_id:
        into_trouble = np.float32([1, 0, 1, 0.1])
    rewards, terminated = [], False
    while not terminated:
        observation, reward, terminated, truncated, info = env.step(into_trouble)
        rewards.append(reward)
        assert observation in env.observation_space and not truncated
    assert info.get("lost") or info["collided"]
    assert rewards[-1] < min(0, *rewards[:-1])


@each_environment
def test_a_batch_is_seeded_and_restarts_on_the_step_after_an_end(env_id):
    def play(seed):
        envs = gymnasium.make_vec(env_id, 5, max_episode_steps=3)
        envs = gymnasium.wrappers.vector.RecordEpisodeStatistics(envs)
        envs.reset(seed=seed)
        steps = [envs.step(np.full(envs.action_space.shape, 0.1)) for _ in range(7)]
        assert all(step[0] in envs.observation_space for step in steps)
        assert [step[3].all() for step in steps] == [0, 0, 1, 0, 0, 0, 1]
        assert not steps[3][1].any() and steps[6][4]["_speed_m_per_s"].all()
        assert (steps[6][4]["episode"]["l"] == 3).all()
        return np.array([step[1] for step in steps])

    assert np.array_equal(play(0), play(0)) and not np.array_equal(play(0), play(1))


def test_both_restart_modes_agree_on_the_last_observation():
    last = {}
    for mode in ("NextStep", "SameStep"):
        envs = gymnasium.make_vec("pilotfish/Cable-v0", 3, autoreset_mode=mode, max_episode_steps=4)
        envs.reset(seed=0)
        *_, last[mode] = [envs.step(np.full((3, 2), 0.5)) for _ in range(4)]
    assert np.array_equal(np.stack(last["SameStep"][4]["final_obs"]), last["NextStep"][0])
    assert not np.array_equal(last["SameStep"][0], last["NextStep"][0])


@each_environment
def test_the_picture_shows_what_the_robot_follows_beside_it(env_id):
    env = gymnasium.make(env_id, render_mode="rgb_array")
    env.reset(seed=0)
    assert (env.render()[160:240, 160:240] == 0).all(-1).any()


def test_it_takes_a_robot_and_a_state():
    env = gymnasium.make("pilotfish/Cable-v0", robot="bluerov2", state="paper").unwrapped
    assert (env.policy_spec.profile.name, env.observation_space.shape) == ("bluerov2", (6,))
    assert env.input_names == Steering(env.policy_spec).state.input_names
    with pytest.raises(PilotfishError, match="follows a wall"):
        gymnasium.make("pilotfish/Cable-v0", robot="epuck")


@pytest.mark.parametrize("action", [[0.0], [0.0, np.nan], [[0.0, 0.0]] * 2])
def test_a_malformed_action_is_refused(action):
    env = gymnasium.make("pilotfish/Cable-v0").unwrapped
    env.reset(seed=0)
    with pytest.raises(PilotfishError, match="surge, yaw"):
        env.step(action)


@pytest.mark.parametrize(
    ("env_id", "settings", "n_axes"),
    [
        ("Cable-v0", {}, 2),
        ("CableHover-v0", {}, 4),
        ("Cable-v0", {"robot": "auv6"}, 4),
        ("Cable-v0", {"robot": "bluerov2", "state": "observer"}, 2),
    ],
)
def test_an_action_has_a_value_for_each_axis_that_the_state_steers(env_id, settings, n_axes):
    env = gymnasium.make(f"pilotfish/{env_id}", render_mode="rgb_array", **settings)
    env.reset(seed=0)
    observation, *_ = env.step(np.full(n_axes, 0.1, np.float32))
    assert observation in env.observation_space and env.render().min() == 0
