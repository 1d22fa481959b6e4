"""The cable task: its scenarios, its training methods and its pass mark."""

from functools import partial

from ....controller.policy.policy import Policy
from ....controller.profile import Profile
from ....controller.tasks.cable.states import OBSERVER, PID
from ....controller.util.arrays import Shape
from ...training.request import Progress, Request, Task
from ...training.search import search
from .paper.trainer import train_olpomdp
from .recipes import network_recipe, pid_recipe
from .world import scenarios as cable_scenarios
from .world.world import CableWorld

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
