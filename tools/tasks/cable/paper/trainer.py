"""The cable paper's training: OLPOMDP on a 6-3-5 softmax network, in the `paper` scenario.

Baxter and Bartlett's OLPOMDP is an on-line policy gradient:

    z <- beta z + grad log P(action | state)
    weights <- weights + alpha (reward - baseline) z

As the cable paper prints it, the baseline is zero. Many independent runs learn as one batch.
"""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from .....controller.bodies.underwater.dynamics import Dynamics
from .....controller.policy.network import Architecture, Layer, flatten, forward
from .....controller.policy.policy import Policy
from .....controller.policy.spec import PolicySpec
from .....controller.profile import Profile
from .....controller.state import make_state
from .....controller.steering import Steering
from .....controller.tasks.cable.states import PAPER
from .....controller.util.arrays import Bools, Floats, Ints
from ....training.request import Progress, Request, no_progress, training_seed
from ....training.rollout import roll_out
from ..world import scenarios as cable_scenarios
from ..world.world import CableWorld

LEARNING_RATE = 0.001
TRACE_DECAY = 0.98
BASELINE_RATE = 0.01
"""The baseline is a running mean of about the last hundred rewards."""
EPISODES = 2000
HIDDEN_UNITS = 3
INITIAL_WEIGHT = 0.3
ACTION_SPEED_M_PER_S = 0.5
"""The paper gives neither force. The surge action holds this speed, or the cruise if lower."""
ACTION_YAW = 0.4
RUNS_PER_POLICY = 16
"""A batch of runs costs no more than one, and `train` keeps the best."""
TRIAL_EPISODES = 200
SUPPLY_EPISODES, SUPPLY_STRIDE = 60, 3
"""A supply policy drives this many episodes, and every third step is fitted."""


class SoftmaxNetwork:
    """Tanh layers, then a linear one whose outputs are the actions' log odds.

    Parameters are (runs, n_parameters), and each run sees its own (runs, inputs).
    `training.backprop` sums in another order, which would change every seed's policy.
    """

    def __init__(self, architecture: Architecture, parameters: Floats) -> None:
        self.architecture, self.parameters = architecture, parameters
        self._layers = architecture.layers(parameters)
        self._gradient = np.zeros_like(parameters)
        self._gradient_layers = architecture.layers(self._gradient)
        self._inputs: Sequence[Floats] = ()

    def probabilities(self, features: Floats) -> Floats:
        self._inputs = inputs = [features]
        for layer in self._layers[:-1]:
            inputs.append(np.tanh(_sums(layer, inputs[-1])))
        odds = _sums(self._layers[-1], inputs[-1])
        odds = np.exp(odds - odds.max(-1, keepdims=True))
        probabilities: Floats = odds / odds.sum(-1, keepdims=True)
        return probabilities

    def gradient(self, error: Floats) -> Floats:
        """Of the log probability of the choices, given `error` = choices - probabilities.

        It holds for the features of the last call, and until the next one.
        """
        for index in reversed(range(len(self._layers))):
            inputs, gradient = self._inputs[index], self._gradient_layers[index]
            gradient.weights[...] = error[..., None] * inputs[..., None, :]
            gradient.bias[...] = error
            if index:
                error = np.einsum("...oi,...o->...i", self._layers[index].weights, error)
                error *= 1 - inputs * inputs
        return self._gradient


def _sums(layer: Layer, inputs: Floats) -> Floats:
    sums: Floats = np.einsum("...oi,...i->...o", layer.weights, inputs) + layer.bias
    return sums


