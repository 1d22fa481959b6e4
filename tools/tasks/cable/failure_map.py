"""Where a cable policy fails: its losses as current, bend and delay grow past its training."""

from collections.abc import Mapping
from itertools import product
from pathlib import Path
from typing import NamedTuple

import numpy as np
from matplotlib.figure import Figure

from ....controller.policy.policy import Policy
from ....controller.profile import Profile
from ....controller.util.arrays import Floats, Shape
from ....controller.util.files import PathLike
from ...plots.figures import save_figure
from ...training.rollout import roll_out
from .hover.scenarios import SCENARIOS
from .hover.world import HoverWorld
from .world.scenarios import Scenario
from .world.world import CableWorld

EPISODES_PER_CELL = 100
CURRENTS_M_PER_S = (0.0, 0.1, 0.2, 0.3, 0.4)
BENDS_PER_M = (0.0, 0.25, 0.5, 0.75, 1.0)
DELAYS_S = (0.0, 0.2, 0.4, 0.6)


class Grid(NamedTuple):
    currents_m_per_s: tuple[float, ...] = CURRENTS_M_PER_S
    bends_per_m: tuple[float, ...] = BENDS_PER_M
    delays_s: tuple[float, ...] = DELAYS_S

    @classmethod
    def around(cls, profile: Profile) -> "Grid":
        """The usual grid, stretched if need be to reach well past what the profile expects."""

        def reaching(values: tuple[float, ...], expected: float) -> tuple[float, ...]:
            return tuple(value * max(1, 1.5 * expected / values[-1]) for value in values)

        return cls(
            reaching(CURRENTS_M_PER_S, profile.cable.max_current_m_per_s),
            reaching(BENDS_PER_M, profile.cable.max_bend_per_m),
            reaching(DELAYS_S, min(profile.vehicle.delay_s[1], 1.3)),
        )


def lost_shares(policy: Policy, robot: Profile | None, grid: Grid, seed: int) -> Floats:
    """(delays, currents, bends). All else is drawn as in `survey`; the policy is not told."""
    spec = policy.spec_for(robot)
    sweep = tuple(product(grid.currents_m_per_s, grid.bends_per_m))
    shares = []
    for delay_s in grid.delays_s:
        late = spec.profile.replace(vehicle={"delay_s": (delay_s, delay_s)})
        world = _level_world(late, Scenario(sweep=sweep), seed, (EPISODES_PER_CELL * len(sweep),))
        roll_out(world, spec, policy.decide)
        shares.append(world.failed.reshape(EPISODES_PER_CELL, -1, len(grid.bends_per_m)).mean(0))
    return np.array(shares)


def _level_world(profile: Profile, scenario: Scenario, seed: int, shape: Shape) -> CableWorld:
    """Over a flat bottom, so that the maps of policies with two and four axes compare."""
    if "hover" in profile.KEYS:
        return HoverWorld(profile, seed, shape, SCENARIOS["survey"]._replace(cable=scenario))
    return CableWorld(profile, seed, shape, scenario)


def draw_failure_maps(
    policies: Mapping[str, Policy], robot: Profile | None, seed: int, path: PathLike
) -> None:
    grid = Grid.around(robot or next(iter(policies.values())).spec.profile)
    figure = Figure((13, 3.5 * len(policies) + 0.4))
    figure.set_layout_engine("constrained", hspace=0.1)
    figure.suptitle(f"Percent of runs that fail, of {EPISODES_PER_CELL} in each cell")
    rows = figure.subplots(len(policies), len(grid.delays_s), squeeze=False, sharey=True)
    for (name, policy), row in zip(policies.items(), rows, strict=True):
        maps = lost_shares(policy, robot, grid, seed)
        for axes, delay_s, shares in zip(row, grid.delays_s, maps, strict=True):
            axes.imshow(np.sqrt(shares), cmap="Reds", vmin=0, vmax=1, origin="lower")
            for (y, x), share in np.ndenumerate(shares):
                colour = "white" if share > 0.4 else "black"
                axes.text(x, y, f"{100 * share:.0f}", ha="center", va="center", color=colour)
            title = f"{Path(name).name}, delay {delay_s:.2g} s"
            axes.set_title(title, fontsize=10, parse_math=False)
            axes.set_xticks(range(shares.shape[1]), [f"{bend:.2g}" for bend in grid.bends_per_m])
            axes.set_yticks(range(len(shares)), [f"{v:.2g}" for v in grid.currents_m_per_s])
            axes.set_xlabel("tightest bend, 1/m")
        row[0].set_ylabel("current, m/s")
    save_figure(figure, path)
