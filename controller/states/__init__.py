"""State vectors, found by their versioned names.

A name's meaning never changes once released, since stored policies depend on it: a changed state
gets the next version, beside the old.
"""

from importlib import import_module

from ...firmware_bridge.errors import PilotfishError
from ..arrays import Shape
from ..profile import Profile
from .base import State, Status

__all__ = ["State", "Status", "make_state", "states_of"]


def states_of(task: str) -> dict[str, type[State]]:
    states: dict[str, type[State]] = import_module(f".{task}", __name__).STATES
    return states


def make_state(name: str, profile: Profile, batch_shape: Shape = ()) -> State:
    states = states_of(profile.task)
    if name not in states:
        raise PilotfishError(
            f"The state {name!r} is unknown here; for the {profile.task} task there are "
            f"{', '.join(states)}. If a newer pilotfish made this policy, upgrade."
        )
    return states[name](profile, batch_shape)
