"""Remakes tests/samples/onnx/ with PyTorch's own exporters. Needs the bench extra.

python -m tests.tools.export.make_torch_samples
"""

import numpy as np
import onnx
import torch
from stable_baselines3 import PPO
from stable_baselines3.common.vec_env import VecNormalize

from tests.benchmarks.sb3_vec_env import BatchedVecEnv
from tests.support import SAMPLES

FOLDER = SAMPLES / "onnx"


class WholePolicy(torch.nn.Module):
    """Actions, value and log-probability, as Stable-Baselines3's manual exports them."""

    def __init__(self, policy):
        super().__init__()
        self.policy = policy

    def forward(self, observation):
        return self.policy(observation, deterministic=True)


class Normalised(torch.nn.Module):
    """Untrained: input scaling, ReLU, batch norm, dropout, a layer without bias, and a clamp."""

    def __init__(self, n_inputs):
        super().__init__()
        self.register_buffer("mean", torch.rand(n_inputs))
        self.register_buffer("spread", 0.5 + torch.rand(n_inputs))
        nn = torch.nn
        self.layers = nn.Sequential(
            *(nn.Flatten(), nn.Linear(n_inputs, 12), nn.ReLU(), nn.BatchNorm1d(12), nn.Dropout()),
            *(nn.Linear(12, 5, bias=False), nn.ReLU(), nn.Linear(5, 2), nn.Tanh()),
        )
        self.layers(torch.randn(50, n_inputs))  # Gives the batch norm its statistics.

    def forward(self, observation):
        return (1.5 * self.layers((observation - self.mean) / self.spread)).clamp(-1, 1)


def export(name, module, n_inputs):
    for exporter, dynamo in {"dynamo": True, "torchscript": False}.items():
        path = FOLDER / f"{name}-{exporter}.onnx"
        torch.onnx.export(module.eval(), (torch.zeros(1, n_inputs),), path, dynamo=dynamo)
        # The newer exporter notes the path of every source file.
        model = onnx.load(path, load_external_data=False)
        for node in model.graph.node:
            del node.metadata_props[:]
        path.write_bytes(model.SerializeToString())


def main():
    torch.set_num_threads(1)
    # The newer exporter cannot trace these checks.
    torch.distributions.Distribution.set_default_validate_args(False)
    FOLDER.mkdir(exist_ok=True)
    env = BatchedVecEnv("pilotfish/Cable-v0", 128, state="cable-paper/1")
    settings = {"n_steps": 32, "batch_size": 1024, "n_epochs": 4, "learning_rate": 3e-3}
    network = {"net_arch": [24, 24], "log_std_init": -1}
    env = VecNormalize(env, norm_obs=False, gamma=0.97)
    ppo = PPO("MlpPolicy", env, seed=0, gamma=0.97, policy_kwargs=network, **settings)
    ppo.learn(400_000)
    policy, [n_inputs] = ppo.policy, env.observation_space.shape
    actor = torch.nn.Sequential(policy.mlp_extractor.policy_net, policy.action_net)
    normalised = Normalised(n_inputs).eval()
    states = np.random.default_rng(0).normal(0, 0.3, (20, n_inputs)).astype(np.float32)
    export("ppo-actor", actor, n_inputs)
    export("ppo-whole", WholePolicy(policy), n_inputs)
    export("normalised", normalised, n_inputs)
    np.savez(
        FOLDER / "answers.npz",
        states=states,
        ppo=ppo.predict(states, deterministic=True)[0],
        normalised=normalised(torch.tensor(states)).detach().numpy(),
    )


if __name__ == "__main__":
    main()
