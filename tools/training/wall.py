"""The wall task: its scenarios, its training methods and its pass mark."""

from collections.abc import Mapping

from ...controller.arrays import Floats
from ...controller.design import Design
from ...controller.states.wall import LADDER
from ...controller.wheeled import cruise_share
from ..worlds.wall import make_world
from ..worlds.wall_sensors import TRANSFORMS
from .actor_critic import train_actor_critic
from .task import Task
from .wall_recipes import train_network, train_reactive

MAX_COLLIDED_SHARE = 0.1
MIN_BAND_SHARE = 0.6
MIN_SPEED_SHARE = 0.2


def complaint(design: Design, measures: Mapping[str, Floats]) -> str | None:
    collided, in_band = measures["collided"].mean(), measures["in_band"].mean()
    speed = measures["speed_m_per_s"].mean()
    cruise = cruise_share(design.profile) * design.profile.wheels.top_speed_m_per_s
    if not collided <= MAX_COLLIDED_SHARE:
        return f"it collides in {collided:.0%} of runs, and at most {MAX_COLLIDED_SHARE:.0%} may"
    if not speed >= MIN_SPEED_SHARE * cruise:
        return f"it makes {speed:.3f} m/s along the wall, and needs {MIN_SPEED_SHARE * cruise:.3f}"
    if not in_band >= MIN_BAND_SHARE:
        return f"it is in the band {in_band:.0%} of the time, and needs {MIN_BAND_SHARE:.0%}"
    return None


TASK = Task(
    make_world,
    {"course": 200, "paper": 200, "stalls": 200, "open": 200, "pickup": 200, "long": 50},
    {"search": train_network, "pid": train_reactive, "actor-critic": train_actor_critic},
    LADDER,
    complaint,
    tuple(name for name in TRANSFORMS if name != "none"),
)
