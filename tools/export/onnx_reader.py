"""Dense layers out of an ONNX file, whichever way its exporter spelt them."""

import math
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from google.protobuf.message import DecodeError  # type: ignore[import-untyped, unused-ignore]
from onnx import helper, numpy_helper
from onnx.reference import ReferenceEvaluator

from ...controller.policy.file import MAX_LAYERS, MAX_WIDTH
from ...controller.policy.network import Layer, forward
from ...controller.util.arrays import Floats
from ...controller.util.files import read_limited
from ...controller.util.printable import one_line
from ...firmware_bridge.errors import PilotfishError
from .onnx_layers import OPERATORS, LayerBuilder, Unsupported

MAX_MODEL_BYTES = 32 * 1024 * 1024
MAX_NODES = 1000
N_CHECKED_STATES = 8
MALFORMED = (ValueError, TypeError, LookupError, RuntimeError, onnx.checker.ValidationError)


class OnnxNetwork:
    """The path from a model's input to one output. Others, such as a critic's, are left out."""

    def __init__(self, path: Path, output: str | None = None) -> None:
        self._path = path
        self._model = _load(path)
        self.metadata = {entry.key: entry.value for entry in self._model.metadata_props}
        graph = self._model.graph
        self._constants = {tensor.name: tensor for tensor in graph.initializer}
        self._producers = {name: node for node in graph.node for name in node.output}
        inputs = [value for value in graph.input if value.name not in self._constants]
        outputs = [value.name for value in graph.output]
        if len(inputs) != 1:
            raise self._refusal(
                f"has {len(inputs)} inputs ({_names(value.name for value in inputs)}), but a "
                "policy has one, the state. Export a network without memory or extra inputs."
            )
        self._input = inputs[0]
        self._output = output or outputs[0]
        if self._output not in outputs:
            raise self._refusal(f"has no output {output!r}. Choose from {_names(outputs)}.")
        try:
            self.layers = self._read_layers()
            self._check_against_model()
        except Unsupported as error:
            raise self._refusal(f"{error}. Export a plain stack of dense layers.") from None
        except MALFORMED as error:
            raise self._refusal(
                f"is not a dense network that runs: {one_line(error)}. Export it again."
            ) from None

    def _read_layers(self) -> list[Layer]:
        varying = {self._input.name}
        for node in self._model.graph.node:  # ONNX lists them in order of use.
            if node.op_type.startswith("Random") or (
                node.op_type != "Shape" and varying.intersection(node.input)
            ):
                varying.update(node.output)
        nodes = self._nodes_behind(self._output, varying)
        unknown = {_operator(node) for node in nodes} - OPERATORS
        if unknown:
            raise self._refusal(
                f"uses {_names(sorted(unknown))}, which a policy cannot hold. It takes dense "
                "layers (Gemm, or MatMul and Add) with Tanh or Relu. Train with those, and export "
                "the deterministic actions alone."
            )
        builder = LayerBuilder(self._input_width())
        for node in nodes:
            if sum(name in varying for name in node.input) != 1:
                raise Unsupported(f"joins two branches at {node.op_type}")
            builder.add(node, lambda name: None if name in varying else self._constant(name))
        layers = builder.finish()
        if not nodes or len(layers) > MAX_LAYERS:
            raise Unsupported(f"has {len(nodes) and len(layers)} layers, not 1 to {MAX_LAYERS}")
        return layers

    def _nodes_behind(self, name: str, among: Iterable[str]) -> list[onnx.NodeProto]:
        """The nodes that `name` depends on through the values `among`, first to last."""
        needed, nodes, among = {name}, [], set(among)
        for node in reversed(self._model.graph.node):
            if needed.intersection(node.output) & among:
                needed.update(node.input)
                nodes.append(node)
        return nodes[::-1]

    def _input_width(self) -> int:
        shape = [axis.dim_value for axis in self._input.type.tensor_type.shape.dim]
        width = shape[-1] if shape else 0
        if not 0 < width <= MAX_WIDTH or max(shape[1:-1], default=1) > 1:
            raise Unsupported(
                f"has an input of shape {[size or '?' for size in shape]}, rather than "
                f"[batch, n] with a fixed n of at most {MAX_WIDTH}"
            )
        return width

    def _constant(self, name: str) -> Floats:
        if name in self._constants:
            return numpy_helper.to_array(self._constants[name]).astype(np.float64)
        return self._evaluate(name, {})

    def _evaluate(self, name: str, feed: dict[str, Any]) -> Floats:
        """By ONNX's own reference implementation."""
        nodes = self._nodes_behind(name, self._producers)
        if looping := {node.op_type for node in nodes} & {"Loop", "Scan", "If"}:
            raise Unsupported(f"uses {_names(sorted(looping))}")
        used = {value for node in nodes for value in node.input}
        graph = helper.make_graph(
            nodes,
            "part",
            [self._input] if feed else [],
            [helper.make_empty_tensor_value_info(name)],
            [tensor for tensor in self._constants.values() if tensor.name in used],
        )
        part = helper.make_model(graph, opset_imports=self._model.opset_import)
        with np.errstate(all="ignore"):
            [value] = ReferenceEvaluator(part).run(None, feed)
        return np.asarray(value, np.float64)

    def _check_against_model(self) -> None:
        """Reshapes were taken on trust, so prove that the layers compute what the model does."""
        kind = self._input.type.tensor_type
        shape = [axis.dim_value or 1 for axis in kind.shape.dim]
        dtype = helper.tensor_dtype_to_np_dtype(kind.elem_type)
        tolerance = 0.05 if dtype == np.float16 else 0.002
        random = np.random.default_rng(0)
        for scale in np.geomspace(0.01, 1, N_CHECKED_STATES):
            states = (scale * random.normal(size=shape)).astype(dtype)
            ours = forward(self.layers, states.reshape(-1, shape[-1]).astype(np.float32))
            theirs = self._evaluate(self._output, {self._input.name: states})
            if ours.size != theirs.size or not np.allclose(
                ours.ravel().clip(-1, 1), theirs.ravel().clip(-1, 1), 0, tolerance
            ):
                raise Unsupported("computes something other than its dense layers do")

    def _refusal(self, reason: str) -> PilotfishError:
        return PilotfishError(f"{self._path} {reason}")


