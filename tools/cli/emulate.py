import shlex
import signal
from contextlib import suppress

import click

from ...controller.profile import load_profile
from ..emulators.live import LiveRobot
from ..emulators.robots import emulate
from ..score_table import format_measures
from .options import SEED, json_option, print_json, tell


@click.command()
@click.argument("robot")
@click.option("--seed", default=0, type=SEED, help="Draws the world and the robot's flaws.")
@click.option("--socket", is_flag=True, help="Serve on loopback, not on a pseudo-terminal.")
@json_option
def command(robot: str, seed: int, socket: bool, as_json: bool) -> None:
    """Serve a simulated ROBOT behind its real protocol, until Ctrl-C.

    Prints the `run` line to paste into another terminal. After each run it prints how the robot
    did, and sets it down at a new start.
    """
    emulated = emulate(load_profile(robot), seed)

    def score_and_start_again() -> None:
        if as_json:
            print_json({"seed": emulated.seed, **emulated.measures()})
        else:
            tell(f"Run with seed {emulated.seed}: {format_measures(emulated.measures())}")
        emulated.place(emulated.seed + 1)

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt), LiveRobot(emulated, socket, score_and_start_again) as live:
        line = shlex.join(["pilotfish", "run", robot, *live.arguments])
        tell("Serving until Ctrl-C. Paste this, adding --policy FILE unless you flashed one:")
        if as_json:
            print_json({"port": live.port, "camera": live.camera, "run": line})
        else:
            click.echo(line)
        live.wait()
