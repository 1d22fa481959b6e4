"""Rows of text in aligned columns."""

from collections.abc import Iterable, Sequence


def format_table(rows: Iterable[Sequence[str]], gap: int = 2) -> str:
    rows = list(rows)
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join((" " * gap).join(map(str.ljust, row, widths)).rstrip() for row in rows)
