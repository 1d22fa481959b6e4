"""One request and its answer, each of any length, carried exactly once over a noisy byte stream.

The server only ever replies: one frame for each frame that reaches it whole. A stream keeps its
order, so a reply to a later frame proves that earlier, unanswered ones were lost. The client
therefore resends at once and needs to know neither the line's speed nor its delay.
docs/flashing.md gives the frames.
"""

import os
import struct
import zlib
from collections import deque
from collections.abc import Callable, Sequence
from enum import IntEnum

from ..clock import Clock, RealClock
from ..errors import LinkError
from ..framing import FrameReader, encode_frame
from ..link import Port

PROTOCOL_VERSION = 1
GREETING_MARK = bytes(3) + b"S\rD,0,0\r"
"""What a server listens for. No frames hold three zeros in a row."""
GREETING = b"\x80" + bytes(32) + GREETING_MARK
"""All that is sent until a server answers, because the far end may be a motor controller.

0x80 is no command anywhere, and makes a Maestro drop a half-sent target rather than complete it.
An e-puck cannot be made to drop one: the zeros complete it, and the text then stops the wheels.
"""
CHUNK_BYTES = 128
"""With one byte in 1,000 corrupted, seven frames in eight arrive."""
MAX_FRAME_BYTES = 512
MAX_MESSAGE_BYTES = 5 * 1024 * 1024
SERIAL_WINDOW = 16
"""Frames in flight. These fit a serial driver's 4 KB buffer."""
GREETING_PERIOD_S = 0.3
FIRST_PROBE_S, LAST_PROBE_S = 0.1, 1.0
STALL_LIMIT_S = 20.0

HEADER = struct.Struct("<BHI")
"""Kind, serial number, and a size or a chunk's number."""

ChunkProgress = Callable[[int, int], None]
"""Told the chunks confirmed so far, and how many there are."""


class FrameKind(IntEnum):
    BEGIN = 0x01
    PUT = 0x02
    END = 0x03
    GET = 0x04
    PROBE = 0x05
    HELLO = 0x41
    OK = 0x42
    REFUSED = 0x43


class NoAnswerError(LinkError):
    """Nothing answered the greeting."""


def make_frame(kind: FrameKind, serial: int, number: int = 0, data: bytes = b"") -> bytes:
    return encode_frame(HEADER.pack(kind, serial, number) + data)


def read_frames(reader: FrameReader, data: bytes) -> list[tuple[int, int, int, bytes]]:
    """Kind, serial number, number and data of each whole frame."""
    frames = []
    for payload in reader.feed(data):
        if len(payload) >= HEADER.size:
            kind, serial, number = HEADER.unpack_from(payload)
            frames.append((kind, serial, number, payload[HEADER.size :]))
    return frames


def inflate(packed: bytes) -> bytes:
    """Raises `zlib.error` unless it is one whole message within the limit."""
    inflater = zlib.decompressobj()
    message = inflater.decompress(packed, MAX_MESSAGE_BYTES)
    if not inflater.eof:
        raise zlib.error(f"it is incomplete, or unpacks to over {MAX_MESSAGE_BYTES:,} bytes")
    return message


