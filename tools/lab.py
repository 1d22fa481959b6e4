"""The laptop's half of a task. The trainers, emulators, export and reports know only this."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..controller.policy.policy import Policy
from ..controller.profile import Profile
from ..controller.registry import load, task_of
from ..controller.state import State
from ..controller.util.arrays import Floats, Shape
from ..firmware_bridge.errors import PilotfishError
from .reports.measures import LogMeasures
from .training.request import Method
from .training.search import train_linear
from .training.world import World

if TYPE_CHECKING:
    from .emulators.robots import EmulatedRobot


class Lab(ABC):
    """Only `make_world` is needed. All else has a plain default."""

    scenarios: Mapping[str, int] = {"usual": 200}
    """Each scenario's usual number of episodes. The first is the default."""
    sites: tuple[str, ...] = ()
    """Where its emulator can be set down, if there are several places. The first is usual."""
    dive_site: str | None = None
    """Where `demo` shows a whole dive, if its robots can make one."""
    transforms: tuple[str, ...] = ()
    """Changes to the sensors' response that `make_world` knows, besides "none"."""
    log_measures: type[LogMeasures] = LogMeasures
    """What a report shows of a real run."""
    state_for_people: str | None = None
    """The state with which to imitate a person, if the default cannot be."""
    picture_span_m = 4.0
    """The width of a Gymnasium environment's picture."""
    draw_failure_maps: Callable[[Mapping[str, Policy], Profile | None, int, Path], None] | None = (
        None
    )
    """For `evaluate --failure-map`: from policies by name, a robot and a seed, to that file."""
    c_template: Path | None = None
    """Extends the C header's template with what its states' `guide` does."""

    @property
    def methods(self) -> Mapping[str, Method]:
        """The ways to train. The first is the default."""
        return {"search": partial(train_linear, self.usual_world)}

    @abstractmethod
    def make_world(
        self,
        profile: Profile,
        scenario: str,
        seed: int,
        batch_shape: Shape,
        transform: str = "none",
    ) -> World: ...

    def usual_world(self, profile: Profile, seed: int, batch_shape: Shape) -> World:
        """In the default scenario."""
        return self.make_world(profile, next(iter(self.scenarios)), seed, batch_shape)

    def emulate(
        self,
        profile: Profile,
        seed: int,
        duration_s: float,
        is_exact: bool = False,
        site: str | None = None,
    ) -> "EmulatedRobot":
        """`duration_s` is the longest run that it must have room for."""
        from .emulators.robots import EmulatedRobot

        profile = self.exactly(profile) if is_exact else profile
        return EmulatedRobot(profile, seed, partial(self.usual_world, profile, batch_shape=(1,)))

    def exactly(self, profile: Profile) -> Profile:
        """The same robot with no flaws left to draw. Noise and its surroundings remain."""
        return profile

    def workbench(self, profile: Profile, seed: int, start: str) -> "EmulatedRobot":
        """An exact robot set down for a calibration, whose `ruler` measures each run."""
        raise PilotfishError(f"{profile.name} has no wheels to set down. Leave out --start.")

    def outline_near(self, line_m: Floats, track_m: Floats) -> Floats:
        """The part of a world's outline that is worth drawing beside this track."""
        return line_m

    def c_constants(self, state: State) -> dict[str, Any]:
        """For `c_template`."""
        return {}


def lab_of(profile: Profile) -> Lab:
    lab: Lab = load(task_of(profile).lab)
    return lab


def usual_world(profile: Profile, seed: int, batch_shape: Shape) -> World:
    return lab_of(profile).usual_world(profile, seed, batch_shape)


def emulate(
    profile: Profile,
    seed: int = 0,
    duration_s: float = 600.0,
    is_exact: bool = False,
    site: str | None = None,
) -> "EmulatedRobot":
    return lab_of(profile).emulate(profile, seed, duration_s, is_exact, site)
