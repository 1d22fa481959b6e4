"""The live view's web server. It answers GET for four fixed paths, and only to this computer."""

import re
import socket
import threading
from collections.abc import Callable
from contextlib import suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from socketserver import ThreadingTCPServer
from typing import Any

from ...firmware_bridge.errors import PilotfishError

FILES = {
    "/": ("liveview.html", "text/html; charset=utf-8"),
    "/liveview.js": ("liveview.js", "text/javascript; charset=utf-8"),
    "/page.css": ("page.css", "text/css; charset=utf-8"),
}
OWN_HOST = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:\d{1,5})?", re.IGNORECASE)
"""Any port, since an ssh tunnel may end on another. A foreign name means DNS rebinding."""
HEADERS = {
    "Cache-Control": "no-store",
    "X-Content-Type-Options": "nosniff",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Content-Security-Policy": "default-src 'self'; img-src data:; "
    "style-src 'self' 'unsafe-inline'; frame-ancestors 'none'",
}
MAX_CONNECTIONS = 16
STALLED_S = 5.0
MIN_REQUEST_GAP_S = 0.05
"""Over all browsers together, which bounds the time that they take from the loop."""


class PageServer(ThreadingTCPServer):
    daemon_threads = True
    block_on_close = False
    # On Windows this option would let a second run share the port.
    allow_reuse_address = not hasattr(socket, "SO_EXCLUSIVEADDRUSE")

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
            super().__init__(("127.0.0.1", port), _Handler)
        except OSError as error:
            raise PilotfishError(
                f"Cannot serve the live view on port {port}: {error.strerror}. "
                "End the program that uses it, or choose another port."
            ) from error
        self.url = f"http://127.0.0.1:{self.server_address[1]}/"
        threading.Thread(target=self.serve_forever, args=(0.2,), name="view", daemon=True).start()

    def stop(self) -> None:
        self.stopping.set()
        self.shutdown()
        self.server_close()
        for connection in self._connections.copy():
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)

    def verify_request(self, request: Any, client_address: Any) -> bool:
        self._connections.add(request)
        return len(self._connections) <= MAX_CONNECTIONS

    def shutdown_request(self, request: Any) -> None:
        self._connections.discard(request)
        super().shutdown_request(request)


class _Handler(BaseHTTPRequestHandler):
    server: PageServer
    protocol_version = "HTTP/1.1"
    timeout = STALLED_S
    disable_nagle_algorithm = True

    def handle(self) -> None:
        with suppress(OSError):  # A closed tab or a broken tunnel is no news.
            super().handle()

    def parse_request(self) -> bool:
        with self.server.turn:
            self.server.stopping.wait(MIN_REQUEST_GAP_S)
        return super().parse_request()

    def do_GET(self) -> None:
        path = self.path.partition("?")[0]
        if not OWN_HOST.fullmatch(",".join(self.headers.get_all("Host", []))):
            self.send_error(HTTPStatus.FORBIDDEN, "Open this page as 127.0.0.1 or localhost")
        elif path == "/now.json":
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

    def log_message(self, format: str, *args: Any) -> None:
        """The terminal belongs to the status line."""
