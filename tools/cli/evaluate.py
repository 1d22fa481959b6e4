from pathlib import Path

import click

from ...controller.policy.policy import Policy
from ...controller.profile import Profile, load_profile
from ..lab import lab_of
from ..training.scoring import MAX_EPISODES, Estimate, Trial, retention, score, summarise, trace
from .options import PATH, SEED, json_option, print_json, tell
from .outputs import check_picture, force_option
from .score_table import format_scores, scores_as_data

TRACKS_PER_POLICY = 3


@click.command()
@click.argument("paths", nargs=-1, required=True, type=PATH, metavar="POLICY...")
@click.option("--robot", metavar="ROBOT", help="Score on this robot, not the one trained for.")
@click.option(
    "--scenario",
    metavar="NAME",
    help="Cable: survey, or paper with two axes; with four also hills, hills-gyro, "
    "hills-altimeter or hills-featureless. Wall: course, stalls, open, pickup, long or paper.",
)
@click.option(
    "--transform",
    default="none",
    metavar="NAME",
    help="Distort the IR response: affine, sqrt, square, log, saturate or exp.",
)
@click.option("--episodes", type=click.IntRange(2, MAX_EPISODES), help="How many to run.")
@click.option("--seed", default=0, type=SEED, help="Other seeds draw other episodes.")
@click.option("--tracks", type=PATH, metavar="PNG", help="Draw a few tracks of each policy.")
@click.option(
    "--failure-map",
    type=PATH,
    metavar="PNG",
    help="Draw where each cable policy fails, as current, delay and bend grow.",
)
@force_option
@json_option
def command(
    paths: tuple[Path, ...],
    robot: str | None,
    scenario: str | None,
    transform: str,
    episodes: int | None,
    seed: int,
    tracks: Path | None,
    failure_map: Path | None,
    force: bool,
    as_json: bool,
) -> None:
    """Score policies in simulation, side by side, with 95% confidence intervals.

    Every policy meets the same episodes, and none of them was used in training.
    """
    profile = load_profile(robot) if robot else None
    policies = {str(path): Policy.load(path) for path in paths}
    task, *other_tasks = {policy.task for policy in policies.values()}
    if other_tasks:
        raise click.UsageError("Policies of different tasks cannot be compared. Give one kind.")
    # The one with the fewest axes sets the default scenario, since all can run it.
    simplest = min((each.spec.profile for each in policies.values()), key=lambda p: len(p.axes))
    draw_failure_maps = lab_of(simplest).draw_failure_maps
    if failure_map and not draw_failure_maps:
        raise click.UsageError(f"The {task} task has no --failure-map. Use --tracks.")
    if tracks and tracks == failure_map:
        raise click.UsageError("Give --tracks and --failure-map different names.")
    for flag, picture in (("--tracks", tracks), ("--failure-map", failure_map)):
        if picture:
            check_picture(picture, flag, force)
    trial = Trial(scenario and scenario.lower(), episodes, seed, transform.lower())
    scenario, episodes = trial.for_robot(simplest)
    trial = trial._replace(scenario=scenario, episodes=episodes)
    tell(f"Scenario {scenario}, {episodes} episodes.")
    scores = {name: _scores(policy, profile, trial) for name, policy in policies.items()}
    if as_json:
        for name, values in scores.items():
            conditions = {"policy": name, "scenario": scenario, "episodes": episodes}
            print_json(conditions | scores_as_data(values))
    else:
        click.echo(format_scores(scores))
    if tracks:
        _draw(policies, profile, trial, simplest, tracks)
    if failure_map and draw_failure_maps:
        draw_failure_maps(policies, profile, seed, failure_map)


def _scores(policy: Policy, robot: Profile | None, trial: Trial) -> dict[str, Estimate]:
    measures = score(policy, robot, trial)
    scores = summarise(measures)
    if trial.transform != "none":
        plain = score(policy, robot, trial._replace(transform="none"))
        scores["retention"] = retention(measures["speed_m_per_s"], plain["speed_m_per_s"])
    return scores


def _draw(
    policies: dict[str, Policy], robot: Profile | None, trial: Trial, kind: Profile, path: Path
) -> None:
    from ..plots.tracks import Track, draw_tracks  # matplotlib takes longer to load than a score.

    tracks = []
    for name, policy in policies.items():
        world, positions = trace(policy, robot, trial, TRACKS_PER_POLICY)
        for index, track in enumerate(positions):
            title = f"{Path(name).name}, episode {index + 1}"
            tracks.append(Track(title, world.outline(index), track, bool(world.failed[index])))
    draw_tracks(tracks, kind, path)
