"""The wall paper's actor-critic. Independent runs lie on the first axis, and samples on the last.

    error = reward + gamma V(next state) - V(state)
    V(state) <- V(state) + alpha error

The paper states this for a table. A network obeys it by a gradient step that is sized to move
V(state) by just that much. The paper leaves the actor's rule open: here its output moves, in the
same manner, by the exploration noise times the error. That is the gradient of a Gaussian policy.
"""

from collections.abc import Sequence

import numpy as np

from .....controller.policy.network import Architecture, Layer
from .....controller.util.arrays import Floats
from ....training.backprop import activations, gradient

CRITIC_RATE = 0.7
ACTOR_RATE = 0.007
DISCOUNT = 0.9


class Approximator:
    """A network whose outputs can be told how far to move. Parameters change in place."""

    def __init__(self, architecture: Architecture, parameters: Floats) -> None:
        self.architecture, self.parameters = architecture, parameters
        self.layers: Sequence[Layer] = architecture.layers(parameters)

    def __call__(self, states: Floats) -> Floats:
        return activations(self.layers, states)[-1]

    def shift(self, states: Floats, change: Floats) -> None:
        """Move the outputs at each state by `change`, to first order. Samples add up."""
        values = activations(self.layers, states)
        self.parameters += gradient(self.layers, values, change / self._reach(values))

    def _reach(self, values: Sequence[Floats]) -> Floats:
        """The squared length of each output's gradient at each sample, for one tanh layer.

        An output's own squashing is left out, so that a saturated one is not flung about.
        """
        inputs, hidden, _ = values
        through = np.square(self.layers[1].weights) @ np.square(1 - np.square(hidden))
        direct = 1 + np.square(hidden).sum(-2, keepdims=True)
        reach: Floats = direct + through * (1 + np.square(inputs).sum(-2, keepdims=True))
        return reach


class ActorCritic:
    def __init__(self, actor: Approximator, critic: Approximator) -> None:
        self.actor, self.critic = actor, critic

    def learn(self, states: Floats, noise: Floats, rewards: Floats, next_states: Floats) -> Floats:
        """`noise` is the command less the actor's output. Returns the TD errors."""
        error = rewards[..., None, :] + DISCOUNT * self.critic(next_states) - self.critic(states)
        # Steps as long as the critic's would overshoot if they added up, so they are averaged.
        self.critic.shift(states, CRITIC_RATE * error / states.shape[-1])
        self.actor.shift(states, ACTOR_RATE * noise * error)
        return error[..., 0, :]
