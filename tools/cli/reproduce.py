import hashlib
from importlib import import_module
from pathlib import Path

import click

from ...controller.util.files import check_writable, write_atomically
from .options import PATH, SEED, Number, json_option, print_json, tell
from .outputs import force_option, foreign_file, make_folder
from .progress import training_progress
from .text_table import format_table


@click.command()
@click.argument("paper", type=click.Choice(["cable", "wall"], case_sensitive=False))
@click.option("--out", default="reproduced", type=PATH, metavar="DIR", help="Where to write.")
@click.option("--seed", default=0, type=SEED, help="The same seed gives the same figures.")
@click.option("--effort", default=1.0, type=Number(0.001, 10), help="Multiplies learning time.")
@force_option
@json_option
def command(paper: str, out: Path, seed: int, effort: float, force: bool, as_json: bool) -> None:
    """Rerun a paper's experiments, and draw its figures with their numbers beside them.

    Takes a few minutes. The figures go into DIR, by default ./reproduced.
    """
    make_folder(out)
    module = import_module(f"...tasks.{paper}.paper.figures", __name__)
    # A table has no room for a sign of who wrote it, so the folder keeps their checksums.
    paths, listing = [out / name for name in module.FILE_NAMES], out / f".pilotfish-{paper}.sha256"
    for path in paths:
        check_writable(path)
        is_listed = listing.is_file() and _checksum_line(path) in listing.read_bytes()
        if path.exists() and not (is_listed or force):
            raise foreign_file(path, "a result")
    with training_progress(f"The {paper} paper") as progress:
        numbers = module.reproduce(out, progress=progress, effort=effort, seed=seed)
    write_atomically(listing, b"".join(map(_checksum_line, paths)))
    if as_json:
        print_json(numbers)
    else:
        click.echo(format_table((name, f"{value:8.3f}") for name, value in numbers.items()))
    tell(f"The figures are in {out}.")


def _checksum_line(path: Path) -> bytes:
    """As `sha256sum` writes it."""
    data = path.read_bytes() if path.is_file() else b""
    return f"{hashlib.sha256(data).hexdigest()}  {path.name}\n".encode()
