"""How pilotfish knows a result that it wrote itself: the only kind that it replaces unasked."""

import os
from pathlib import Path
from typing import NamedTuple

MARK = b"Written by pilotfish"
LOOKED_AT_BYTES = 1024


class Kind(NamedTuple):
    name: str
    sign: bytes
    """What every such file of ours holds, near its start or at its very end."""


POLICY = Kind("a policy", b"\x94\xb0pilotfish-policy")
C_HEADER = Kind("a C header", b"/* A pilotfish policy as C99")
ONNX_MODEL = Kind("an ONNX model", b"\x12\x09pilotfish")
REPORT = Kind("a report", b"<title>pilotfish report")
LOG_TABLE = Kind("a log's table", b"t_s,tick,phase,status,driving,restarted,")
FIGURE = Kind("a figure", b"Software\0" + MARK)
OVERLAY = Kind("a picture", b"\xff\xfe" + (len(MARK) + 2).to_bytes(2, "big") + MARK)
VIDEO = Kind("a video", MARK + b" as a video")

_MP4_FREE_BOX = (len(VIDEO.sign) + 8).to_bytes(4, "big") + b"free"
VIDEO_TRAILERS = {
    ".mp4": _MP4_FREE_BOX + VIDEO.sign,
    ".mov": _MP4_FREE_BOX + VIDEO.sign,
    ".mkv": bytes([0xEC, 0x80 | len(VIDEO.sign)]) + VIDEO.sign,
    ".avi": b"JUNK" + len(VIDEO.sign).to_bytes(4, "little") + VIDEO.sign,
}
"""The sign, in the element that each container keeps for bytes to be skipped."""


def is_own(path: Path, kind: Kind) -> bool:
    """An empty file counts too: scripts make those to reserve a name."""
    try:
        with open(path, "rb") as file:
            start = file.read(LOOKED_AT_BYTES)
            file.seek(max(os.fstat(file.fileno()).st_size - len(kind.sign), 0))
            return not start or kind.sign in start or file.read() == kind.sign
    except OSError:
        return False


def signed_jpeg(jpeg: bytes) -> bytes:
    """With the sign as a comment, after the header segment that must come first."""
    after_header = 4 + int.from_bytes(jpeg[4:6], "big")
    return jpeg[:after_header] + OVERLAY.sign + jpeg[after_header:]
