import numpy as np
import pytest

from pilotfish.controller.policy.network import Architecture
from pilotfish.tools.tasks.wall.paper.trainer import (
    CRITIC_RATE,
    DISCOUNT,
    ActorCritic,
    Approximator,
)
from pilotfish.tools.tasks.wall.ppo import CLIP, Batch, clipped_slope
from pilotfish.tools.training.backprop import activations, gradient

ACTOR = Architecture((15, 20, 2), ("tanh", "tanh"))
CRITIC = Architecture((15, 20, 1), ("tanh", "linear"))


def slope_by_differences(function, point):
    steps = 1e-6 * np.eye(point.size).reshape(-1, *point.shape)
    slopes = [(function(point + step) - function(point - step)) / 2e-6 for step in steps]
    return np.reshape(slopes, point.shape)


def learner(rng):
    networks = [
        Approximator(shape, rng.uniform(-0.3, 0.3, (1, shape.n_parameters)))
        for shape in (ACTOR, CRITIC)
    ]
    return ActorCritic(*networks)


@pytest.mark.parametrize(
    "architecture", [ACTOR, CRITIC, Architecture((4, 6, 5, 2), ("relu", "tanh", "linear"))]
)
def test_gradients_match_finite_differences(architecture):
    rng = np.random.default_rng(0)
    parameters = rng.normal(0, 0.4, architecture.n_parameters)
    inputs, upstream = (rng.normal(size=(architecture.sizes[end], 7)) for end in (0, -1))

    def total(point):
        return (activations(architecture.layers(point), inputs)[-1] * upstream).sum()

    layers = architecture.layers(parameters)
    found = gradient(layers, activations(layers, inputs), upstream)
    assert np.allclose(found, slope_by_differences(total, parameters), atol=1e-6)


def test_the_slope_of_the_clipped_objective_matches_finite_differences():
    rng, noise = np.random.default_rng(1), 0.3
    old, advantage = rng.normal(size=(2, 40)), rng.normal(size=40)
    actions, means = (old + rng.normal(0, spread, old.shape) for spread in (noise, 0.05))

    def objective(point):
        squares = [np.square(actions - centre).sum(0) for centre in (old, point)]
        ratio = np.exp((squares[0] - squares[1]) / (2 * noise**2))
        return np.minimum(ratio * advantage, ratio.clip(1 - CLIP, 1 + CLIP) * advantage).sum()

    found = clipped_slope(means, Batch(None, old, actions, None, 1), advantage, noise)
    assert np.allclose(found, slope_by_differences(objective, means), atol=1e-5)
    assert 0 < (found == 0).mean() < 0.5


def test_the_critic_moves_as_equation_four_says():
    rng = np.random.default_rng(2)
    agent, (state, following) = learner(rng), rng.random((2, 1, 15, 1))
    before = agent.critic(state)
    reward = (before - DISCOUNT * agent.critic(following))[:, 0] + 0.01
    assert np.allclose(agent.learn(state, np.zeros((1, 2, 1)), reward, following), 0.01)
    assert np.allclose(agent.critic(state) - before, CRITIC_RATE * 0.01, rtol=1e-2)


def test_the_actor_learns_the_command_that_pays():
    rng = np.random.default_rng(3)
    agent = learner(rng)
    for _ in range(800):
        states, noise = rng.random((1, 15, 30)), rng.normal(0, 0.2, (1, 2, 30))
        wanted = np.stack([states[:, 0] - 0.5, np.full((1, 30), 0.4)], 1)
        rewards = -10 * np.square(agent.actor(states) + noise - wanted).sum(1)
        agent.learn(states, noise, rewards, np.zeros_like(states))
    assert np.abs(agent.actor(states) - wanted).mean() < 0.07
