import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import click

from ...controller.policy.policy import Policy
from ...controller.profile import load_profile
from ...controller.util.printable import one_line
from ...firmware_bridge.transfer.client import ChunkProgress
from ..flashing.listing import format_listing
from ..flashing.sender import GREETING_WAIT_S
from ..flashing.ssh import SshSettings
from ..flashing.targets import is_ssh, reach
from .options import PATH, Number, insist_option, json_option, print_json

baud_option = click.option(
    "--baud",
    default=115_200,
    show_default=True,
    type=click.IntRange(9600, 4_000_000),
    help="Speed of a serial port; the same at both ends.",
)


@click.command()
@click.argument("policy_path", metavar="[POLICY]", required=False, type=PATH)
@click.option(
    "--to",
    "target",
    required=True,
    metavar="PORT|ssh://HOST|DIR",
    help="A serial port with `receive` behind it, ssh://[user@]host[:port][/dir], or a folder.",
)
@click.option("--list", "show", is_flag=True, help="List the store, with each policy's last run.")
@click.option("--rollback", is_flag=True, help="Go back to the policy that was active before.")
@click.option("--activate", metavar="ID", help="Switch to a stored policy, by its id or name.")
@click.option("--name", help="What the store calls POLICY. [default: its file's name]")
@click.option("--robot", metavar="ROBOT", help="Check first that POLICY fits this robot.")
@baud_option
@click.option(
    "--wait",
    default=GREETING_WAIT_S,
    show_default=True,
    type=Number(0.1, 3600),
    metavar="S",
    help="How long to wait for `receive` to answer on a port.",
)
@click.option(
    "-o", "--ssh-option", multiple=True, metavar="KEY=VALUE", help="Passed to ssh after -o."
)
@click.option(
    "--receiver",
    metavar="COMMAND",
    help="What ssh runs on the vehicle, such as '~/venv/bin/pilotfish receive --robot auv'.",
)
@insist_option
@json_option
def command(
    policy_path: Path | None,
    target: str,
    show: bool,
    rollback: bool,
    activate: str | None,
    name: str | None,
    robot: str | None,
    baud: int,
    wait: float,
    ssh_option: tuple[str, ...],
    receiver: str | None,
    insist: bool,
    as_json: bool,
) -> None:
    """Put POLICY into the store on the vehicle's computer, and make it the active one.

    The store keeps every earlier policy, and a run in progress keeps the one it started with.

    \b
      pilotfish flash cable.pfp --to /dev/ttyUSB0
      pilotfish flash cable.pfp --to ssh://pi@vehicle.local
      pilotfish flash --list --to ssh://pi@vehicle.local
      pilotfish flash --rollback --to /dev/ttyUSB0
    """
    if sum([policy_path is not None, show, rollback, activate is not None]) != 1:
        raise click.UsageError("Give exactly one of POLICY, --list, --rollback and --activate.")
    if (ssh_option or receiver) and not is_ssh(target):
        raise click.UsageError("--ssh-option and --receiver need --to ssh://HOST.")
    profile = load_profile(robot) if robot else None
    policy = Policy.load(policy_path) if policy_path else None
    if policy:
        policy.require_fit(profile)
        if not insist:
            policy.require_able()
    with reach(target, baud, wait, SshSettings(ssh_option, receiver), profile) as sender:
        if show:
            listing = sender.listing()
            return print_json(listing) if as_json else click.echo(format_listing(listing))
        if policy:
            with _progress_bar() as progress:
                active = sender.flash(policy, name or Path(policy.source).name, progress)
        else:
            active = sender.roll_back(activate)
    if as_json:
        return print_json(active)
    return click.echo(
        f"Done: {one_line(active['name'])} is active in {target} from the next run on.\n"
        f"Read back from the store: sha256 {one_line(active['sha256'])}"
    )


@contextmanager
def _progress_bar() -> Iterator[ChunkProgress]:
    """Drawn from the first confirmed chunk on. click's own, since the base install has no rich."""
    with ExitStack() as stack:
        bar = None

        def advance(done: int, total: int) -> None:
            nonlocal bar
            if bar is None:
                bar = click.progressbar(length=total, label="Sending", file=sys.stderr)
                stack.enter_context(bar)
            bar.update(done - bar.pos)

        yield advance
