"""The `Lab` of the cable task with four axes."""

from .....controller.policy.policy import Policy
from .....controller.profile import Profile
from .....controller.util.arrays import Shape
from ....training.request import Progress, Request
from ....training.search import search
from ..lab import CableLab
from .recipes import loops_recipe, network_recipe
from .scenarios import SCENARIOS
from .world import HoverWorld


def train_loops(request: Request, progress: Progress) -> Policy:
    return search(loops_recipe(request.profile), request, progress)


def train_network(request: Request, progress: Progress) -> Policy:
    return search(network_recipe(request.profile), request, progress)


class HoverLab(CableLab):
    scenarios = dict.fromkeys(SCENARIOS, 2000)
    methods = {"pid": train_loops, "search": train_network}

    def make_world(
        self,
        profile: Profile,
        scenario: str,
        seed: int,
        batch_shape: Shape,
        transform: str = "none",
    ) -> HoverWorld:
        return HoverWorld(profile, seed, batch_shape, SCENARIOS[scenario])


LAB = HoverLab()
