"""Frames as an MJPEG stream on loopback, which OpenCV and browsers read as a network camera."""

import threading
from collections.abc import Iterator
from http import HTTPStatus
from typing import Self

import cv2

from ...controller.util.arrays import Frame
from ...controller.util.loopback import LoopbackHandler, LoopbackServer

JPEG_QUALITY = 90
_PART = b"Content-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n%b\r\n--frame\r\n"


class MjpegServer:
    """Each client gets the newest frame, so a slow one skips frames and holds up nobody."""

    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._jpeg = b""
        self._closed = False
        jpegs = self._jpegs

        class Handler(LoopbackHandler):
            def answer(self) -> None:
                self.send_response(HTTPStatus.OK)
                self.send_header("Content-Type", "multipart/x-mixed-replace; boundary=frame")
                self.end_headers()
                self.wfile.write(b"--frame\r\n")
                for jpeg in jpegs():
                    self.wfile.write(_PART % (len(jpeg), jpeg))

        self._server = LoopbackServer(0, Handler)
        self.url = f"{self._server.url}camera.mjpg"

    def __enter__(self) -> Self:
        self._server.start(poll_s=0.05)
        return self

    def __exit__(self, *_: object) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify_all()
        self._server.stop()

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
