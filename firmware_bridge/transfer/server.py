"""The answering side of `transfer`. It has no port and no clock: bytes in, bytes out."""

import zlib
from collections.abc import Callable

from ..framing import FrameReader
from .client import (
    CHUNK_BYTES,
    GREETING_MARK,
    MAX_FRAME_BYTES,
    MAX_MESSAGE_BYTES,
    PROTOCOL_VERSION,
    FrameKind,
    chunk_of,
    count_chunks,
    inflate,
    make_frame,
    read_frames,
)


class _Refusal(Exception):
    pass


class Server:
    def __init__(self, answer: Callable[[bytes], bytes]) -> None:
        """`answer` is called once for each whole request, however often its frames are resent."""
        self._answer = answer
        self._reader = FrameReader(MAX_FRAME_BYTES)
        self._recent = b""
        self._n_chunks = 0
        self._chunks: dict[int, bytes] = {}
        self._packed_answer = b""

    def feed(self, data: bytes) -> list[bytes]:
        """The frames to send back. Noise, echoes and damaged frames get nothing."""
        replies = []
        for kind, serial, number, content in read_frames(self._reader, data):
            if FrameKind.BEGIN <= kind <= FrameKind.PROBE:
                try:
                    replies.append(
                        make_frame(FrameKind.OK, serial, *self._obey(kind, number, content))
                    )
                except _Refusal as refusal:
                    replies.append(make_frame(FrameKind.REFUSED, serial, 0, str(refusal).encode()))
        heard = self._recent + data
        self._recent = heard[1 - len(GREETING_MARK) :]
        if GREETING_MARK in heard:
            replies.append(make_frame(FrameKind.HELLO, 0, PROTOCOL_VERSION))
        return replies

    def _obey(self, kind: int, number: int, content: bytes) -> tuple[int, bytes]:
        if kind == FrameKind.BEGIN:
            if number > MAX_MESSAGE_BYTES:
                raise _Refusal(
                    f"{number:,} bytes are over its limit of {MAX_MESSAGE_BYTES:,}. "
                    "Use a smaller network."
                )
            self._n_chunks, self._chunks, self._packed_answer = count_chunks(number), {}, b""
        elif kind == FrameKind.PUT:
            _expect(number < self._n_chunks and len(content) <= CHUNK_BYTES)
            self._chunks[number] = content
        elif kind != FrameKind.PROBE:
            if kind == FrameKind.END and not self._packed_answer:
                self._packed_answer = zlib.compress(self._answer(self._take_request()))
            _expect(bool(self._packed_answer))
            return len(self._packed_answer), chunk_of(self._packed_answer, number)
        return 0, b""

    def _take_request(self) -> bytes:
        _expect(len(self._chunks) == self._n_chunks > 0)
        packed = b"".join(self._chunks[number] for number in range(self._n_chunks))
        self._n_chunks, self._chunks = 0, {}
        try:
            return inflate(packed)
        except zlib.error as error:
            raise _Refusal(f"the request is unreadable: {error}. Try again.") from None


def _expect(in_order: bool) -> None:
    if not in_order:
        raise _Refusal("it has no such transfer under way, so it must have restarted. Try again.")
