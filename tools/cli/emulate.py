import signal
from contextlib import closing, suppress
from typing import Any

import click

from ...controller.profile import load_profile
from ...controller.util.printable import command_line
from ...firmware_bridge.ports.port import open_port
from ..emulators.electronics import electronics_of
from ..emulators.live import LiveRobot
from ..lab import emulate, lab_of
from ..training.scoring import require_known
from .options import SEED, json_option, print_json, tell
from .score_table import format_measures

RULER = "It ended {ahead_mm} mm ahead and {left_mm} mm to the left, turned by {turned_deg} degrees."


@click.command()
@click.argument("robot")
@click.option("--seed", default=0, type=SEED, help="Draws the world and the robot's flaws.")
@click.option("--socket", is_flag=True, help="Serve on loopback, not on a pseudo-terminal.")
@click.option("--exact", is_flag=True, help="Draw no flaws: the robot is just as its profile says.")
@click.option(
    "--start",
    type=click.Choice(["open", "facing-wall"]),
    help="Set an exact wheeled robot down for `calibrate wheels` or `ir`, and measure its runs.",
)
@click.option(
    "--site",
    metavar="NAME",
    help="With four axes: survey (a level bottom), straight, hills, hills-1-in-5, "
    "hills-altimeter, or from the surface dive or short-dive.",
)
@click.option(
    "--autopilot",
    metavar="PORT",
    help="Film and score a running ArduSub simulator, such as tcp://127.0.0.1:5760.",
)
@json_option
def command(
    robot: str,
    seed: int,
    socket: bool,
    exact: bool,
    start: str | None,
    site: str | None,
    autopilot: str | None,
    as_json: bool,
) -> None:
    """Serve a simulated ROBOT behind its real protocol, until Ctrl-C.

    Prints the `run` line to paste into another terminal. After each run it prints how the robot
    did, and sets it down at a new start.
    """
    profile = load_profile(robot)
    around_simulator = electronics_of(profile).around_simulator
    if autopilot and not around_simulator:
        raise click.UsageError(f"--autopilot is for a robot with an autopilot, not {profile.name}.")
    if autopilot and (exact or start):
        raise click.UsageError("The simulator has its own vehicle: leave out --exact and --start.")
    if site and not lab_of(profile).sites:
        raise click.UsageError(f"--site is for a vehicle with four axes, not {profile.name}.")
    if site:
        require_known("site", site := site.lower(), profile.task, list(lab_of(profile).sites))
    emulated: Any
    if autopilot and around_simulator:
        port = closing(open_port(autopilot, profile.link.baud))
        emulated = around_simulator(
            profile, seed, click.get_current_context().with_resource(port), site
        )
    elif start:
        emulated = lab_of(profile).workbench(profile, seed, start)
    else:
        emulated = emulate(profile, seed, is_exact=exact, site=site)

    def print_score() -> None:
        if as_json:
            print_json(
                {"seed": emulated.seed, **(emulated.ruler() if start else emulated.measures())}
            )
        elif start:
            tell(RULER.format(**emulated.ruler()))
        else:
            tell(f"Run with seed {emulated.seed}: {format_measures(emulated.measures())}")

    def score_and_start_again() -> None:
        print_score()
        emulated.place(emulated.seed + 1)

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt), LiveRobot(emulated, socket, score_and_start_again) as live:
        words, extra = ["run", robot], "--policy FILE unless you flashed one"
        if site and site.endswith("dive"):
            words.append("--dive")
        if start:
            words = ["calibrate", "wheels" if start == "open" else "ir"]
            extra = "--robot FILE to keep the result"
        line = command_line(*words, *live.arguments)
        tell(f"Serving until Ctrl-C. Paste this, adding {extra}:")
        if as_json:
            print_json({"port": live.port, "camera": live.camera, "run": line})
        else:
            click.echo(line)
        live.wait()
    if emulated.released:  # Ctrl-C came before the run counted as over.
        print_score()
