"""What the states for wall following share: their memory's layout, the side and the cruise."""

import math
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from .....firmware_bridge.errors import PilotfishError
from ....bodies.wheeled.motion import cruise_share
from ....profile import Profile
from ....state import State
from ....util.arrays import Bools, Floats, Shape
from .misuse import RANGES, PinnedAtTop


class WallState(State):
    """The network always sees the wall on its right, and an output of 1 is the cruising speed.

    Inside, robots lie along the last axis, even if there is only one.
    """

    def __init__(self, profile: Profile, batch_shape: Shape) -> None:
        super().__init__(profile, batch_shape)
        self.n_robots = math.prod(batch_shape)
        self.n_sensors = len(profile.ir.angles_deg)
        # A real robot's readings may have any scale. Simulated ones fit in single precision.
        self.reading_type = np.float32 if batch_shape else np.float64
        self.readings_look_inverted = False
        """Set for one robot whose readings were seen to fall as a wall comes nearer."""
        self._pinned = PinnedAtTop()
        self._statuses = self.status.reshape(-1)
        self._cruise = np.float32(cruise_share(profile))
        self._wheel_order = slice(None, None, 1 if profile.course.side == "right" else -1)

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
        return self.flat(command)[self._wheel_order] / self._cruise

    def guide(self, command: Floats) -> Floats:
        return command[..., self._wheel_order] * self._cruise

    def unguide(self, commands: Floats) -> Floats:
        outputs: Floats = commands[:, self._wheel_order] / self._cruise
        return outputs

    def check_readings(self, measurement: Floats) -> None:
        self._pinned.check(measurement)
        if self.readings_look_inverted:
            raise PilotfishError(RANGES)

    def reset(self, which: Bools | None = None) -> None:
        super().reset(which)
        self.readings_look_inverted = False
