from pathlib import Path

import click

from ...controller.profile import load_profile
from ...controller.profile.template import profile_text
from ...controller.util.files import write_atomically
from ...controller.util.printable import command_line
from ...firmware_bridge.errors import PilotfishError
from .options import PATH, tell


@click.command()
@click.argument("robot")
@click.option("-o", "--output", type=PATH, help="The file to write. [default: ROBOT.toml]")
@click.option("--force", is_flag=True, help="Replace the file if it exists.")
def command(robot: str, output: Path | None, force: bool) -> None:
    """Write a commented profile to edit, starting from ROBOT.

    ROBOT is a built-in one (see `pilotfish --help`), or another profile.
    """
    profile = load_profile(robot)
    output = output or Path(f"{Path(robot).stem}.toml")
    if output.exists() and not force:
        raise PilotfishError(f"{output} exists already. Choose another with -o, or add --force.")
    write_atomically(output, profile_text(profile).encode())
    click.echo(output)
    next_step = command_line("train", output, "-o", f"{output.stem}.pfp")
    tell(f"Edit it to match your robot, then: {next_step}")
