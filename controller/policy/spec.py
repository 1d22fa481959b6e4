"""All of a policy but its weights: what it sees, how often it acts, and what its outputs mean."""

from typing import NamedTuple

from ..interfaces import Command
from ..profile import Profile
from ..state import Input, make_state

NO_TRIM = ()
TRIM_RANGE = (0.25, 4.0)


class PolicySpec(NamedTuple):
    profile: Profile
    """The robot it is made for. This holds the task, the sample rate and the limits."""
    state: str
    """The state's versioned name, such as "cable-paper/1"."""
    samples_per_action: int = 1
    actions: tuple[Command, ...] = ()
    """If given, the largest output picks one of these commands. If not, outputs are commands."""
    trim: tuple[float, ...] = NO_TRIM
    """Learnt on board: a factor for each axis, for a robot unlike its profile. They apply
    before every limit, and the state sees the commands without them."""

    @property
    def trims(self) -> tuple[float, ...]:
        """Ones, if it has no trim."""
        return self.trim or (1.0,) * len(self.profile.axes)

    @property
    def sample_rate_hz(self) -> float:
        return self.profile.control.rate_hz

    @property
    def action_rate_hz(self) -> float:
        return self.sample_rate_hz / self.samples_per_action

    @property
    def inputs(self) -> tuple[Input, ...]:
        return make_state(self.state, self.profile).inputs

    @property
    def input_names(self) -> tuple[str, ...]:
        return make_state(self.state, self.profile).input_names

    @property
    def n_outputs(self) -> int:
        return len(self.actions) or len(self.profile.axes)
