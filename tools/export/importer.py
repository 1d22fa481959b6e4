"""From a float network trained elsewhere to a policy, with what quantising cost it."""

import json
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ...controller.policy.fit import BY_POLICY, record_of, values_of, with_values
from ...controller.policy.fixed_point import INT16_MAX, INT16_MIN, ONE
from ...controller.policy.network import forward
from ...controller.policy.policy import Policy
from ...controller.policy.spec import NO_TRIM, PolicySpec
from ...controller.profile import Profile
from ...controller.registry import task_of
from ...controller.state import default_state, make_state
from ...controller.util.arrays import Floats
from ...controller.util.printable import one_line
from ...firmware_bridge.errors import PilotfishError
from ..lab import usual_world
from ..training.request import FIRST_TRAINING_SEED
from ..training.rollout import roll_out
from ..training.scoring import Estimate, Trial, score, score_network, summarise
from ..training.trainer import spec_named
from .onnx_reader import OnnxNetwork
from .onnx_writer import SPEC_KEY

SAMPLED_EPISODES = 32
MAX_MEAN_ERROR = 0.02
"""Of full command. Beyond this the integer network is no longer the one that was trained."""


class Imported(NamedTuple):
    policy: Policy
    before: dict[str, Estimate]
    """The float network's score."""
    after: dict[str, Estimate]
    """The integer policy's, on the same episodes."""
    largest_error: float
    """Between the two networks' outputs on simulated states, as a share of full command."""
    why_failed: str | None
    """Why the policy cannot do its task, if it cannot."""


def import_network(
    path: Path, robot: Profile, state: str | None, output: str | None, trial: Trial
) -> Imported:
    network = OnnxNetwork(path, output)
    spec = _spec_of(network, path, robot, state)
    _check_sizes(network, path, spec)

    def decide(features: Floats) -> Floats:
        return forward(network.layers, _saturated(features))

    states = _simulated_states(spec, network)
    policy = Policy.from_float(spec, network.layers, {}, states)
    errors = np.abs(policy.decide(states).clip(-1, 1) - decide(states).clip(-1, 1))
    if errors.mean() > MAX_MEAN_ERROR:
        raise PilotfishError(
            f"In 16 bits, the outputs of {path} are off by {errors.mean():.1%} of full command on "
            f"average, and the limit is {MAX_MEAN_ERROR:.0%}. Its weights are too large or too "
            "uneven: train with weight decay, or without rescaling inputs that barely vary."
        )
    before = summarise(score_network(spec, decide, trial))
    after = summarise(score(policy, None, trial))
    record = {
        "method": "import",
        "model": one_line(path.name),
        "pilotfish": version("pilotfish"),
        **record_of(robot),
        "score": {name: round(value.mean, 4) for name, value in after.items()},
    }
    policy = policy.with_training(record)
    return Imported(policy, before, after, float(errors.max()), policy.why_failed)


def _spec_of(network: OnnxNetwork, path: Path, robot: Profile, state: str | None) -> PolicySpec:
    """A model that pilotfish exported says what it was trained for. Of any other, the
    number of outputs tells how many of the robot's axes it steers."""
    is_basic = len(network.layers[-1].bias) == len(robot.basic().axes)
    usual = robot.basic() if is_basic else robot
    spec = PolicySpec(usual, default_state(usual))
    if SPEC_KEY in network.metadata:
        try:
            told = json.loads(network.metadata[SPEC_KEY])
            if told["task"] != robot.task:
                raise PilotfishError(
                    f"{path} follows a {one_line(told['task'])}, but {robot.name} follows a "
                    f"{robot.task}. Give the --robot that it was trained for."
                )
            robot = robot.for_axes(axes := tuple(told["commands"]))
            if axes != robot.axes:
                raise PilotfishError(
                    f"{path} steers {one_line(', '.join(axes))}, but {robot.name} only "
                    f"{', '.join(robot.axes)}. Give the --robot that it was trained for."
                )
            keys = {name: told[name.rpartition(".")[2]] for name in values_of(robot, *BY_POLICY)}
            spec = PolicySpec(
                with_values(robot, keys),
                str(told["state"]),
                int(told["samples_per_action"]),
                tuple(tuple(map(float, action)) for action in told["actions"]),
                tuple(map(float, told.get("trim", NO_TRIM))),
            )
            robot = spec.profile
        except (ValueError, TypeError, LookupError) as error:
            raise PilotfishError(
                f"The {SPEC_KEY} metadata of {path} is damaged ({error}). Export it again."
            ) from None
    named = spec_named(state or spec.state, robot)
    return spec._replace(profile=named.profile, state=named.state)


def _check_sizes(network: OnnxNetwork, path: Path, spec: PolicySpec) -> None:
    profile = spec.profile
    n_inputs, n_outputs = network.layers[0].weights.shape[1], len(network.layers[-1].bias)
    widths = {name: len(make_state(name, profile).input_names) for name in task_of(profile).states}
    if n_inputs != widths[spec.state]:
        choices = ", ".join(f"{name} ({width})" for name, width in widths.items())
        raise PilotfishError(
            f"{path} takes {n_inputs} inputs, but the state {spec.state} of {profile.name} has "
            f"{widths[spec.state]}. Give the --robot and --state that it was trained on. "
            f"The states and their sizes: {choices}."
        )
    if n_outputs != spec.n_outputs:
        raise PilotfishError(
            f"{path} has {n_outputs} outputs, but must have {spec.n_outputs}: "
            f"{', '.join(profile.axes)}. Export the deterministic actions alone, or "
            "name the model's output that holds them with --model-output."
        )


def _simulated_states(spec: PolicySpec, network: OnnxNetwork) -> Floats:
    """Those that the network itself meets, on other episodes than it is scored on."""
    seen = []

    def decide(features: Floats) -> Floats:
        seen.append(_saturated(features))
        return forward(network.layers, seen[-1])

    world = usual_world(spec.profile, FIRST_TRAINING_SEED, (SAMPLED_EPISODES,))
    roll_out(world, spec, decide)
    return np.concatenate(seen)


def _saturated(features: Floats) -> Floats:
    return features.clip(INT16_MIN / ONE, INT16_MAX / ONE)
