"""The .pfp format: a msgpack array of a signature, a version, the body and a CRC-32 of both."""

import zlib
from collections.abc import Sequence
from typing import Any, NamedTuple

import msgpack
import numpy as np
from numpy.typing import NDArray

from ...firmware_bridge.errors import PilotfishError
from ..profile import Profile, profile_from_table
from ..registry import task_of
from ..util.arrays import Int16s
from .fixed_point import MAX_SHIFT, ONE, IntLayer, IntNetwork
from .network import ACTIVATIONS, Layer
from .spec import NO_TRIM, TRIM_RANGE, PolicySpec

FORMAT_VERSION = 1
SIGNATURE = "pilotfish-policy"
MAGIC = b"\x94" + bytes(msgpack.packb(SIGNATURE))
"""How every policy file starts."""
MAX_POLICY_BYTES = 4 * 1024 * 1024
MAX_LAYERS = 8
MAX_WIDTH = 512
MAX_SAMPLES_PER_ACTION = 1000


class Contents(NamedTuple):
    spec: PolicySpec
    layers: Sequence[IntLayer]
    float_layers: Sequence[Layer]
    training: dict[str, Any]
    known_inputs: Int16s
    known_outputs: Int16s


def encode(contents: Contents) -> bytes:
    spec = contents.spec
    body = {
        "profile": spec.profile.to_stored_table(),
        **_names(spec.profile),
        "state": spec.state,
        "state_scale": ONE,
        "samples_per_action": spec.samples_per_action,
        "actions": spec.actions,
        **({} if set(spec.trims) == {1} else {"trim": spec.trim}),
        "layers": [
            {
                "shape": layer.weights.shape,
                "activation": layer.activation,
                "shift": layer.shift,
                "output_bits": layer.output_bits,
                "weights": layer.weights.astype("<i2").tobytes(),
                "bias": layer.bias.astype("<i4").tobytes(),
                "float_weights": original.weights.astype("<f4").tobytes(),
                "float_bias": original.bias.astype("<f4").tobytes(),
            }
            for layer, original in zip(contents.layers, contents.float_layers, strict=True)
        ],
        "training": contents.training,
        "known_inputs": contents.known_inputs.astype("<i2").tobytes(),
        "known_outputs": contents.known_outputs.astype("<i2").tobytes(),
    }
    return seal(FORMAT_VERSION, msgpack.packb(body))


def _names(profile: Profile) -> dict[str, tuple[str, ...]]:
    return {"axes": profile.axes, "measurement_names": task_of(profile).measurement_names(profile)}


def seal(version: int, body: bytes) -> bytes:
    """The file's last four bytes are the checksum of all before them, in every version."""
    sealed = bytes(msgpack.packb([SIGNATURE, version, body, bytes(4)]))[:-4]
    return sealed + zlib.crc32(sealed).to_bytes(4, "little")


def decode(data: bytes, source: str) -> Contents:
    if len(data) > MAX_POLICY_BYTES:
        raise PilotfishError(
            f"{source} takes {len(data):,} bytes, and the limit for a policy is "
            f"{MAX_POLICY_BYTES:,}. Use a smaller network."
        )
    if not data.startswith(MAGIC):
        raise PilotfishError(
            f"{source} does not start like a policy file: it is another kind of file, or damaged. "
            "Give a .pfp file made by `pilotfish train` or `pilotfish import`."
        )
    if zlib.crc32(data[:-4]) != int.from_bytes(data[-4:], "little"):
        raise PilotfishError(
            f"{source} is damaged or truncated: its checksum does not match its {len(data):,} "
            "bytes. Copy or flash it again."
        )
    try:
        _, version, body, _ = msgpack.unpackb(data)
        if version > FORMAT_VERSION:
            raise PilotfishError(
                f"its format is {version}, newer than the {FORMAT_VERSION} that this pilotfish "
                "reads. Upgrade pilotfish."
            )
        contents = _parse(msgpack.unpackb(body))
        _verify(contents)
    except PilotfishError as error:
        raise PilotfishError(f"{source} cannot be used: {error}") from None
    except (ValueError, TypeError, LookupError, AttributeError, OverflowError) as error:
        raise PilotfishError(
            f"{source} is not a valid policy: {error}. Train or import it again."
        ) from None
    return contents


