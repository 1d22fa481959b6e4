"""What trainers, Gymnasium and the emulators need from a simulated world."""

from typing import Protocol

from ...controller.util.arrays import Bools, Floats, Shape

FAILURES = ("lost", "collided", "too_low")
"""The measures that are 1 for an episode that failed."""


class Moving(Protocol):
    """What an emulator needs of a world."""

    def move(self, command: Floats, duration_s: float) -> None:
        """Advance by any short time with no delay, and keep score."""

    def measures(self) -> dict[str, Floats]:
        """The task's measures, by names that carry units, each (*batch)."""

    def pose(self) -> Floats:
        """(*batch, 3): x and y in metres, and heading counter-clockwise from +x."""

    def outline(self, episode: int) -> list[Floats]:
        """What that episode's robot follows, as (points, 2) lines."""


class World(Moving, Protocol):
    """A batch of robots. The last batch axis counts episodes; any before it share their draws."""

    batch_shape: Shape
    n_steps: int
    """Length of an episode, in sample periods."""

    @property
    def failed(self) -> Bools:
        """Whose episode has ended in failure."""

    def measure(self) -> Floats:
        """What `Pilot.measure` would give now, with noise and delay: (*batch, fields)."""

    def step(self, command: Floats) -> None:
        """Advance by one sample period, with the scenario's delays."""

    def reward(self) -> Floats:
        """For the last step: (*batch)."""

    def fitness(self) -> Floats:
        """What training maximises, over the episode so far: (*batch)."""

    def reset(self, which: Bools) -> None:
        """Start new episodes for the robots marked, in a batch of one axis."""
