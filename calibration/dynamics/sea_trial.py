"""A recorded manoeuvre: the commands, and the speeds that they gave."""

from typing import NamedTuple

import numpy as np

from ...controller.util.arrays import Floats

WHAT_TO_RECORD = (
    "Record three to five minutes of `pilotfish run ROBOT --identify` over a bottom with some "
    "texture, or of driving in steps of a few seconds, with changes of both speed and turn."
)


class SeaTrial(NamedTuple):
    """One unbroken stretch of driving. Each command holds until the next."""

    command_t_s: Floats
    commands: Floats
    """(commands, 2): surge and yaw, as shares. With four axes, sway and heave follow."""
    speed_t_s: Floats
    speeds: Floats
    """(samples, 2): u over the bottom in m/s, and r in rad/s. NaN where not measured.
    With four axes, v follows."""
    shows_delay: bool = True
    """False if the speeds took another way than the pictures that a policy gets."""
    yaw_demand: str | None = None
    """What a yaw command asked for, if the recording knows better than the profile."""
    depth_m: Floats | None = None
    """At each command, if the vehicle made steps of depth, clear of the surface and the bottom."""

    def with_four_axes(self) -> "SeaTrial":
        """One with two axes gets no sway or heave command, and an unknown v."""
        if self.commands.shape[1] > 2:
            return self
        return self._replace(
            commands=np.pad(self.commands, ((0, 0), (0, 2))),
            speeds=np.pad(self.speeds, ((0, 0), (0, 1)), constant_values=np.nan),
        )
