"""Scores of the integer policy, on seeds that training never sees."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from ...controller.policy.policy import Policy
from ...controller.policy.spec import PolicySpec
from ...controller.profile import Profile
from ...controller.steering import Decide
from ...controller.util.arrays import Floats
from ...firmware_bridge.errors import PilotfishError
from ..lab import lab_of
from .rollout import roll_out
from .world import World

MAX_EPISODES = 100_000
EPISODES_PER_BATCH = 2000
Z_95 = 1.96

Measures = dict[str, Floats]
"""Each measure's value in each episode."""


class Trial(NamedTuple):
    """The conditions of a score. None: the task's own default."""

    scenario: str | None = None
    episodes: int | None = None
    seed: int = 0
    transform: str = "none"

    def for_robot(self, profile: Profile) -> tuple[str, int]:
        """The scenario and its number of episodes, checked."""
        task, task_name = lab_of(profile), profile.task
        scenario = self.scenario or next(iter(task.scenarios))
        require_known("scenario", scenario, task_name, list(task.scenarios))
        require_known("transform", self.transform, task_name, ["none", *task.transforms])
        return scenario, self.episodes or task.scenarios[scenario]

    def world(self, profile: Profile, episodes: int, batch: int = 0) -> World:
        scenario, _ = self.for_robot(profile)
        seed = self.seed * (MAX_EPISODES // EPISODES_PER_BATCH) + batch
        make_world = lab_of(profile).make_world
        return make_world(profile, scenario, seed, (episodes,), self.transform)


USUAL_TRIAL = Trial()


class Estimate(NamedTuple):
    """A mean and its 95% confidence interval."""

    mean: float
    low: float
    high: float


def require_known(kind: str, name: str, task_name: str, known: list[str]) -> None:
    if name not in known:
        raise PilotfishError(
            f"The {task_name} task has no {kind} {name!r}. Choose from {', '.join(known)}."
        )


def score(policy: Policy, robot: Profile | None = None, trial: Trial = USUAL_TRIAL) -> Measures:
    """On `robot`, or else on the robot that the policy was trained for."""
    return score_network(policy.spec_for(robot), policy.decide, trial)


def score_network(spec: PolicySpec, decide: Decide, trial: Trial = USUAL_TRIAL) -> Measures:
    _, episodes = trial.for_robot(spec.profile)
    batches = []
    for batch, start in enumerate(range(0, episodes, EPISODES_PER_BATCH)):
        world = trial.world(spec.profile, min(EPISODES_PER_BATCH, episodes - start), batch)
        roll_out(world, spec, decide)
        batches.append(world.measures())
    return {name: np.concatenate([batch[name] for batch in batches]) for name in batches[0]}


def summarise(measures: Mapping[str, Floats]) -> dict[str, Estimate]:
    return {name: estimate(values) for name, values in measures.items()}


def estimate(values: Floats) -> Estimate:
    count, mean = len(values), float(np.mean(values, dtype=np.float64))
    if np.isin(values, (0, 1)).all():
        # Wilson's interval, since "none in 200" does not mean "never".
        weight = Z_95**2 / count
        centre = (mean + weight / 2) / (1 + weight)
        margin = (weight * (mean * (1 - mean) + weight / 4)) ** 0.5 / (1 + weight)
        return Estimate(mean, max(0.0, centre - margin), min(1.0, centre + margin))
    margin = Z_95 * float(np.std(values)) / max(1, count - 1) ** 0.5
    return Estimate(mean, mean - margin, mean + margin)


def retention(transformed_speed: Floats, plain_speed: Floats) -> Estimate:
    """The ratio of mean speeds over the same episodes, with its interval by the delta method."""
    plain = float(plain_speed.mean())
    if plain <= 0:
        return Estimate(0.0, 0.0, 0.0)
    ratio = float(transformed_speed.mean()) / plain
    margin = Z_95 * float(np.std(transformed_speed - ratio * plain_speed)) / plain
    margin /= max(1, len(plain_speed) - 1) ** 0.5
    return Estimate(ratio, ratio - margin, ratio + margin)


def trace(
    policy: Policy, robot: Profile | None, trial: Trial, episodes: int
) -> tuple[World, list[Floats]]:
    """A finished world, and each episode's (steps, 2) track up to any failure."""
    spec = policy.spec_for(robot)
    world = trial.world(spec.profile, episodes)
    positions, going = [world.pose()[:, :2].copy()], [~world.failed]

    def watch(_: Floats) -> None:
        positions.append(world.pose()[:, :2].copy())
        going.append(~world.failed)

    roll_out(world, spec, policy.decide, watch)
    tracks, kept = np.stack(positions, 1), np.stack(going, 1)
    return world, [track[keep] for track, keep in zip(tracks, kept, strict=True)]
