"""Tables of measurements, from text files and workbooks as people save them."""

import csv
import io
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from python_calamine import CalamineError, CalamineWorkbook

from ...controller.util.arrays import Floats
from ...controller.util.files import PathLike, read_limited
from ...firmware_bridge.errors import PilotfishError
from .numerals import is_missing, is_number, proven_decimal_marks, split_unit, to_number

MAX_TABLE_BYTES = 64 * 1024 * 1024
MAX_CELLS = 5_000_000
SAMPLE_ROWS = 300
"""The layout and the decimal mark are judged from this many rows."""
WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_SEPARATORS = "\t;|, "
_UNIT_CELL = re.compile(r"[(\[].*[)\]]|[-%]?|.?s|k?gf?|lbf|n|v|a|w|rpm|[cm]?m|\w+/\w+", re.I)


class Row(NamedTuple):
    line: int
    cells: list[str]


class Table:
    """The header and the rows of numbers, without titles, comments, gaps and footers."""

    def __init__(self, source: str, sheet: str, headers: list[str], rows: list[Row]) -> None:
        self.source = source
        self.sheet = sheet
        self.rows = rows
        self.width = max(len(headers), *(len(row.cells) for row in rows))
        self.headers = [" ".join(header.lower().split()) for header in headers]
        """In lower case; empty where a column has none."""
        self.headers += [""] * (self.width - len(headers))
        sample = rows[:: len(rows) // SAMPLE_ROWS + 1]
        self._decimal_marks = proven_decimal_marks(cell for row in sample for cell in row.cells)
        self.numeric_columns = _numeric_columns(sample)

    def numbers(self, column: int) -> Floats:
        """NaN where a cell is empty."""
        cells = [row.cells[column] if column < len(row.cells) else "" for row in self.rows]
        values = np.empty(len(cells))
        for index, cell in enumerate(cells):
            try:
                values[index] = to_number(cell, self._decimal_marks)
            except ValueError as error:
                raise PilotfishError(
                    f"{self.source}, line {self.rows[index].line}, {self.describe(column)}: "
                    f"{cell!r:.40} {error}."
                ) from None
        return values

    def find(self, *names: str) -> int | None:
        """The column called by the first of these names, with or without a unit after it."""
        for name in names:
            pattern = re.compile(rf"{name}($|\s*[(\[].*|[ _/,]+(in )?{_UNIT_SUFFIX})")
            found = [index for index, text in enumerate(self.headers) if pattern.fullmatch(text)]
            if len(found) > 1:
                raise PilotfishError(
                    f"{self.source} has {' and '.join(map(self.describe, found))}. Keep one."
                )
            if found:
                return found[0]
        return None

    def quantity(self, column: int, units: Mapping[str, float]) -> Floats:
        """A column, scaled by the unit in its header. `units` has "" if none need be stated."""
        match = re.search(rf"[(\[](.*)[)\]]|[ _/,]({_UNIT_SUFFIX})$", self.headers[column])
        unit = re.sub("[ _]per[ _]|_", "/", match[1] or match[2] or "") if match else ""
        if unit not in units:
            raise PilotfishError(
                f"{self.source}: {self.describe(column)} must state one of these units, as in "
                f'"name (unit)": {", ".join(filter(None, units))}. Convert or rename the column.'
            )
        return self.numbers(column) * units[unit]

    def describe(self, column: int) -> str:
        header = self.headers[column]
        return f"column {column + 1} ({header!r:.40})" if header else f"column {column + 1}"

    def describe_columns(self) -> str:
        return ", ".join(map(self.describe, self.numeric_columns[:20]))


_UNIT_SUFFIX = r"(?:(?:[cm]?m|rad|deg)(?:[ _]per[ _]|[/_])s|[mu]?s|sec|[cm]?m|%)"


def read_tables(path: PathLike) -> list[Table]:
    """One table for a text file, and one for each sheet of a workbook that has numbers."""
    data = read_limited(path, MAX_TABLE_BYTES, "table")
    if Path(path).suffix.lower() in WORKBOOK_SUFFIXES:
        sheets = _workbook_rows(data, path)
    else:
        sheets = {"": _text_rows(data, path)}
    found = (
        _table(f"{path}, sheet {name!r}" if name else str(path), name, rows)
        for name, rows in sheets.items()
    )
    tables = [table for table in found if table is not None]
    if not tables:
        raise PilotfishError(
            f"{path} holds no table of numbers. Give a CSV file or a workbook with one row for "
            "each measurement, and a column for each quantity."
        )
    return tables


def read_table(path: PathLike) -> Table:
    first, *others = read_tables(path)
    if others:
        raise PilotfishError(
            f"{path} has numbers on {len(others) + 1} sheets. Save the one you mean as CSV."
        )
    return first


def _workbook_rows(data: bytes, path: PathLike) -> dict[str, list[Row]]:
    sheets = {}
    try:
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(data))
        for name in workbook.sheet_names:
            sheet = workbook.get_sheet_by_name(name, load_merged_cells=False)
            _check_size(sheet.total_height * sheet.total_width, path)
            sheets[name] = [
                Row(line, [str(cell).strip() for cell in cells])
                for line, cells in enumerate(sheet.to_python(skip_empty_area=False), 1)
            ]
    except CalamineError as error:
        raise PilotfishError(
            f"{path} cannot be opened as a workbook: {error}. Save it again as .xlsx or .csv."
        ) from None
    return sheets