class Olpomdp:
    def __init__(
        self, network: SoftmaxNetwork, baseline_rate: float | Floats, rng: np.random.Generator
    ) -> None:
        """A `baseline_rate` of 0, for all runs or for some, gives the rule as printed."""
        self.network = network
        self.trace = np.zeros_like(network.parameters)
        self.baseline = np.zeros(len(network.parameters), network.parameters.dtype)
        self._baseline_rate = baseline_rate
        self._rng = rng

    def choose(self, features: Floats) -> Ints:
        """Draw each run's action, and add that choice to its trace."""
        probabilities = self.network.probabilities(features)
        draws = self._rng.random((len(probabilities), 1), np.float32)
        actions: Ints = (probabilities[:, :-1].cumsum(-1) < draws).sum(-1)
        chosen = actions[:, None] == np.arange(probabilities.shape[-1])
        self.trace *= TRACE_DECAY
        self.trace += self.network.gradient(chosen - probabilities)
        return actions

    def learn(self, reward: Floats, active: Bools | bool = True) -> None:
        """Runs that are not `active`, because their episode is over, stay as they are."""
        advantage = (reward - self.baseline) * active
        self.network.parameters += (LEARNING_RATE * advantage)[:, None] * self.trace
        self.baseline += self._baseline_rate * advantage

    def start_episode(self) -> None:
        self.trace[...] = 0


class History(NamedTuple):
    """Each field is (episodes, runs)."""

    returns: Floats
    lost: Floats
    centred: Floats
    distance_m: Floats


def paper_spec(profile: Profile, state: str = PAPER) -> PolicySpec:
    surge = min(1.0, Dynamics.of(profile).surge_to_hold(ACTION_SPEED_M_PER_S))
    yaw = ACTION_YAW
    actions = ((surge, yaw), (surge, -yaw), (-surge, yaw), (-surge, -yaw), (surge, 0.0))
    return PolicySpec(profile, state, actions=actions)


def paper_architecture(spec: PolicySpec) -> Architecture:
    n_inputs = len(spec.input_names)
    return Architecture((n_inputs, HIDDEN_UNITS, len(spec.actions)), ("tanh", "linear"))


def random_network(spec: PolicySpec, runs: int, rng: np.random.Generator) -> SoftmaxNetwork:
    architecture = paper_architecture(spec)
    weights = rng.uniform(-INITIAL_WEIGHT, INITIAL_WEIGHT, (runs, architecture.n_parameters))
    return SoftmaxNetwork(architecture, weights.astype(np.float32))


def practise(
    spec: PolicySpec,
    learner: Olpomdp,
    episodes: int,
    rng: np.random.Generator,
    progress: Progress = no_progress,
) -> History:
    """Every run learns from episodes of its own, sampling its actions."""
    runs = len(learner.trace)
    world = _world(spec, rng, (runs,))
    steering, one_hot = Steering(spec, (runs,)), np.eye(len(spec.actions), dtype=np.float32)
    rows = []
    for episode in range(1, episodes + 1):
        learner.start_episode()
        for _ in range(world.n_steps):
            active = ~world.failed
            if not active.any():
                break
            actions = learner.choose(steering.observe(world.measure()))
            world.step(steering.drive(one_hot[actions]))
            learner.learn(world.reward(), active)
        measures = world.measures()
        rows.append([measures[name] for name in ("return", "lost", "centred", "distance_m")])
        world.reset(np.ones(runs, bool))
        steering.reset()
        recent = np.mean([row[0] for row in rows[-50:]])
        if not progress(episode / episodes, f"return {recent:.0f}"):
            break
    return History(*np.swapaxes(rows, 0, 1))


def likeliest_action_trial(
    spec: PolicySpec, network: SoftmaxNetwork, rng: np.random.Generator
) -> CableWorld:
    """Finished episodes (runs, TRIAL_EPISODES), driven as `run` drives: no sampling."""
    world = _world(spec, rng, (len(network.parameters), TRIAL_EPISODES))
    roll_out(world, spec, partial(forward, network.architecture.layers(network.parameters)))
    return world


def best_policy(
    spec: PolicySpec, network: SoftmaxNetwork, episodes: int, rng: np.random.Generator
) -> Policy:
    """By the tracking reward: the paper's own return would prefer a run that gives up early."""
    best = likeliest_action_trial(spec, network, rng).fitness().mean(-1).argmax()
    layers = network.architecture.layers(network.parameters[best])
    return Policy.from_float(spec, layers, {"episodes": episodes, "runs": len(network.parameters)})


