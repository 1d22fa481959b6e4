"""Reads the .tlog files that ground stations record: each MAVLink frame after an 8-byte time."""

import os
from collections.abc import Iterator
from itertools import chain
from typing import BinaryIO

from ..errors import PilotfishError
from .wire import Message, decode, frame_length

MAX_GAP_BYTES = 256 * 1024
"""A file that goes this far without one good frame is no telemetry log, or is past saving."""

_STAMP_BYTES = 8
_LONGEST_RECORD = _STAMP_BYTES + 280
_CHUNK_BYTES = 64 * 1024
_LATEST_STAMP_US = 2**52
"""In the year 2112."""


def read_tlog(path: str | os.PathLike[str]) -> Iterator[tuple[float, Message]]:
    """(Unix seconds, message) for every sender, in constant memory. Damaged frames are skipped."""
    try:
        with open(path, "rb") as file:
            yield from _records(file, os.fspath(path))
    except OSError as error:
        raise PilotfishError(f"Cannot read {path}: {error.strerror}. Check the path.") from None


def _records(file: BinaryIO, name: str) -> Iterator[tuple[float, Message]]:
    data = b""
    position = gap_bytes = 0
    found_any = False
    while gap_bytes <= MAX_GAP_BYTES:
        if len(data) - position < _LONGEST_RECORD:
            data, position = data[position:] + file.read(_CHUNK_BYTES), 0
        start = position + _STAMP_BYTES
        if len(data) < start + 3:
            break
        stamp_us = int.from_bytes(data[position:start], "big")
        if data[start] in b"\xfd\xfe" and stamp_us < _LATEST_STAMP_US:
            end = start + frame_length(data[start : start + 3])
            if message := decode(data[start:end]):
                yield stamp_us / 1e6, message
                position, gap_bytes, found_any = end, 0, True
                continue
        position += 1
        gap_bytes += 1
    if not found_any:
        raise PilotfishError(
            f"{name} holds no MAVLink frames. Expected a ground station's .tlog, such as those in "
            "QGroundControl's Telemetry folder; the autopilot's own .bin log is another format."
        )
    # A power cut can leave a file with zeros for its tail, and then nothing is being missed.
    rest = chain([data[position:]], iter(lambda: file.read(_CHUNK_BYTES), b""))
    if gap_bytes > MAX_GAP_BYTES and any(chunk.strip(b"\0") for chunk in rest):
        raise PilotfishError(
            f"{name} is damaged: over {MAX_GAP_BYTES // 1024} KB in a row hold no MAVLink frame. "
            "Copy it again from the ground station."
        )
