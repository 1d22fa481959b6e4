"""Finds pulse widths, forces and voltages in a thrust table, and never guesses a unit."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...controller.util.arrays import Floats
from ...controller.util.files import PathLike
from ...firmware_bridge.errors import PilotfishError
from ..tables import Table, read_tables

NEUTRAL_US = 1500.0
NEWTONS_PER_UNIT = {"N": 1.0, "kgf": 9.80665, "gf": 0.00980665, "lbf": 4.4482216}
MIN_ROWS = 5
_UNIT_SPELLINGS = {
    "N": "n|newtons?",
    "kgf": "kg[ ._-]?f?|kp|kilograms?",
    "gf": "gf?|grams?",
    "lbf": "lbs?[ ._-]?f?|pounds?",
}
_VOLTS = re.compile(r"(\d+(?:[.,]\d+)?) ?v(?:olts?|dc)?(?![a-z])", re.I)
_VOLTAGE_GAP_V = 0.75
"""Readings of one supply that sags lie closer together than this."""


class TableHints(NamedTuple):
    """What the user says of a table, where the table does not."""

    unit: str | None = None
    full_scale_n: float | None = None
    force_column: str | None = None
    pulse_column: str | None = None
    pulse_range_us: tuple[float, float] | None = None
    sheet: str | None = None


class BollardTest(NamedTuple):
    """One thruster at one voltage."""

    source: str
    voltage_v: float | None
    pulse_us: Floats
    force_n: Floats
    notes: tuple[str, ...]


def read_bollard_tests(paths: Sequence[PathLike], hints: TableHints) -> list[BollardTest]:
    tests = []
    for path in paths:
        tables = read_tables(path)
        if hints.sheet is not None:
            names = ", ".join(repr(table.sheet) for table in tables if table.sheet) or "none"
            tables = [table for table in tables if table.sheet.lower() == hints.sheet.lower()]
            if not tables:
                raise PilotfishError(f"{path} has no sheet {hints.sheet!r}. Its sheets: {names}.")
        # A cover sheet can hold a few numbers too.
        for table in [table for table in tables if _named(table, "force|thrust")] or tables:
            tests += _tests_in(table, hints)
    return tests


def _tests_in(table: Table, hints: TableHints) -> list[BollardTest]:
    pulse_column = _pulse_column(table, hints)
    pulse_us, pulse_notes = _pulses(table, pulse_column, hints)
    tests: list[BollardTest] = []
    for column in _force_columns(table, pulse_column, hints):
        force_n = table.numbers(column) * _newtons_per_unit(table, column, hints)
        known = np.isfinite(pulse_us) & np.isfinite(force_n)
        if len(np.unique(pulse_us[known])) < MIN_ROWS:
            raise PilotfishError(
                f"{table.source} has fewer than {MIN_ROWS} different pulses with a force. "
                "Measure at least every 50 µs from full reverse to full forward."
            )
        for voltage_v, rows in _by_voltage(table, column, pulse_us, known):
            test = BollardTest(table.source, voltage_v, pulse_us[rows], force_n[rows], pulse_notes)
            twin = next((other for other in tests if other.voltage_v == voltage_v), None)
            if twin is None:
                tests.append(test)
            elif not _agree(twin.force_n, test.force_n):
                raise PilotfishError(
                    f"{table.source} has several columns of force, which disagree: "
                    f"{table.describe_columns()}. Choose one with --force-column."
                )
    return tests


def _agree(first_n: Floats, second_n: Floats) -> bool:
    tolerance_n = 0.01 * float(np.abs(first_n).max())
    return first_n.shape == second_n.shape and np.allclose(first_n, second_n, atol=tolerance_n)


def _named(table: Table, pattern: str) -> list[int]:
    return [column for column in table.numeric_columns if re.search(pattern, table.headers[column])]


def _chosen(table: Table, choice: str) -> int:
    for column in table.numeric_columns:
        if " ".join(choice.lower().split()) in (str(column + 1), table.headers[column]):
            return column
    raise PilotfishError(
        f"{table.source} has no column {choice!r} of numbers. "
        f"Give the number or the name of one of these: {table.describe_columns()}."
    )


def _pulse_column(table: Table, hints: TableHints) -> int:
    if hints.pulse_column is not None:
        return _chosen(table, hints.pulse_column)
    columns = _named(table, r"pwm|pulse|micros|\b[uµμ]s\b|throttle|signal|command")
    if len(columns) != 1:
        columns = [
            column
            for column in columns or table.numeric_columns
            if _is_pulse(table.numbers(column)) or _is_offset(table.numbers(column))
        ]
    if len(columns) != 1:
        raise PilotfishError(
            f"{table.source}: cannot tell which column holds the pulse width, among "
            f"{table.describe_columns()}. Name it with --pulse-column."
        )
    return columns[0]


def _is_pulse(values: Floats) -> bool:
    return bool(np.nanmin(values) >= 500 and np.nanmax(values) <= 2500)


def _is_offset(values: Floats) -> bool:
    """Narrower ranges could as well be percent, or 8-bit duty."""
    return bool(-500 <= np.nanmin(values) <= -300 and 300 <= np.nanmax(values) <= 500)


def _pulses(table: Table, column: int, hints: TableHints) -> tuple[Floats, tuple[str, ...]]:
    values = table.numbers(column)
    span = float(np.nanmin(values)), float(np.nanmax(values))
    if hints.pulse_range_us is not None:
        return np.interp(values, span, hints.pulse_range_us), ()
    if _is_pulse(values):
        return values, ()
    if _is_offset(values):
        return values + NEUTRAL_US, (f"Pulses are read as µs from {NEUTRAL_US:g}.",)
    raise PilotfishError(
        f"{table.source}: {table.describe(column)} runs from {span[0]:g} to {span[1]:g}, "
        "but pulse widths lie between 500 and 2500 µs, written with no mark for thousands. "
        "Correct it, or give the pulses that those two ends stand for: --pulse-range 1100 1900."
    )


def _force_columns(table: Table, pulse_column: int, hints: TableHints) -> list[int]:
    if hints.force_column is not None:
        return [_chosen(table, hints.force_column)]
    others = [column for column in table.numeric_columns if column != pulse_column]
    named = [column for column in _named(table, "force|thrust(?!er)") if column in others]
    with_unit = [column for column in named or others if _stated_unit(table.headers[column])]
    by_voltage = [column for column in others if _VOLTS.fullmatch(table.headers[column])]
    unnamed = others if len(others) == 1 and not table.headers[others[0]] else []
    columns = with_unit or named or by_voltage or unnamed
    if not columns:
        raise PilotfishError(
            f"{table.source}: cannot tell which column holds the force, among "
            f"{table.describe_columns()}. Name it with --force-column."
        )
    return columns


def _stated_unit(header: str) -> str | None:
    """None too if it states two. Torque (N m) and efficiency (g/W) are no forces."""
    units = [
        unit
        for unit, spellings in _UNIT_SPELLINGS.items()
        if re.search(rf"(?<![a-z])({spellings})(?![a-z])(?! ?[/·*.-]? ?[wam]\b)", header)
    ]
    return units[0] if len(units) == 1 else None


def _newtons_per_unit(table: Table, column: int, hints: TableHints) -> float:
    stated = _stated_unit(table.headers[column])
    where = f"{table.source}: {table.describe(column)}"
    if stated and (hints.full_scale_n or hints.unit not in (None, stated)):
        raise PilotfishError(
            f"{where} says {stated}, which your options contradict. "
            "Leave out --unit and --full-scale-n, or correct the header."
        )
    if unit := stated or hints.unit:
        return NEWTONS_PER_UNIT[unit]
    if hints.full_scale_n:
        return hints.full_scale_n / float(np.nanmax(np.abs(table.numbers(column))) or 1)
    low, high = np.nanmin(table.numbers(column)), np.nanmax(table.numbers(column))
    if max(-low, high) in (1, 100):
        raise PilotfishError(
            f"{where} has no unit, and runs from {low:g} to {high:g} like a share of full thrust. "
            "Give the newtons that its largest value stands for with --full-scale-n, "
            "or give --unit if it is a force after all."
        )
    raise PilotfishError(
        f"{where} runs from {low:.4g} to {high:.4g} but states no single unit. "
        f"Give it with --unit: {', '.join(NEWTONS_PER_UNIT)}."
    )


def _by_voltage(
    table: Table, force_column: int, pulse_us: Floats, known: np.ndarray
) -> list[tuple[float | None, np.ndarray]]:
    """Each voltage, and its rows: from the force's header, a column, or the sheet's name."""
    in_header = _VOLTS.search(table.headers[force_column])
    columns = _named(table, r"^(\w+ )?volt|^v$|\(v\)")
    if columns and not in_header:
        volts = table.numbers(columns[0])
        stated = np.flatnonzero(np.isfinite(volts))
        # A voltage typed once stands for the rows below it.
        volts = volts[
            stated[np.maximum(np.searchsorted(stated, range(len(volts)), "right"), 1) - 1]
        ]
        levels = np.unique(volts)
        group = np.searchsorted(levels[1:][np.diff(levels) > _VOLTAGE_GAP_V], volts, "right")
        groups = [known & (group == number) for number in np.unique(group[known])]
        if any(np.ptp(pulse_us[rows]) < 0.8 * np.ptp(pulse_us[known]) for rows in groups):
            groups = [known]
        return [(round(float(np.median(volts[rows])), 1), rows) for rows in groups]
    named = in_header or _VOLTS.search(table.sheet)
    return [(float(named[1].replace(",", ".")) if named else None, known)]
