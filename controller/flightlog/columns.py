"""A log's ticks as arrays, one row a tick."""

from collections.abc import Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..runtime.modes.commander import FOLLOWING
from ..util.arrays import Bools, Floats, Int16s, Ints
from .records import Record


class Columns(NamedTuple):
    """The fields of `Tick`, and each tick's number. A jump in `number` is a gap in the log."""

    number: Ints
    t_s: Floats
    phase: NDArray[np.object_]
    status: NDArray[np.object_]
    restarted: Bools
    measured: Bools
    """Whether the pilot got a measurement, and so made a state and asked for a command."""
    measurement: Floats
    """(ticks, fields); NaN where not `measured`."""
    state: Int16s
    """(ticks, inputs); zero where not `measured`."""
    asked: Floats
    sent: Floats
    late_s: Floats
    think_s: Floats
    send_s: Floats
    telemetry: dict[str, Floats]
    """Only the numbers that the robot reported; NaN on ticks when it did not."""
    faults: list[tuple[tuple[str, str], ...]]
    notes: dict[str, Floats]
    """Only notes that are a number or a list of them; NaN on ticks without."""
    doing: NDArray[np.object_]
    """What a commander noted that it was doing, such as a dive's phase. Empty without."""
    words: NDArray[np.object_]

    @property
    def is_at_task(self) -> Bools:
        """False while a commander is doing something else, such as descending."""
        is_at_task: Bools = (self.doing == "") | (self.doing == FOLLOWING)
        return is_at_task

    @property
    def activities(self) -> NDArray[np.object_]:
        """`doing`, and "paused" while the operator had the robot."""
        return np.where(self.phase == "paused", self.phase, self.doing)


def to_columns(records: Sequence[Record], n_measured: int, n_inputs: int, n_axes: int) -> Columns:
    """Join `ticks` records."""

    def joined(name: str) -> list[Any]:
        return list(chain.from_iterable(record[name] for record in records))

    def commands(name: str) -> Floats:
        return np.fromiter(chain.from_iterable(joined(name)), np.float64).reshape(n_ticks, n_axes)

    def floats(name: str) -> Floats:
        return np.array(joined(name), np.float64).reshape(n_ticks)

    lengths = [len(record["t_s"]) for record in records]
    n_ticks = sum(lengths)
    firsts = [record["first"] for record in records] - (np.cumsum(lengths) - lengths)
    measurements, states = joined("measurement"), joined("state")
    measurement = np.full((n_ticks, n_measured), np.nan)
    measured = np.array([data is not None for data in measurements], bool)
    measurement[measured] = unpack_floats(
        b"".join(filter(None, measurements)), int(measured.sum()), n_measured
    )
    state = np.zeros((n_ticks, n_inputs), np.int16)
    state[[data is not None for data in states]] = np.frombuffer(
        b"".join(filter(None, states)), "<i2"
    ).reshape(-1, n_inputs)
    telemetry = {
        name: list(
            chain.from_iterable(
                record["telemetry"].get(name) or [None] * length
                for record, length in zip(records, lengths, strict=True)
            )
        )
        for name in dict.fromkeys(name for record in records for name in record["telemetry"])
        if name != "faults"
    }
    notes = joined("notes")
    words = (  # 0.1.0 logged none.
        record.get("words") or [""] * length
        for record, length in zip(records, lengths, strict=True)
    )
    note_names = dict.fromkeys(name for note in notes if note for name in note)
    return Columns(
        np.repeat(firsts, lengths).astype(np.int64) + np.arange(n_ticks),
        floats("t_s"),
        np.array(joined("phase"), object),
        np.array(joined("status"), object),
        np.array(joined("restarted"), bool),
        measured,
        measurement,
        state,
        commands("asked"),
        commands("sent"),
        floats("late_s"),
        floats("think_s"),
        floats("send_s"),
        _numeric(telemetry),
        joined("faults"),
        _numeric(
            {name: [note.get(name) if note else None for note in notes] for name in note_names}
        ),
        np.array([str(note.get("doing", "")) if note else "" for note in notes], object),
        np.array(list(map(str, chain.from_iterable(words))), object).reshape(n_ticks),
    )


def unpack_floats(data: bytes, n_rows: int, n_fields: int) -> Floats:
    """Measurements are stored as the pilot got them, as float32 or float64."""
    is_single = len(data) == 4 * n_rows * n_fields
    return np.frombuffer(data, "<f4" if is_single else "<f8").reshape(n_rows, n_fields)


def concatenate(parts: Sequence[Columns]) -> Columns:
    def join(name: str) -> Any:
        values = [getattr(part, name) for part in parts]
        if isinstance(values[0], list):
            return list(chain.from_iterable(values))
        if not isinstance(values[0], dict):
            return np.concatenate(values)
        shapes = {key: array.shape[1:] for table in values for key, array in table.items()}
        return {
            key: np.concatenate(
                [
                    table[key] if key in table else np.full((len(part.t_s), *shape), np.nan)
                    for table, part in zip(values, parts, strict=True)
                ]
            )
            for key, shape in shapes.items()
        }

    return Columns(*map(join, Columns._fields))


def _numeric(table: dict[str, list[Any]]) -> dict[str, Floats]:
    arrays = {}
    for name, values in table.items():
        example = next((value for value in values if value is not None), None)
        if not isinstance(example, int | float | tuple):
            continue
        try:
            if isinstance(example, tuple):
                blank = (None,) * len(example)
                values = [blank if value is None else value for value in values]
            arrays[str(name)] = np.array(values, np.float64)
        except (ValueError, TypeError):
            continue
    return {name: array for name, array in arrays.items() if array.ndim <= 2}
