"""Tables of measurements, from text files and workbooks as people save them."""

import csv
import io
import math
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from python_calamine import CalamineError, CalamineWorkbook

from ..controller.util.arrays import Floats
from ..controller.util.files import PathLike, read_limited
from ..firmware_bridge.errors import PilotfishError

MAX_TABLE_BYTES = 64 * 1024 * 1024
MAX_CELLS = 5_000_000
SAMPLE_ROWS = 300
"""The layout and the decimal mark are judged from this many rows."""
WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_SEPARATORS = "\t;|, "
_MISSING = ("", "-", "--", "—", "na", "n/a", "#n/a", "nan", "null", "none")
_NUMBER = re.compile(r"[-+]?(\d+([.,]\d*)?|[.,]\d+)(e[-+]?\d+)?", re.I)
_MEANT_AS_NUMBER = re.compile(
    r"[-+]?[.,]?\d([\d.,'’]|\s\d{3})*(e[-+]?\d+)?\s?[a-zµμ°%/]{0,6}", re.I
)
"""With grouped digits or a unit too, so that such a column is refused rather than overlooked."""
_MAYBE_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")
_UNIT_SUFFIX = r"(?:(?:[cm]?m|rad|deg)(?:[ _]per[ _]|[/_])s|[mu]?s|sec|[cm]?m|%)"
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
        self.numeric_columns = _numeric_columns(sample)
        # 4,07 shows what the decimal mark is, and 1,100 does not.
        numbers = (cell for row in sample for cell in row.cells if _NUMBER.fullmatch(cell))
        telling = "".join(cell for cell in numbers if not _MAYBE_THOUSANDS.fullmatch(cell))
        self._has_decimal_commas = "," in telling and "." not in telling

    def numbers(self, column: int) -> Floats:
        """A column's values, with NaN where a cell is empty."""
        return np.array([self._number(row, column) for row in self.rows])

    def _number(self, row: Row, column: int) -> float:
        cell = row.cells[column] if column < len(row.cells) else ""
        if cell.lower() in _MISSING:
            return math.nan
        if not _NUMBER.fullmatch(cell):
            problem = (
                "is not a number. Write it with no unit or mark for thousands, or empty the cell"
            )
        elif _MAYBE_THOUSANDS.fullmatch(cell) and ("," in cell) != self._has_decimal_commas:
            problem = "can be read two ways. Save the table with decimal points, ungrouped"
        elif abs(value := float(cell.replace(",", "."))) < 1e30:
            return value
        else:
            problem = "is too large for a measurement. Correct it, or empty the cell"
        raise PilotfishError(
            f"{self.source}, line {row.line}, {self.describe(column)}: {cell!r:.40} {problem}."
        )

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
            "each measurement, a column for each quantity, and units in the header only."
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
                _row(line, cells)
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

    def count_numbers(separator: str) -> int:
        return sum(_count(_MEANT_AS_NUMBER, row.cells) for row in _split(sample, separator))

    try:
        # csv.Sniffer can give up on notes above the header, or split at decimal commas.
        separator = max(_SEPARATORS, key=count_numbers)
        _check_size(len(lines) + data.count(separator.strip().encode() or b"\n"), path)
        return _split(lines, separator)
    except csv.Error as error:
        raise PilotfishError(f"{path} is not a CSV table: {error}. Check the file.") from None


def _split(lines: Sequence[str], separator: str) -> list[Row]:
    if separator == " ":
        lines = [" ".join(line.split()).replace(" (", "(").replace(" [", "[") for line in lines]
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=separator != "\t")
    return [_row(reader.line_num, cells) for cells in reader]


def _row(line: int, cells: Sequence[object]) -> Row:
    return Row(line, [str(cell).strip().replace("−", "-").replace("–", "-") for cell in cells])


def _count(pattern: re.Pattern[str], cells: Sequence[str]) -> int:
    return sum(pattern.fullmatch(cell) is not None for cell in cells)


def _check_size(n_cells: int, path: PathLike) -> None:
    if n_cells > MAX_CELLS:
        raise PilotfishError(
            f"{path} has more than {MAX_CELLS:,} cells, the limit for a table. "
            "Keep only the rows and columns that were measured."
        )


def _numeric_columns(rows: Sequence[Row]) -> list[int]:
    """Those with numbers in a fair share of the rows, since some quantities are sampled rarely."""
    hits = [
        i for row in rows for i, cell in enumerate(row.cells) if _MEANT_AS_NUMBER.fullmatch(cell)
    ]
    counts = np.bincount(np.array(hits, int))
    return np.flatnonzero(counts > max(1, counts.max(initial=0) / 20)).tolist()


def _table(source: str, sheet: str, rows: list[Row]) -> Table | None:
    rows = [row for row in rows if any(row.cells)]
    columns = _numeric_columns(rows[:SAMPLE_ROWS])

    def is_data(row: Row) -> bool:
        cells = [row.cells[column] for column in columns if column < len(row.cells)]
        filled = [cell for cell in cells if cell.lower() not in _MISSING]
        return _count(_MEANT_AS_NUMBER, filled) == len(filled) > 1 and _count(_NUMBER, filled) > 0

    first = next((index for index, row in enumerate(rows) if is_data(row)), None)
    if first is None:
        return None
    # A row with one bad cell is still a row, and must not pass for the header.
    while first > 1 and _count(_NUMBER, rows[first - 1].cells[: columns[-1] + 1]):
        first -= 1
    above = [row.cells for row in rows[:first]]
    headers = _headers(above)
    body = [row for row in rows[first:] if row.cells not in above and not _is_remark(row)]
    while body and not _count(_MEANT_AS_NUMBER, body[-1].cells):  # A note under the table.
        body.pop()
    for row in body:
        if headers and _count(_NUMBER, row.cells[len(headers) :]):
            raise PilotfishError(
                f"{source}, line {row.line}, has more values than the header has names. "
                "Name every column, and do not use commas both in numbers and between them."
            )
    return Table(source, sheet, headers, body) if body else None


def _is_remark(row: Row) -> bool:
    """Whether a row is a comment, a total or a mean, whose numbers are no measurement."""
    pattern = r"#(?!n/a)|//|((grand |sub)?totals?|sum|average|mean)\b"
    return re.match(pattern, next(filter(None, row.cells)), re.I) is not None


def _headers(above: list[list[str]]) -> list[str]:
    """The last row above the numbers that names columns, with a row of units under it joined."""
    # A header is sometimes typed with commas, over rows that were pasted with tabs.
    typed = [cells[0].replace('"', "").split(",") for cells in above[-1:]]
    named = [row for row in typed + above if sum(bool(re.search(r"\w", c)) for c in row) > 1]
    if not named:
        return []
    headers = named[-1]
    if len(named) > 1 and all(map(_UNIT_CELL.fullmatch, headers)):
        units = [unit.strip("()[]-") for unit in headers] + [""] * len(named[-2])
        headers = [f"{n} ({u})" if u else n for n, u in zip(named[-2], units, strict=False)]
    return [headers[0].lstrip("#%/ "), *headers[1:]]
