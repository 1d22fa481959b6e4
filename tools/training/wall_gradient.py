"""Shapes a wall follower by policy gradient (PPO), before the population search.

A search learns one number from a whole run; this learns from every step. The critic, which is
thrown away, may see what the robot cannot.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from ...controller.arrays import Floats
from ...controller.design import Design
from ...controller.learning.backprop import Adam, activations, gradient
from ...controller.network import Architecture, Layer, flatten
from ...controller.states import Status
from ...controller.steering import Steering
from ..worlds.wall import WallWorld

ROBOTS = 2048
STEPS = 16
"""Of each robot in one round."""
MEAN_EPISODE_STEPS = 180
HARD = [-4, 200]
DISCOUNT = 0.92
TRACE = 0.8
CLIP = 0.2
PASSES = 2
CRITIC_UNITS = 32
RATE = 4e-3
NOISE = (0.3, 0.12)
"""Of the actions, in the first and in the last round."""


class Batch(NamedTuple):
    """One step of all robots, which lie along the last axis."""

    inputs: Floats
    """The actor's, then those that only the critic has."""
    means: Floats
    actions: Floats
    values: Floats
    rewards: Floats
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


def improve(
    design: Design,
    layers: Sequence[Layer],
    world: WallWorld,
    rounds: int,
    rng: np.random.Generator,
    carry_on: Callable[[float, str], bool],
) -> list[Layer]:
    steering = Steering(design, world.batch_shape)
    n_inputs = len(steering.state.input_names)
    actor = _Learner(layers)
    critic = _Learner(random_layers((n_inputs + len(world.truth()), CRITIC_UNITS, 1), rng))
    life = rng.uniform(0, MEAN_EPISODE_STEPS, world.batch_shape)
    for done in np.arange(rounds) / rounds:
        noise = float(np.interp(done, (0, 1), NOISE))
        batches = [_play(world, steering, actor, critic, noise, rng) for _ in range(STEPS + 1)]
        advantages = _advantages(batches)
        spread = np.std(advantages) + 1e-6
        rate = RATE * float(1.02 - done)
        for step in np.concatenate([rng.permutation(STEPS) for _ in range(PASSES)]):
            batch, advantage = batches[step], advantages[step]
            values = activations(critic.layers, batch.inputs)
            critic.climb(values, (batch.values + advantage - values[-1]) * batch.steered, rate)
            if done:  # The first round only teaches the critic.
                values = activations(actor.layers, batch.inputs[:n_inputs])
                actor.climb(
                    values, clipped_slope(values[-1], batch, advantage / spread, noise), rate
                )
        worst = np.min([batch.rewards for batch in batches], 0)
        life += np.where(worst < HARD[0], HARD[1], 0) - STEPS
        life = np.minimum(life, 600)
        ended = (life < 0) | (rng.random(len(life)) < 0.01)
        life[ended] = MEAN_EPISODE_STEPS
        world.reset(ended)
        steering.reset(ended)
        reward = np.mean([batch.rewards for batch in batches])
        if not carry_on(done + 1 / rounds, f"reward {reward:.3f}"):
            break
    return actor.layers


def clipped_slope(means: Floats, batch: Batch, advantage: Floats, noise: float) -> Floats:
    """Of PPO's clipped objective, by the means of the Gaussian actions."""
    error = batch.actions - means
    log_ratio = (np.square(batch.actions - batch.means) - np.square(error)).sum(0) / (2 * noise**2)
    ratio = np.exp(np.minimum(log_ratio, 1))
    within = np.where(advantage > 0, ratio < 1 + CLIP, ratio > 1 - CLIP)
    slope: Floats = error * (advantage * ratio * within * batch.steered / noise**2)
    return slope


def _play(
    world: WallWorld,
    steering: Steering,
    actor: _Learner,
    critic: _Learner,
    noise: float,
    rng: np.random.Generator,
) -> Batch:
    features = steering.observe(world.measure()).T
    inputs = np.concatenate([features, world.truth()])
    means = activations(actor.layers, features)[-1]
    actions = means + noise * rng.standard_normal(means.shape, np.float32)
    steered = (steering.state.status == Status.TRACKING.value).astype(np.float32)
    world.step(steering.drive(actions.T))
    values = activations(critic.layers, inputs)[-1][0]
    return Batch(inputs, means, actions, values, world.shaped_reward(), steered)


def _advantages(batches: Sequence[Batch]) -> list[Floats]:
    """Generalised advantage estimates for all steps but the last. Values are mean rewards."""
    advantages = [np.zeros_like(batches[0].values)]
    for now, then in zip(batches[-2::-1], batches[:0:-1], strict=True):
        future = (then.values + TRACE * advantages[0]) * then.steered
        advantages.insert(
            0, ((1 - DISCOUNT) * now.rewards + DISCOUNT * future - now.values) * now.steered
        )
    return advantages[:-1]
