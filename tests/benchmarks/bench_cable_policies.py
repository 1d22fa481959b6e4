"""The default cable policies beside a PID at the same speed, over five training seeds.

Run as `python -m tests.benchmarks.bench_cable_policies [PART]...`, where a part is a function's
name. SEEDS and WORKERS in the environment change those counts.
"""

import os
import sys
import time

import numpy as np

from pilotfish.controller.bodies.underwater.dynamics import Dynamics
from pilotfish.controller.profile import load_profile
from pilotfish.controller.tasks.cable.states import PID
from pilotfish.tools.tasks.cable.lab import LAB
from pilotfish.tools.tasks.cable.recipes import pid_recipe
from pilotfish.tools.training.request import Request, no_progress
from pilotfish.tools.training.rollout import roll_out
from pilotfish.tools.training.scoring import score
from pilotfish.tools.training.search import search
from pilotfish.tools.training.trainer import train
from tests.bluerov2_models import MODELS, as_published

SEEDS = range(int(os.environ.get("SEEDS", "5")))
WORKERS = int(os.environ.get("WORKERS", "2"))
WORST_OF = {"speed_m_per_s": min, "lost": max, "centred": min, "roughness": max, "distance_m": min}


def robot(name, cruise):
    return load_profile(name).basic().replace(control={"cruise_m_per_s": cruise})


def show(title, runs):
    cells = []
    for name, worst in WORST_OF.items():
        means = [run[name].mean() for run in runs]
        cells.append(f"{name} {np.mean(means):.4f} (worst {worst(means):.4f})")
    print(f"{title}: {', '.join(cells)}", flush=True)


def trained(profile, method="search"):
    policies, seconds = [], []
    for seed in SEEDS:
        start = time.perf_counter()
        policies.append(train(Request(profile, seed, workers=WORKERS), method).policy)
        seconds.append(time.perf_counter() - start)
    title = f"{profile.name} at {profile.control.cruise_m_per_s} m/s, {method}"
    show(f"{title}, at most {max(seconds):.1f} s", [score(policy) for policy in policies])
    return policies


def pid_at_speed(profile, speed_m_per_s, seed):
    """Its gains are tuned as usual, at a constant surge that is set to reach this speed."""
    recipe = pid_recipe(profile, PID)
    (start,), (step,) = map(recipe.architecture.layers, (recipe.initial, recipe.step_size))
    step.bias[0], aim = 0, 1.15 * speed_m_per_s
    for effort in (0.3, 0.3, 1.0):
        start.bias[0] = min(1, Dynamics.of(profile).surge_to_hold(aim))
        request = Request(profile, seed, effort=effort, workers=WORKERS)
        measures = score(search(recipe, request, no_progress))
        aim *= speed_m_per_s / measures["speed_m_per_s"].mean()
    return measures


def survey():
    profile = robot("auv", 1.5)
    speeds = [score(policy)["speed_m_per_s"].mean() for policy in trained(profile)]
    runs = [pid_at_speed(profile, speed, seed) for seed, speed in zip(SEEDS, speeds, strict=True)]
    show("PID at the same speed", runs)


def pid():
    trained(robot("auv", 1.5), "pid")


def olpomdp():
    trained(robot("auv", 1.5), "olpomdp")


def cruise():
    trained(robot("auv", 0.3))


def bluerov2(cruise_m_per_s=0.3):
    profile = robot("bluerov2", cruise_m_per_s)
    policies = trained(profile)
    for name in MODELS:
        hull, runs = as_published(profile, name), []
        for policy in policies:
            world = LAB.make_world(hull, "survey", 0, (2000,))
            roll_out(world, policy.spec, policy.decide)
            runs.append(world.measures())
        show(f"  on {name}, with the built-in profile", runs)
        show(f"  on {name}, with its own profile", [score(policy, hull) for policy in policies])


def bluerov2_faster():
    bluerov2(0.55)


def main(*parts):
    for part in (survey, cruise, bluerov2, bluerov2_faster, pid, olpomdp):
        if not parts or part.__name__ in parts:
            part()


if __name__ == "__main__":
    main(*sys.argv[1:])
