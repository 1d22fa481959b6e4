from importlib import import_module
from pathlib import Path

import click

from ..progress import training_progress
from ..text_table import format_table
from .options import PATH, SEED, Number, json_option, print_json, tell
from .outputs import make_folder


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
    make_folder(out)
    reproduce = import_module(f"...papers.{paper}", __name__).reproduce
    with training_progress(f"The {paper} paper") as progress:
        numbers = reproduce(out, progress=progress, effort=effort, seed=seed)
    if as_json:
        print_json(numbers)
    else:
        click.echo(format_table((name, f"{value:8.3f}") for name, value in numbers.items()))
    tell(f"The figures are in {out}.")