def count_chunks(n_bytes: int) -> int:
    return -(-n_bytes // CHUNK_BYTES)


def chunk_of(data: bytes, number: int) -> bytes:
    return data[number * CHUNK_BYTES : (number + 1) * CHUNK_BYTES]


class Client:
    """Made by a successful greeting, so nothing else can be sent to what is not a server."""

    def __init__(
        self, port: Port, wait_s: float, window: int = SERIAL_WINDOW, clock: Clock | None = None
    ) -> None:
        self._port = port
        self._window = window
        self._now_s = (clock or RealClock()).now_s
        self._reader = FrameReader(MAX_FRAME_BYTES)
        # A random start, so that late replies to an earlier client are not taken for ours.
        self._serial = int.from_bytes(os.urandom(2))
        self._greet(wait_s)

    def call(self, request: bytes, progress: ChunkProgress | None = None) -> bytes:
        packed = zlib.compress(request)
        self._deliver([(FrameKind.BEGIN, len(packed), b"")])
        numbers = range(count_chunks(len(packed)))
        self._deliver([(FrameKind.PUT, n, chunk_of(packed, n)) for n in numbers], progress)
        [(size, first)] = self._deliver([(FrameKind.END, 0, b"")])
        numbers = range(1, count_chunks(min(size, MAX_MESSAGE_BYTES)))
        rest = self._deliver([(FrameKind.GET, n, b"") for n in numbers])
        try:
            return inflate(first + b"".join(chunk for _, chunk in rest))
        except zlib.error as error:
            raise LinkError(f"The receiver's answer is unreadable: {error}. Try again.") from None

    def _greet(self, wait_s: float) -> None:
        greet_at_s = self._now_s()
        give_up_at_s = greet_at_s + wait_s
        while (now_s := self._now_s()) < give_up_at_s:
            if now_s >= greet_at_s:
                self._port.write(GREETING)
                greet_at_s = now_s + GREETING_PERIOD_S
            data = self._port.read(greet_at_s - now_s)
            for kind, _, version, _ in read_frames(self._reader, data):
                if kind == FrameKind.HELLO and version == PROTOCOL_VERSION:
                    return
                if kind == FrameKind.HELLO:
                    raise LinkError(
                        f"The receiver speaks version {version} of the flash protocol, and this "
                        f"pilotfish version {PROTOCOL_VERSION}. Upgrade the older of the two."
                    )
        raise NoAnswerError("Nothing answered the greeting.")

    def _deliver(
        self, frames: Sequence[tuple[FrameKind, int, bytes]], progress: ChunkProgress | None = None
    ) -> list[tuple[int, bytes]]:
        """Send each until it is answered. Returns the number and the data of each reply."""
        replies: dict[int, tuple[int, bytes]] = {}
        unsent = deque(range(len(frames)))
        in_flight: dict[int, int | None] = {}  # Serial to index, oldest first. None: a probe.
        patience_s = FIRST_PROBE_S
        progress_at_s = active_at_s = self._now_s()
        while len(replies) < len(frames):
            while unsent and len(in_flight) < self._window:
                index = unsent.popleft()
                in_flight[self._send(*frames[index])] = index
            data = self._port.read(FIRST_PROBE_S / 2)
            now_s = self._now_s()
            for kind, serial, number, content in read_frames(self._reader, data):
                if kind not in (FrameKind.OK, FrameKind.REFUSED) or serial not in in_flight:
                    continue
                if kind == FrameKind.REFUSED:
                    raise LinkError(f"The receiver refused: {content.decode(errors='replace')}")
                while (oldest := next(iter(in_flight))) != serial:
                    if (lost := in_flight.pop(oldest)) is not None:
                        unsent.append(lost)
                active_at_s = now_s
                if (answered := in_flight.pop(serial)) is not None:
                    replies[answered] = number, content
                    progress_at_s, patience_s = now_s, FIRST_PROBE_S
                    if progress:
                        progress(len(replies), len(frames))
            if now_s - progress_at_s > STALL_LIMIT_S:
                raise LinkError(
                    f"Nothing got through to the receiver for {STALL_LIMIT_S:g} s. Its store holds "
                    "the old policy or the new one, whole. Check the cable, and try again."
                )
            if now_s - active_at_s >= patience_s:
                in_flight[self._send(FrameKind.PROBE, 0, b"")] = None
                active_at_s, patience_s = now_s, min(1.5 * patience_s, LAST_PROBE_S)
        return [replies[index] for index in range(len(frames))]

    def _send(self, kind: FrameKind, number: int, data: bytes) -> int:
        self._serial = (self._serial + 1) % 2**16
        self._port.write(make_frame(kind, self._serial, number, data))
        return self._serial