def _load(path: Path) -> onnx.ModelProto:
    data = read_limited(path, MAX_MODEL_BYTES, "model to import")
    try:
        model = onnx.load_model_from_string(data)
    except DecodeError:
        model = onnx.ModelProto()
    graph = model.graph
    if not graph.output:
        raise PilotfishError(
            f"{path} is not an ONNX model, or is damaged. A checkpoint (.zip, .pt) must first go "
            "through torch.onnx.export; docs/own-learner.md shows how."
        )
    n_weights = sum(math.prod(tensor.dims) for tensor in graph.initializer)
    if len(graph.node) > MAX_NODES or 4 * n_weights > MAX_MODEL_BYTES:
        raise PilotfishError(
            f"{path} has {len(graph.node):,} operators and {n_weights:,} weights; the limits are "
            f"{MAX_NODES:,} and {MAX_MODEL_BYTES // 4:,}. Use a smaller network."
        )
    try:
        onnx.load_external_data_for_model(model, str(path.parent))
    except (OSError, *MALFORMED) as error:
        raise PilotfishError(
            f"{path} keeps its weights in another file, which cannot be read: {one_line(error)} "
            "Keep the .onnx.data file beside it, or export with external_data=False."
        ) from None
    return model


def _operator(node: onnx.NodeProto) -> str:
    return node.op_type if node.domain in ("", "ai.onnx") else f"{node.domain}.{node.op_type}"


def _names(names: Iterable[str]) -> str:
    return one_line(", ".join(names))
