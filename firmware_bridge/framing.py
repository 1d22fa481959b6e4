"""Checksummed frames on a byte stream: COBS between zero bytes, closed by a CRC-32."""

import zlib

from cobs import cobs

CRC_BYTES = 4


def encode_frame(payload: bytes) -> bytes:
    """The leading zero ends any noise or half-sent frame that came before."""
    checked = payload + zlib.crc32(payload).to_bytes(CRC_BYTES, "little")
    return b"\0" + bytes(cobs.encode(checked)) + b"\0"


class FrameReader:
    """Picks valid payloads out of a stream, and counts what it has to drop."""

    def __init__(self, max_frame_bytes: int) -> None:
        self._max_frame_bytes = max_frame_bytes
        self._unfinished = b""
        self.dropped = 0

    def feed(self, data: bytes) -> list[bytes]:
        *frames, unfinished = (self._unfinished + data).split(b"\0")
        self._unfinished = unfinished[-self._max_frame_bytes :]
        payloads = [_decode(frame) for frame in frames if frame]
        self.dropped += payloads.count(None)
        return [payload for payload in payloads if payload is not None]


def _decode(frame: bytes) -> bytes | None:
    try:
        checked = bytes(cobs.decode(frame))
    except cobs.DecodeError:
        return None
    payload, crc = checked[:-CRC_BYTES], checked[-CRC_BYTES:]
    return payload if payload and zlib.crc32(payload) == int.from_bytes(crc, "little") else None
