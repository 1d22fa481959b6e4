"""The cable task: its scenarios, its training methods and its pass mark."""

from collections.abc import Mapping
from functools import partial

from ...controller.arrays import Floats, Shape
from ...controller.cable_rewards import working_speed_m_per_s
from ...controller.design import Design
from ...controller.policy import Policy
from ...controller.profile import Profile
from ...controller.states.cable import OBSERVER, PID
from ..worlds import cable_scenarios
from ..worlds.cable import CableWorld
from .cable_recipes import network_recipe, pid_recipe
from .olpomdp import train_olpomdp
from .search import search
from .task import Progress, Request, Task

SCENARIOS = {"survey": cable_scenarios.SURVEY, "paper": cable_scenarios.PAPER}
MAX_LOST_SHARE = 0.1
MIN_SPEED_SHARE = 0.4


def make_world(
    profile: Profile, scenario: str, seed: int, batch_shape: Shape, transform: str = "none"
) -> CableWorld:
    return CableWorld(profile, seed, batch_shape, SCENARIOS[scenario])


def train_network(request: Request, progress: Progress) -> Policy:
    return search(network_recipe(request.profile, request.state or OBSERVER), request, progress)


def train_pid(request: Request, progress: Progress) -> Policy:
    return search(pid_recipe(request.profile, request.state or PID), request, progress)


def complaint(design: Design, measures: Mapping[str, Floats]) -> str | None:
    lost, speed = measures["lost"].mean(), measures["speed_m_per_s"].mean()
    least_speed = MIN_SPEED_SHARE * working_speed_m_per_s(design.profile)
    if not lost <= MAX_LOST_SHARE:
        return f"it loses the cable in {lost:.0%} of runs, and at most {MAX_LOST_SHARE:.0%} may"
    if not speed >= least_speed:
        return f"it makes {speed:.2f} m/s along the cable, and needs {least_speed:.2f} m/s"
    return None


TASK = Task(
    make_world,
    {"survey": 2000, "paper": 2000},
    {
        "search": train_network,
        "pid": train_pid,
        "olpomdp": train_olpomdp,
        "olpomdp-printed": partial(train_olpomdp, baseline=False),
    },
    OBSERVER,
    complaint,
)
