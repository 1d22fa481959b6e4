"""The cable task: its scenarios, its training methods and its pass mark."""

from functools import partial

from ...controller.arrays import Shape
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


def make_world(
    profile: Profile, scenario: str, seed: int, batch_shape: Shape, transform: str = "none"
) -> CableWorld:
    return CableWorld(profile, seed, batch_shape, SCENARIOS[scenario])


def train_network(request: Request, progress: Progress) -> Policy:
    return search(network_recipe(request.profile, request.state or OBSERVER), request, progress)


def train_pid(request: Request, progress: Progress) -> Policy:
    return search(pid_recipe(request.profile, request.state or PID), request, progress)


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
)
