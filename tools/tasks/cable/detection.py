"""Runs the detector over pictures and videos, and saves what it saw."""

import math
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator
from itertools import starmap
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from ....controller.sensors.camera.files import Video, is_picture, read_picture
from ....controller.sensors.camera.geometry import pixels_of
from ....controller.sensors.camera.settings import Camera
from ....controller.tasks.cable.detector.overlay import draw_overlay
from ....controller.tasks.cable.detector.tracker import CableTracker
from ....controller.tasks.cable.measurement import DETECTOR_FIELDS, FOUND, X1, Y2
from ....controller.util.arrays import Floats, Frame
from ....controller.util.files import write_atomically
from ...own_files import signed_jpeg
from ...plots.video import write_video

Record = dict[str, Any]


class Detection:
    """With no `camera`, frames are taken to look straight down, with square pixels, and no
    direction is preferred.

    Each file is judged on its own, unless `as_sequence`. A video's frames are always a sequence.
    """

    def __init__(self, camera: Camera | None, as_sequence: bool = False) -> None:
        self._camera, self._as_sequence = camera, as_sequence
        self._trackers: dict[Camera, CableTracker] = {}

    def run(self, path: Path, report: Callable[[Record], None], overlay: Path | None) -> float:
        """Report each frame of the file. Returns the seconds of a video that could not be read."""
        if not self._as_sequence:
            for tracker in self._trackers.values():
                tracker.reset()
        if is_picture(path):
            frame = read_picture(path)
            measurement = self._measure(frame)
            report({"file": str(path)} | _record(measurement, frame))
            if overlay is not None:
                encoded = cv2.imencode(overlay.suffix, draw_overlay(frame, measurement))[1]
                write_atomically(overlay, signed_jpeg(encoded.tobytes()))
            return 0.0
        video = Video(path)

        def measured() -> Iterator[tuple[Frame, Floats]]:
            for index, (t_s, frame) in enumerate(video):
                measurement = self._measure(frame)
                place = {"file": str(path), "frame": index, "t_s": round(t_s, 3)}
                report(place | _record(measurement, frame))
                yield frame, measurement

        if overlay is None:
            deque(measured(), maxlen=0)
        else:
            write_video(overlay, starmap(draw_overlay, measured()), video.rate_hz)
        return video.unread_s

    def _measure(self, frame: Frame) -> Floats:
        camera = self._camera or _plain_camera(frame)
        if camera not in self._trackers:
            self._trackers = {camera: CableTracker(camera, prefer_ahead=bool(self._camera))}
        return self._trackers[camera].measure(frame)


def overlay_paths(inputs: Iterable[Path], folder: Path) -> list[Path]:
    """A name for each input's overlay that is neither another's nor that of an input."""
    inputs = list(inputs)
    taken = {str(path.resolve()).lower() for path in inputs}
    paths, numbers = [], Counter[str]()
    for path in inputs:
        suffix = ".overlay.jpg" if is_picture(path) else ".overlay.mp4"
        while True:
            numbers[path.stem + suffix] += 1
            number = numbers[path.stem + suffix]
            overlay = folder / (path.stem + (f"-{number}" if number > 1 else "") + suffix)
            if (name := str(overlay.resolve()).lower()) not in taken:
                break
        taken.add(name)
        paths.append(overlay)
    return paths


def describe(record: Record) -> str:
    place = record["file"] + (f" frame {record['frame']}" if "frame" in record else "")
    if not record["found"]:
        return f"{place}: no cable"
    return (
        f"{place}: cable at {round(math.degrees(record['theta'])):+d} deg, xg {record['xg']:+.2f}, "
        f"yg {record['yg']:+.2f}, {record['width']:.1%} wide, confidence {record['confidence']:.2f}"
    )


def _plain_camera(frame: Frame) -> Camera:
    sides = np.array(frame.shape[1::-1])
    half_span = math.tan(math.radians(Camera().horizontal_fov_deg / 2)) * sides / sides.max()
    across_deg, up_deg = np.maximum(np.degrees(2 * np.arctan(half_span)), 10).tolist()
    return Camera(horizontal_fov_deg=across_deg, vertical_fov_deg=up_deg)


def _record(measurement: Floats, frame: Frame) -> Record:
    if not measurement[FOUND]:
        return {"found": False}
    values = measurement.copy()
    height, width = frame.shape[:2]
    values[X1 : Y2 + 1] = pixels_of(values[X1 : Y2 + 1].reshape(2, 2), width, height).ravel()
    return dict(zip(DETECTOR_FIELDS, values.round(4).tolist(), strict=True)) | {"found": True}
