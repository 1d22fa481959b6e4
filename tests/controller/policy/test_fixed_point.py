import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pilotfish.controller import PilotfishError
from pilotfish.controller.policy.fixed_point import (
    ONE,
    IntLayer,
    IntNetwork,
    integer_forward,
    quantise,
    to_fixed,
)
from pilotfish.controller.policy.network import ACTIVATIONS, Architecture, Layer, flatten, forward

architectures = st.builds(
    lambda first, rest: Architecture((first, *(n for n, _ in rest)), tuple(a for _, a in rest)),
    st.integers(1, 40),
    st.lists(st.tuples(st.integers(1, 40), st.sampled_from(ACTIVATIONS)), min_size=1, max_size=3),
)


def tanh_in_plain_integers(x):
    index, part = divmod(abs(x), 128)
    low, high = (round(math.tanh(knot / 32) * 4096) for knot in (index, index + 1))
    return int(math.copysign(low + ((high - low) * part + 64) // 128, x))


@given(architectures, st.integers(0, 1000), st.sampled_from([1e-4, 0.1, 1, 3]))
def test_the_fast_form_equals_the_definition_even_on_the_largest_sums(architecture, seed, scale):
    rng = np.random.default_rng(seed)
    layers = quantise(architecture.layers(rng.normal(0, scale, architecture.n_parameters)))
    worst = np.where(layers[0].weights < 0, -32768, 32767)
    ordinary = rng.integers(-5000, 5000, (5, architecture.sizes[0]))
    inputs = np.vstack([worst, -1 - worst, ordinary]).astype(np.int16)
    outputs, fast = integer_forward(layers, inputs), IntNetwork(layers).forward(inputs)
    assert outputs.dtype == fast.dtype == np.int16 and np.array_equal(fast, outputs)
    assert [IntNetwork(layers).forward(row).tolist() for row in inputs] == outputs.tolist()
    assert np.array_equal(IntNetwork(layers).forward(inputs[None, :, None])[0, :, 0], outputs)


@given(architectures, st.integers(0, 1000))
def test_quantising_stays_close_to_the_float_network(architecture, seed):
    rng = np.random.default_rng(seed)
    layers = architecture.layers(rng.normal(0, 0.3, architecture.n_parameters))
    states = rng.normal(0, 1, (50, architecture.sizes[0]))
    integers = quantise(layers, states)
    outputs = IntNetwork(integers).forward(to_fixed(states)) / 2 ** integers[-1].output_bits
    expected = forward(layers, states)
    assert np.abs(outputs - expected).max() < 0.01 * max(1, np.abs(expected).max())


def test_tanh_is_odd_rising_and_within_two_steps_everywhere():
    identity = IntLayer(np.ones((1, 1), np.int16), np.zeros(1, np.int32), 0, "tanh", 12)
    inputs = np.arange(-32767, 32768).astype(np.int16)
    outputs = IntNetwork([identity]).forward(inputs[:, None])[:, 0]
    assert outputs.tolist() == [tanh_in_plain_integers(x) for x in inputs.tolist()]
    assert np.array_equal(outputs, -outputs[::-1])
    assert (np.diff(outputs) >= 0).all()
    assert np.abs(outputs - np.tanh(inputs / ONE) * ONE).max() < 2


def test_states_round_and_saturate():
    assert to_fixed(np.array([0.5, -1.6 / ONE, 8.0, -1e30])).tolist() == [2048, -2, 32767, -32768]


@pytest.mark.parametrize(("weight", "words"), [(np.nan, "not finite"), (1e9, "too large")])
def test_impossible_weights_are_refused(weight, words):
    with pytest.raises(PilotfishError, match=words):
        quantise([Layer(np.full((2, 3), weight), np.zeros(2), "tanh")])


def test_a_population_runs_as_its_members_do():
    architecture = Architecture((5, 4, 2), ("tanh", "linear"))
    rng = np.random.default_rng(0)
    parameters, states = rng.normal(size=(3, architecture.n_parameters)), rng.normal(size=(3, 7, 5))
    together = forward(architecture.layers(parameters), states)
    assert np.allclose(together[2, 6], forward(architecture.layers(parameters[2]), states[2, 6]))
    assert np.array_equal(flatten(architecture.layers(parameters)), parameters)
