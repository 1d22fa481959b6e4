"""A log's ticks as CSV, and its frames as a video."""

import csv
from bisect import bisect_right
from collections.abc import Iterator
from operator import itemgetter
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from ...controller.flightlog.columns import Columns
from ...controller.flightlog.reader import Log
from ...controller.flightlog.summary import losses
from ...controller.registry import task_of
from ...controller.util.arrays import Frame
from ...controller.util.files import PathLike, check_writable, staging
from ...firmware_bridge.errors import PilotfishError
from ..plots.video import write_video
from .charts import clock
from .pictures import picture_of

VIDEO_FRAMES_PER_S = (1.0, 30.0)
MAX_HOLD_S = 10.0
"""A longer gap between frames is cut to this. The time on each picture shows the jump."""


def export_csv(log_path: PathLike, out_path: PathLike) -> list[str]:
    """One row a tick. Returns a sentence for each part of the run that the log lacks."""
    log = Log(log_path)
    check_writable(out_path)
    # Telemetry and notes may first appear late in a run, and the header must name them.
    names = dict.fromkeys(_table(log, log.no_ticks()))
    for batch in log.batches():
        names |= dict.fromkeys(_table(log, batch))
    with staging(out_path) as staged, open(staged, "x", newline="", encoding="utf-8") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(map(_as_text, names))
        for batch in log.batches():
            table, blank = _table(log, batch), [None] * len(batch.t_s)
            columns = [_cells(table[name]) if name in table else blank for name in names]
            writer.writerows(zip(*columns, strict=True))
    return losses(log)


def _table(log: Log, batch: Columns) -> dict[str, NDArray[Any]]:
    table: dict[str, NDArray[Any]] = {
        "t_s": batch.t_s.round(9),
        "tick": batch.number,
        "phase": batch.phase,
        "status": batch.status,
        "driving": (batch.phase == "driving").astype(int),
        "restarted": batch.restarted.astype(int),
    }
    for kind, commands in (("asked", batch.asked), ("sent", batch.sent)):
        names = [f"{kind}_{name}" for name in log.profile.axes]
        table.update(zip(names, commands.T, strict=True))
    table.update(zip(log.measurement_names, batch.measurement.T, strict=True))
    for name, values in zip(log.input_names, batch.state.T, strict=True):
        table[f"state_{name}"] = np.ma.array(values, mask=~batch.measured)
    for name in ("late_s", "think_s", "send_s"):
        table[name] = getattr(batch, name).round(7)
    table["n_faults"] = np.fromiter(map(len, batch.faults), int)
    for name, part in (("faults", 0), ("fault_details", 1)):
        texts = [" | ".join(fault[part] for fault in faults) for faults in batch.faults]
        table[name] = np.array(texts, object)
    table |= {name: texts for name in ("doing", "words") if any(texts := getattr(batch, name))}
    for name, reported in (*batch.telemetry.items(), *batch.notes.items()):
        name = f"note_{name}" if name in table else name
        if reported.ndim == 1:
            table[name] = reported
        else:
            table.update({f"{name}_{index}": values for index, values in enumerate(reported.T)})
    return table


def _cells(values: NDArray[Any]) -> list[Any]:
    """None, for a missing value, becomes an empty cell."""
    if values.dtype == object:
        texts = {text: _as_text(text) for text in set(values)}
        return [texts[text] for text in values]
    cells: list[Any] = np.ma.masked_invalid(values).tolist()
    return cells


def _as_text(text: str) -> str:
    """On one line, as PlotJuggler needs, and never a formula, whichever separator splits it."""
    line = " ".join(str(text).split()).replace('"', "'").replace(";", ",")
    return f"'{line}" if line.startswith(("=", "+", "-", "@")) else line


def export_video(log_path: PathLike, out_path: PathLike) -> list[str]:
    """The kept frames in real time, with the overlay. Returns the same as `export_csv`."""
    log = Log(log_path)
    check_writable(out_path)
    if not task_of(log.profile).sensors[0].gives_frames:
        raise PilotfishError(
            f"{log_path} is of a robot with no camera. Export it as CSV, or see its readings "
            "with `pilotfish report`."
        )
    captions = _captions(log)
    if not log.frame_places:
        raise PilotfishError(f"{log_path} holds no frames. Record a run that keeps some.")
    times_s = np.array([place.t_s for place in log.frame_places])
    gaps_s = np.diff(times_s, append=times_s[-1] + 1).clip(1e-3, MAX_HOLD_S)
    frames_per_s = round(float(np.clip(1 / gaps_s.min(), *VIDEO_FRAMES_PER_S)))
    gaps_s[-1] = 1 / frames_per_s
    repeats = np.diff(np.rint(gaps_s.cumsum() * frames_per_s), prepend=0).astype(int)
    write_video(out_path, _pictures(log, repeats.tolist(), captions), frames_per_s)
    return losses(log)


def _captions(log: Log) -> list[tuple[float, str]]:
    """Each change in what the robot said of itself, with its time."""
    captions = [(-np.inf, "")]
    for batch in log.batches():
        said = np.where(
            batch.phase == "paused", batch.phase, batch.words * (batch.phase == "driving")
        )
        for t_s, words in zip(batch.t_s.tolist(), said, strict=True):
            if words != captions[-1][1]:
                captions.append((t_s, words))
    return captions


def _pictures(log: Log, repeats: list[int], captions: list[tuple[float, str]]) -> Iterator[Frame]:
    for frame, count in zip(log.frames(), repeats, strict=True):
        picture = picture_of(frame, log.profile)
        corner = 8, picture.shape[0] - 10
        picture[-32:, :130] //= 3
        font = cv2.FONT_HERSHEY_SIMPLEX
        cv2.putText(picture, clock(frame.t_s), corner, font, 0.6, (255,) * 3, 1, cv2.LINE_AA)
        if words := captions[bisect_right(captions, frame.t_s, key=itemgetter(0)) - 1][1]:
            picture[-52:-32] //= 3
            cv2.putText(picture, words, (8, corner[1] - 28), font, 0.4, (255,) * 3, 1, cv2.LINE_AA)
        yield from [picture] * count
