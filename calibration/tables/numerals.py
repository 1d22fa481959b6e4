"""Numbers as people write them in tables: 1100, -4,07, 1 100, 1,100.5."""

import math
import re
from collections.abc import Iterable

_TYPOGRAPHY = str.maketrans("−–", "--", " \u00a0\u202f\u2009'’")
_NUMBER = re.compile(r"[-+]?(\d[\d.,]*|[.,]\d+)([eE][-+]?\d+)?")
_GROUPED = {mark: re.compile(rf"[-+]?[1-9]\d{{0,2}}(\{mark}\d{{3}})+") for mark in ".,"}
_MISSING = frozenset(("", "-", "--", "—", "na", "n/a", "#n/a", "nan", "null", "none"))
_WITH_UNIT = re.compile(r"(.*\d)\s?([a-zµμ°%][a-z/]{0,5})", re.I)
_SPACED = re.compile(r"\d \d(?!\d\d(?!\d))")


def is_number(cell: str) -> bool:
    if " " in cell and _SPACED.search(cell):
        return False
    return _NUMBER.fullmatch(cell.translate(_TYPOGRAPHY)) is not None


def split_unit(cell: str) -> tuple[str, str]:
    """A number and the unit typed after it. Anything else comes back whole, with no unit."""
    match = _WITH_UNIT.fullmatch(cell)
    return (match[1], match[2]) if match and is_number(match[1]) else (cell, "")


def is_missing(cell: str) -> bool:
    return cell.lower() in _MISSING


def proven_decimal_marks(cells: Iterable[str]) -> set[str]:
    """The marks that some cell can only mean as a decimal mark: 4,07 does, 1,100 does not."""
    marks = set()
    for cell in filter(is_number, cells):
        cell = cell.translate(_TYPOGRAPHY)
        last = cell[max(cell.rfind("."), cell.rfind(","))]
        if last in ".," and not _GROUPED[last].fullmatch(cell):
            marks.add(last)
    return marks


def to_number(cell: str, decimal_marks: set[str]) -> float:
    """NaN for a missing value. Raises `ValueError` with what is wrong with the cell."""
    if is_missing(cell):
        return math.nan
    if not is_number(cell):
        raise ValueError("is not a number. Correct it, or empty the cell")
    cell = cell.translate(_TYPOGRAPHY)
    if _GROUPED[","].fullmatch(cell) and len(decimal_marks) != 1:
        raise ValueError("can be read two ways. Save the table with decimal points, ungrouped")
    mark = "," if cell.rfind(",") > cell.rfind(".") else "."
    other = "." if mark == "," else ","
    if decimal_marks == {other} and _GROUPED[mark].fullmatch(cell):
        mark, other = other, mark
    whole, _, fraction = cell.partition(mark)
    if mark in fraction or (other in whole and not _GROUPED[other].fullmatch(whole)):
        raise ValueError("is not a number. Correct it, or empty the cell")
    value = float(cell.replace(other, "").replace(mark, "."))
    if not abs(value) < 1e30:
        raise ValueError("is too large for a measurement. Correct it, or empty the cell")
    return value
