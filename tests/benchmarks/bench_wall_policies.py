"""The default wall policies over five training seeds, in our simulator and in Enki.

Run as `python -m tests.benchmarks.bench_wall_policies [course|slow|enki|anchors|other]...`.
"""

import os
import sys
import time
from functools import cache

import numpy as np

from pilotfish.controller.profile import load_profile
from pilotfish.controller.tasks.wall.states import PAPER, RANKS
from pilotfish.tools.tasks.wall.lab import LAB
from pilotfish.tools.tasks.wall.world.sensors import PAPER_TRANSFORMS
from pilotfish.tools.training.request import Request
from pilotfish.tools.training.scoring import Trial, score
from pilotfish.tools.training.trainer import train
from tests.enki import drive, load_enki
from tests.support import ROOT

SEEDS = range(int(os.environ.get("SEEDS", "5")))
WORKERS = int(os.environ.get("WORKERS", "2"))
ENKI_RUNS = 8
EPUCK = load_profile("epuck")


def show(title, runs, plain=None):
    """`runs` holds each seed's measures, and `plain` the same without a transform."""
    speeds, bands = ([np.mean(run[name]) for run in runs] for name in ("speed_m_per_s", "in_band"))
    collisions = [int(np.sum(run["collided"])) for run in runs]
    line = (
        f"{title}: {np.mean(speeds):.4f} m/s (worst {min(speeds):.4f}), "
        f"in band {np.mean(bands):.1%} (worst {min(bands):.1%}), "
        f"collisions {collisions} in {len(runs[0]['collided'])} runs each"
    )
    if plain:
        kept = np.divide(speeds, [np.mean(run["speed_m_per_s"]) for run in plain])
        line += f", retention {kept.mean():.1%} (worst {kept.min():.1%})"
    print(line, flush=True)


@cache
def trained(profile, method="search", state=None, seeds=SEEDS):
    policies, wall_s, cpu_s = [], [], []
    for seed in seeds:
        started_s, started_cpu_s = time.perf_counter(), sum(os.times()[:4])
        policies.append(train(Request(profile, seed, state, workers=WORKERS), method).policy)
        wall_s.append(time.perf_counter() - started_s)
        cpu_s.append(sum(os.times()[:4]) - started_cpu_s)
    title = f"{profile.name} at {profile.control.rate_hz:g} Hz, {method}, {policies[0].spec.state}"
    print(f"{title}: at most {max(wall_s):.1f} s, {max(cpu_s):.1f} CPU s", flush=True)
    return policies


def report(policies, scenario="course", transforms=(), robot=None, episodes=None):
    plain = [score(policy, robot, Trial(scenario, episodes)) for policy in policies]
    show(f"  {scenario}{', left side' if robot else ''}", plain)
    for name in transforms:
        runs = [score(policy, robot, Trial(scenario, transform=name)) for policy in policies]
        show(f"  {scenario}, {name}", runs, plain)


def course():
    policies = trained(EPUCK)
    report(policies, transforms=LAB.transforms)
    report(policies, episodes=2000)
    report(policies, robot=EPUCK.replace(course={"side": "left"}))
    report(policies, "open", ["sqrt"])
    report(policies, "pickup")
    report(policies, "long")


def slow():
    for rate_hz, scenario in ((10, "course"), (5, "stalls")):
        report(trained(EPUCK.replace(control={"rate_hz": rate_hz})), scenario)


def enki():
    module, policies = load_enki(), trained(EPUCK)

    def measures(policy, transform):
        runs = [drive(module, policy, seed, transform) for seed in range(ENKI_RUNS)]
        return {name: [run[name] for run in runs] for name in runs[0]}

    plain = [measures(policy, "none") for policy in policies]
    show("  Enki", plain)
    for name, policy, base in zip(PAPER_TRANSFORMS, policies, plain, strict=False):
        show(f"  Enki, {name}", [measures(policy, name)], [base])


def anchors():
    for method, state in (("pid", None), ("search", RANKS), ("search", PAPER)):
        report(trained(EPUCK, method, state, range(1)), transforms=PAPER_TRANSFORMS)


def other():
    robot = load_profile(ROOT / "docs" / "examples" / "twelve-sensor-robot.toml")
    report(trained(robot, seeds=range(1)), transforms=["sqrt"])


def main(*parts):
    for part in (course, slow, enki, anchors, other):
        if not parts or part.__name__ in parts:
            part()


if __name__ == "__main__":
    main(*sys.argv[1:])
