"""The camera as a sensor: a thread reads every frame and keeps only the newest."""

import itertools
import os
import threading
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from pathlib import Path
from typing import Self

import cv2

from ....firmware_bridge.clock import Clock
from ....firmware_bridge.errors import PilotfishError
from ...interfaces import Feed, Reading
from ...util.arrays import Frame
from ...util.opencv import silence_opencv
from ...util.redaction import missing_source
from .files import DEFAULT_RATE_HZ, PICTURE_SUFFIXES, Video, files_in, is_picture, read_picture
from .live import READ_TIMEOUT_S, Stream, VideoDevice
from .settings import Camera

REOPEN_AFTER_S = 0.2
CLOSE_TIMEOUT_S = READ_TIMEOUT_S + 0.5
_POLL_S = 0.02


class CameraFeed(Feed):
    """Made by `open_camera`. A live source never ends: it is reopened."""

    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self._sequence = itertools.count(1)
        self._wanted, self._closing = threading.Event(), threading.Event()
        self._cleanup = ExitStack()

    def newest(self) -> Reading | None:
        """Never blocks. A recording starts to play at the first call."""
        self._wanted.set()
        return self._newest

    def close(self) -> None:
        """Takes at most `CLOSE_TIMEOUT_S`, even if the source hangs."""
        self._closing.set()
        self._wanted.set()
        self._cleanup.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def play(self, timed_frames: Iterable[tuple[float, Frame]]) -> None:
        self.is_recording = True
        self._start(lambda: self._play(timed_frames))

    def watch(self, source: str) -> None:
        live: VideoDevice | Stream
        if "://" in source:
            live = Stream(source, self._cleanup)
        else:
            live = VideoDevice(int(source) if source.isdecimal() else source)
        self.problem = live.no_frames
        self._start(lambda: self._watch(live))

    def _start(self, work: Callable[[], None]) -> None:
        thread = threading.Thread(target=work, name="camera", daemon=True)
        thread.start()
        self._cleanup.callback(thread.join, CLOSE_TIMEOUT_S)

    def _publish(self, frame: Frame, lag_s: float = 0.0) -> None:
        self.problem = None
        self._newest = Reading(frame, self._clock.now_s() - lag_s, next(self._sequence))

    def _play(self, timed_frames: Iterable[tuple[float, Frame]]) -> None:
        self._wanted.wait()
        start_s = self._clock.now_s()
        try:
            for t_s, frame in timed_frames:
                if not self._wait_until(start_s + t_s):
                    return
                self._publish(frame)
            self._wait_until(self._clock.now_s() + 1 / DEFAULT_RATE_HZ)
            self.ended = True
        except PilotfishError as error:
            self.problem = str(error)

    def _wait_until(self, due_s: float) -> bool:
        """False if closed first. Polls, since only the loop's own thread may sleep on its clock."""
        while not self._closing.is_set() and (remaining_s := due_s - self._clock.now_s()) > 0:
            self._closing.wait(min(remaining_s, _POLL_S))
        return not self._closing.is_set()

    def _watch(self, live: VideoDevice | Stream) -> None:
        while not self._closing.is_set():
            try:
                for arrival in live.frames():
                    if self._closing.is_set():
                        return
                    if arrival is not None:
                        self._publish(*arrival)
            except PilotfishError as error:
                self.problem = str(error)
            except cv2.error:  # Its text may hold the whole address.
                self.problem = live.no_frames
            self._closing.wait(REOPEN_AFTER_S)


def open_camera(source: str, camera: Camera, clock: Clock) -> CameraFeed:
    """SOURCE is a camera's index, a device, a stream's URL, a video, a picture or a folder.

    A bad name or file is refused here. A live source is opened in the background.
    """
    silence_opencv()
    feed, path = CameraFeed(clock), Path(source)
    beats_s = itertools.count(0, 1 / DEFAULT_RATE_HZ)
    if "://" in source or (source.isdecimal() and len(source) <= 3):
        feed.watch(source)
    elif not os.path.exists(source):
        raise PilotfishError(
            f"There is no camera or file {missing_source(source)}. Give an index such as 0, a "
            "device such as /dev/video0, a URL such as udp://0.0.0.0:5600, a video, a picture or a "
            "folder."
        )
    elif path.is_char_device():
        feed.watch(str(path.absolute()))
    elif path.is_dir():
        feed.play(zip(beats_s, map(read_picture, files_in(path, PICTURE_SUFFIXES)), strict=False))
    elif is_picture(path):
        feed.play(zip(beats_s, itertools.repeat(read_picture(path))))
    else:
        feed.play(Video(path))
    return feed
