"""Records a run. The control thread only queues; a thread of its own packs, writes and syncs."""

import math
import threading
from collections import deque
from contextlib import suppress
from typing import Any

from ..interfaces import Reading
from ..pilot import Pilot
from ..runtime.tick import Ending, Tick
from ..util.files import PathLike
from .blocks import seal
from .frames import MAX_RECENT_BYTES, FramePicker, Shot
from .records import Entry, frame_record, header_record, memory_record, tick_records
from .storage import LogFile, default_log_path

__all__ = ["DEFAULT_FRAMES_PER_S", "LogWriter", "default_log_path"]

DEFAULT_FRAMES_PER_S = 2.0
WRITE_EVERY_S = 0.4
MEMORY_EVERY_S = 1.0
MAX_QUEUED_TICKS = 2000
MAX_QUEUED_FRAME_BYTES = 2 * MAX_RECENT_BYTES
CLOSE_TIMEOUT_S = 5.0
FIRST_HEADER_COPY_BYTES = 8192
"""The header is written again each time the file has grown fourfold, so it outlives damage."""


class LogWriter:
    """A `TickListener`. When the disk cannot keep up, it drops records and counts them.

    With `wait`, `record` waits for the disk instead: for runs in lockstep, never for a robot.
    It keeps references to frames, so a camera must not reuse their arrays.
    """

    def __init__(
        self,
        path: PathLike,
        pilot: Pilot,
        about: dict[str, Any],
        frames_per_s: float = DEFAULT_FRAMES_PER_S,
        *,
        wait: bool = False,
    ) -> None:
        self._pilot, self._wait = pilot, wait
        self._picker = FramePicker(frames_per_s) if pilot.task.sensors[0].gives_frames else None
        self._header = seal(header_record(pilot, about))
        self._file = LogFile(path)
        self.path = self._file.path
        # Each counter is written by one thread only, so none needs a lock.
        self._n_ticks = self._n_frames = self._refused_ticks = self._refused_frames = 0
        self._frame_bytes_queued = self._frame_bytes_taken = 0
        self._written_ticks = self._written_frames = self._written_bytes = 0
        self._ticks: deque[Entry] = deque()
        self._shots: deque[Shot] = deque()
        self._learnt_policy: bytes | None = None
        self._first_memory = seal(self._memory())
        self._memory_due_s = -math.inf
        self._header_due_bytes = len(self._header) + FIRST_HEADER_COPY_BYTES
        self._tallied = (0, 0)
        self._stopped_because: str | None = None
        self._ending: Ending | None = None
        self._wake, self._drained = threading.Event(), threading.Event()
        self._thread = threading.Thread(target=self._run, name="log", daemon=True)
        self._thread.start()

    @property
    def dropped(self) -> int:
        """Ticks and frames that are not in the file, and will not be."""
        return sum(self._dropped_ticks_and_frames())

    @property
    def problem(self) -> str | None:
        """One sentence for the status line and the closing summary. None while all is well."""
        ticks, frames = self._dropped_ticks_and_frames()
        if not (ticks or frames or self._stopped_because):
            return None
        lost = f"{ticks:,} ticks" + (f" and {frames:,} frames" if frames else "")
        if self._stopped_because:
            return f"Recording stopped: {self._stopped_because}. {lost} were dropped."
        return f"The disk is too slow: {lost} were dropped."

    def record(self, tick: Tick, reading: Reading | None) -> None:
        self._n_ticks += 1
        if self._stopped_because:
            return
        if self._wait:
            self._wait_for_room()
        if tick.notes and "policy" in tick.notes:
            self._learnt_policy = tick.notes["policy"]
        # Copies, since their owners may change them in place.
        measurement = None if tick.measurement is None else tick.measurement.tobytes()
        state = None if tick.state is None else tick.state.tobytes()
        memory = None
        if len(self._ticks) >= MAX_QUEUED_TICKS:
            self._refused_ticks += 1
            self._memory_due_s = -math.inf
        else:
            if tick.t_s >= self._memory_due_s:
                self._memory_due_s = tick.t_s + MEMORY_EVERY_S - 1e-6
                memory = self._memory()
            self._ticks.append((self._n_ticks - 1, tick, measurement, state, memory))
        if self._picker is not None and (shots := self._picker.pick(tick, reading, measurement)):
            self._queue_frames(shots)

    def close(self, ending: Ending) -> None:
        if self._picker is not None and not ending.ok and not self._stopped_because:
            self._queue_frames(self._picker.take_recent())
        self._ending = ending
        self._wake.set()
        self._thread.join(None if self._wait else CLOSE_TIMEOUT_S)
        if self._thread.is_alive() and not self._stopped_because:
            self._stopped_because = f"the disk did not answer in {CLOSE_TIMEOUT_S:g} s"

    def _memory(self) -> dict[str, Any]:
        return memory_record(self._n_ticks, self._pilot, self._learnt_policy)

    def _queue_frames(self, shots: list[Shot]) -> None:
        for shot in shots:
            self._n_frames += 1
            if self._waiting_frame_bytes() >= MAX_QUEUED_FRAME_BYTES:
                self._refused_frames += 1
            else:
                self._frame_bytes_queued += shot.image.nbytes
                self._shots.append(shot)

    def _waiting_frame_bytes(self) -> int:
        return self._frame_bytes_queued - self._frame_bytes_taken

    def _wait_for_room(self) -> None:
        while not self._stopped_because and (
            len(self._ticks) >= MAX_QUEUED_TICKS
            or self._waiting_frame_bytes() >= MAX_RECENT_BYTES // 2
        ):
            self._drained.clear()
            self._wake.set()
            self._drained.wait(WRITE_EVERY_S)

    def _dropped_ticks_and_frames(self) -> tuple[int, int]:
        if self._stopped_because:
            return self._n_ticks - self._written_ticks, self._n_frames - self._written_frames
        return self._refused_ticks, self._refused_frames

    def _run(self) -> None:
        try:
            self._append(self._header + self._first_memory)
            self._file.sync()
            while self._ending is None:
                self._wake.wait(WRITE_EVERY_S)
                self._wake.clear()
                self._drain()
                self._drained.set()
            self._drain()
        except OSError as error:
            self._stopped_because = (error.strerror or str(error)).lower()
        except Exception as error:  # The run goes on without its log, and the user is told.
            self._stopped_because = repr(error)
        self._finish()

    def _drain(self) -> None:
        written_before = self._written_bytes
        self._write_ticks()
        for _ in range(len(self._shots)):
            shot = self._shots.popleft()
            self._append(seal(frame_record(shot)))
            self._frame_bytes_taken += shot.image.nbytes
            self._written_frames += 1
        if self._tallied != self._dropped_ticks_and_frames():
            self._append(self._tally())
        if self._written_bytes >= self._header_due_bytes:
            self._append(self._header)
            self._header_due_bytes = 4 * self._written_bytes
        if self._written_bytes > written_before:
            self._file.sync()

    def _write_ticks(self) -> None:
        entries = [self._ticks.popleft() for _ in range(len(self._ticks))]
        if entries:
            self._append(b"".join(map(seal, tick_records(entries))))
            self._written_ticks += len(entries)

    def _append(self, data: bytes) -> None:
        if not self._file.has_room_for(len(data)):
            raise OSError("the disk is nearly full")
        self._file.append(data)
        self._written_bytes += len(data)

    def _tally(self) -> bytes:
        self._tallied = ticks, frames = self._dropped_ticks_and_frames()
        tally = {"dropped_ticks": ticks, "dropped_frames": frames, "stopped": self._stopped_because}
        return seal({"kind": "tally", **tally})

    def _finish(self) -> None:
        """Even a log that stopped early says so, and how its run ended: that takes few bytes."""
        if self._stopped_because:
            self._ticks.clear()
            self._shots.clear()
            with suppress(OSError):
                self._file.append(self._tally())
        while self._ending is None:
            self._wake.wait()
            self._wake.clear()
        try:
            self._file.append(self._tally() + seal({"kind": "ending", **self._ending._asdict()}))
            self._file.sync()
        except OSError as error:
            self._stopped_because = self._stopped_because or (error.strerror or str(error)).lower()
        with suppress(OSError):
            self._file.close()
