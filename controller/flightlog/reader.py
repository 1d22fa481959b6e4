"""Reads a log as a stream, past any damage."""

import os
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any, BinaryIO, NamedTuple

import msgpack
import numpy as np

from ...firmware_bridge.errors import PilotfishError
from ...firmware_bridge.link import Telemetry
from ..policy.policy import Policy
from ..profile import profile_from_table
from ..runtime.tick import Ending, Tick
from ..util.arrays import Floats
from ..util.files import PathLike
from ..util.redaction import without_secrets
from .blocks import FORMAT_VERSION, MAX_BLOCK_BYTES, Block, scan
from .columns import Columns, concatenate, to_columns, unpack_floats
from .records import Record
from .signature import is_log

__all__ = ["FramePlace", "Log", "LoggedFrame", "Memory", "is_log"]

BATCH_TICKS = 8192


class Memory(NamedTuple):
    """All that the pilot remembered before a tick."""

    before_tick: int
    arrays: dict[str, bytes]
    policy: bytes | None
    """The policy then in force, if learning had replaced the header's."""


class FramePlace(NamedTuple):
    t_s: float
    offset: int
    size: int


class LoggedFrame(NamedTuple):
    t_s: float
    jpeg: bytes
    camera_size: tuple[int, int]
    """Width and height before the frame was shrunk."""
    measurement: Floats | None


