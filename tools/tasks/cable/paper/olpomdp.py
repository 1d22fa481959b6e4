"""Baxter and Bartlett's OLPOMDP: on-line policy gradient for a softmax network.

    z <- beta z + grad log P(action | state)
    weights <- weights + alpha (reward - baseline) z

As the cable paper prints it, the baseline is zero. Many independent runs learn as one batch.
"""

from collections.abc import Sequence

import numpy as np

from .....controller.policy.network import Architecture, Layer
from .....controller.util.arrays import Bools, Floats, Ints

LEARNING_RATE = 0.001
TRACE_DECAY = 0.98
BASELINE_RATE = 0.01
"""The baseline is a running mean of about the last hundred rewards."""


class SoftmaxNetwork:
    """Tanh layers, then a linear one whose outputs are the actions' log odds.

    Parameters are (runs, n_parameters), and each run sees its own (runs, inputs).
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
