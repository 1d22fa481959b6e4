"""Frames from pictures, folders and videos."""

import os
import re
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from ....firmware_bridge.errors import PilotfishError
from ...util.arrays import Frame
from ...util.files import read_limited
from ...util.opencv import name_for_opencv, silence_opencv
from ...util.redaction import missing_source

PICTURE_SUFFIXES = {
    *(".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".bmp", ".tif", ".tiff", ".webp"),
    *(".pgm", ".ppm", ".pnm", ".jp2", ".avif"),
}
VIDEO_SUFFIXES = {
    *(".mp4", ".m4v", ".mov", ".avi", ".mkv", ".webm", ".wmv", ".gif"),
    *(".mpg", ".mpeg", ".ts", ".mts", ".h264", ".mjpg", ".mjpeg"),
}
MAX_PICTURE_BYTES = 500_000_000
DEFAULT_RATE_HZ = 10.0
"""For pictures, and for videos that state no believable rate."""


def is_picture(path: Path) -> bool:
    return path.suffix.lower() in PICTURE_SUFFIXES


def files_in(folder: Path, suffixes: Collection[str]) -> list[Path]:
    """In the order people expect: frame2 comes before frame10. Hidden files are left out."""

    def order(path: Path) -> list[str]:
        return [part.zfill(20) for part in re.split(r"(\d+)", path.name.lower())]

    try:
        paths = [path for path in folder.iterdir() if path.suffix.lower() in suffixes]
    except OSError as error:
        raise PilotfishError(f"Cannot list {folder}: {error.strerror}.") from error
    paths = [path for path in paths if not path.name.startswith(".") and not path.is_dir()]
    if not paths:
        raise PilotfishError(
            f"{folder} holds no file that ends in {', '.join(sorted(suffixes))}. "
            "Folders inside it are not searched."
        )
    return sorted(sorted(paths), key=order)


def read_picture(path: Path) -> Frame:
    """BGR, turned upright as its EXIF tag asks."""
    _require_file(path)
    data = np.frombuffer(read_limited(path, MAX_PICTURE_BYTES, "picture"), np.uint8)
    try:
        picture = cv2.imdecode(data, cv2.IMREAD_COLOR | cv2.IMREAD_ANYDEPTH)
        if picture is not None:
            return _in_eight_bits(picture)
    except (cv2.error, MemoryError):
        pass
    raise PilotfishError(
        f"{path} is not a picture, is damaged, or is too large for this computer's memory. Save it "
        "again as JPEG or PNG, and smaller if it is huge."
    )


def _in_eight_bits(picture: NDArray[Any]) -> Frame:
    """A 10 or 12-bit camera fills only the low bits, so scale by what is there."""
    if picture.dtype == np.uint8:
        return picture
    if picture.dtype.kind == "f":
        np.nan_to_num(picture, copy=False, posinf=0, neginf=0)
    return np.asarray(cv2.convertScaleAbs(picture, alpha=255 / max(float(picture.max()), 1e-9)))


class Video:
    """Iterating gives each frame once, with its time in seconds."""

    def __init__(self, path: Path) -> None:
        _require_file(path)
        silence_opencv()
        # As an absolute path, a name with a colon cannot be taken for a URL.
        self._capture = cv2.VideoCapture(name_for_opencv(path.absolute()), cv2.CAP_FFMPEG)
        self._first = self._capture.read()[1]
        if self._first is None:
            raise PilotfishError(
                f"{path} is not a picture or a video, or is damaged. "
                "Save it again as JPEG, PNG or MP4."
            )
        rate_hz = self._capture.get(cv2.CAP_PROP_FPS)
        self.rate_hz = rate_hz if 0.1 <= rate_hz <= 500 else DEFAULT_RATE_HZ
        self.unread_s = self._stated_s = self._capture.get(cv2.CAP_PROP_FRAME_COUNT) / self.rate_hz
        """How much of the length that the header states has not been read."""

    def __iter__(self) -> Iterator[tuple[float, Frame]]:
        frame, t_s = self._first, 0.0
        while frame is not None:
            self.unread_s = self._stated_s - t_s - 1 / self.rate_hz
            yield t_s, np.asarray(frame, np.uint8)
            frame = self._capture.read()[1]
            stated_s = self._capture.get(cv2.CAP_PROP_POS_MSEC) / 1000
            t_s = stated_s if stated_s > t_s else t_s + 1 / self.rate_hz
        self._capture.release()


def _require_file(path: Path) -> None:
    if not os.path.isfile(path):
        raise PilotfishError(f"There is no file {missing_source(str(path))}. Check the path.")
