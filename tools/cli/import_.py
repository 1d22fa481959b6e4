from pathlib import Path

import click

from ...controller.profile import load_profile
from ..export.importer import import_network
from ..own_files import POLICY
from ..training.scoring import MAX_EPISODES, Trial
from .options import PATH, json_option, print_json, tell
from .outputs import check_output, force_option
from .score_table import format_scores, scores_as_data


@click.command()
@click.argument("model", metavar="MODEL.onnx", type=PATH)
@click.option("--robot", required=True, metavar="ROBOT", help="The robot it was trained for.")
@click.option("-o", "--output", required=True, type=PATH, help="The policy file to write.")
@click.option("--state", metavar="NAME", help="The state it was trained on, if not the default.")
@click.option(
    "--model-output", metavar="NAME", help="The output that holds the actions. [default: the first]"
)
@click.option("--episodes", type=click.IntRange(1, MAX_EPISODES), help="How many to score it on.")
@force_option
@json_option
def command(
    model: Path,
    robot: str,
    output: Path,
    state: str | None,
    model_output: str | None,
    episodes: int | None,
    force: bool,
    as_json: bool,
) -> None:
    """Turn a small dense network with tanh or ReLU into a policy, and score it before and after.

    Train it on the Gymnasium environment pilotfish/Cable-v0 or pilotfish/Wall-v0, with the same
    robot and state: it takes that observation, and gives an action for each axis. With only
    surge and yaw, it steers just those of a vehicle that has four.
    """
    profile = load_profile(robot)
    check_output(output, POLICY, force, [model, robot])
    policy, before, after, largest_error, why_failed = import_network(
        model, profile, state, model_output, Trial(episodes=episodes)
    )
    policy.save(output)
    if as_json:
        print_json(
            {
                "policy": str(output),
                "sha256": policy.sha256,
                "ok": why_failed is None,
                "largest_error": largest_error,
                "before": scores_as_data(before),
                "after": scores_as_data(after),
            }
        )
    else:
        click.echo(format_scores({"before (float)": before, "after (integer)": after}))
    tell(
        f"Wrote {output}, on the state {policy.spec.state}. Quantising moved no command by more "
        f"than {largest_error:.2%} of full."
    )
    if why_failed:
        tell(
            f"This network cannot do its task: {why_failed.rstrip('.')}. Do not drive a robot with "
            "it. Train for longer, and check --robot and --state."
        )
