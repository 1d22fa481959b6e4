"""Writes a video file, whole or not at all."""

from collections.abc import Iterable
from pathlib import Path

import cv2

from ...controller.util.arrays import Frame
from ...controller.util.files import PathLike, check_writable, staging
from ...controller.util.opencv import name_for_opencv
from ...firmware_bridge.errors import PilotfishError
from ..own_files import VIDEO_TRAILERS

CODECS = {".mp4": "mp4v", ".mov": "mp4v", ".mkv": "mp4v", ".avi": "MJPG"}


def write_video(path: PathLike, frames: Iterable[Frame], frames_per_s: float) -> int:
    """BGR frames, all fitted to the first one's size. Returns how many there were."""
    suffix = Path(path).suffix.lower()
    if suffix not in CODECS:
        raise PilotfishError(f"{path} is no video's name. End it in {', '.join(CODECS)}.")
    check_writable(path)
    count = 0
    with staging(path, suffix) as staged:
        writer = cv2.VideoWriter()
        try:
            for count, frame in enumerate(frames, 1):
                if count == 1:
                    # Codecs want even sides.
                    size = max(frame.shape[1] // 2, 8) * 2, max(frame.shape[0] // 2, 8) * 2
                    codec = cv2.VideoWriter.fourcc(*CODECS[suffix])
                    writer.open(name_for_opencv(staged), codec, frames_per_s, size)
                writer.write(frame if frame.shape[1::-1] == size else cv2.resize(frame, size))
        finally:
            writer.release()
        # OpenCV reports no failure to write, not even a full disk.
        if not count or _count_frames(staged) != count:
            raise PilotfishError(f"Cannot write the video {path}. Check that its disk has room.")
        with open(staged, "ab") as file:
            file.write(VIDEO_TRAILERS[suffix])
    return count


def _count_frames(path: Path) -> int:
    video = cv2.VideoCapture(name_for_opencv(path), cv2.CAP_FFMPEG)
    try:
        return round(video.get(cv2.CAP_PROP_FRAME_COUNT))
    finally:
        video.release()
