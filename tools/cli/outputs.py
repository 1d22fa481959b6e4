"""Checks on where a command will write, made before its work."""

import os
from collections.abc import Iterable
from pathlib import Path

import click

from ...controller.util.files import check_writable
from ...firmware_bridge.errors import PilotfishError
from ..own_files import FIGURE, Kind, is_own

force_option = click.option(
    "--force", is_flag=True, help="Replace a file that pilotfish did not write."
)


def check_output(path: Path, kind: Kind, force: bool, inputs: Iterable[str | Path] = ()) -> None:
    """A result may replace an earlier one of its kind. It never replaces a log or an input."""
    check_writable(path)
    if not path.exists():
        return
    if any(os.path.exists(each) and path.samefile(each) for each in inputs):
        raise PilotfishError(f"{path} is the input itself. Give the output another name.")
    if not force and not (path.is_file() and is_own(path, kind)):
        raise foreign_file(path, kind.name)


def foreign_file(path: Path, kind_name: str) -> PilotfishError:
    return PilotfishError(
        f"{path} exists, and is not {kind_name} that pilotfish wrote. Give the output another "
        "name, or add --force to replace it."
    )


def check_picture(path: Path, flag: str, force: bool, inputs: Iterable[str | Path] = ()) -> None:
    if path.suffix.lower() != ".png":
        raise click.UsageError(f"{flag} draws a PNG: give a name like {path.stem}.png.")
    check_output(path, FIGURE, force, inputs)


def make_folder(folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise PilotfishError(
            f"Cannot make the folder {folder}: {error.strerror}. Give another --out."
        ) from error
