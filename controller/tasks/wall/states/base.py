"""What the states for wall following share: their memory's layout, the side and the cruise."""

import math
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from ....bodies.wheeled.motion import cruise_share
from ....profile import Profile
from ....state import Input, State
from ....util.arrays import Floats, Ints, Shape
from .misuse import PinnedAtTop

WHEEL_INPUTS = tuple(
    Input(name, f"The last command to the wheel {where}, where 1 is cruising.", echoes_command=True)
    for name, where in (("outer_wheel", "away from the wall"), ("inner_wheel", "next to the wall"))
)


def compare(first: Floats, second: Floats) -> Ints:
    """1 where `first` is higher, -1 where it is lower and 0 where they are equal, as int8."""
    return (first > second).view(np.int8) - (first < second).view(np.int8)


class WallState(State):
    """The network always sees the wall on its right, and an output of 1 is the cruising speed.

    Inside, robots lie along the last axis, even if there is only one. A state that does not search
    for its wall subclasses `PlainState`, whose `read` sets the status.
    """

    def __init__(self, profile: Profile, batch_shape: Shape) -> None:
        super().__init__(profile, batch_shape)
        self.n_robots = math.prod(batch_shape)
        self.n_sensors = len(profile.ir.angles_deg)
        # A real robot's readings may have any scale. Simulated ones fit in single precision.
        self.reading_type = np.float32 if batch_shape else np.float64
        self._pinned = PinnedAtTop()
        self._statuses = self.status.reshape(-1)
        self._cruise = np.float32(cruise_share(profile))
        self.wheel_order = slice(None, None, 1 if profile.course.side == "right" else -1)
        period_s = 1 / profile.control.rate_hz
        self.step_m = profile.wheels.top_speed_m_per_s * float(self._cruise) * period_s
        """Travel in one step at the cruising speed."""
        self.step_rad = 2 * self.step_m / profile.wheels.axle_m
        """The turn in one step on the spot, with the wheels at the cruising speed."""

    def rows(self, name: str, *leading: int, fill: float = 0, dtype: DTypeLike = "f4") -> Any:
        """A remembered array of shape (*leading, robots)."""
        array: NDArray[Any] = np.full((*leading, self.n_robots), fill, dtype)
        self.remember(name, np.moveaxis(array, -1, 0).reshape((*self.batch_shape, *leading)))
        return array

    def flat(self, values: Floats) -> Floats:
        """(*batch, n) to (n, robots)."""
        return values.reshape(self.n_robots, -1).T

    def batched(self, rows: Floats) -> Floats:
        return rows.T.reshape(*self.batch_shape, -1)

    def wheels(self, command: Floats) -> Floats:
        """A command as the network would give it: the outer wheel, then the wall's."""
        return self.flat(command)[self.wheel_order] / self._cruise

    def guide(self, command: Floats) -> Floats:
        return command[..., self.wheel_order] * self._cruise

    def unguide(self, commands: Floats) -> Floats:
        outputs: Floats = commands[:, self.wheel_order] / self._cruise
        return outputs

    def check_readings(self, measurement: Floats) -> None:
        self._pinned.check(measurement)
