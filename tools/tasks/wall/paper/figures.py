"""The experiments of Gouko: his figures 6, 7 and 8, beside the same learner on raw readings."""

from itertools import product
from pathlib import Path
from typing import NamedTuple

import numpy as np
from matplotlib.figure import Figure

from .....controller.policy.policy import Policy
from .....controller.profile import Profile, load_profile
from .....controller.tasks.wall.states import PAPER, RAW
from .....controller.util.arrays import Floats
from ....plots.figures import save_with_table, write_table
from ....plots.tracks import Track, draw_tracks
from ....training.request import Progress, Request, no_progress
from ....training.rollout import roll_out
from ....training.scoring import Trial, trace
from ....training.trainer import judge
from ..world.sensors import PAPER_TRANSFORMS
from ..world.world import make_world
from . import trainer

STATES = {"distances": PAPER, "raw": RAW}
TRANSFORMS = ("none", *PAPER_TRANSFORMS)
TRANSFORM_LABELS = ("x", "10x − 5", "√x", "x²")
TRIAL_EPISODES = 50
SMOOTHING = 25
FILE_NAMES = [
    f"wall-{state}-{sensors}.pfp" for state in STATES for sensors in ("ideal", "realistic")
]
FILE_NAMES += [
    f"wall-{figure}{suffix}"
    for figure in ("learning", "track", "transforms")
    for suffix in (".png", ".csv")
]


class Learned(NamedTuple):
    policy: Policy
    """The best run's."""
    curve: Floats
    """(updates, runs): the mean reward of a step."""
    returns: Floats
    """The mean total over an episode, under each transform."""


def reproduce(
    out_dir: Path, progress: Progress = no_progress, effort: float = 1.0, seed: int = 0
) -> dict[str, float]:
    """Write each figure as a PNG beside a CSV, and return the headline numbers."""
    real = load_profile("epuck")
    count = len(real.ir.angles_deg)
    # The paper's simulator knows no offsets, and treats all its sensors alike.
    ideal = {"offsets": [0] * count, "noise": [2] * count, "drift": 0, "spike": 0, "gain_spread": 1}
    robots = {"ideal": real.replace(ir=ideal), "realistic": real}
    cases = list(product(STATES, robots))
    results, numbers = {}, {}
    for index, (state, sensors) in enumerate(cases):

        def share(share_done: float, note: str, index: int = index) -> bool:
            return progress((index + share_done) / len(cases), note)

        name = f"{state}, {sensors} sensors"
        result = results[name] = _learn(robots[sensors], STATES[state], effort, seed, share)
        judged = judge(result.policy, "actor-critic", Request(robots[sensors], seed))
        judged.policy.save(out_dir / f"wall-{state}-{sensors}.pfp")
        numbers[f"{name}: return"] = float(result.returns[0])
        for transform, total in zip(PAPER_TRANSFORMS, _normalised(result)[1:], strict=True):
            numbers[f"{name}: share of it under {transform}"] = float(total)
        for measure in ("speed_m_per_s", "in_band", "collided"):
            numbers[f"{name}: course {measure}"] = judged.scores[measure].mean
    _learning_curves(results, out_dir)
    _tracks(results, out_dir)
    _transforms(results, out_dir)
    return numbers


def _learn(profile: Profile, state: str, effort: float, seed: int, progress: Progress) -> Learned:
    rng, spec = np.random.default_rng(seed), trainer.paper_spec(profile, state)
    learner = trainer.new_learner(spec, trainer.RUNS_PER_POLICY, rng)
    curve = trainer.practise(spec, learner, round(trainer.STEPS * effort), rng, progress)
    policy = trainer.best_policy(spec, learner.actor, rng)
    return Learned(policy, curve, np.array([_mean_return(policy, name) for name in TRANSFORMS]))


def _mean_return(policy: Policy, transform: str) -> float:
    """The reward is always that of the true readings: only the policy's input is transformed."""
    world = make_world(policy.spec.profile, "paper", 0, (TRIAL_EPISODES,), transform)
    roll_out(world, policy.spec, policy.decide)
    return float(world.measures()["return"].mean())


def _normalised(result: Learned) -> Floats:
    shares: Floats = result.returns / max(result.returns[0], 1e-9)
    return shares


def _learning_curves(results: dict[str, Learned], out_dir: Path) -> None:
    figure, rows = Figure((8, 4.5), layout="constrained"), []
    axes = figure.add_subplot(xlabel="steps", ylabel="reward over 200 steps")
    for name, result in results.items():
        blocks = np.array_split(result.curve, max(1, len(result.curve) // SMOOTHING))
        steps = np.cumsum([len(block) for block in blocks]) * trainer.ROBOTS
        totals = np.array([block.mean(0) for block in blocks]) * trainer.EPISODE_STEPS
        mean, least, most = totals.mean(1), totals.min(1), totals.max(1)
        (line,) = axes.plot(steps, mean, label=name)
        axes.fill_between(steps, least, most, color=line.get_color(), alpha=0.15, linewidth=0)
        rows += [[name, *row] for row in zip(steps, mean, least, most, strict=True)]
    axes.set_title(f"Learning, with exploration noise: {trainer.RUNS_PER_POLICY} runs each")
    axes.legend(frameon=False)
    header = ["learner", "steps", "mean", "least", "most"]
    save_with_table(figure, header, rows, out_dir / "wall-learning")


def _tracks(results: dict[str, Learned], out_dir: Path) -> None:
    tracks = []
    for name, result in results.items():
        world, (positions, *_) = trace(result.policy, None, Trial("paper"), 1)
        tracks.append(Track(name, world.outline(0), positions, bool(world.failed[0])))
    draw_tracks(tracks, result.policy.spec.profile, out_dir / "wall-track.png")
    rows = [[track.title, *position] for track in tracks for position in track.positions_m[::20]]
    write_table(["learner", "x_m", "y_m"], rows, out_dir / "wall-track.csv")


def _transforms(results: dict[str, Learned], out_dir: Path) -> None:
    figure = Figure((9, 4.5), layout="constrained")
    axes = figure.add_subplot(ylabel="reward, over that with normal signals")
    places, width = np.arange(len(TRANSFORMS)), 0.8 / len(results)
    for index, (name, result) in enumerate(results.items()):
        bars = axes.bar(places + index * width, _normalised(result), width, label=name)
        axes.bar_label(bars, fmt="%.2f", fontsize=8)
    axes.set_xticks(places + 0.4 - width / 2, TRANSFORM_LABELS)
    figure.legend(loc="outside lower center", ncols=2, frameon=False)
    rows = [[name, *result.returns] for name, result in results.items()]
    save_with_table(figure, ["learner", *TRANSFORMS], rows, out_dir / "wall-transforms")
