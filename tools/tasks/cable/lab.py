"""The cable task's `Lab`."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from ....controller.bodies.underwater.dynamics import SURGE
from ....controller.policy.policy import Policy
from ....controller.profile import Profile
from ....controller.tasks.cable.states import OBSERVER, PID
from ....controller.tasks.cable.states.base import MAX_CRAB_ALLOWANCE
from ....controller.util.arrays import Floats, Shape
from ...emulators.robots import EmulatedRobot
from ...lab import Lab
from ...training.request import Progress, Request
from ...training.search import search
from .measures import CableMeasures
from .paper.trainer import train_olpomdp
from .recipes import network_recipe, pid_recipe
from .world import scenarios as cable_scenarios
from .world.world import CableWorld

SCENARIOS = {"survey": cable_scenarios.SURVEY, "paper": cable_scenarios.PAPER}


def train_network(request: Request, progress: Progress) -> Policy:
    return search(network_recipe(request.profile, request.state or OBSERVER), request, progress)


def train_pid(request: Request, progress: Progress) -> Policy:
    return search(pid_recipe(request.profile, request.state or PID), request, progress)


class CableLab(Lab):
    """What only one command needs is loaded on use."""

    scenarios = {"survey": 2000, "paper": 2000}
    methods = {
        "search": train_network,
        "pid": train_pid,
        "olpomdp": train_olpomdp,
        "olpomdp-printed": partial(train_olpomdp, baseline=False),
    }
    log_measures = CableMeasures
    picture_span_m = 6.0
    c_template = Path(__file__).with_name("policy.h.j2")

    def make_world(
        self,
        profile: Profile,
        scenario: str,
        seed: int,
        batch_shape: Shape,
        transform: str = "none",
    ) -> CableWorld:
        return CableWorld(profile, seed, batch_shape, SCENARIOS[scenario])

    def emulate(
        self,
        profile: Profile,
        seed: int,
        duration_s: float,
        is_exact: bool = False,
        site: str | None = None,
    ) -> EmulatedRobot:
        from .emulated import EmulatedVehicle

        if not is_exact:
            return EmulatedVehicle(profile, seed, duration_s)
        level = SCENARIOS["survey"]._replace(altitude_spread=0.0)
        return EmulatedVehicle(self.exactly(profile), seed, duration_s, scenario=level)

    def exactly(self, profile: Profile) -> Profile:
        delay_s = sum(profile.vehicle.delay_s) / 2
        spreads = dict.fromkeys(("mass_spread", "drag_spread", "sway_spread", "thrust_spread"), 1)
        return profile.replace(vehicle=spreads | {"delay_s": (delay_s, delay_s)})

    def outline_near(self, line_m: Floats, track_m: Floats) -> Floats:
        """The simulated cable is far longer than most runs, and would dwarf the track."""
        along_m = np.linalg.norm(np.diff(line_m, axis=0, prepend=line_m[:1]), axis=1).cumsum()
        start_m = along_m[np.linalg.norm(line_m - track_m[0], axis=1).argmin()]
        travelled_m = np.linalg.norm(np.diff(track_m, axis=0), axis=1).sum()
        followed: Floats = line_m[(along_m > start_m - 1) & (along_m < start_m + travelled_m + 1.5)]
        return followed

    @staticmethod
    def draw_failure_maps(
        policies: Mapping[str, Policy], robot: Profile | None, seed: int, path: Path
    ) -> None:
        from .failure_map import draw_failure_maps

        draw_failure_maps(policies, robot, seed, path)

    def c_constants(self, state: Any) -> dict[str, Any]:
        cruise, force_n = state.profile.control.cruise_m_per_s, float(state.model.force[0])
        linear = float(state.model.linear_drag[SURGE]) / force_n + state.surge_per_speed
        return {
            "is_capped": state.is_capped,
            "crab_gain": state.crab_gain,
            "max_crab": MAX_CRAB_ALLOWANCE,
            "dead_zone": float(state.model.dead_zone[0]),
            "linear": linear * cruise,
            "quadratic": float(state.model.quadratic_drag[SURGE]) / force_n * cruise**2,
            "surge_per_speed": state.surge_per_speed,
            "yaw_per_surge": state.yaw_per_surge,
        }


LAB = CableLab()
