"""The integer network, which is what drives the robot.

`integer_forward` defines it. `IntNetwork` is a faster way to the same results, bit for bit.
"""

from collections.abc import Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...firmware_bridge.errors import PilotfishError
from ..util.arrays import Floats, Int16s, Ints
from .network import Layer, forward

INT16_MIN, INT16_MAX, INT32_MAX = -32768, 32767, 2**31 - 1
FRACTION_BITS = 12
"""States, and tanh's input and output, are multiples of 1/4096 in [-8, 8)."""
ONE = 1 << FRACTION_BITS
MAX_SHIFT = 30
TANH_STEP_BITS = 7
TANH_STEP = 1 << TANH_STEP_BITS
TANH_KNOTS = np.rint(np.tanh(np.arange(257) * TANH_STEP / ONE) * ONE).astype(np.int16)
"""tanh from 0 to 8 in steps of 1/32. No knot is near a tie, so every CPU rounds them alike."""
BLOCK_VALUES = 32_000
"""A large batch goes through in blocks whose layers are this large, and so stay in the cache."""
_INDEX, _INT16, _ALL_BUT_LAST = np.dtype(np.intp), np.dtype(np.int16), slice(-1)


class IntLayer(NamedTuple):
    weights: Int16s
    """(outputs, inputs)"""
    bias: NDArray[np.int32]
    shift: int
    activation: str
    output_bits: int
    """An output of 2 ** output_bits stands for 1."""

    def can_overflow(self) -> bool:
        """Whether any int16 input takes any partial sum out of int32."""
        return _can_overflow(self.weights, self.bias)


def _can_overflow(weights: NDArray[np.number], bias: NDArray[np.number]) -> bool:
    worst = np.abs(weights.astype(np.float64)).sum(-1) * -INT16_MIN + np.abs(
        bias.astype(np.float64)
    )
    return bool(worst.max() > INT32_MAX)


def to_fixed(features: Floats) -> Int16s:
    """Round to the nearest step and saturate."""
    scaled = np.rint(features * ONE)
    return np.minimum(np.maximum(scaled, INT16_MIN), INT16_MAX).astype(np.int16)


def integer_forward(layers: Sequence[IntLayer], inputs: Int16s) -> Int16s:
    """The network's definition: int16 (..., inputs) to int16 (..., outputs), with int32 sums."""
    values = inputs
    for layer in layers:
        sums = values.astype(np.int32) @ layer.weights.T + layer.bias
        # The shift floors. The bias holds the half that makes it round.
        saturated = np.clip(sums >> layer.shift, INT16_MIN, INT16_MAX)
        values = _activate(layer.activation, saturated).astype(np.int16)
    return values


