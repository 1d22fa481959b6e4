"""What the population search is given for wall following."""

from functools import partial

import numpy as np

from ...controller.arrays import Shape
from ...controller.design import Design
from ...controller.network import Architecture, Layer, flatten
from ...controller.profile import Profile
from ..worlds.wall import Scenario, WallWorld
from .search import FIRST_TRAINING_SEED, Recipe, Stage
from .wall_rules import LADDER_UNITS, layers_of, reactive_layers


def network_recipe(profile: Profile, state: str) -> Recipe:
    design = Design(profile, state)
    return _recipe(design, layers_of(LADDER_UNITS, design), 0.07)


def reactive_recipe(profile: Profile, state: str) -> Recipe:
    design = Design(profile, state)
    return _recipe(design, reactive_layers(design), 0.3)


def _recipe(design: Design, layers: list[Layer], step_size: float) -> Recipe:
    stage = Stage(partial(_training_world, design.profile), 50, 48)
    initial = flatten(layers).astype(np.float32)
    return Recipe(design, Architecture.of(layers), initial, step_size, 32, [stage])


def _training_world(profile: Profile, seed: int, batch_shape: Shape) -> WallWorld:
    scenario = Scenario(duration_s=300 / profile.control.rate_hz)
    return WallWorld(profile, scenario, seed, batch_shape, arena_seed=FIRST_TRAINING_SEED)
