"""Four axes: altitude, speed and whole dives, over five training seeds.

Run as `python -m tests.benchmarks.bench_hover [PART]...`, where a part is a function's name. All of
them take about an hour. RUNS in the environment scales the number of rendered runs.
"""

import functools
import os
import random
import sys
import time
from collections import Counter
from functools import partial

import numpy as np

from pilotfish.controller.profile import load_profile
from pilotfish.tools.tasks.cable.hover.scenarios import SCENARIOS
from pilotfish.tools.tasks.cable.hover.site import SITES
from pilotfish.tools.training.request import Request
from pilotfish.tools.training.scoring import Trial, score
from pilotfish.tools.training.trainer import train
from tests.benchmarks.site_runs import in_parallel, run_at
from tests.bluerov2_models import MODELS, as_published

ROBOTS, SEEDS = ("auv6", "bluerov2"), range(5)
RUNS = int(os.environ.get("RUNS", "100"))
FIRST_SITE = 1000
"""Sites from here on were not looked at during development."""
SAFE_DEPTH_M = 2.0


@functools.cache
def policies(robot, method="pid", cruise_m_per_s=0.5):
    profile = load_profile(robot).replace(control={"cruise_m_per_s": cruise_m_per_s})
    began_s = time.perf_counter()
    trained = [train(Request(profile, seed, workers=2), method).policy for seed in SEEDS]
    print(f"{robot}, {method}: {(time.perf_counter() - began_s) / len(SEEDS):.0f} s each to train")
    return trained


def show(title, by_seed, names):
    """Each measure's mean over the training seeds, with the least and the most."""
    cells = []
    for name in names:
        means = [np.mean(measures[name]) for measures in by_seed]
        cells.append(f"{name} {np.mean(means):.4f} ({min(means):.4f} to {max(means):.4f})")
    print(f"{title}: {', '.join(cells)}", flush=True)


def by_seed(runs):
    groups = (runs[seed :: len(SEEDS)] for seed in SEEDS)
    return [{name: [run[name] for run in group] for name in runs[0]} for group in groups]


def rendered(trained, site, n_runs, duration_s=60.0, hull=None, listener=None, **changes):
    """The policies take the sites in turn."""
    profile = trained[0].spec.profile.replace(**changes)
    hull = hull and as_published(profile, hull)
    run = partial(run_at, profile=profile, kind=site, duration_s=duration_s, hull=hull)
    jobs = (
        partial(run, trained[n % len(SEEDS)], seed=FIRST_SITE + n, listener=listener)
        for n in range(n_runs)
    )
    runs = []
    for each in in_parallel(jobs):
        runs.append(each)
        print(f"{len(runs)} of {n_runs}", end="\r", file=sys.stderr)
    return runs


def simulated():
    names = "lost", "too_low", "altitude_error_m", "offset_m", "speed_m_per_s", "weave_deg_per_s"
    for robot in ROBOTS:
        for method in ("pid", "search"):
            for scenario in ("hills", "hills-gyro", "hills-altimeter", "hills-featureless"):
                scores = [score(each, None, Trial(scenario)) for each in policies(robot, method)]
                show(f"{robot}, {method}, {scenario}", scores, names)


def hills():
    for robot in ROBOTS:
        runs = rendered(policies(robot), SITES["hills"], RUNS)
        started = [run for run in runs if run["ending"].reason != "no_lock"]
        for run in runs:
            run["failed"] = run["lost"] or run["too_low"] or not run["ending"].ok
            if run["failed"]:
                how = f"lost {run['lost']:g}, too low {run['too_low']:g}"
                print(f"  site {run['seed']}: {how}. {run['ending'].cause}")
        worst_m = max(run["altitude_error_m"] for run in runs)
        title = f"{robot}, rendered hills, {len(started)} of {RUNS} started, worst {worst_m:.2f} m"
        show(title, by_seed(started), ("failed", "altitude_error_m", "offset_m", "speed_m_per_s"))


def hulls():
    """The built-in profile on each published hull, over a level bottom, from rendered frames."""
    level = SITES["survey"]
    senses = {
        "camera and gauge": (level, {}),
        "diameter": (level, {"cable": {"diameter_m": 0.05}}),
        "altimeter": (level._replace(scenario=SCENARIOS["survey"]._replace(altimeter_share=1)), {}),
    }
    for hull in MODELS:
        for name, (site, changes) in senses.items():
            runs = rendered(policies("bluerov2", "pid", 0.3), site, 5, hull=hull, **changes)
            show(f"{hull}, {name}", by_seed(runs), ["speed_m_per_s"])


def summarise_dives(title, runs):
    for run in runs:
        if (
            not run["surfaced"]
            or run["collided"]
            or ("fault" not in title and not run["reached_end"])
        ):
            print(f"  site {run['seed']}: {run['ending'].cause} {run['phases']}")
    print(
        f"{title}: {sum(run['reached_end'] for run in runs):.0f} of {len(runs)} reached the end, "
        f"{sum(run['surfaced'] for run in runs)} surfaced, lowest altitude "
        f"{min(run['lowest_altitude_m'] for run in runs):.2f} m, "
        f"{dict(Counter(run['ending'].reason for run in runs))}"
    )
    show("  by training seed", by_seed(runs), ("reached_end", "surveyed_m", "duration_s"))


def dives():
    for robot in ROBOTS:
        limits = {"safe_depth_m": SAFE_DEPTH_M}
        summarise_dives(robot, rendered(policies(robot), SITES["dive"], RUNS, 900.0, dive=limits))


class Saboteur:
    """Throws one fault in, at a time and of a kind that the site's seed draws."""

    def __init__(self, rig):
        self._rig, rng = rig, random.Random(rig.robot.seed)
        self._at_s, self._kind = rng.uniform(4, 60), rig.robot.seed % 6

    def record(self, tick, reading):
        if tick.t_s < self._at_s:
            return
        rig, world, self._at_s = self._rig, self._rig.robot.world, float("inf")
        depth_m, frame = world.gauge_m(), reading.value
        (
            lambda: setattr(rig.robot.device, "leak", True),
            lambda: setattr(rig.robot.device, "battery_v", 9.0),
            lambda: setattr(rig.camera, "stalled", True),
            lambda: setattr(rig.camera, "film", lambda: frame),
            lambda: setattr(world, "gauge_m", lambda: depth_m),
            rig.wire.unplug,
        )[self._kind]()

    def close(self, ending):
        pass


def faults():
    for robot in ROBOTS:
        limits, n_runs = {"safe_depth_m": SAFE_DEPTH_M}, max(RUNS * 24 // 100, 6)
        runs = rendered(
            policies(robot), SITES["dive"], n_runs, 900.0, listener=Saboteur, dive=limits
        )
        summarise_dives(f"{robot}, each with a fault", runs)


def main(*names):
    parts = {part.__name__: part for part in (simulated, hills, hulls, dives, faults)}
    sys.stdout.reconfigure(line_buffering=True)
    for name in names or parts:
        parts[name]()


if __name__ == "__main__":
    main(*sys.argv[1:])
