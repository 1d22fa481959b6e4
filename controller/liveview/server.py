"""The live view's web server. It answers GET for four fixed paths, and only to this computer."""

import socket
import threading
from collections.abc import Callable
from contextlib import suppress
from http import HTTPStatus
from pathlib import Path
from typing import Any

from ...firmware_bridge.errors import PilotfishError
from ..util.loopback import LoopbackHandler, LoopbackServer

FILES = {
    "/": ("liveview.html", "text/html; charset=utf-8"),
    "/liveview.js": ("liveview.js", "text/javascript; charset=utf-8"),
    "/page.css": ("page.css", "text/css; charset=utf-8"),
}
HEADERS = {
    "Cache-Control": "no-store",
    "X-Content-Type-Options": "nosniff",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Content-Security-Policy": "default-src 'self'; img-src data:; "
    "style-src 'self' 'unsafe-inline'; frame-ancestors 'none'",
}
MAX_CONNECTIONS = 16
MIN_REQUEST_GAP_S = 0.05
"""Over all browsers together, which bounds the time that they take from the loop."""


class PageServer(LoopbackServer):
    def __init__(self, port: int, snapshot: Callable[[], bytes]) -> None:
        self.snapshot = snapshot
        self.files = {
            path: (Path(__file__).with_name(name).read_bytes(), kind)
            for path, (name, kind) in FILES.items()
        }
        self.stopping = threading.Event()
        self.turn = threading.Lock()
        self._connections: set[Any] = set()
        try:
            super().__init__(port, _Handler)
        except OSError as error:
            raise PilotfishError(
                f"Cannot serve the live view on port {port}: {error.strerror}. "
                "End the program that uses it, or choose another port."
            ) from error
        self.start(poll_s=0.2)

    def stop(self) -> None:
        self.stopping.set()
        super().stop()
        for connection in self._connections.copy():
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)

    def verify_request(self, request: Any, client_address: Any) -> bool:
        self._connections.add(request)
        return len(self._connections) <= MAX_CONNECTIONS

    def shutdown_request(self, request: Any) -> None:
        self._connections.discard(request)
        super().shutdown_request(request)


class _Handler(LoopbackHandler):
    server: PageServer
    protocol_version = "HTTP/1.1"

    def parse_request(self) -> bool:
        with self.server.turn:
            self.server.stopping.wait(MIN_REQUEST_GAP_S)
        return super().parse_request()

    def answer(self) -> None:
        path = self.path.partition("?")[0]
        if path == "/now.json":
            self._send(self.server.snapshot(), "application/json")
        elif path in self.server.files:
            self._send(*self.server.files[path])
        else:
            self.send_error(HTTPStatus.NOT_FOUND)

    def _send(self, body: bytes, kind: str) -> None:
        self.send_response(HTTPStatus.OK)
        for name, value in (HEADERS | {"Content-Type": kind, "Content-Length": len(body)}).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)
