"""How wall followers are trained: a hand-made rule, policy gradient, then the population search."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from threadpoolctl import threadpool_limits

from ...controller.arrays import Floats, Shape
from ...controller.design import Design
from ...controller.network import Architecture, Layer, flatten
from ...controller.policy import Policy
from ...controller.profile import Profile
from ...controller.states.wall import LADDER, RAW
from ..worlds.wall import SCENARIOS, Scenario, WallWorld
from .search import FIRST_TRAINING_SEED, Recipe, Stage, search
from .task import Progress, Request
from .wall_gradient import ROBOTS, improve
from .wall_rules import reactive_layers, starting_layers

GRADIENT_ROUNDS = 240
GRADIENT_SHARE = 0.8
"""Of the training time."""
SLOW_LINK_HZ = 8.0
"""Links slower than this also stall, so training for them includes stalls."""
SLOW_LINK_RADII_PER_S = 1.4
MAX_RADII_PER_STEP = 0.36
EPISODE_STEPS = 250


def train_network(request: Request, progress: Progress) -> Policy:
    start, rng = request.start, np.random.default_rng(request.seed)
    state = start.design.state if start else request.state or LADDER
    design = Design(_at_safe_speed(request.profile), state)
    layers = start.float_layers if start else starting_layers(design, rng)
    rounds = max(1, round(GRADIENT_ROUNDS * request.effort))
    interrupted = False

    def early(share_done: float, note: str) -> bool:
        nonlocal interrupted
        interrupted = not progress(GRADIENT_SHARE * share_done, note)
        return not interrupted

    def late(share_done: float, note: str) -> bool:
        return progress(GRADIENT_SHARE + (1 - GRADIENT_SHARE) * share_done, note)

    world = _training_world(design.profile, FIRST_TRAINING_SEED + request.seed, (ROBOTS,))
    with threadpool_limits(1):
        layers = improve(design, layers, world, rounds, rng, early)
    if interrupted:
        return Policy.from_float(design, layers, {})
    recipe = _recipe(design, layers, _trims(layers), generations=6)
    policy = search(recipe, request._replace(start=None), late)
    return policy.with_training({"gradient_rounds": rounds, **policy.training})


def train_reactive(request: Request, progress: Progress) -> Policy:
    """A linear rule, tuned by the search alone for as long as the default method takes."""
    design = Design(_at_safe_speed(request.profile), request.state or RAW)
    return search(_recipe(design, reactive_layers(design), 0.25, 70), request, progress)


def _recipe(
    design: Design, layers: Sequence[Layer], step_size: float | Floats, generations: int
) -> Recipe:
    stage = Stage(partial(_training_world, design.profile), generations, 128)
    initial = flatten(layers).astype(np.float32)
    return Recipe(design, Architecture.of(layers), initial, step_size, 16, [stage])


def _trims(layers: Sequence[Layer]) -> Floats:
    """The few directions in which whole runs can still tell better from worse.

    They are each wheel's bias, and an offset on each of the first inputs.
    """
    architecture, n_inputs = Architecture.of(layers), min(4, layers[0].weights.shape[1])
    directions = np.zeros((n_inputs + 2, architecture.n_parameters))
    changes = architecture.layers(directions)
    changes[0].bias[:n_inputs] = layers[0].weights.T[:n_inputs]
    changes[-1].bias[n_inputs:] += np.eye(2)
    return 0.04 * directions


def _at_safe_speed(profile: Profile) -> Profile:
    """Caps the cruise at what the rate allows: a robot is blind between two readings."""
    control = profile.control
    slow_link = control.rate_hz < SLOW_LINK_HZ
    radii_per_s = MAX_RADII_PER_STEP * control.rate_hz
    radii_per_s = min(radii_per_s, SLOW_LINK_RADII_PER_S) if slow_link else radii_per_s
    cruise = min(control.cruise_m_per_s, round(radii_per_s * profile.wheels.body_radius_m, 3))
    return profile.replace(control={"cruise_m_per_s": max(cruise, 0.005)})


def _training_world(profile: Profile, seed: int, batch_shape: Shape) -> WallWorld:
    rate_hz = profile.control.rate_hz
    stall_share = SCENARIOS["stalls"].stall_share * (rate_hz < SLOW_LINK_HZ)
    scenario = Scenario(EPISODE_STEPS / rate_hz, stall_share, cluttered_share=0.75)
    return WallWorld(profile, scenario, seed, batch_shape, arena_seed=FIRST_TRAINING_SEED)
