"""`run --learn` in simulation: the same schedule, rule and measured score, for many robots."""

from typing import NamedTuple

import numpy as np

from ...controller.policy.network import forward
from ...controller.policy.policy import Policy
from ...controller.profile import Profile
from ...controller.runtime.modes.learn.schedule import LearningSchedule
from ...controller.runtime.modes.learn.score import Sensed
from ...controller.state import Status
from ...controller.steering import Steering
from ...controller.util.arrays import Floats
from ...firmware_bridge.errors import PilotfishError
from ..lab import usual_world
from .request import Progress, Request, no_progress, training_seed

DURATION_S = 1800.0
RUNS = 32


class Practice(NamedTuple):
    schedule: LearningSchedule
    mishaps: Floats
    """How often each robot failed or gave up, and was set down afresh."""


def train_by_perturbation(request: Request, progress: Progress) -> Policy:
    if request.start is None:
        raise PilotfishError("--method perturb adjusts a policy: name one with --from.")
    spec = request.start.spec._replace(profile=request.profile)
    start = Policy.from_float(spec, request.start.float_layers, {})
    seed = training_seed(np.random.default_rng(request.seed))
    schedule, _ = practise(
        start, request.profile, DURATION_S * request.effort, RUNS, seed, progress
    )
    point = schedule.rule.average.mean(0)
    return schedule.knobs.policy(point, {"knobs": schedule.knobs.describe(point)})


def practise(
    start: Policy,
    robot: Profile,
    duration_s: float,
    runs: int,
    seed: int,
    progress: Progress = no_progress,
) -> Practice:
    """The world is `robot`'s, whatever the policy's own profile believes."""
    schedule = LearningSchedule(start, duration_s, runs, seed)
    world = usual_world(robot.replace(control=start.spec.profile.control), seed, (runs,))
    steering = Steering(start.spec, (runs,))
    layers, rate_hz = schedule.knobs.layers(schedule.points), start.spec.sample_rate_hz
    status, mishaps = steering.state.status, np.zeros(runs)
    for tick in range(round(duration_s * rate_hz)):
        measurement = world.measure()
        features = steering.observe(measurement)[:, None]
        command = steering.drive(forward(layers, features)[:, 0] if steering.action_due else None)
        world.step(command)
        following = (status == Status.TRACKING) | (status == Status.COASTING)
        if schedule.note(Sensed(measurement, command, following), tick / rate_hz):
            layers = schedule.knobs.layers(schedule.points)
            steering.set_trim(schedule.knobs.trims(schedule.points))
            if not progress(tick / rate_hz / duration_s, f"score {schedule.recent.mean():.2f}"):
                break
        if (over := world.failed | (status == Status.LOST)).any():
            mishaps += over
            for part in (world, steering, schedule.score):
                part.reset(over)
    return Practice(schedule, mishaps)
