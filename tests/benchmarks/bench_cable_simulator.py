"""Simulated cable steps a second on one core, policy included, and the time of one robot's step."""

import time
from functools import partial

import numpy as np
from threadpoolctl import threadpool_limits

from pilotfish.controller.network import forward
from pilotfish.controller.profile import load_profile
from pilotfish.controller.states.cable import OBSERVER, PAPER
from pilotfish.controller.steering import Steering
from pilotfish.tools.training.cable_recipes import network_recipe, pid_recipe
from pilotfish.tools.training.olpomdp import paper_architecture, paper_design
from pilotfish.tools.training.rollout import roll_out
from pilotfish.tools.worlds.cable import CableWorld

BATCH = (64, 256)
REPEATS = 3


def millions_a_second(design, architecture, parameters):
    layers = architecture.layers(np.tile(parameters, (BATCH[0], 1)).astype(np.float32))
    start = time.process_time()
    world = CableWorld(design.profile, 0, BATCH)
    roll_out(world, design, partial(forward, layers))
    return np.prod(BATCH) * world.n_steps / (time.process_time() - start) / 1e6


def one_robot_us(design):
    steering, measurement = Steering(design), np.array([1, 0.1, 0.1, 0, 0], np.float32)
    outputs = np.zeros(design.n_outputs, np.float32)
    start = time.process_time()
    for _ in range(2000):
        steering.step(measurement, lambda _: outputs)
    return (time.process_time() - start) / 2000 * 1e6


def main():
    profile = load_profile("auv").replace(control={"cruise_m_per_s": 1.5})
    papers = paper_architecture(paper_design(profile))
    cases = {
        "linear policy, paper's state": pid_recipe(profile, PAPER)[:3],
        "paper's network and state": (paper_design(profile), papers, np.ones(papers.n_parameters)),
        "default network and state": network_recipe(profile, OBSERVER)[:3],
    }
    with threadpool_limits(1):
        for name, case in cases.items():
            rates = [millions_a_second(*case) for _ in range(REPEATS)]
            print(
                f"{name}: {np.median(rates):.1f} million steps a second "
                f"({min(rates):.1f} to {max(rates):.1f}); "
                f"state and limits for one robot {one_robot_us(case[0]):.0f} us"
            )


if __name__ == "__main__":
    main()
