"""A port that is a UDP or TCP socket. pyserial has no UDP, and its TCP sleeps when closed."""

import contextlib
import errno
import select
import socket
import sys
import time
from typing import Any
from urllib.parse import urlsplit

from ..errors import PortError
from ..link import Bytes, Peer
from . import claim as port_claim

CONNECT_TIMEOUT_S = 3.0
MAX_PACKET_BYTES = 1 << 16
MAX_PACKETS_A_READ = 256
PEER_GONE_S = 0.5
"""After this much silence, a listener follows its peer to another port of the same host."""

# Without slashes the spelling is pymavlink's, in which plain udp listens.
_MODES = {
    "socket://": "tcp",
    "tcp://": "tcp",
    "tcp:": "tcp",
    "udp://": "send",
    "udpout://": "send",
    "udpout:": "send",
    "udpin://": "listen",
    "udpin:": "listen",
    "udp:": "listen",
}


def parse_address(url: str) -> tuple[str, str, int]:
    """The mode (tcp, send or listen), the host and the port number."""
    prefix = next((prefix for prefix in _MODES if url.lower().startswith(prefix)), None)
    if prefix:
        with contextlib.suppress(ValueError):
            address = urlsplit("//" + url[len(prefix) :])
            host = address.hostname or ("0.0.0.0" if _MODES[prefix] == "listen" else None)
            if host and address.port:
                return _MODES[prefix], host, address.port
    raise PortError(
        f"{url} is not an address that pilotfish can open. Write tcp://HOST:PORT, "
        "udp://HOST:PORT to send first, or udpin://0.0.0.0:PORT to listen."
    )


class Listener:
    """An unconnected UDP socket that answers whoever spoke first, even if that program restarts."""

    def __init__(self, listening: socket.socket) -> None:
        self._socket = listening
        self.peer: Peer | None = None
        self._heard_at_s = 0.0

    def send(self, data: Bytes) -> None:
        if self.peer is not None:  # It has nobody to answer until it is spoken to.
            self._socket.sendto(data, self.peer)

    def receive(self) -> bytes:
        """One packet. Empty if it is a stranger's."""
        packet, sender = self._socket.recvfrom(MAX_PACKET_BYTES)
        now_s = time.monotonic()
        if self.peer not in (None, sender):
            is_same_host = self.peer is not None and self.peer[0] == sender[0]
            if not is_same_host or now_s - self._heard_at_s < PEER_GONE_S:
                return b""
        self.peer, self._heard_at_s = sender, now_s
        return packet


class NetworkPort:
    def __init__(self, url: str, write_timeout_s: float) -> None:
        self._url = url
        self._write_timeout_s = write_timeout_s
        self._mode, self._host, self._number = parse_address(url)
        self._listener: Listener | None = None
        self._held = contextlib.ExitStack()
        self.reopen()

    @property
    def peer(self) -> Peer | None:
        return self._listener.peer if self._listener else None

    def write(self, data: Bytes) -> None:
        try:
            if self._mode == "send":
                # A UDP server that is not up is silence. Its refusal would fail this next packet.
                self._socket.getsockopt(socket.SOL_SOCKET, socket.SO_ERROR)
            (self._listener.send if self._listener else self._socket.sendall)(data)
        except TimeoutError:
            raise PortError(
                f"{self._url} is full: it took no bytes for {self._write_timeout_s} s. "
                "Check the network and the program at the other end."
            ) from None
        except OSError as error:
            raise self._lost(error) from None

    def read(self, timeout_s: float) -> bytes:
        packets: list[bytes] = []
        deadline_s = time.monotonic() + timeout_s
        try:
            while len(packets) < MAX_PACKETS_A_READ and self._ready(0 if packets else deadline_s):
                try:
                    packet = self._receive()
                except ConnectionError:
                    if self._mode != "tcp":
                        continue
                    raise
                if not packet and self._mode == "tcp":
                    if packets:
                        break
                    raise ConnectionResetError("closed at the other end")
                packets.append(packet)
        except (OSError, ValueError) as error:
            raise self._lost(error) from None
        return b"".join(packets)

    def reopen(self) -> None:
        self.close()
        kind = socket.SOCK_STREAM if self._mode == "tcp" else socket.SOCK_DGRAM
        try:
            # IPv4 first: vehicles and emulators listen there, and "localhost" names both.
            family, *_, address = min(socket.getaddrinfo(self._host, self._number, type=kind))
            self.claim_path = port_claim.claim_path(f"{self._mode} {address}")
            port_claim.take(self.claim_path, lambda: self._open(family, kind, address))
        except (OSError, UnicodeError) as error:
            self.close()
            raise PortError(self._why_not_opened(error)) from None

    def fileno(self) -> int | None:
        descriptor = self._socket.fileno()
        return None if descriptor < 0 or sys.platform == "win32" else descriptor

    def close(self) -> None:
        self._held.close()

    def _open(self, family: int, kind: int, address: tuple[Any, ...]) -> None:
        self.close()
        port_claim.lock(self.claim_path, self._held)
        self._socket = self._held.enter_context(socket.socket(family, kind))
        if self._mode == "listen":
            self._socket.bind(address)
            self._listener = Listener(self._socket)
        else:
            self._socket.settimeout(CONNECT_TIMEOUT_S)
            self._socket.connect(address)
        if self._mode == "tcp":
            self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._socket.settimeout(self._write_timeout_s)

    def _receive(self) -> bytes:
        return self._listener.receive() if self._listener else self._socket.recv(MAX_PACKET_BYTES)

    def _ready(self, deadline_s: float) -> bool:
        return bool(select.select([self._socket], [], [], max(deadline_s - time.monotonic(), 0))[0])

    def _lost(self, error: Exception) -> PortError:
        if isinstance(error, ConnectionRefusedError):
            return PortError(self._why_not_opened(error))
        return PortError(
            f"{self._url} was unplugged or closed ({error}). Check the tether, the network and "
            "the program at the other end."
        )

    def _why_not_opened(self, error: Exception) -> str:
        code = getattr(error, "errno", None)
        if code in port_claim.BUSY_ERRORS:
            return (
                f"{self._url} is busy: another program has it, and two controllers cannot share "
                "a port. Close the other pilotfish. A ground station needs an endpoint of its own."
            )
        if code == errno.EADDRNOTAVAIL and self._mode == "listen":
            return (
                f"{self._url} listens, but {self._host} is not an address of this computer. Write "
                f"udpin://0.0.0.0:{self._number}, or udp://{self._host}:{self._number} "
                "to send first."
            )
        if isinstance(error, ConnectionRefusedError):
            return f"Nothing listens at {self._url}. Check the address, and start the other end."
        return f"{self._url} cannot be reached ({error}). Check the address and the network."