class Log:
    """A log, open for any number of passes. The header's fields are there at once.

    The attributes from `ending` on are filled in by a pass: `events`, `ticks`, `batches`,
    `columns` or `read_through`.
    """

    def __init__(self, path: PathLike) -> None:
        self.path = os.fspath(path)
        with self._reading() as file:
            records = map(self._unpack, scan(file, give_up_after_bytes=MAX_BLOCK_BYTES))
            header = next((record for record in records if record["kind"] == "header"), None)
            if header is None:
                raise PilotfishError(
                    f"{path} is not a pilotfish log: it is empty, another kind of file, or has "
                    "lost its header. Give a .pflog file written by `pilotfish run`."
                )
            self.about: dict[str, Any] = dict(header["about"])
            for name in {"camera", "port"} & self.about.keys():  # 0.1.0 kept a URL's path.
                self.about[name] = self.about[name] and without_secrets(str(self.about[name]))
            self.profile = profile_from_table(header["profile"], f"the profile in {path}", True)
            self.policy = Policy(header["policy"], f"the policy in {path}")
            self.measurement_names: tuple[str, ...] = tuple(map(str, header["measurement_names"]))
        self.input_names = self.policy.input_names
        self.ending: Ending | None = None
        """None if the run was killed, lost power or is still going."""
        self.frame_places: list[FramePlace] = []
        """In order of time."""
        self.n_ticks = self.missing_ticks = self.dropped_ticks = self.dropped_frames = 0
        """Missing ticks lie between those read, whether dropped or damaged."""
        self.stopped_because: str | None = None
        self.damaged_bytes = self.bytes_read = 0
        self._has_passed = False

    @property
    def rate_hz(self) -> float:
        return self.policy.spec.sample_rate_hz

    def events(self) -> Iterator[Memory | tuple[int, Tick]]:
        """Saved memories and numbered ticks, in the order they happened."""
        with self._reading() as file:
            for record in self._records(file):
                if record["kind"] == "ticks":
                    yield from enumerate(self._ticks_of(record), record["first"])
                else:
                    yield Memory(record["before_tick"], dict(record["arrays"]), record["policy"])

    def ticks(self) -> Iterator[Tick]:
        return (event[1] for event in self.events() if not isinstance(event, Memory))

    def batches(self) -> Iterator[Columns]:
        """Some thousands of ticks at a time, so that a log of any length fits in memory."""
        records: list[Record] = []
        with self._reading() as file:
            n_yielded = 0
            for record in self._records(file):
                if record["kind"] == "ticks":
                    records.append(record)
                    if self.n_ticks - n_yielded >= BATCH_TICKS:
                        yield self._to_columns(records)
                        records, n_yielded = [], self.n_ticks
            if records:
                yield self._to_columns(records)

    def columns(self) -> Columns:
        """Every tick at once: about 300 bytes each."""
        return concatenate(list(self.batches()) or [self.no_ticks()])

    def no_ticks(self) -> Columns:
        return self._to_columns([])

    def read_through(self) -> None:
        """Make a pass, unless one has been made."""
        if not self._has_passed:
            with self._reading() as file:
                deque(self._records(file), maxlen=0)

    def frames(self, places: Iterable[FramePlace] | None = None) -> Iterator[LoggedFrame]:
        """The frames at some of `frame_places`, or all in order of time."""
        self.read_through()
        with self._reading() as file:
            for place in self.frame_places if places is None else places:
                file.seek(place.offset)
                record = self._unpack(next(scan(file, read_bytes=place.size)))
                measurement = self._measurement(record["measurement"])
                yield LoggedFrame(place.t_s, record["jpeg"], record["camera_size"], measurement)

    @contextmanager
    def _reading(self) -> Iterator[BinaryIO]:
        try:
            with open(self.path, "rb") as file:
                yield file
        except OSError as error:
            raise PilotfishError(
                f"Cannot read the log {self.path}: {error.strerror}. Check the path."
            ) from error
        except (ValueError, TypeError, LookupError, AttributeError, OverflowError) as error:
            raise PilotfishError(
                f"{self.path} holds a record that no pilotfish writes ({error!r:.100}). "
                "Give a log as `pilotfish run` left it."
            ) from error

    def _records(self, file: BinaryIO) -> Iterator[Record]:
        """Yields the ticks and the memories, and takes note of all else."""
        self.frame_places = []
        self.n_ticks = self.missing_ticks = self.damaged_bytes = self.bytes_read = next_tick = 0
        for block in scan(file):
            self.damaged_bytes += block.offset - self.bytes_read
            self.bytes_read = block.offset + block.size
            record = self._unpack(block)
            kind = record["kind"]
            if kind == "ticks":
                if record["first"] < next_tick:
                    raise PilotfishError(
                        f"{self.path} goes back from tick {next_tick:,} to {record['first']:,}, "
                        "as logs joined into one file do. Give each run's log on its own."
                    )
                self.missing_ticks += record["first"] - next_tick
                self.n_ticks += len(record["t_s"])
                next_tick = record["first"] + len(record["t_s"])
                yield record
            elif kind == "memory":
                yield record
            elif kind == "frame":
                self.frame_places.append(FramePlace(record["t_s"], block.offset, block.size))
            elif kind == "tally":
                self.dropped_ticks = int(record["dropped_ticks"])
                self.dropped_frames = int(record["dropped_frames"])
                self.stopped_because = record["stopped"]
            elif kind == "ending":
                self.ending = Ending(**_known(record, Ending._fields))
        self.damaged_bytes += file.tell() - self.bytes_read
        self.frame_places.sort()
        self._has_passed = True

    def _unpack(self, block: Block) -> Record:
        if block.version > FORMAT_VERSION:
            raise PilotfishError(
                f"{self.path} has log format {block.version}, newer than the {FORMAT_VERSION} "
                "that this pilotfish reads. Upgrade pilotfish."
            )
        record: Record = msgpack.unpackb(block.packed_record, use_list=False, strict_map_key=False)
        return record

    def _to_columns(self, records: list[Record]) -> Columns:
        return to_columns(
            records, len(self.measurement_names), self.policy.n_inputs, len(self.profile.axes)
        )

    def _measurement(self, data: bytes | None) -> Floats | None:
        return None if data is None else unpack_floats(data, 1, len(self.measurement_names))[0]

    def _ticks_of(self, record: Record) -> list[Tick]:
        telemetry = _known(record["telemetry"], Telemetry._fields)
        columns = _known(record, Tick._fields) | {
            "measurement": list(map(self._measurement, record["measurement"])),
            "state": [
                None if data is None else np.frombuffer(data, "<i2").reshape(self.policy.n_inputs)
                for data in record["state"]
            ],
            "telemetry": [Telemetry(**row) for row in _rows(telemetry)],
        }
        return [Tick(**row) for row in _rows(columns)]


def _known(record: Record, names: tuple[str, ...]) -> Record:
    return {name: record[name] for name in names if name in record}


def _rows(columns: Record) -> Iterator[Record]:
    return (dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True))
