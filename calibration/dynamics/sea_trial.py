"""A recorded manoeuvre: the commands, and the speeds that they gave."""

from typing import NamedTuple

from ...controller.util.arrays import Floats

WHAT_TO_RECORD = (
    "Record three to five minutes of `pilotfish run ROBOT --identify` over a bottom with some "
    "texture, or of driving in steps of a few seconds, with changes of both speed and turn."
)


class SeaTrial(NamedTuple):
    """One unbroken stretch of driving. Each command holds until the next."""

    command_t_s: Floats
    commands: Floats
    """(commands, 2): surge and yaw, as shares."""
    speed_t_s: Floats
    speeds: Floats
    """(samples, 2): u over the bottom in m/s, and r in rad/s. NaN where not measured."""
    shows_delay: bool = True
    """False if the speeds took another way than the pictures that a policy gets."""
    yaw_demand: str | None = None
    """What a yaw command asked for, if the recording knows better than the profile."""
