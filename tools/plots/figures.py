"""Saves a figure as a PNG, and its numbers as a CSV."""

import csv
import io
import warnings
from collections.abc import Iterable
from pathlib import Path

from matplotlib.figure import Figure

from ...controller.util.files import PathLike, write_atomically
from ..own_files import MARK

Rows = Iterable[Iterable[float | str]]


def save_figure(figure: Figure, path: PathLike) -> None:
    picture = io.BytesIO()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # In a file's name: drawn as a box.
        signed = {"Software": MARK.decode()}
        figure.savefig(picture, format="png", dpi=110, bbox_inches="tight", metadata=signed)
    write_atomically(path, picture.getvalue())


def save_with_table(figure: Figure, header: list[str], rows: Rows, stem: Path) -> None:
    save_figure(figure, stem.with_suffix(".png"))
    write_table(header, rows, stem.with_suffix(".csv"))


def write_table(header: list[str], rows: Rows, path: Path) -> None:
    text = io.StringIO()
    cells = ([cell if isinstance(cell, str) else f"{cell:.5g}" for cell in row] for row in rows)
    csv.writer(text).writerows([header, *cells])
    write_atomically(path, text.getvalue().encode())
