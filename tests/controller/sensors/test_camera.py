import contextlib
import functools
import http.server
import os
import socket
import subprocess
import threading
import time

import cv2
import numpy as np
import pytest

from pilotfish.controller import PilotfishError
from pilotfish.controller.sensors.camera.feed import CLOSE_TIMEOUT_S, open_camera
from pilotfish.controller.sensors.camera.live import Lag
from pilotfish.controller.sensors.camera.settings import Camera
from pilotfish.firmware_bridge.clock import RealClock
from pilotfish.tools.emulators.mjpeg import MjpegServer
from pilotfish.tools.plots.video import write_video
from tests.controller.sensors.rtsp_server import RtspServer
from tests.support import require_program, wait_for


class HandClock:
    t_s = 0.0

    def now_s(self):
        return self.t_s


def opened(source, clock=None):
    return open_camera(str(source), Camera(), clock or RealClock())


def grey(level):
    return np.full((48, 64, 3), level, np.uint8)


def shows(camera, level):
    reading = camera.newest()
    return reading is not None and abs(reading.value.mean() - level) < 8


def free_udp_port():
    """RTP takes the next port too."""
    while True:
        with socket.socket(type=socket.SOCK_DGRAM) as rtp, socket.socket(type=rtp.type) as rtcp:
            rtp.bind(("127.0.0.1", 0))
            port = rtp.getsockname()[1]
            with contextlib.suppress(OSError):
                rtcp.bind(("127.0.0.1", port + 1))
                return port


@contextlib.contextmanager
def sending_h264(port, colour):
    """RTP with payload type 96 and headers in the stream, as BlueOS sends it."""
    arguments = (
        f"-nostdin -v error -re -f lavfi -i color={colour}:size=160x120:rate=30 -c:v libx264 "
        "-preset ultrafast -tune zerolatency -x264-params keyint=10:repeat-headers=1 "
        f"-rtpflags skip_rtcp -payload_type 96 -f rtp rtp://127.0.0.1:{port}?localaddr=127.0.0.1"
    )
    command = [require_program("ffmpeg"), *arguments.split()]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as sender:
        try:
            yield
        finally:
            sender.kill()


@pytest.mark.parametrize("kind", ["folder", "video"])
def test_a_recording_plays_at_its_own_rate_and_ends(tmp_path, kind):
    source, period_s, clock = tmp_path, 0.1, HandClock()
    if kind == "video":
        source, period_s = tmp_path / "dive.AVI", 0.5
        write_video(source, map(grey, (40, 80, 120, 160)), 2)
    for number, level in ((1, 40), (2, 80), (9, 120), (10, 160)):
        cv2.imwrite(str(tmp_path / f"frame{number}.PNG"), grey(level))
    with opened(source, clock) as camera:
        assert camera.is_recording
        wait_for(lambda: shows(camera, 40))
        clock.t_s = 2.5 * period_s
        wait_for(lambda: shows(camera, 120))
        time.sleep(0.05)
        assert camera.newest()[1:] == (clock.t_s, 3)
        assert not camera.ended
        wait_for(lambda: camera.ended, meanwhile=lambda: setattr(clock, "t_s", clock.t_s + 1))
        assert shows(camera, 160)


def test_one_picture_is_shown_again_and_again():
    cv2.imwrite("still.jpg", grey(90))
    with opened("still.jpg") as camera:
        wait_for(lambda: shows(camera, 90) and camera.newest().sequence > 2)
        assert camera.is_recording and not camera.ended


def test_a_damaged_picture_in_a_folder_is_named(tmp_path):
    (tmp_path / "broken.png").write_text("no picture")
    with opened(tmp_path) as camera:
        wait_for(lambda: camera.newest() or camera.problem)
        assert "broken.png" in camera.problem


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("missing.mp4", "no camera or file"),
        ("", "no camera or file"),
        ("notes.mp4", "not a picture or a video"),
        (".", "holds no file"),
        ("file://notes.mp4", "not a kind of stream"),
        ("udp://127.0.0.1", "needs a port"),
        ("rtsp://pilot:secret@127.0.0.1:port/", "no valid host and port"),
    ],
)
def test_a_bad_source_is_refused_at_once(tmp_path, source, message):
    (tmp_path / "notes.mp4").write_text("no video")
    with pytest.raises(PilotfishError, match=message) as refusal:
        opened(source)
    assert "secret" not in str(refusal.value)


def test_a_stream_gives_its_newest_frame_and_closes_in_bounded_time():
    with MjpegServer() as server:
        camera = opened(server.url)
        assert not camera.is_recording
        assert camera.newest() is None
        assert server.url.rpartition("/")[0] in camera.problem
        for level in (50, 200):
            publish = functools.partial(server.publish, grey(level))
            wait_for(functools.partial(shows, camera, level), meanwhile=publish)
        assert camera.problem is None
        start_s = time.monotonic()
        camera.close()
        assert time.monotonic() - start_s < CLOSE_TIMEOUT_S + 5
    assert "OPENCV_FFMPEG_CAPTURE_OPTIONS" not in os.environ


def test_a_video_file_behind_a_url_never_passes_for_a_live_camera(tmp_path):
    write_video("dive.mkv", [grey(90)] * 20, 10)
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        with opened(f"http://127.0.0.1:{server.server_port}/dive.mkv") as camera:
            wait_for(lambda: camera.newest() or "recording" in (camera.problem or ""))
            assert camera.newest() is None
        server.shutdown()


def test_rtp_needs_only_its_url_and_comes_back_after_the_sender_dies():
    port = free_udp_port()
    with opened(f"udp://127.0.0.1:{port}") as camera:
        with sending_h264(port, "white"):
            wait_for(lambda: shows(camera, 255))
        wait_for(lambda: camera.problem)
        assert RealClock().now_s() - camera.newest().arrived_at_s > 0.9
        with sending_h264(port, "black"):
            wait_for(lambda: shows(camera, 0))


def test_rtsp_needs_only_its_url():
    with RtspServer() as server, sending_h264(server.rtp_port, "white"):
        with opened(server.url) as camera:
            wait_for(lambda: shows(camera, 255) and camera.newest().sequence > 10)
        assert not camera.is_recording


def test_a_stream_that_falls_behind_shows_its_lag():
    lag = Lag()
    # The first stamps are FFmpeg's own. Then frames 0.1 s apart take 0.15 s each to decode.
    arrivals = [(3.6, 50.0), *((0.1 * index, 50 + 0.15 * index) for index in range(11))]
    lags_s = [lag.of(*arrival) for arrival in arrivals]
    assert lags_s[:2] == [0, 0]
    assert lags_s[-1] == pytest.approx(0.5, abs=0.01)
