"""The float network as an ONNX model."""

import json

import numpy as np
from onnx import TensorProto, helper, numpy_helper

from ...controller.policy.fit import BY_POLICY, values_of
from ...controller.policy.policy import Policy

OPSET, IR_VERSION = 13, 7
"""Old enough for any runtime still in use."""
OPERATOR_OF_ACTIVATION = {"tanh": "Tanh", "relu": "Relu"}
SPEC_KEY = "pilotfish.design"
"""Metadata on what the inputs and outputs mean, which `import` reads back."""


def onnx_model(policy: Policy) -> bytes:
    nodes, constants, value = [], [], "state"
    for number, layer in enumerate(policy.float_layers, 1):
        names = [f"weights_{number}", f"bias_{number}"]
        for name, array in zip(names, (layer.weights, layer.bias), strict=True):
            constants.append(numpy_helper.from_array(array.astype(np.float32), name))
        nodes.append(helper.make_node("Gemm", [value, *names], [f"sums_{number}"], transB=1))
        if operator := OPERATOR_OF_ACTIVATION.get(layer.activation):
            nodes.append(helper.make_node(operator, nodes[-1].output, [f"layer_{number}"]))
        value = nodes[-1].output[0]
    nodes[-1].output[0] = "output"
    graph = helper.make_graph(
        nodes,
        "pilotfish",
        [helper.make_tensor_value_info("state", TensorProto.FLOAT, ["batch", policy.n_inputs])],
        [helper.make_tensor_value_info("output", TensorProto.FLOAT, ["batch", policy.n_outputs])],
        constants,
    )
    model = helper.make_model(
        graph,
        producer_name="pilotfish",
        ir_version=IR_VERSION,
        opset_imports=[helper.make_opsetid("", OPSET)],
    )
    spec, profile = policy.spec, policy.spec.profile
    described = {
        "task": profile.task,
        "state": spec.state,
        "inputs": policy.input_names,
        "commands": profile.axes,
        "actions": spec.actions,
        "samples_per_action": spec.samples_per_action,
        **{
            name.rpartition(".")[2]: value for name, value in values_of(profile, *BY_POLICY).items()
        },
        "trim": spec.trims,
    }
    helper.set_model_props(
        model, {SPEC_KEY: json.dumps(described), "pilotfish.sha256": policy.sha256}
    )
    return bytes(model.SerializeToString())
