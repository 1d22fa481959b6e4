import numpy as np
import pytest

from pilotfish.controller.policy.network import Architecture, forward
from pilotfish.tools.tasks.cable.paper.trainer import BASELINE_RATE, Olpomdp, SoftmaxNetwork

PAPERS = Architecture((6, 3, 5), ("tanh", "linear"))
DEEPER = Architecture((6, 4, 3, 5), ("tanh", "tanh", "linear"))


def slope_of_log_probability(architecture, parameters, features, action):
    """By central differences, through the network code that does not learn."""

    def log_probability(nudged):
        odds = forward(architecture.layers(nudged), features[None])[:, 0]
        return odds[:, action] - np.log(np.exp(odds).sum(-1))

    nudges = 1e-6 * np.eye(len(parameters))
    return (log_probability(parameters + nudges) - log_probability(parameters - nudges)) / 2e-6


@pytest.mark.parametrize("architecture", [PAPERS, DEEPER])
def test_the_gradient_matches_finite_differences(architecture):
    rng = np.random.default_rng(0)
    parameters, features = rng.normal(size=(5, architecture.n_parameters)), rng.normal(size=(5, 6))
    network = SoftmaxNetwork(architecture, parameters)
    gradient = network.gradient(np.eye(5) - network.probabilities(features))
    for run in range(5):
        expected = slope_of_log_probability(architecture, parameters[run], features[run], run)
        assert gradient[run] == pytest.approx(expected, abs=1e-7)


def test_without_a_baseline_it_is_the_printed_algorithm():
    rng = np.random.default_rng(1)
    weights, trace = rng.normal(size=PAPERS.n_parameters), 0
    learner = Olpomdp(SoftmaxNetwork(PAPERS, weights[None].copy()), 0.0, rng)
    for reward in (-1.0, 0.0, -1.0, -1.0, -10.0):
        features = rng.normal(size=6)
        (action,) = learner.choose(features[None])
        learner.learn(np.array([reward]))
        trace = 0.98 * trace + slope_of_log_probability(PAPERS, weights, features, action)
        weights = weights + 0.001 * reward * trace
    assert learner.network.parameters[0] == pytest.approx(weights, abs=1e-8)


def test_actions_are_drawn_by_their_probabilities():
    rng = np.random.default_rng(2)
    network = SoftmaxNetwork(PAPERS, np.tile(rng.normal(size=PAPERS.n_parameters), (20_000, 1)))
    features = np.ones((20_000, 6))
    counts = np.bincount(Olpomdp(network, 0.0, rng).choose(features), minlength=5)
    assert counts / 20_000 == pytest.approx(network.probabilities(features)[0], abs=0.015)


def test_the_baseline_absorbs_a_constant_reward_and_a_finished_run_learns_nothing():
    network = SoftmaxNetwork(PAPERS, np.zeros((2, PAPERS.n_parameters)))
    learner = Olpomdp(network, BASELINE_RATE, np.random.default_rng(3))
    for _ in range(500):
        learner.choose(np.ones((2, 6)))
        learner.learn(np.full(2, -1.0), np.array([True, False]))
    assert learner.baseline == pytest.approx([-1, 0], abs=0.01)
    assert network.parameters[0].any() and not network.parameters[1].any()
