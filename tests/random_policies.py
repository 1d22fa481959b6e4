"""Valid policies of any shape, without training."""

from itertools import pairwise

import numpy as np

from pilotfish.controller.policy.network import Layer
from pilotfish.controller.policy.policy import Policy
from pilotfish.controller.policy.spec import PolicySpec
from pilotfish.controller.profile import load_profile
from pilotfish.controller.state import default_state


def random_policy(
    seed=0, robot="auv", hidden=(8,), activations=None, scale=1.0, actions=(), **profile_changes
):
    profile = load_profile(robot).replace(**profile_changes)
    spec = PolicySpec(profile, default_state(profile), actions=actions)
    sizes = [len(spec.input_names), *hidden, spec.n_outputs]
    rng = np.random.default_rng(seed)
    layers = [
        Layer(rng.normal(0, scale / n_in**0.5, (n_out, n_in)), rng.normal(0, 0.2, n_out), kind)
        for (n_in, n_out), kind in zip(
            pairwise(sizes), activations or ["tanh"] * (len(sizes) - 1), strict=True
        )
    ]
    return Policy.from_float(spec, layers, {"seed": seed}, rng.normal(size=(200, sizes[0])))
