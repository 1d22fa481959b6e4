"""A log's framing: msgpack arrays of a signature, a version, a length, a record and a CRC-32.

Each block stands alone, so a reader finds its way again after damage by the next signature.
"""

import struct
import zlib
from collections.abc import Iterator
from typing import Any, BinaryIO, NamedTuple

import msgpack

from .signature import MAGIC

FORMAT_VERSION = 1
MAX_BLOCK_BYTES = 16 * 1024 * 1024
_HEAD = struct.Struct(">BBI")
"""After the magic: the version, then the record's length as a msgpack uint32."""
_TAIL = struct.Struct(">BI")
_UINT32 = 0xCE


class Block(NamedTuple):
    offset: int
    size: int
    version: int
    packed_record: bytes


def seal(record: dict[str, Any], version: int = FORMAT_VERSION) -> bytes:
    packed: bytes = msgpack.packb(record, default=_as_plain, unicode_errors="replace")
    checked = _HEAD.pack(version, _UINT32, len(packed)) + packed
    return MAGIC + checked + _TAIL.pack(_UINT32, zlib.crc32(checked))


def scan(
    file: BinaryIO, give_up_after_bytes: int | None = None, read_bytes: int = 1024 * 1024
) -> Iterator[Block]:
    """Every intact block from the file's position on, in bounded memory and linear time."""
    offset, pending = file.tell(), b""
    while True:
        data = file.read(read_bytes)
        pending += data
        start = pending.find(MAGIC)
        while start >= 0:
            following = pending.find(MAGIC, start + len(MAGIC))
            end = len(pending) if following < 0 else following
            if block := _open(memoryview(pending)[start + len(MAGIC) : end], offset + start):
                give_up_after_bytes = None
                yield block
            elif following < 0 and end - start <= MAX_BLOCK_BYTES:
                break  # The rest of it may be in the next read.
            start = following
        used = start if start >= 0 else max(len(pending) - len(MAGIC) + 1, 0)
        offset, pending = offset + used, pending[used:]
        if not data or (give_up_after_bytes is not None and offset > give_up_after_bytes):
            return


def _open(data: memoryview, offset: int) -> Block | None:
    if len(data) < _HEAD.size:
        return None
    version, _, length = _HEAD.unpack_from(data)
    end = _HEAD.size + length
    if len(data) < end + _TAIL.size:
        return None
    if _TAIL.unpack_from(data, end) != (_UINT32, zlib.crc32(data[:end])):
        return None
    return Block(offset, len(MAGIC) + end + _TAIL.size, version, bytes(data[_HEAD.size : end]))


def _as_plain(value: Any) -> Any:
    """numpy's numbers and arrays; anything else, such as a path, as its text."""
    return value.tolist() if hasattr(value, "tolist") else str(value)
