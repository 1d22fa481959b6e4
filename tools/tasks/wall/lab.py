"""The wall task's `Lab`."""

from pathlib import Path
from typing import Any

from ....controller.bodies.wheeled.motion import cruise_share
from ....controller.profile import Profile
from ....controller.state import State
from ....controller.tasks.wall.states import RAW
from ...emulators.robots import EmulatedRobot
from ...lab import Lab
from .measures import WallMeasures
from .paper.trainer import train_actor_critic
from .recipes import train_network, train_reactive
from .workbench import Workbench, exactly
from .world.sensors import TRANSFORMS
from .world.world import make_world


class WallLab(Lab):
    scenarios = {"course": 200, "paper": 200, "stalls": 200, "open": 200, "pickup": 200, "long": 50}
    methods = {"search": train_network, "pid": train_reactive, "actor-critic": train_actor_critic}
    transforms = tuple(name for name in TRANSFORMS if name != "none")
    log_measures = WallMeasures
    state_for_people = RAW  # The default needs a turn on the spot, which no person makes.
    picture_span_m = 1.0
    c_template = Path(__file__).with_name("policy.h.j2")
    make_world = staticmethod(make_world)
    exactly = staticmethod(exactly)

    def workbench(self, profile: Profile, seed: int, start: str) -> EmulatedRobot:
        return Workbench(profile, seed, start == "facing-wall")

    def c_constants(self, state: State) -> dict[str, Any]:
        profile = state.profile
        return {"cruise": cruise_share(profile), "is_mirrored": profile.course.side == "left"}


LAB = WallLab()
