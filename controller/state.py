"""What every state vector offers, for one robot or for thousands.

A state's name never changes its meaning once released, since stored policies depend on it: a
changed state gets the next version, beside the old.
"""

from abc import ABC, abstractmethod
from enum import IntEnum
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..firmware_bridge.errors import PilotfishError
from .profile import Profile
from .registry import task_of
from .util.arrays import Bools, Floats, Shape


class Status(IntEnum):
    WAITING = 0
    """Nothing to follow has been seen yet, and the robot must not move."""
    TRACKING = 1
    COASTING = 2
    """Briefly without sight of it, going by memory."""
    SEARCHING = 3
    """Looking for it, for a bounded time."""
    LOST = 4
    """Given up: the command is zero."""


class Input(NamedTuple):
    """One of the network's inputs."""

    name: str
    meaning: str
    """A sentence that defines it, and stands alone."""
    unit: str = ""
    """Empty for a pure number."""
    is_mirrored: bool = False
    """Whether it changes sign when left and right are swapped."""
    echoes_command: bool = False
    """Whether it repeats a command. Learning from a log must be able to go without it."""
    follows_command: bool = False
    """Whether it follows from the commands a little later, or a short log hardly stirs it."""

    @property
    def definition(self) -> str:
        return f"{self.meaning} [{self.unit}]" if self.unit else self.meaning


class State(ABC):
    """Turns measurements into the network's inputs. Time passes by one sample period a call.

    All that it remembers lives in arrays registered with `remember` and changed in place, so
    that saving, restoring and resetting need no code of its own. Logs store those arrays by
    name, so a released state keeps their names, shapes and types.
    """

    inputs: tuple[Input, ...]

    def __init__(self, profile: Profile, batch_shape: Shape) -> None:
        self.profile = profile
        self.batch_shape = batch_shape
        self.memory: dict[str, NDArray[Any]] = {}
        self._initial: dict[str, NDArray[Any]] = {}
        self.status = self.remember("status", np.full(batch_shape, Status.WAITING, np.int8))

    @cached_property
    def input_names(self) -> tuple[str, ...]:
        return tuple(each.name for each in self.inputs)

    @property
    def mirror_signs(self) -> Floats:
        """What swapping left and right multiplies each input by."""
        return np.array([-1 if each.is_mirrored else 1 for each in self.inputs], float)

    def remember(self, name: str, array: NDArray[Any]) -> NDArray[Any]:
        """Register an array that starts with the batch axes, or a 0-d one that all robots share."""
        self.memory[name] = array
        self._initial[name] = array.copy(order="K")
        return array

    def reset(self, which: Bools | None = None) -> None:
        """Forget everything, for all robots or for those marked."""
        for name, array in self.memory.items():
            if which is None:
                array[...] = self._initial[name]
            elif array.ndim >= which.ndim:
                array[which] = self._initial[name][which]

    @abstractmethod
    def update(self, measurement: Floats, last_command: Floats) -> Floats:
        """(*batch, inputs): finite, mostly within ±1 and cut off at ±8. Also sets `status`."""

    def guide(self, command: Floats) -> Floats:
        """What the task does outside the network, such as stopping when lost. May work in place."""
        return command

    def unguide(self, commands: Floats) -> Floats:
        """The outputs that `guide` turns into these (ticks, axes) commands, while tracking."""
        return commands

    def in_words(self) -> str:
        """What an operator should know of one robot besides its status, in a few words."""
        return ""

    def check_readings(self, measurement: Floats) -> None:  # noqa: B027
        """Raise `PilotfishError` if a user's own loop gives one robot the wrong kind of reading."""


def default_state(profile: Profile) -> str:
    return next(iter(task_of(profile).states))


def make_state(name: str, profile: Profile, batch_shape: Shape = ()) -> State:
    states = task_of(profile).states
    if name not in states:
        raise PilotfishError(
            f"The state {name!r} is unknown here; for the {profile.task} task there are "
            f"{', '.join(states)}. If a newer pilotfish made this policy, upgrade."
        )
    return states[name](profile, batch_shape)
