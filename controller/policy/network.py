"""The float network that trainers adjust. A whole population of them runs as one batch."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ..util.arrays import Floats

ACTIVATIONS = ("tanh", "relu", "linear")


class Layer(NamedTuple):
    weights: Floats
    """(*candidates, outputs, inputs)"""
    bias: Floats
    """(*candidates, outputs)"""
    activation: str


def forward(layers: Sequence[Layer], inputs: Floats) -> Floats:
    """(*candidates, robots, inputs) to (*candidates, robots, outputs). One vector works too."""
    # Robots run along the last axis here, so that every product is one contiguous BLAS call.
    values = inputs[:, None] if inputs.ndim == 1 else inputs.swapaxes(-1, -2)
    for weights, bias, activation in layers:
        values = weights @ values
        values += bias[..., None]
        if activation == "tanh":
            np.tanh(values, out=values)
        elif activation == "relu":
            np.maximum(values, 0, out=values)
    return values[..., 0] if inputs.ndim == 1 else values.swapaxes(-1, -2)


class Architecture(NamedTuple):
    """A network's shape, and how its layers lie in one flat vector of parameters."""

    sizes: tuple[int, ...]
    """Inputs, then the outputs of each layer."""
    activations: tuple[str, ...]

    @classmethod
    def of(cls, layers: Sequence[Layer]) -> "Architecture":
        sizes = (layers[0].weights.shape[-1], *(layer.bias.shape[-1] for layer in layers))
        return cls(sizes, tuple(layer.activation for layer in layers))

    @property
    def n_parameters(self) -> int:
        return sum((n_in + 1) * n_out for n_in, n_out in pairwise(self.sizes))

    def layers(self, parameters: Floats) -> list[Layer]:
        """Views of (*candidates, n_parameters): each layer's weights, then its bias."""
        layers, start = [], 0
        for (n_in, n_out), activation in zip(pairwise(self.sizes), self.activations, strict=True):
            middle = start + n_in * n_out
            weights = parameters[..., start:middle].reshape(*parameters.shape[:-1], n_out, n_in)
            start = middle + n_out
            layers.append(Layer(weights, parameters[..., middle:start], activation))
        return layers


def flatten(layers: Sequence[Layer]) -> Floats:
    """The inverse of `Architecture.layers`."""
    batch_shape = layers[0].bias.shape[:-1]
    parts = [part for layer in layers for part in (layer.weights, layer.bias)]
    return np.concatenate([part.reshape(*batch_shape, -1) for part in parts], axis=-1)