def _text_rows(data: bytes, path: PathLike) -> list[Row]:
    if b"\0" in data:
        raise PilotfishError(f"{path} is not UTF-8 text. Save the table as CSV (UTF-8) or .xlsx.")
    # Only headers hold anything but ASCII, and a garbled µ there does no harm.
    lines = data.decode("utf-8-sig", "replace").splitlines()
    sample = lines[:: len(lines) // SAMPLE_ROWS + 1]
    try:
        separator = max(
            _SEPARATORS,
            key=lambda mark: sum(
                is_number(split_unit(cell)[0]) for row in _split(sample, mark) for cell in row.cells
            ),
        )
        _check_size(len(lines) + data.count(separator.strip().encode() or b"\n"), path)
        rows = _split(lines, separator)
        width = max(_numeric_columns(rows[:SAMPLE_ROWS]), default=0) + 1
        # A header is sometimes typed over rows that were pasted with another separator.
        for index, row in enumerate(rows[:SAMPLE_ROWS]):
            if len(row.cells) == 1 and not is_number(row.cells[0]):
                splits = (_split([lines[row.line - 1]], mark)[0].cells for mark in "\t;,")
                rows[index] = Row(row.line, next((s for s in splits if len(s) == width), row.cells))
    except csv.Error as error:
        raise PilotfishError(f"{path} is not a CSV table: {error}. Check the file.") from None
    return rows


def _split(lines: Sequence[str], separator: str) -> list[Row]:
    if separator == " ":
        lines = [" ".join(line.split()).replace(" (", "(").replace(" [", "[") for line in lines]
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=separator != "\t")
    return [Row(reader.line_num, [cell.strip() for cell in cells]) for cells in reader]


def _check_size(n_cells: int, path: PathLike) -> None:
    if n_cells > MAX_CELLS:
        raise PilotfishError(
            f"{path} has more than {MAX_CELLS:,} cells, the limit for a table. "
            "Keep only the rows and columns that were measured."
        )


def _numeric_columns(rows: Sequence[Row]) -> list[int]:
    """Those with numbers in a fair share of the rows, since some quantities are sampled rarely."""
    hits = [index for row in rows for index, cell in enumerate(row.cells) if is_number(cell)]
    counts = np.bincount(np.array(hits, int))
    return np.flatnonzero(counts > max(1, counts.max(initial=0) / 20)).tolist()


def _table(source: str, sheet: str, rows: list[Row]) -> Table | None:
    rows = [row for row in rows if any(row.cells)]
    units = _take_units_from_cells(rows)
    columns = _numeric_columns(rows[:SAMPLE_ROWS])

    def is_data(row: Row) -> bool:
        cells = [row.cells[column] for column in columns if column < len(row.cells)]
        filled = [cell for cell in cells if not is_missing(cell)]
        return sum(map(is_number, filled)) >= max(2, len(filled) * 0.6)

    first = next((index for index, row in enumerate(rows) if is_data(row)), None)
    if first is None:
        return None
    # A row with one bad cell is still a row, and must not pass for the header.
    while first > 1 and any(is_number(cell) for cell in rows[first - 1].cells[: columns[-1] + 1]):
        first -= 1
    headers = _headers(rows[:first], columns)
    above = [row.cells for row in rows[:first]]
    body = [
        row
        for row in rows[first:]
        if not row.cells[0].startswith(("#", "//")) and row.cells not in above
    ]
    while body and _is_footer(body[-1], columns[0]):
        body.pop()
    if not body:
        return None
    width = max(len(headers), columns[-1] + 1)
    for row in body:
        if headers and any(map(is_number, row.cells[width:] + row.cells[len(headers) :])):
            raise PilotfishError(
                f"{source}, line {row.line}, has more values than the header has names. "
                "Name every column, and do not use commas both in numbers and between them."
            )
    for column, unit in units.items():
        headers += [""] * (column + 1 - len(headers))
        if f"({unit})" not in headers[column]:
            headers[column] += f" ({unit})"
    return Table(source, sheet, headers, body)


def _take_units_from_cells(rows: list[Row]) -> dict[int, str]:
    """Where most of a column has one unit typed after each number, remove it and return it."""
    sample = rows[:SAMPLE_ROWS]
    counts = Counter(
        (column, split_unit(cell)[1]) for row in sample for column, cell in enumerate(row.cells)
    )
    units = {column: unit for (column, unit), n in counts.items() if unit and n > len(sample) / 2}
    for row in rows if units else ():
        for column, (number, unit) in enumerate(map(split_unit, row.cells)):
            if unit == units.get(column):
                row.cells[column] = number
    return units


def _is_footer(row: Row, first_column: int) -> bool:
    """A note, a total or a mean, under the table."""
    label = next(filter(None, row.cells[: first_column + 1]), "")
    is_sum = re.match(r"(grand |sub)?total|sum|average|mean", label, re.I)
    return bool(is_sum) or not any(map(is_number, row.cells))


def _headers(above: list[Row], columns: list[int]) -> list[str]:
    """The last row above the numbers that names columns, with a row of units under it joined."""
    named = [
        row.cells
        for row in above
        if sum(bool(re.search(r"\w", cell)) for cell in row.cells) >= min(2, len(columns))
    ]
    if not named:
        return []
    headers = named[-1]
    if len(named) > 1 and all(map(_UNIT_CELL.fullmatch, headers)):
        units = [unit.strip("()[]-") for unit in headers] + [""] * len(named[-2])
        headers = [f"{n} ({u})" if u else n for n, u in zip(named[-2], units, strict=False)]
    return [headers[0].lstrip("#%/ "), *headers[1:]]
