import os
import sys
import time
from contextlib import closing, suppress
from pathlib import Path

import click

from ...controller.policy.store import Store, default_store_folder
from ...controller.profile import is_built_in, load_profile
from ...firmware_bridge.errors import PortError
from ...firmware_bridge.link import Port
from ...firmware_bridge.ports.pipes import PipePort
from ..flashing.receiver import Receiver
from ..flashing.targets import open_stream
from ..flashing.unit import systemd_unit
from .flash import baud_option
from .options import tell

REOPEN_PERIOD_S = 1.0


@click.command()
@click.option(
    "--store",
    "folder",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="DIR",
    help="Where policies are kept. [default: $PILOTFISH_STORE, or ~/.pilotfish/store]",
)
@click.option("--port", metavar="PORT", help="The serial port that leads to the laptop.")
@click.option(
    "--robot",
    metavar="ROBOT",
    help="Take only policies that fit this robot. [default: that of the policy replaced]",
)
@baud_option
@click.option(
    "--systemd-unit", "as_unit", is_flag=True, help="Print a unit that does this at boot, and exit."
)
def command(
    folder: Path | None, port: str | None, robot: str | None, baud: int, as_unit: bool
) -> None:
    """Accept policies from `pilotfish flash`, on the vehicle. This never starts a run.

    With --port it serves until stopped. Without, it serves standard input and output, which is
    how `flash --to ssh://HOST` starts it.
    """
    store = Store(folder or default_store_folder())
    profile = load_profile(robot) if robot else None
    if port is None:
        if as_unit or sys.stdin.isatty():
            raise click.UsageError("Give --port. Over ssh, `flash` starts this command by itself.")
        with suppress(PortError):  # The sender has hung up.
            Receiver(store, profile).serve(PipePort(sys.stdin.fileno(), sys.stdout.fileno()))
    elif as_unit:
        arguments = ["--store", str(store.folder), "--port", port, "--baud", str(baud)]
        if robot:
            arguments += ["--robot", robot if is_built_in(robot) else os.path.abspath(robot)]
        click.echo(systemd_unit(arguments), nl=False)
    else:
        with closing(open_stream(port, baud)) as line, suppress(KeyboardInterrupt):
            tell(f"Receiving on {port} at {baud} baud, into {store.folder}. Ctrl-C ends it.")
            _serve_through_unplugging(Receiver(store, profile, tell), line)


def _serve_through_unplugging(receiver: Receiver, line: Port) -> None:
    while True:
        try:
            receiver.serve(line)
        except PortError as error:
            tell(f"{error} Waiting for it.")
        while True:
            time.sleep(REOPEN_PERIOD_S)
            with suppress(PortError):
                line.reopen()
                break
