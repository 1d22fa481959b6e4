from importlib import import_module
from pathlib import Path

import click

from ...firmware_bridge.errors import PilotfishError
from ..progress import training_progress
from .options import PATH, SEED, Number, json_option, print_json, tell


@click.command()
@click.argument("paper", type=click.Choice(["cable", "wall"], case_sensitive=False))
@click.option("--out", default="reproduced", type=PATH, metavar="DIR", help="Where to write.")
@click.option("--seed", default=0, type=SEED, help="The same seed gives the same figures.")
@click.option("--effort", default=1.0, type=Number(0.001, 10), help="Multiplies learning time.")
@json_option
def command(paper: str, out: Path, seed: int, effort: float, as_json: bool) -> None:
    """Rerun a paper's experiments, and draw its figures with their numbers beside them.

    Takes a few minutes. The figures go into DIR, by default ./reproduced.
    """
    try:
        out.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise PilotfishError(
            f"Cannot make the folder {out}: {error.strerror}. Give another --out."
        ) from error
    reproduce = import_module(f"...papers.{paper}", __name__).reproduce
    with training_progress(f"The {paper} paper") as progress:
        numbers = reproduce(out, progress=progress, effort=effort, seed=seed)
    if as_json:
        print_json(numbers)
    else:
        width = max(map(len, numbers))
        click.echo("\n".join(f"{name:{width}}  {value:8.3f}" for name, value in numbers.items()))
    tell(f"The figures are in {out}.")
