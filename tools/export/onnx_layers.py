"""Folds a chain of ONNX operators into dense layers.

All that lies between two activations is one affine map, so input normalisation, batch norm and
output scaling cost the policy nothing.
"""

from collections.abc import Callable

import numpy as np
import onnx

from ...controller.policy.file import MAX_WIDTH
from ...controller.policy.network import Layer
from ...controller.util.arrays import Floats
from .onnx_writer import OPERATOR_OF_ACTIVATION

ACTIVATION_OF_OPERATOR = {operator: name for name, operator in OPERATOR_OF_ACTIVATION.items()}
KEEP_VALUES = {
    "Cast",
    "Dropout",
    "Expand",
    "Flatten",
    "Identity",
    "Reshape",
    "Squeeze",
    "Unsqueeze",
}
ELEMENTWISE = {"Add", "Sub", "Mul", "Div"}
OPERATORS = {
    *("Gemm", "MatMul", "BatchNormalization", "Neg", "Clip"),
    *ELEMENTWISE,
    *KEEP_VALUES,
    *ACTIVATION_OF_OPERATOR,
}


class Unsupported(Exception):
    """Its text follows the model's name."""


class LayerBuilder:
    def __init__(self, n_inputs: int) -> None:
        self._layers: list[Layer] = []
        self._clipped = False
        self._start_layer(n_inputs)

    def add(self, node: onnx.NodeProto, value_of: Callable[[str], Floats | None]) -> None:
        """`value_of` gives a constant's value, and None for the one input that varies."""
        operator = node.op_type
        if operator in KEEP_VALUES:
            return
        if self._clipped:
            raise Unsupported(f"uses Clip before {operator}, but only the outputs can be clipped")
        settings = {item.name: onnx.helper.get_attribute_value(item) for item in node.attribute}
        first, *others = (value_of(name) if name else np.zeros(0) for name in node.input)
        constants = [value for value in (first, *others) if value is not None]
        if settings.get("transA") or not (first is None or operator in ("Add", "Sub", "Mul")):
            raise Unsupported(f"uses {operator} with the state as other than its plain first input")
        if operator in ACTIVATION_OF_OPERATOR:
            self._end_layer(ACTIVATION_OF_OPERATOR[operator])
        elif operator in ("Gemm", "MatMul"):
            matrix = constants[0] if settings.get("transB") else constants[0].T
            self._multiply(settings.get("alpha", 1.0) * matrix)
            if constants[1:] and constants[1].size:
                self._scale(1.0, settings.get("beta", 1.0) * constants[1])
        elif operator == "BatchNormalization":
            gain, offset, mean, variance = constants
            gain = gain / np.sqrt(variance + settings.get("epsilon", 1e-5))
            self._scale(gain, offset - gain * mean)
        elif operator == "Neg":
            self._scale(-1.0, 0.0)
        elif operator == "Clip":
            low, high = [*constants, np.zeros(0), np.zeros(0)][:2]
            self._clip(settings.get("min", low), settings.get("max", high))
        elif operator == "Add":
            self._scale(1.0, constants[0])
        elif operator == "Sub":
            self._scale(*((1.0, -constants[0]) if first is None else (-1.0, constants[0])))
        elif operator == "Div" and not constants[0].all():
            raise Unsupported("divides by zero")
        else:
            self._scale(constants[0] if operator == "Mul" else 1 / constants[0], 0.0)

    def finish(self) -> list[Layer]:
        changes_nothing = np.array_equal(self._weights, np.eye(len(self._bias)))
        if not (self._layers and changes_nothing and not self._bias.any()):
            self._end_layer("linear")
        return self._layers

    def _start_layer(self, width: int) -> None:
        self._weights: Floats = np.eye(width)
        self._bias: Floats = np.zeros(width)

    def _end_layer(self, activation: str) -> None:
        if not np.abs(self._weights).max() + np.abs(self._bias).max() < 1e30:
            raise Unsupported("has weights that are not finite, so its training diverged")
        weights, bias = self._weights.astype(np.float32), self._bias.astype(np.float32)
        self._layers.append(Layer(weights, bias, activation))
        self._start_layer(len(bias))

    def _multiply(self, matrix: Floats) -> None:
        if matrix.ndim != 2 or len(matrix) > MAX_WIDTH:
            raise Unsupported(
                f"has a layer of shape {list(matrix.shape)}, and the limit is {MAX_WIDTH} wide"
            )
        self._weights, self._bias = matrix @ self._weights, matrix @ self._bias

    def _scale(self, gain: Floats | float, offset: Floats | float) -> None:
        gains = np.broadcast_to(np.ravel(gain), self._bias.shape)
        self._weights = gains[:, None] * self._weights
        self._bias = gains * self._bias + np.broadcast_to(np.ravel(offset), gains.shape)

    def _clip(self, low: Floats | float, high: Floats | float) -> None:
        """Commands are clipped to [-1, 1] in any case. A bound left out is an empty array."""
        if np.any(low > -1) or np.any(high < 1):
            raise Unsupported(
                f"uses Clip at {low} and {high}, but only the outputs can be clipped, to -1 and 1"
            )
        self._clipped = True
