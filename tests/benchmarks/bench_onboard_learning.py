"""How much of the gap 30 minutes of `run --learn` close, and what they cost an unchanged robot.

Ten robots learn as one batch, through the schedule that `run` uses. With --loop N, N more each go
through the real loop, protocol and rendered camera, in lockstep.
"""

import argparse
from pathlib import Path

import numpy as np

from pilotfish.controller import Pilot, Policy
from pilotfish.controller.profile import load_profile
from pilotfish.controller.runtime.modes.learn.learner import Learner
from pilotfish.tools.emulators.lockstep import Rig
from pilotfish.tools.lab import emulate, lab_of
from pilotfish.tools.training.perturbation import practise
from pilotfish.tools.training.request import Request
from pilotfish.tools.training.trainer import train
from tests.hidden_robots import hidden_epuck, hidden_vehicle, task_score
from tests.hover_policies import plain_loops
from tests.support import SAMPLES

DURATION_S = 1800
SEEDS = 10
EPISODES = 200
ROBOTS = {
    "auv": (lambda: Policy.load(SAMPLES / "cable.pfp"), hidden_vehicle),
    "auv6": (plain_loops, hidden_vehicle),
    "epuck": (lambda: Policy.load(SAMPLES / "wall.pfp"), hidden_epuck),
}


def in_batch(start, robot):
    schedule, mishaps = practise(start, robot, DURATION_S, SEEDS, seed=1)
    print(
        f"    each had {mishaps.mean():.1f} mishaps and {schedule.fallbacks.mean():.1f} fallbacks"
    )
    print(f"    mean knobs: {schedule.knobs.describe(schedule.rule.average.mean(0))}")
    return [schedule.knobs.policy(point, {}) for point in schedule.rule.average]


def in_loop(start, robot, seed):
    """When a fault ends a run, the next carries on from its result, as a user would."""
    policy, left_s = start, DURATION_S
    for attempt in range(20):
        rig, pilot = Rig(emulate(robot, seed + 100 * attempt, left_s, is_exact=True)), Pilot(policy)
        learner = Learner(pilot, left_s, seed)
        ending, result = rig.run(pilot, left_s, [learner]), learner.result()
        print(f"    {ending.reason}: {result.start} -> {result.learnt}, {result.verdict}")
        policy, left_s = result.policy or policy, left_s - rig.clock.now_s()
        if left_s < 60:
            break
    return policy


def scored(label, policies, robot):
    rows = [task_score(policy, robot, EPISODES) for policy in policies]
    means = ", ".join(f"{name} {np.mean([row[name] for row in rows]):.3f}" for name in rows[0])
    print(f"  {label}: {means}", flush=True)
    return np.array([row["score"] for row in rows])


def trained_on(robot, folder):
    path = folder and folder / f"true-{robot.name}.pfp"
    if path and path.exists():
        return Policy.load(path)
    policy = train(Request(robot)).policy
    if path:
        policy.save(path)
    return policy


def measure(name, options):
    make_start, hide = ROBOTS[name]
    start, profile = make_start(), load_profile(name)
    for is_hidden, robot in ((True, hide(profile)), (False, lab_of(profile).exactly(profile))):
        print(name, "unlike its profile" if is_hidden else "unchanged")
        before = scored("default policy", [start], robot)[0]
        if is_hidden:
            best = scored("trained on the true values", [trained_on(robot, options.keep)], robot)[0]
        ways = {"batch": in_batch(start, robot)}
        if options.loop:
            ways["loop"] = [in_loop(start, robot, seed) for seed in range(options.loop)]
        for way, policies in ways.items():
            gains = scored(f"learnt, {way}", policies, robot) - before
            shares = gains / (best - before if is_hidden else before)
            what, target = ("gap closed", 0.5) if is_hidden else ("change of score", -0.05)
            print(
                f"  {what}: {shares.mean():.1%} ({shares.min():.1%} to {shares.max():.1%}); "
                f"target {target:.0%}: {'met' if shares.mean() >= target else 'MISSED'}"
            )


def main(arguments=()):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--robot", choices=ROBOTS)
    parser.add_argument("--loop", type=int, default=0, metavar="N")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="for policies of the true values")
    options = parser.parse_args(arguments)
    for name in [options.robot] if options.robot else ROBOTS:
        measure(name, options)


if __name__ == "__main__":
    main(None)
