"""The far end of a real port: a pseudo-terminal, or a loopback socket where there is none."""

import os
import select
import socket
import sys
from contextlib import suppress
from typing import Protocol

READ_BYTES = 4096


class Endpoint(Protocol):
    url: str
    """What to give as --port."""

    def read(self, timeout_s: float) -> bytes: ...

    def write(self, data: bytes) -> None:
        """As on a wire, what nobody takes is lost."""

    def close(self) -> None: ...


class SocketEndpoint:
    """Serves one client at a time; the newest takes over."""

    def __init__(self, scheme: str = "socket") -> None:
        self._listener = socket.create_server(("127.0.0.1", 0))
        self._clients: list[socket.socket] = []
        self.url = f"{scheme}://127.0.0.1:{self._listener.getsockname()[1]}"

    def read(self, timeout_s: float) -> bytes:
        ready = select.select([*self._clients, self._listener], [], [], timeout_s)[0]
        if ready and ready[0] in self._clients:
            with suppress(OSError):
                if data := ready[0].recv(READ_BYTES):
                    return bytes(data)
        if ready:
            self._hang_up()
        if self._listener in ready:
            client = self._listener.accept()[0]
            client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
            client.setblocking(False)
            self._clients.append(client)
        return b""

    def write(self, data: bytes) -> None:
        for client in self._clients:
            with suppress(OSError):
                client.send(data)

    def close(self) -> None:
        self._hang_up()
        self._listener.close()

    def _hang_up(self) -> None:
        while self._clients:
            self._clients.pop().close()


class TerminalEndpoint:
    def __init__(self) -> None:
        import tty

        # Keeping the near end open too lets clients come and go without a hang-up.
        self._far, self._near = os.openpty()
        tty.setraw(self._near)
        os.set_blocking(self._far, False)
        self.url = os.ttyname(self._near)

    def read(self, timeout_s: float) -> bytes:
        ready = select.select([self._far], [], [], timeout_s)[0]
        return os.read(self._far, READ_BYTES) if ready else b""

    def write(self, data: bytes) -> None:
        with suppress(BlockingIOError):
            os.write(self._far, data)

    def close(self) -> None:
        os.close(self._far)
        os.close(self._near)


def serial_endpoint() -> Endpoint:
    return SocketEndpoint() if sys.platform == "win32" else TerminalEndpoint()
