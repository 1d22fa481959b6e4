"""An HTTP server that answers GET, and only to this computer."""

import re
import socket
import threading
from contextlib import suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer
from typing import Any

OWN_HOST = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:\d{1,5})?", re.IGNORECASE)
"""Any port, since an ssh tunnel may end on another. A foreign name means DNS rebinding."""
STALLED_S = 5.0


class LoopbackHandler(BaseHTTPRequestHandler):
    timeout = STALLED_S
    disable_nagle_algorithm = True

    def answer(self) -> None:
        """Reply to a GET whose Host is this computer."""
        raise NotImplementedError

    def handle(self) -> None:
        with suppress(OSError):  # A closed tab or a broken tunnel is no news.
            super().handle()

    def do_GET(self) -> None:
        if OWN_HOST.fullmatch(",".join(self.headers.get_all("Host", []))):
            self.answer()
        else:
            self.send_error(HTTPStatus.FORBIDDEN, "Open this page as 127.0.0.1 or localhost")

    def log_message(self, format: str, *args: Any) -> None:
        """Prints nothing, since the terminal belongs to the command."""


class LoopbackServer(ThreadingTCPServer):
    daemon_threads = True
    block_on_close = False
    # On Windows this option would let a second run share the port.
    allow_reuse_address = not hasattr(socket, "SO_EXCLUSIVEADDRUSE")

    def __init__(self, port: int, handler: type[LoopbackHandler]) -> None:
        super().__init__(("127.0.0.1", port), handler)
        self.url = f"http://127.0.0.1:{self.server_address[1]}/"

    def start(self, poll_s: float) -> None:
        """Serve from a thread, which notices `stop` within `poll_s`."""
        threading.Thread(target=self.serve_forever, args=(poll_s,), daemon=True).start()

    def stop(self) -> None:
        self.shutdown()
        self.server_close()
