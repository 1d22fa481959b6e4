"""A figure as a PNG, with its numbers in a CSV beside it."""

import csv
import io
from collections.abc import Iterable
from pathlib import Path

from matplotlib.figure import Figure

from ...controller.files import write_atomically
from ..track_plot import save_figure

Rows = Iterable[Iterable[float | str]]


def save_with_table(figure: Figure, header: list[str], rows: Rows, stem: Path) -> None:
    save_figure(figure, stem.with_suffix(".png"))
    write_table(header, rows, stem.with_suffix(".csv"))


def write_table(header: list[str], rows: Rows, path: Path) -> None:
    text = io.StringIO()
    cells = ([cell if isinstance(cell, str) else f"{cell:.5g}" for cell in row] for row in rows)
    csv.writer(text).writerows([header, *cells])
    write_atomically(path, text.getvalue().encode())
