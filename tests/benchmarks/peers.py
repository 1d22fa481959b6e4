"""A policy's own network in the libraries that people would otherwise run it with."""

import numpy as np
import onnxruntime

from pilotfish.tools.export.onnx_writer import onnx_model


def onnx_runtime(policy):
    """State to outputs, at its fastest here: one thread, and buffers that are bound once."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    session = onnxruntime.InferenceSession(onnx_model(policy), options, ["CPUExecutionProvider"])
    inputs = np.zeros((1, policy.n_inputs), np.float32)
    outputs = np.zeros((1, policy.n_outputs), np.float32)
    binding, wrap = session.io_binding(), onnxruntime.OrtValue.ortvalue_from_numpy
    binding.bind_ortvalue_input("state", wrap(inputs))
    binding.bind_ortvalue_output("output", wrap(outputs))

    def forward(state):
        inputs[0] = state
        session.run_with_iobinding(binding)
        return outputs[0]

    return forward


def stable_baselines(policy):
    """A PPO model whose actor has the policy's weights."""
    import gymnasium
    import torch
    from stable_baselines3 import PPO

    torch.set_num_threads(1)
    torch.distributions.Distribution.set_default_validate_args(False)
    env = gymnasium.Env()
    env.observation_space = gymnasium.spaces.Box(-8, 8, (policy.n_inputs,))
    env.action_space = gymnasium.spaces.Box(-1, 1, (policy.n_outputs,))
    hidden = [len(layer.bias) for layer in policy.float_layers[:-1]]
    model = PPO("MlpPolicy", env, policy_kwargs={"net_arch": hidden}, device="cpu")
    activations = {"tanh": torch.nn.Tanh, "relu": torch.nn.ReLU, "linear": torch.nn.Identity}
    hidden_layers = model.policy.mlp_extractor.policy_net
    linears = [*hidden_layers[::2], model.policy.action_net]
    for linear, layer in zip(linears, policy.float_layers, strict=True):
        linear.weight.data, linear.bias.data = torch.tensor(layer.weights), torch.tensor(layer.bias)
    for number, layer in enumerate(policy.float_layers[:-1]):
        hidden_layers[2 * number + 1] = activations[layer.activation]()
    return model