def train_olpomdp(request: Request, progress: Progress, baseline: bool = True) -> Policy:
    rng = np.random.default_rng(request.seed)
    spec, network = starting_point(request, RUNS_PER_POLICY, rng)
    learner = Olpomdp(network, BASELINE_RATE * baseline, rng)
    history = practise(spec, learner, max(1, round(EPISODES * request.effort)), rng, progress)
    return best_policy(spec, network, len(history.returns), rng)


def starting_point(
    request: Request, runs: int, rng: np.random.Generator
) -> tuple[PolicySpec, SoftmaxNetwork]:
    """Random weights; those of a policy of this kind; or a fit to any other, the supply policy."""
    spec, start = paper_spec(request.profile, request.state or PAPER), request.start
    if start is None:
        return spec, random_network(spec, runs, rng)
    architecture = Architecture.of(start.float_layers)
    *hidden, last = architecture.activations
    same_state = request.state in (None, start.spec.state)
    if start.spec.actions and same_state and set(hidden) <= {"tanh"} and last == "linear":
        spec = start.spec._replace(profile=request.profile, samples_per_action=1)
        weights = flatten(start.float_layers)
    else:
        architecture = paper_architecture(spec)
        weights = fit_actions(spec, *_demonstrations(start, spec, rng), rng)
    return spec, SoftmaxNetwork(architecture, np.tile(weights.astype(np.float32), (runs, 1)))


def fit_actions(
    spec: PolicySpec, features: Floats, commands: Floats, rng: np.random.Generator
) -> Floats:
    """Weights under which the five actions, sampled, give these commands on average."""
    from scipy.optimize import minimize

    turn = np.clip(commands[:, 1] / ACTION_YAW, -1, 1)
    ahead = (commands[:, 0] >= 0).astype(float)
    starboard, port = np.maximum(turn, 0), np.maximum(-turn, 0)
    astern = (1 - ahead) * np.array([1 + turn, 1 - turn]) / 2
    shares = np.stack([ahead * starboard, ahead * port, *astern, ahead * (1 - abs(turn))], -1)
    shares = 0.95 * shares + 0.01  # An action that is never tried can never be learned.
    network = SoftmaxNetwork(
        architecture := paper_architecture(spec),
        np.zeros((len(features), architecture.n_parameters)),
    )

    def cross_entropy(weights: Floats) -> tuple[float, Floats]:
        network.parameters[:] = weights
        probabilities = network.probabilities(features)
        loss = -float((shares * np.log(probabilities + 1e-30)).sum(-1).mean())
        gradient = -network.gradient(shares - probabilities).mean(0)
        # Without this decay the tanh units saturate, and OLPOMDP could not move them.
        return loss + 1e-3 * float(weights @ weights), gradient + 2e-3 * weights

    guess = random_network(spec, 1, rng).parameters[0]
    fitted: Floats = minimize(cross_entropy, guess, jac=True, method="L-BFGS-B", tol=1e-6).x
    return fitted


def _demonstrations(
    supply: Policy, spec: PolicySpec, rng: np.random.Generator
) -> tuple[Floats, Floats]:
    """The learner's state and the supply policy's command, while that one drives."""
    world = _world(spec, rng, (SUPPLY_EPISODES,))
    driver = Steering(supply.spec._replace(profile=spec.profile), world.batch_shape)
    watcher = make_state(spec.state, spec.profile, world.batch_shape)
    features, commands = [], []
    for _ in range(world.n_steps):
        measurement, going = world.measure(), ~world.failed
        features.append(watcher.update(measurement, driver.command)[going])
        commands.append(driver.step(measurement, supply.decide)[going])
        world.step(driver.command)
    return np.concatenate(features)[::SUPPLY_STRIDE], np.concatenate(commands)[::SUPPLY_STRIDE]


def _world(spec: PolicySpec, rng: np.random.Generator, batch_shape: tuple[int, ...]) -> CableWorld:
    return CableWorld(spec.profile, training_seed(rng), batch_shape, cable_scenarios.PAPER)
