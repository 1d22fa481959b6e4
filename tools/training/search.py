"""The population search: CMA-ES, with every candidate meeting the same randomised robots."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from ...controller.policy.network import Architecture, flatten, forward
from ...controller.policy.policy import Policy
from ...controller.policy.spec import PolicySpec
from ...controller.profile import Profile
from ...controller.state import default_state
from ...controller.util.arrays import Floats, Shape
from .request import Progress, Request, training_seed
from .rollout import roll_out
from .workers import worker_map
from .world import World

SHARDS = 2
"""A generation is always cut the same way, so the result does not depend on the core count."""
MAX_FULL_COVARIANCE_PARAMETERS = 300


class Stage(NamedTuple):
    make_world: Callable[[int, Shape], World]
    """From a seed and a batch shape. Must pickle: a module's function, or a partial of one."""
    generations: int
    episodes: int


class Recipe(NamedTuple):
    spec: PolicySpec
    architecture: Architecture
    initial: Floats
    step_size: float | Floats
    """The first spread of the parameters; per parameter if an array, where 0 fixes one.

    A matrix ties parameters together: each row is one direction to search, at its first size.
    """
    population: int
    stages: Sequence[Stage]


def search(recipe: Recipe, request: Request, progress: Progress) -> Policy:
    from cmaes import CMA, SepCMA  # It loads all of scipy.stats, which scoring and workers spare.

    if request.start is not None:
        recipe = _continuing(recipe, request.start)
    n_free, offsets_at = _search_space(recipe)

    def parameters_at(points: Floats) -> Floats:
        return (recipe.initial + offsets_at(points)).astype(np.float32)

    strategy = CMA if n_free <= MAX_FULL_COVARIANCE_PARAMETERS else SepCMA
    optimiser = strategy(
        np.zeros(n_free), 1.0, seed=request.seed, population_size=recipe.population
    )
    schedule = [
        stage
        for stage in recipe.stages
        for _ in range(max(1, round(stage.generations * request.effort)))
    ]
    rng = np.random.default_rng(request.seed)
    means = []
    with threadpool_limits(1), worker_map(min(request.workers, SHARDS)) as map_shards:
        for stage in schedule:
            points = np.array([optimiser.ask() for _ in range(recipe.population)])
            score = partial(_score, recipe.spec, recipe.architecture, stage, training_seed(rng))
            shards = np.array_split(parameters_at(points), SHARDS)
            fitness = np.concatenate(list(map_shards(score, shards)))
            optimiser.tell(list(zip(points, -fitness, strict=True)))
            means.append(optimiser.mean.copy())
            if not progress(len(means) / len(schedule), f"fitness {np.median(fitness):.3f}"):
                break
    # Under noise the best single candidate is mostly lucky; the recent means' average is better.
    best = parameters_at(np.mean(means[-max(1, len(means) // 10) :], axis=0))
    training = {"generations": len(means), "population": recipe.population}
    return Policy.from_float(recipe.spec, recipe.architecture.layers(best), training)


def train_linear(
    make_world: Callable[[Profile, int, Shape], World], request: Request, progress: Progress
) -> Policy:
    """One linear layer from zero weights: the method of a task that has none of its own."""
    spec = PolicySpec(request.profile, request.state or default_state(request.profile))
    architecture = Architecture((len(spec.input_names), spec.n_outputs), ("linear",))
    stage = Stage(partial(make_world, request.profile), generations=80, episodes=32)
    recipe = Recipe(spec, architecture, np.zeros(architecture.n_parameters), 0.5, 24, [stage])
    return search(recipe, request, progress)


def _search_space(recipe: Recipe) -> tuple[int, Callable[[Floats], Floats]]:
    """Its number of dimensions, and the change of the parameters at each of its points."""
    steps = np.asarray(recipe.step_size)
    if steps.ndim < 2:
        steps = np.broadcast_to(steps, recipe.initial.shape)
    free = np.flatnonzero(steps)

    def offsets_at(points: Floats) -> Floats:
        if steps.ndim == 2:
            return np.asarray(points @ steps)
        offsets = np.zeros((*points.shape[:-1], len(steps)))
        offsets[..., free] = points * steps[free]
        return offsets

    return len(steps if steps.ndim == 2 else free), offsets_at


def _continuing(recipe: Recipe, start: Policy) -> Recipe:
    """The given policy's network and state, searched near its weights."""
    architecture = Architecture.of(start.float_layers)
    step_size = recipe.step_size
    if architecture != recipe.architecture or start.spec.state != recipe.spec.state:
        step_size = float(np.sum(np.abs(step_size)) / np.count_nonzero(step_size))
    return recipe._replace(
        spec=start.spec._replace(profile=recipe.spec.profile),
        architecture=architecture,
        initial=flatten(start.float_layers),
        step_size=step_size / 3,
    )


def _score(
    spec: PolicySpec, architecture: Architecture, stage: Stage, seed: int, parameters: Floats
) -> Floats:
    world = stage.make_world(seed, (len(parameters), stage.episodes))
    roll_out(world, spec, partial(forward, architecture.layers(parameters)))
    fitness: Floats = world.fitness().mean(-1, dtype=np.float64)
    return fitness
