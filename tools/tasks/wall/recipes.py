"""How wall followers are trained: a hand-made rule, policy gradient, then the population search."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
from threadpoolctl import threadpool_limits

from ....controller.bodies.wheeled.motion import cruise_share
from ....controller.policy.network import Architecture, Layer, flatten
from ....controller.policy.policy import Policy
from ....controller.policy.spec import PolicySpec
from ....controller.profile import Profile
from ....controller.tasks.wall.states import LADDER, RAW
from ....controller.util.arrays import Floats, Shape
from ...training.request import FIRST_TRAINING_SEED, Progress, Request
from ...training.search import Recipe, Stage, search
from .ppo import ROBOTS, improve
from .rules import reactive_layers, starting_layers
from .world.world import SCENARIOS, Scenario, WallWorld

GRADIENT_ROUNDS = 260
GRADIENT_SHARE = 0.85
"""Of the training time."""
SEARCH_EPISODES, EPISODE_STEPS = 128, 250
SLOW_LINK_HZ = 8.0
"""Links slower than this also stall, so training for them includes stalls."""
SLOW_LINK_RADII_PER_S = 1.6
MAX_RADII_PER_STEP, MIN_RADII_PER_STEP = 0.36, 0.15


def train_network(request: Request, progress: Progress) -> Policy:
    start, rng = request.start, np.random.default_rng(request.seed)
    state = start.spec.state if start else request.state or LADDER
    spec = PolicySpec(_at_safe_speed(request.profile), state)
    lesson = spec._replace(profile=_in_long_steps(spec.profile))
    make_world = _world_maker(lesson.profile, spec.sample_rate_hz)
    layers = start.float_layers if start else starting_layers(lesson, rng)
    shares_done = []

    def early(share_done: float, note: str) -> bool:
        shares_done.append(share_done)
        return progress(GRADIENT_SHARE * share_done, note)

    def late(share_done: float, note: str) -> bool:
        return progress(GRADIENT_SHARE + (1 - GRADIENT_SHARE) * share_done, note)

    rounds = max(1, round(GRADIENT_ROUNDS * request.effort))
    with threadpool_limits(1):
        world = make_world(FIRST_TRAINING_SEED + request.seed, (ROBOTS,))
        layers = improve(lesson, layers, world, rounds, rng, early)
    training = {"gradient_rounds": len(shares_done)}
    if len(shares_done) == rounds:
        stage = Stage(make_world, 6, SEARCH_EPISODES)
        recipe = _recipe(lesson, layers, _trims(layers), stage)
        trimmed = search(recipe, request._replace(start=None), late)
        layers, training = trimmed.float_layers, training | trimmed.training
    return Policy.from_float(spec, layers, training)


def train_reactive(request: Request, progress: Progress) -> Policy:
    """A linear rule, tuned by the search alone for as long as the default method takes."""
    spec = PolicySpec(_at_safe_speed(request.profile), request.state or RAW)
    stage = Stage(_world_maker(spec.profile, spec.sample_rate_hz), 80, SEARCH_EPISODES)
    return search(_recipe(spec, reactive_layers(spec), 0.25, stage), request, progress)


def _recipe(
    spec: PolicySpec, layers: Sequence[Layer], step: float | Floats, stage: Stage
) -> Recipe:
    initial = flatten(layers).astype(np.float32)
    return Recipe(spec, Architecture.of(layers), initial, step, 16, [stage])


def _trims(layers: Sequence[Layer]) -> Floats:
    """The few directions in which whole runs can still tell better from worse.

    They are each wheel's bias, and an offset on each of the first inputs.
    """
    architecture, n_inputs = Architecture.of(layers), min(4, layers[0].weights.shape[1])
    directions = np.zeros((n_inputs + 2, architecture.n_parameters))
    changes = architecture.layers(directions)
    changes[0].bias[:n_inputs] = layers[0].weights.T[:n_inputs]
    changes[-1].bias[n_inputs:] += np.eye(2)
    return 0.03 * directions


def _at_safe_speed(profile: Profile) -> Profile:
    """Caps the cruise at what the rate allows: a robot is blind between two readings."""
    control = profile.control
    slow_link = control.rate_hz < SLOW_LINK_HZ
    radii_per_s = MAX_RADII_PER_STEP * control.rate_hz
    radii_per_s = min(radii_per_s, SLOW_LINK_RADII_PER_S) if slow_link else radii_per_s
    cruise = min(control.cruise_m_per_s, round(radii_per_s * profile.wheels.body_radius_m, 3))
    return profile.replace(control={"cruise_m_per_s": max(cruise, 0.005)})


def _in_long_steps(profile: Profile) -> Profile:
    """A slow or fast-sampling robot practises at a lower rate, to meet as many corners.

    The default state counts time in distance, so what it learns holds for shorter steps too.
    """
    cruise = cruise_share(profile) * profile.wheels.top_speed_m_per_s
    rate_hz = cruise / (MIN_RADII_PER_STEP * profile.wheels.body_radius_m)
    return profile.replace(control={"rate_hz": max(1, min(rate_hz, profile.control.rate_hz))})


def _world_maker(profile: Profile, link_hz: float) -> Callable[[int, Shape], WallWorld]:
    stall_share = SCENARIOS["stalls"].stall_share * (link_hz < SLOW_LINK_HZ)
    scenario = Scenario(EPISODE_STEPS / profile.control.rate_hz, stall_share, cluttered_share=0.75)
    return partial(WallWorld, profile, scenario, arena_seed=FIRST_TRAINING_SEED)