def _array(data: bytes, dtype: str, *shape: int) -> NDArray[Any]:
    return np.frombuffer(data, dtype).reshape(shape)


def _parse(body: dict[str, Any]) -> Contents:
    _require(body["state_scale"] == ONE, f"its state is not scaled by {ONE}")
    _require(1 <= len(body["layers"]) <= MAX_LAYERS, f"it must have 1 to {MAX_LAYERS} layers")
    layers, float_layers = [], []
    for stored in body["layers"]:
        n_out, n_in = stored["shape"]
        _require(0 < n_out <= MAX_WIDTH >= n_in > 0, f"layers must be 1 to {MAX_WIDTH} wide")
        layers.append(
            IntLayer(
                _array(stored["weights"], "<i2", n_out, n_in),
                _array(stored["bias"], "<i4", n_out),
                int(stored["shift"]),
                stored["activation"],
                int(stored["output_bits"]),
            )
        )
        float_layers.append(
            Layer(
                _array(stored["float_weights"], "<f4", n_out, n_in),
                _array(stored["float_bias"], "<f4", n_out),
                stored["activation"],
            )
        )
    spec = PolicySpec(
        profile_from_table(body["profile"], "its profile", is_stored=True),
        str(body["state"]),
        int(body["samples_per_action"]),
        tuple(tuple(map(float, action)) for action in body["actions"]),
        tuple(map(float, body.get("trim", NO_TRIM))),
    )
    for key, names in _names(spec.profile).items():  # A policy of 0.1.0 does not store them.
        _require(tuple(body.get(key, names)) == names, f"its {key} are not {', '.join(names)}")
    widths = {len(values) for values in (*spec.actions, spec.trims)}
    _require(widths == {len(spec.profile.axes)}, "its actions or trim do not fit its axes")
    return Contents(
        spec,
        layers,
        float_layers,
        dict(body["training"]),
        _array(body["known_inputs"], "<i2", -1, layers[0].weights.shape[1]),
        _array(body["known_outputs"], "<i2", -1, layers[-1].weights.shape[0]),
    )


def _verify(contents: Contents) -> None:
    spec = contents.spec
    width = len(spec.input_names)
    for number, layer in enumerate(contents.layers, 1):
        n_out, n_in = layer.weights.shape
        _require(n_in == width, f"layer {number} takes {n_in} values but is given {width}")
        _require(layer.activation in ACTIVATIONS, f"layer {number} has an unknown activation")
        _require(
            0 <= layer.shift <= MAX_SHIFT and 0 <= layer.output_bits <= 15,
            f"layer {number} has an impossible shift",
        )
        _require(not layer.can_overflow(), f"layer {number} could overflow")
        width = n_out
    _require(width == spec.n_outputs, f"it has {width} outputs instead of {spec.n_outputs}")
    _require(bool(np.all(np.abs(spec.actions) <= 1)), "an action lies outside [-1, 1]")
    _require(1 <= spec.samples_per_action <= MAX_SAMPLES_PER_ACTION, "its rates are impossible")
    lowest, highest = TRIM_RANGE
    _require(all(lowest <= trim <= highest for trim in spec.trim), "its trim is out of range")
    answers = IntNetwork(contents.layers).forward(contents.known_inputs)
    _require(
        answers.size > 0 and np.array_equal(answers, contents.known_outputs),
        "its known answers do not come out",
    )


def _require(holds: bool, otherwise: str) -> None:
    if not holds:
        raise ValueError(otherwise)
