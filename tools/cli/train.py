import os
from pathlib import Path

import click

from ...controller.policy.fit import with_values
from ...controller.policy.policy import Policy
from ...controller.profile import Profile, load_profile
from ...controller.util.printable import command_line
from ...firmware_bridge.errors import PilotfishError
from ..own_files import POLICY
from ..training.request import Request
from ..training.trainer import spec_named, train, train_by_imitation
from .options import PATH, SEED, Number, json_option, print_json, tell
from .outputs import check_output, force_option
from .progress import training_progress
from .score_table import format_scores, scores_as_data


@click.command()
@click.argument("robot")
@click.argument("more_logs", nargs=-1, type=PATH, metavar="")
@click.option("-o", "--output", required=True, type=PATH, help="The policy file to write.")
@click.option(
    "--method",
    metavar="NAME",
    help="search (the default) or pid; for the cable olpomdp or olpomdp-printed; for the wall "
    "actor-critic; with --from also perturb, the rule of `run --learn`.",
)
@click.option("--seed", default=0, type=SEED, help="The same seed gives the same policy.")
@click.option("--cruise", type=float, metavar="M_PER_S", help="Speed to hold.")
@click.option("--rate", type=float, metavar="HZ", help="Readings and commands a second.")
@click.option("--side", type=click.Choice(["right", "left"], False), help="Where the wall is.")
@click.option("--arena", metavar="NAME", help="Walls to train among: mixed, box or round.")
@click.option("--state", metavar="NAME", help="Another state vector, such as paper.")
@click.option("--from", "start", type=PATH, metavar="POLICY", help="Carry on from this policy.")
@click.option(
    "--imitate",
    multiple=True,
    type=PATH,
    metavar="LOG...",
    help="Copy the person or policy that drove in these logs.",
)
@click.option("--effort", default=1.0, type=Number(0.01, 100), help="Multiplies training time.")
@click.option("--workers", type=click.IntRange(1), help="Processes to use. [default: the cores]")
@force_option
@json_option
def command(
    robot: str,
    more_logs: tuple[Path, ...],
    output: Path,
    method: str | None,
    seed: int,
    cruise: float | None,
    rate: float | None,
    side: str | None,
    arena: str | None,
    state: str | None,
    start: Path | None,
    imitate: tuple[Path, ...],
    effort: float,
    workers: int | None,
    force: bool,
    as_json: bool,
) -> None:
    """Train a policy for ROBOT in simulation, and score it on fresh seeds.

    Flags override the profile. Ctrl-C or `kill` stops early and keeps the best policy so far.
    """
    if more_logs and not imitate:
        raise click.UsageError(f"Got an extra argument, {more_logs[0]}. Logs go after --imitate.")
    if imitate and (method or start):
        raise click.UsageError("Imitate first. Then carry on from its result, with --from.")
    as_written = load_profile(robot)
    profile = _overridden(as_written, cruise, rate, side, arena)
    check_output(output, POLICY, force, [robot])
    failed_output = output.with_suffix(f".failed{output.suffix}")
    if output.exists():
        check_output(failed_output, POLICY, force, [robot])
    spec = spec_named(state, profile) if state else None
    request = Request(
        spec.profile if spec else profile,
        seed,
        spec.state if spec else None,
        Policy.load(start) if start else None,
        effort,
        workers or os.cpu_count() or 1,
        as_written,
    )
    with training_progress(f"Training {profile.name}") as progress:
        policy, scores, why_failed = (
            train_by_imitation([*imitate, *more_logs], request, progress)
            if imitate
            else train(request, method, progress)
        )
    if why_failed and output.exists():
        tell(f"Leaving {output} as it is.")
        output = failed_output
    policy.save(output)
    if as_json:
        saved = {"policy": str(output), "sha256": policy.sha256, "ok": why_failed is None}
        print_json(saved | scores_as_data(scores))
    else:
        click.echo(format_scores({str(output): scores}))
    if why_failed:
        remedy = "Try a lower --cruise, a higher --effort or another --seed."
        if imitate:
            remedy = "Improve it first: " + command_line(
                "train", robot, "--from", output, "-o", "POLICY"
            )
        raise PilotfishError(
            f"The policy in {output} cannot do its task: {why_failed.rstrip('.')}. Do not drive a "
            f"robot with it. {remedy}"
        )


def _overridden(
    profile: Profile, cruise: float | None, rate: float | None, side: str | None, arena: str | None
) -> Profile:
    if (side or arena) and "course" not in profile.KEYS:
        raise click.UsageError(f"--side and --arena need a [course], and {profile.name} has none.")
    flags = {
        "control.cruise_m_per_s": cruise,
        "control.rate_hz": rate,
        "course.side": side,
        "course.arena": arena,
    }
    try:
        return with_values(profile, {name: v for name, v in flags.items() if v is not None})
    except PilotfishError as error:
        raise click.UsageError(str(error)) from None
