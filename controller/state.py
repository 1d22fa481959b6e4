"""What every state vector offers, for one robot or for thousands."""

from abc import ABC, abstractmethod
from enum import IntEnum
from importlib import import_module
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..firmware_bridge.errors import PilotfishError
from .profile import Profile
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


class State(ABC):
    """Turns measurements into the network's inputs. Time passes by one sample period a call.

    All that it remembers lives in arrays registered with `remember` and changed in place, so
    that saving, restoring and resetting need no code of its own.
    """

    input_names: tuple[str, ...]
    command_echoes: frozenset[str] = frozenset()
    """Inputs that repeat the commands. Learning from a log must be able to go without them."""
    command_effects: frozenset[str] = frozenset()
    """Those that follow from the commands a little later, or that a short log hardly stirs."""
    readings_look_inverted = False
    """Set for one robot whose readings were seen to fall as a wall comes nearer."""

    def __init__(self, profile: Profile, batch_shape: Shape) -> None:
        self.profile = profile
        self.batch_shape = batch_shape
        self.memory: dict[str, NDArray[Any]] = {}
        self._initial: dict[str, NDArray[Any]] = {}
        self.status = self.remember("status", np.full(batch_shape, Status.WAITING, np.int8))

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


def states_of(task: str) -> dict[str, type[State]]:
    states: dict[str, type[State]] = import_module(f".tasks.{task}.states", __package__).STATES
    return states


def make_state(name: str, profile: Profile, batch_shape: Shape = ()) -> State:
    states = states_of(profile.task)
    if name not in states:
        raise PilotfishError(
            f"The state {name!r} is unknown here; for the {profile.task} task there are "
            f"{', '.join(states)}. If a newer pilotfish made this policy, upgrade."
        )
    return states[name](profile, batch_shape)
