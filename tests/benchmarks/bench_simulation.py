"""Simulated steps a second on one core: world, sensors, state, limits and network."""

from functools import partial

import numpy as np

from pilotfish.controller import Policy
from pilotfish.controller.policy.network import Architecture, flatten, forward
from pilotfish.controller.policy.spec import PolicySpec
from pilotfish.controller.tasks.cable.states import OBSERVER, PAPER
from pilotfish.controller.tasks.wall.states import RAW
from pilotfish.tools.lab import lab_of
from pilotfish.tools.tasks.cable.recipes import network_recipe, pid_recipe
from pilotfish.tools.tasks.wall.rules import reactive_layers
from pilotfish.tools.training.rollout import roll_out
from tests.benchmarks.timing import Spread, cpu_seconds, figure, interleave, verdict
from tests.support import SAMPLES

ROUNDS = 3
BATCHES = {"cable": (64, 256), "wall": (16, 256)}
"""Candidates, and the episodes that each of them meets, as in training."""


def millions_a_second(spec, layers):
    """Over whole episodes of the task's usual scenario, with float weights as in training."""
    task, batch = lab_of(spec.profile), BATCHES[spec.profile.task]
    parameters = np.tile(flatten(layers), (batch[0], 1)).astype(np.float32)
    decide = partial(forward, Architecture.of(layers).layers(parameters))
    world = task.make_world(spec.profile, next(iter(task.scenarios)), 0, batch)
    return np.prod(batch) * world.n_steps / cpu_seconds(lambda: roll_out(world, spec, decide)) / 1e6


def start_of(recipe):
    return recipe.architecture.layers(recipe.initial)


def main():
    cable, wall = (Policy.load(SAMPLES / f"{task}.pfp") for task in BATCHES)
    survey = cable.spec.profile.replace(control={"cruise_m_per_s": 1.5})
    network, pid = network_recipe(survey, OBSERVER), pid_recipe(survey, PAPER)
    raw = PolicySpec(wall.spec.profile, RAW)
    cases = {
        "cable, default state and network": (10, network.spec, start_of(network)),
        "cable, paper's state, linear": (10, pid.spec, start_of(pid)),
        "wall, raw readings, linear": (3, raw, reactive_layers(raw)),
        "wall, default state and network": (1, wall.spec, wall.float_layers),
    }
    jobs = {name: partial(millions_a_second, *case[1:]) for name, case in cases.items()}
    for name, rates in interleave(jobs, ROUNDS).items():
        (median, least, most), target = Spread.of(rates), cases[name][0]
        print(
            f"{name}: {figure(median)} million steps a second ({figure(least)} to {figure(most)}); "
            f"target {target}: {verdict(median >= target)}"
        )


if __name__ == "__main__":
    main()
