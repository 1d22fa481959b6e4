"""Shapes a wall follower by policy gradient (PPO), before the population search.

A search learns one number from a whole run; this learns from every step. The critic, which is
thrown away, may see what the robot cannot.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ....controller.policy.network import Architecture, Layer, flatten
from ....controller.policy.spec import PolicySpec
from ....controller.state import Status
from ....controller.steering import Steering
from ....controller.util.arrays import Bools, Floats
from ...training.backprop import Adam, activations, gradient
from ...training.request import Progress
from .ppo_signals import PpoSignals
from .world.world import WallWorld

ROBOTS = 2048
STEPS = 16
"""Of each robot in one round."""
EPISODE_STEPS = 180
NEAR_MISS_REWARD = -5.0
DISCOUNT = 0.95
TRACE = 0.8
CLIP = 0.2
PASSES = 2
"""Over each round's steps, for the actor. The critic makes one."""
CRITIC_FIRST_ROUNDS = 3
CRITIC_UNITS = 32
RATE = 6e-3
NOISE = (0.3, 0.12)
"""Of the actions, in the first and in the last round."""


class Batch(NamedTuple):
    """One step of all robots, which lie along the last axis."""

    inputs: Floats
    """The actor's, then those that only the critic has."""
    means: Floats
    actions: Floats
    values: Floats
    steered: Floats
    """1 where the network had the wheels."""


def random_layers(sizes: Sequence[int], rng: np.random.Generator) -> list[Layer]:
    """One hidden layer, and an output that starts at zero."""
    inputs, units, outputs = sizes
    return [
        Layer(rng.normal(0, inputs**-0.5, (units, inputs)), rng.normal(0, 0.1, units), "relu"),
        Layer(np.zeros((outputs, units)), np.zeros(outputs), "linear"),
    ]


class _Learner:
    def __init__(self, layers: Sequence[Layer]) -> None:
        parameters = flatten(layers).astype(np.float32)
        self.layers = Architecture.of(layers).layers(parameters)
        self._adam = Adam(parameters)

    def climb(self, values: list[Floats], upstream: Floats, rate: float) -> None:
        self._adam.climb(gradient(self.layers, values, upstream), rate)


class _Practice:
    """The robots, and the two learners that share them."""

    def __init__(
        self, spec: PolicySpec, layers: Sequence[Layer], world: WallWorld, rng: np.random.Generator
    ) -> None:
        self._world, self._rng, self._signals = world, rng, PpoSignals(spec.profile)
        self._steering = Steering(spec, world.batch_shape)
        self._n_inputs = len(self._steering.state.input_names)
        n_privileged = len(self._signals.privileged_inputs(world.truth()))
        self.actor = _Learner(layers)
        self._critic = _Learner(
            random_layers((self._n_inputs + n_privileged, CRITIC_UNITS, 1), rng)
        )
        self._steps_left = rng.uniform(0, EPISODE_STEPS, world.batch_shape)

    def play(self, noise: float) -> tuple[list[Batch], Floats]:
        """One more batch than rewards: the last only closes the sums."""
        batches, truths = [], []
        for _ in range(STEPS + 1):
            features = self._steering.observe(self._world.measure()).T
            truths.append(self._world.truth())
            inputs = np.concatenate([features, self._signals.privileged_inputs(truths[-1])])
            means = activations(self.actor.layers, features)[-1]
            actions = means + noise * self._rng.standard_normal(means.shape, np.float32)
            steered = (self._steering.state.status == Status.TRACKING.value).astype(np.float32)
            values = activations(self._critic.layers, inputs)[-1][0]
            batches.append(Batch(inputs, means, actions, values, steered))
            self._world.step(self._steering.drive(actions.T))
        rewards = np.array([self._signals.reward(now, before) for before, now in pairwise(truths)])
        self._replace_robots(rewards.min(0) < NEAR_MISS_REWARD)
        return batches, rewards

    def learn(
        self, batches: list[Batch], rewards: Floats, noise: float, rate: float, act: bool
    ) -> None:
        advantages = _advantages(batches, rewards)
        spread = float(advantages.std()) + 1e-6
        for turn, step in enumerate(
            np.concatenate([self._rng.permutation(STEPS) for _ in range(PASSES)])
        ):
            batch, advantage = batches[step], advantages[step]
            if turn < STEPS:
                values = activations(self._critic.layers, batch.inputs)
                error = (batch.values + advantage - values[-1]) * batch.steered
                self._critic.climb(values, error, rate)
            if act:
                values = activations(self.actor.layers, batch.inputs[: self._n_inputs])
                slope = clipped_slope(values[-1], batch, advantage / spread, noise)
                self.actor.climb(values, slope, rate)

    def _replace_robots(self, in_trouble: Bools) -> None:
        """Robots that had a near miss stay longer, so that the hard ones gather."""
        left = self._steps_left
        np.minimum(left - STEPS + EPISODE_STEPS * in_trouble, 3 * EPISODE_STEPS, out=left)
        ended = (left < 0) | (self._rng.random(len(left)) < 0.01)
        left[ended] = EPISODE_STEPS
        self._world.reset(ended)
        self._steering.reset(ended)


def improve(
    spec: PolicySpec,
    layers: Sequence[Layer],
    world: WallWorld,
    rounds: int,
    rng: np.random.Generator,
    progress: Progress,
) -> list[Layer]:
    practice = _Practice(spec, layers, world, rng)
    for index in range(rounds):
        noise = float(np.interp(index, (0, rounds), NOISE))
        batches, rewards = practice.play(noise)
        rate = RATE * (1.02 - index / rounds)
        practice.learn(batches, rewards, noise, rate, act=index >= CRITIC_FIRST_ROUNDS)
        if not progress((index + 1) / rounds, f"reward {rewards.mean():.3f}"):
            break
    return practice.actor.layers


def clipped_slope(means: Floats, batch: Batch, advantage: Floats, noise: float) -> Floats:
    """Of PPO's clipped objective, by the means of the Gaussian actions."""
    error = batch.actions - means
    log_ratio = (np.square(batch.actions - batch.means) - np.square(error)).sum(0) / (2 * noise**2)
    ratio = np.exp(np.minimum(log_ratio, 1))
    within = np.where(advantage > 0, ratio < 1 + CLIP, ratio > 1 - CLIP)
    slope: Floats = error * (advantage * ratio * within * batch.steered / noise**2)
    return slope


def _advantages(batches: Sequence[Batch], rewards: Floats) -> Floats:
    """Generalised advantage estimates. A value is a discounted mean of rewards, not their sum."""
    advantages = np.zeros((len(batches), rewards.shape[1]), np.float32)
    for step in reversed(range(len(rewards))):
        now, then = batches[step], batches[step + 1]
        future = (then.values + TRACE * advantages[step + 1]) * then.steered
        target = (1 - DISCOUNT) * rewards[step] + DISCOUNT * future
        advantages[step] = (target - now.values) * now.steered
    return advantages[:-1]