def _activate(activation: str, x: Ints) -> Ints:
    """Of int32 values in int16's range. tanh is odd, and linear between its knots."""
    if activation != "tanh":
        return np.maximum(x, 0) if activation == "relu" else x
    size = np.abs(x)
    knot, past_knot = size >> TANH_STEP_BITS, size & (TANH_STEP - 1)
    low, high = TANH_KNOTS.take(knot), TANH_KNOTS.take(knot + 1, mode="clip")
    rise = ((high - low) * past_knot + TANH_STEP // 2) >> TANH_STEP_BITS
    tanh: Ints = np.sign(x) * (low + rise)
    return tanh


@cache
def _activation_table(activation: str, dtype: type[np.number]) -> NDArray[Any]:
    """The activation of every int16, from INT16_MIN up."""
    return _activate(activation, np.arange(INT16_MIN, INT16_MAX + 1, dtype=np.int32)).astype(dtype)


class IntNetwork:
    """The fast equivalent of `integer_forward`: a layer is one product and one look-up.

    For one state the time goes on numpy's calls, and for a batch on its lack of an integer BLAS.

    - float64 holds every int32 sum exactly, and a shift is an exact scaling of the weights, so
      BLAS gives the integer result in any order of summation.
    - A bias is the weight of an extra input that is always ONE, which each layer hands on.
    - It also adds -INT16_MIN, so a sum, cut to an integer, is its place in the activation's table.
    - The look-up clips to the table's ends, which saturates.
    """

    def __init__(self, layers: Sequence[IntLayer]) -> None:
        self.n_inputs: int = layers[0].weights.shape[1]
        self.n_outputs: int = layers[-1].weights.shape[0]
        self._one_state, self._ones = (self.n_inputs,), np.full(self.n_inputs + 1, float(ONE))
        self._steps = []
        for number, layer in enumerate(layers, 1):
            is_hidden = number < len(layers)
            table = _activation_table(layer.activation, np.float64 if is_hidden else np.int16)
            n_out, n_in = layer.weights.shape
            weights = np.zeros((n_in + 1, n_out + is_hidden))
            weights[:-1, :n_out] = layer.weights.T * 2.0**-layer.shift
            weights[-1, :n_out] = (layer.bias * 2.0**-layer.shift - INT16_MIN) / ONE
            # A hidden layer's extra output is the place at which its table holds ONE.
            weights[-1, n_out:] = table.searchsorted(np.int16(ONE)) / ONE
            self._steps.append((weights, table.take))
        self._block_rows = BLOCK_VALUES // max(len(weights) for weights, _ in self._steps)

    def forward(self, x: Int16s) -> Int16s:
        """int16 (..., n_inputs) to int16 (..., n_outputs)."""
        values: NDArray[Any]
        if type(x) is np.ndarray and x.dtype is _INT16 and x.shape == self._one_state:
            values = self._ones.copy()
            values[_ALL_BUT_LAST] = x
        else:
            x = self._as_input(x)
            rows = x.reshape(-1, self.n_inputs)
            if x.ndim > 2 or len(rows) > self._block_rows:
                blocks = np.array_split(rows, len(rows) // self._block_rows + 1)
                outputs = np.concatenate([self.forward(block) for block in blocks])
                return outputs.reshape(*x.shape[:-1], self.n_outputs)
            values = np.empty_like(x, np.float64, shape=(*x.shape[:-1], self.n_inputs + 1))
            values[..., :-1], values[..., -1] = x, ONE
        for weights, look_up in self._steps:
            # take(indices, axis, out, mode): keywords would be slower.
            values = look_up(values.dot(weights).astype(_INDEX), None, None, "clip")
        return values

    def _as_input(self, x: Any) -> Int16s:
        array = np.asarray(x)
        if array.dtype.kind in "iu" and array.shape[-1:] == (self.n_inputs,):
            narrowed = array.astype(np.int16, copy=False)
            if narrowed is array or np.array_equal(narrowed, array):
                return narrowed
        raise PilotfishError(
            f"The network got {array.dtype} values of shape {array.shape}, but takes int16 values "
            f"of shape (..., {self.n_inputs}). Multiply a float state by 4096, round and clip it."
        )


def quantise(
    layers: Sequence[Layer], sample_states: Floats | None = None, max_output: float = np.inf
) -> list[IntLayer]:
    """The most precise integer layers that cannot overflow.

    ReLU and linear outputs get the range that `sample_states` (n, inputs) drive them to; without
    samples, the range that any state could, though the last layer need not reach past `max_output`.
    """
    quantised: list[IntLayer] = []
    input_bits, input_bound = FRACTION_BITS, 8.0
    for index, layer in enumerate(layers):
        weights, bias = layer.weights.astype(np.float64), layer.bias.astype(np.float64)
        if not (np.isfinite(weights).all() and np.isfinite(bias).all()):
            raise PilotfishError(f"Layer {index + 1} has weights that are not finite. Train again.")
        if layer.activation == "tanh":
            output_bits, bound = FRACTION_BITS, 1.0
        else:
            bound = float((np.abs(weights).sum(-1) * input_bound + np.abs(bias)).max())
            if sample_states is not None:
                seen = float(np.abs(forward(layers[: index + 1], sample_states)).max())
                bound = min(bound, 2 * seen)
            elif index == len(layers) - 1:
                bound = min(bound, max_output)
            output_bits = int(np.clip(np.floor(np.log2(INT16_MAX / max(bound, 1))), 0, 14))
        for shift in range(MAX_SHIFT, -1, -1):
            int_weights = np.rint(weights * 2.0 ** (output_bits + shift - input_bits))
            int_bias = np.rint(bias * 2.0 ** (output_bits + shift)) + (1 << shift) // 2
            if np.abs(int_weights).max() <= INT16_MAX and not _can_overflow(int_weights, int_bias):
                break
        else:
            raise PilotfishError(
                f"Layer {index + 1} has weights up to {np.abs(weights).max():.3g}, too large for "
                "16 bits. Train with smaller weights."
            )
        quantised.append(
            IntLayer(
                int_weights.astype(np.int16),
                int_bias.astype(np.int32),
                shift,
                layer.activation,
                output_bits,
            )
        )
        input_bits, input_bound = output_bits, bound
    return quantised
