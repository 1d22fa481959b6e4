"""Gradients of the float network. Samples lie along the last axis, and learners before all."""

from collections.abc import Sequence

import numpy as np

from ...controller.policy.network import Layer, flatten, forward
from ...controller.util.arrays import Floats


def activations(layers: Sequence[Layer], inputs: Floats) -> list[Floats]:
    """(*learners, inputs, samples), then the output of each layer."""
    values = [inputs]
    for layer in layers:
        values.append(forward([layer], values[-1].swapaxes(-1, -2)).swapaxes(-1, -2))
    return values


def gradient(layers: Sequence[Layer], values: Sequence[Floats], upstream: Floats) -> Floats:
    """Of the sum of upstream × outputs, by the flat parameters. `values` are the activations."""
    parts: list[Layer] = []
    for index in reversed(range(len(layers))):
        layer, outputs = layers[index], values[index + 1]
        if layer.activation == "tanh":
            upstream = upstream * (1 - np.square(outputs))
        elif layer.activation == "relu":
            upstream = upstream * (outputs > 0)
        by_weight = upstream @ values[index].swapaxes(-1, -2)
        parts.insert(0, Layer(by_weight, upstream.sum(-1), layer.activation))
        if index:
            upstream = layer.weights.swapaxes(-1, -2) @ upstream
    return flatten(parts)


class Adam:
    """Climbs a gradient, changing the parameters in place."""

    def __init__(self, parameters: Floats) -> None:
        self._parameters = parameters
        self._mean, self._square = np.zeros((2, *parameters.shape), parameters.dtype)
        self._steps = 0

    def climb(self, slope: Floats, rate: float) -> None:
        self._steps += 1
        self._mean += 0.1 * (slope - self._mean)
        self._square += 0.01 * (slope * slope - self._square)
        rate *= (1 - 0.99**self._steps) ** 0.5 / (1 - 0.9**self._steps)
        self._parameters += rate * self._mean / (np.sqrt(self._square) + 1e-9)
