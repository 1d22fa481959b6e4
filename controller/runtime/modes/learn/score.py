"""A task's score as a robot can measure it, with no knowledge of where it really is.

Arrays have the runs first. Good driving earns about 1.5 a tick, and nothing to follow earns 0.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import NamedTuple

from ....profile import Profile
from ....util.arrays import Bools, Floats


class Knob(NamedTuple):
    """One way in which learning may change a policy."""

    kind: str
    """A trim scales a command on its way to the motors. In the network's last layer, a bias adds
    to that command and a gain scales it."""
    axis: tuple[float, ...]
    """How much of each axis."""
    step: float
    """Of one probe. Trims count in natural logarithms."""
    lowest: float
    highest: float
    """How many steps learning may go: a trim from 1, the others from the starting weights."""


class Sensed(NamedTuple):
    """One tick."""

    measurement: Floats
    command: Floats
    following: Bools
    """Whether the state has what it follows, and the network steers."""


class Score(ABC):
    knobs: Mapping[str, Knob]
    table_knobs: Mapping[str, Knob] = {}
    """Further trims for a network with a table of actions, which no bias or gain can turn."""
    trims_only_raise = False
    """Whether the trims are scaled together so that the least is 1."""
    window_s: float
    """Long enough for a change of policy to show."""
    least_drop = 0.15
    """A smaller one in the score is the place's doing."""

    def __init__(self, profile: Profile, runs: int) -> None:  # noqa: B027
        """For so many robots."""

    @abstractmethod
    def __call__(self, sensed: Sensed) -> Floats: ...

    def hint(self, mean_setpoint: Floats) -> Floats | float:
        """Added to a window's score for learning alone. The setpoint is untrimmed."""
        return 0.0

    @abstractmethod
    def reset(self, which: Bools) -> None:
        """For robots that have been set down afresh."""
