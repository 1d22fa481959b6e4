"""A task as the commands see it: its worlds, its training methods and its pass mark."""

from collections.abc import Callable, Mapping
from importlib import import_module
from typing import NamedTuple, Protocol

import numpy as np

from ...controller.policy.policy import Policy
from ...controller.profile import Profile
from ...controller.util.arrays import Shape
from .world import World

FIRST_TRAINING_SEED = 2**32
"""Worlds for training have seeds from here up, and those for scoring below: they never meet."""


class Request(NamedTuple):
    """What the user asked `train` for."""

    profile: Profile
    seed: int = 0
    state: str | None = None
    """A state's versioned name, or None for the method's own."""
    start: Policy | None = None
    """A policy to carry on from."""
    effort: float = 1.0
    """Multiplies the method's usual length of training."""
    workers: int = 1
    before_flags: Profile | None = None
    """The profile as its file has it, if flags changed it."""


class Progress(Protocol):
    def __call__(self, share_done: float, note: str) -> bool:
        """Report progress. False means that the user wants the best policy so far, now."""


def no_progress(share_done: float, note: str) -> bool:
    return True


Method = Callable[[Request, Progress], Policy]


class MakeWorld(Protocol):
    def __call__(
        self, profile: Profile, scenario: str, seed: int, batch_shape: Shape, transform: str = ...
    ) -> World: ...


class Task(NamedTuple):
    make_world: MakeWorld
    scenarios: Mapping[str, int]
    """Each scenario's usual number of episodes. The first is the default."""
    methods: Mapping[str, Method]
    """The first is the default."""
    default_state: str
    transforms: tuple[str, ...] = ()
    """Changes to the sensors' response that `make_world` knows, besides "none"."""


def task_named(name: str) -> Task:
    task: Task = import_module(f"..tasks.{name}.lab", __package__).TASK
    return task


def training_seed(rng: np.random.Generator) -> int:
    return int(rng.integers(FIRST_TRAINING_SEED, 2**62))


def usual_world(profile: Profile, seed: int, batch_shape: Shape) -> World:
    """In the task's default scenario."""
    task = task_named(profile.task)
    return task.make_world(profile, next(iter(task.scenarios)), seed, batch_shape)
