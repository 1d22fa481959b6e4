"""Frames as an MJPEG stream on loopback, which OpenCV and browsers read as a network camera."""

import contextlib
import threading
from collections.abc import Iterator
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, Self

import cv2

from ...controller.util.arrays import Frame

JPEG_QUALITY = 90
STALLED_CLIENT_S = 5.0
_PART = b"Content-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n%b\r\n--frame\r\n"


class MjpegServer:
    """Each client gets the newest frame, so a slow one skips frames and holds up nobody."""

    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._jpeg = b""
        self._closed = False
        jpegs = self._jpegs

        class Handler(BaseHTTPRequestHandler):
            timeout = STALLED_CLIENT_S
            disable_nagle_algorithm = True

            def handle(self) -> None:
                with contextlib.suppress(OSError):  # The client has gone.
                    super().handle()

            def do_GET(self) -> None:
                if self.headers["Host"] not in hosts:
                    self.send_error(HTTPStatus.FORBIDDEN)
                    return
                self.send_response(HTTPStatus.OK)
                self.send_header("Content-Type", "multipart/x-mixed-replace; boundary=frame")
                self.end_headers()
                self.wfile.write(b"--frame\r\n")
                for jpeg in jpegs():
                    self.wfile.write(_PART % (len(jpeg), jpeg))

            def log_message(self, format: str, *args: Any) -> None:
                """Standard error belongs to the command."""

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        hosts = [f"{name}:{self._server.server_port}" for name in ("127.0.0.1", "localhost")]
        self.url = f"http://{hosts[0]}/camera.mjpg"

    def __enter__(self) -> Self:
        threading.Thread(target=self._server.serve_forever, args=(0.05,), daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify_all()
        self._server.shutdown()
        self._server.server_close()

    def publish(self, frame: Frame) -> None:
        jpeg = cv2.imencode(".jpg", frame, [cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY])[1].tobytes()
        with self._changed:
            self._jpeg = jpeg
            self._changed.notify_all()

    def _jpegs(self) -> Iterator[bytes]:
        sent = b""
        while True:
            with self._changed:
                while self._jpeg is sent and not self._closed:
                    self._changed.wait()
                if self._closed:
                    return
                sent = self._jpeg
            yield sent
