"""The wall task as a part of a robot."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

from ...bodies.wheeled.body import WHEELED
from ...bodies.wheeled.motion import cruise_share
from ...faults import END, Fault
from ...interfaces import Following, Task
from ...profile import Profile
from ...profile.schema import Section, key
from ...sensors.range.sensor import RANGE
from ...state import State
from .following import WallFollowing
from .settings import Course
from .states import STATES

if TYPE_CHECKING:
    from ...runtime.modes.learn.score import Score

MAX_COLLIDED_SHARE = 0.1
MIN_BAND_SHARE = 0.6
MIN_SPEED_SHARE = 0.2
"""Of the cruise."""


class WallSettings(Section):
    course: Course = key(Course(), "Where the robot drives.")


class WallTask(Task):
    body, sensors = WHEELED, (RANGE,)
    settings = WallSettings
    lab = "pilotfish.tools.tasks.wall.lab:LAB"
    stock_robot = "epuck"
    faults = {
        "wall_lost": Fault(END, "No wall was found", "Start the robot nearer to a wall."),
    }

    @property
    def states(self) -> Mapping[str, type[State]]:
        return STATES

    def why_failed(self, profile: Profile, score: Mapping[str, float]) -> str | None:
        collided, in_band, speed = score["collided"], score["in_band"], score["speed_m_per_s"]
        least_speed = MIN_SPEED_SHARE * cruise_share(profile) * profile.wheels.top_speed_m_per_s
        if not collided <= MAX_COLLIDED_SHARE:
            return (
                f"it collides in {collided:.1%} of runs, and at most {MAX_COLLIDED_SHARE:.0%} may"
            )
        if not speed >= least_speed:
            return f"it makes {speed:.3f} m/s along the wall, and needs {least_speed:.3f}"
        if not in_band >= MIN_BAND_SHARE:
            return f"it is in the band {in_band:.1%} of the time, and needs {MIN_BAND_SHARE:.0%}"
        return None

    def following(self, profile: Profile) -> Following:
        return WallFollowing(profile)

    def learning_score(self) -> type["Score"]:
        from .learning import WallScore

        return WallScore


TASK = WallTask()
