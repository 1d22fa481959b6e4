"""The `Lab` of the cable task with four axes."""

from pathlib import Path
from typing import Any

import numpy as np

from .....controller.policy.policy import Policy
from .....controller.profile import Profile
from .....controller.util.arrays import Floats, Shape
from ....emulators.robots import EmulatedRobot
from ....training.request import Progress, Request
from ....training.search import search
from ..lab import CableLab
from .measures import HoverMeasures
from .recipes import loops_recipe, network_recipe
from .scenarios import SCENARIOS
from .world import HoverWorld

DRAWN_WITHIN_M = 2.0


def train_loops(request: Request, progress: Progress) -> Policy:
    return search(loops_recipe(request.profile), request, progress)


def train_network(request: Request, progress: Progress) -> Policy:
    return search(network_recipe(request.profile), request, progress)


class HoverLab(CableLab):
    scenarios = dict.fromkeys(SCENARIOS, 2000)
    sites = ("survey", "straight", "hills", "hills-1-in-5", "hills-altimeter", "dive", "short-dive")
    dive_site = "short-dive"
    methods = {"pid": train_loops, "search": train_network}
    log_measures = HoverMeasures
    c_template = Path(__file__).with_name("policy.h.j2")

    def make_world(
        self,
        profile: Profile,
        scenario: str,
        seed: int,
        batch_shape: Shape,
        transform: str = "none",
    ) -> HoverWorld:
        return HoverWorld(profile, seed, batch_shape, SCENARIOS[scenario])

    def emulate(
        self,
        profile: Profile,
        seed: int,
        duration_s: float,
        is_exact: bool = False,
        site: str | None = None,
    ) -> EmulatedRobot:
        from .emulated import HoveringVehicle
        from .site import SITES

        kind = SITES[site or self.sites[0]]
        if is_exact:
            profile, cable = (
                self.exactly(profile),
                kind.scenario.cable._replace(altitude_spread=0.0),
            )
            kind = kind._replace(scenario=kind.scenario._replace(cable=cable))
        return HoveringVehicle(profile, seed, duration_s, kind)

    def outline_near(self, line_m: Floats, track_m: Floats) -> Floats:
        apart_m = np.linalg.norm(line_m[:, None] - track_m[::10], axis=-1)
        near: Floats = line_m[apart_m.min(1) < DRAWN_WITHIN_M]
        return near

    def exactly(self, profile: Profile) -> Profile:
        buoyancy_n = sum(profile.hover.buoyancy_n) / 2
        hover = {
            "yaw_lags_s": (profile.vehicle.yaw_rate_lag_s,) * 2,
            "buoyancy_n": (buoyancy_n, buoyancy_n),
        }
        return super().exactly(profile).replace(hover=hover)

    def c_constants(self, state: Any) -> dict[str, Any]:
        """Where each input that `guide` reads lies in the state."""
        names = "most_surge", "most_heave", "may_heave"
        return {name: state.input_names.index(name) for name in names}


LAB = HoverLab()
