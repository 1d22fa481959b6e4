"""Frames from a device or a network stream, for as long as one connection lasts."""

import math
import os
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from urllib.parse import urlsplit

import cv2
import numpy as np

from ....firmware_bridge.errors import PilotfishError
from ...util.arrays import Frame
from ...util.opencv import name_for_opencv
from ...util.redaction import without_secrets

STREAM_SCHEMES = ("http", "https", "rtsp", "rtsps", "udp", "rtp")
OPEN_TIMEOUT_S, READ_TIMEOUT_S = 5.0, 1.0
FIRST_FRAME_S = 12.0
"""BlueOS repeats the H.264 headers only every 10 s."""
MAX_LAG_S = 3.0
CLOCK_DRIFT = 0.002
"""How much slower than ours the sender's clock may run without counting as lag."""

_OPTIONS_VARIABLE = "OPENCV_FFMPEG_CAPTURE_OPTIONS"
_SHORT_PROBE = "analyzeduration;1|fpsprobesize;0|max_delay;100000"
_SDP = """v=0
o=- 0 0 IN IP4 127.0.0.1
s=camera
c=IN IP4 {host}
t=0 0
m=video {port} RTP/AVP 96
a=rtpmap:96 H264/90000
"""


class VideoDevice:
    def __init__(self, device: int | str) -> None:
        self._device = device
        self.no_frames = (
            f"Camera {device} gives no frames. Check that it is plugged in, that no other "
            "program holds it, and on Linux that you are in the group `video`."
        )
        os.environ.setdefault("OPENCV_VIDEOIO_V4L_SELECT_TIMEOUT", "2")

    def frames(self) -> Iterator[tuple[Frame, float] | None]:
        """Each frame with its lag in seconds. Ends by raising the reason."""
        if isinstance(self._device, str):
            capture = cv2.VideoCapture(name_for_opencv(self._device), cv2.CAP_V4L2)
        else:
            capture = cv2.VideoCapture(self._device, cv2.CAP_ANY)
        try:
            while (frame := capture.read()[1]) is not None:
                yield np.asarray(frame, np.uint8), 0.0
        finally:
            capture.release()
        raise PilotfishError(self.no_frames)


class Stream:
    """`cleanup` is given what must be undone when the camera is closed."""

    def __init__(self, url: str, cleanup: ExitStack) -> None:
        self._name = without_secrets(url)
        try:
            parts = urlsplit(url)
            port = parts.port
        except ValueError:
            raise PilotfishError(f"{self._name} has no valid host and port.") from None
        if parts.scheme not in STREAM_SCHEMES:
            raise PilotfishError(
                f"{self._name} is not a kind of stream that pilotfish reads. "
                f"Use one of {', '.join(f'{scheme}://' for scheme in STREAM_SCHEMES)}, or a path."
            )
        self._target = parts.scheme + url[len(parts.scheme) :]
        self._has_timestamps = not parts.scheme.startswith("http")
        advice = "Check the address, and that the camera is streaming."
        options = f"{_SHORT_PROBE}|rtsp_flags;prefer_tcp"
        if parts.scheme in ("udp", "rtp"):
            if not port:
                raise PilotfishError(f"{self._name} needs a port, as in udp://0.0.0.0:5600.")
            # FFmpeg reads bare RTP only through a description of the stream.
            host = (parts.hostname or "0.0.0.0").replace("localhost", "127.0.0.1")
            folder = cleanup.enter_context(tempfile.TemporaryDirectory(ignore_cleanup_errors=True))
            self._target = str(Path(folder, "camera.sdp"))
            Path(self._target).write_text(_SDP.format(host=host, port=port))
            options = f"{_SHORT_PROBE}|protocol_whitelist;file,rtp,udp|buffer_size;2000000"
            options += "|localaddr;127.0.0.1" if host == "127.0.0.1" else ""
            advice = (
                "Check that the vehicle sends H.264 to this computer and port, and that no other "
                f"program, such as QGroundControl, holds port {port} or {port + 1}."
            )
        self.no_frames = f"No frames come from {self._name}. {advice}"
        # OpenCV takes FFmpeg's options from the environment alone. The user's own come last.
        own = os.environ.get(_OPTIONS_VARIABLE)
        os.environ[_OPTIONS_VARIABLE] = f"{options}|{own}" if own else options
        cleanup.callback(_restore_options, own)

    def frames(self) -> Iterator[tuple[Frame, float] | None]:
        """Each frame with its lag in seconds, or None while waiting. Ends by raising the reason."""
        settings = [cv2.CAP_PROP_N_THREADS, 1]  # Each further decoding thread holds back a frame.
        settings += [cv2.CAP_PROP_OPEN_TIMEOUT_MSEC, round(1000 * OPEN_TIMEOUT_S)]
        settings += [cv2.CAP_PROP_READ_TIMEOUT_MSEC, round(1000 * READ_TIMEOUT_S)]
        capture = cv2.VideoCapture(name_for_opencv(self._target), cv2.CAP_FFMPEG, settings)
        try:
            if capture.get(cv2.CAP_PROP_FRAME_COUNT) > 1:
                raise PilotfishError(
                    f"{self._name} is a recording, not a live stream. Save it and give its path."
                )
            yield from self._read(capture)
        finally:
            capture.release()
        raise PilotfishError(self.no_frames)

    def _read(self, capture: cv2.VideoCapture) -> Iterator[tuple[Frame, float] | None]:
        lag = Lag()
        patient_until_s = time.monotonic() + FIRST_FRAME_S
        while capture.isOpened():
            asked_at_s = time.monotonic()
            frame = capture.read()[1]
            now_s = time.monotonic()
            # A read that timed out can still return a frame: an old one, flushed from the decoder.
            if now_s - asked_at_s >= READ_TIMEOUT_S:
                if now_s > patient_until_s:
                    return
                yield None
                continue
            if frame is None:
                return
            patient_until_s = -math.inf
            stamp_s = capture.get(cv2.CAP_PROP_POS_MSEC) / 1000
            lag_s = lag.of(stamp_s, now_s) if self._has_timestamps else 0.0
            if lag_s > MAX_LAG_S:
                raise PilotfishError(
                    f"{self._name} has fallen {lag_s:.0f} s behind. Lower its size or frame rate."
                )
            yield np.asarray(frame, np.uint8), lag_s


class Lag:
    """How much later than the promptest frame a frame comes, by the sender's timestamps.

    FFmpeg never skips, so a slow decoder or link gives a steady flow of ever older frames.
    """

    def __init__(self) -> None:
        self._least_s = self._last_stamp_s = math.inf

    def of(self, stamp_s: float, now_s: float) -> float:
        if stamp_s <= self._last_stamp_s:  # Stamps start afresh after the first few frames.
            self._least_s = math.inf
        self._last_stamp_s = stamp_s
        delay_s = now_s * (1 - CLOCK_DRIFT) - stamp_s
        self._least_s = min(self._least_s, delay_s)
        return delay_s - self._least_s


def _restore_options(own: str | None) -> None:
    os.environ.pop(_OPTIONS_VARIABLE, None)
    if own is not None:
        os.environ[_OPTIONS_VARIABLE] = own
