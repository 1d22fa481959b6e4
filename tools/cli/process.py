"""What every command needs of its process, settled before any library loads."""

import errno
import io
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, TextIO

from ...firmware_bridge.ports.standard_streams import occupy_standard_descriptors

THREAD_VARIABLES = (
    "OPENBLAS_NUM_THREADS",
    "OMP_NUM_THREADS",
    "MKL_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
)
MAX_PICTURE_PIXELS = 250_000_000
NO_ROOM_ERRORS = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


class Remarks:
    """Standard error, on which a failure is ignored: a closed pipe must not undo the work."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def write(self, text: str) -> int:
        with suppress(OSError):
            self._stream.write(text)
        return len(text)

    def flush(self) -> None:
        with suppress(OSError):
            self._stream.flush()

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)


def prepare_process() -> None:
    # Matrices here are tiny, and a realtime loop would spin while it waited for a BLAS thread.
    os.environ.update(dict.fromkeys(THREAD_VARIABLES, "1"))
    # A small file can unpack into gigabytes.
    os.environ.setdefault("OPENCV_IO_MAX_IMAGE_PIXELS", str(MAX_PICTURE_PIXELS))
    occupy_standard_descriptors()
    for name, descriptor, mode in (("stdin", 0, "r"), ("stdout", 1, "w"), ("stderr", 2, "w")):
        if getattr(sys, name) is None:
            setattr(sys, name, os.fdopen(descriptor, mode, closefd=False))
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # A character that the console lacks is no error.
            stream.reconfigure(errors="backslashreplace")
    sys.stderr = Remarks(sys.stderr)


@contextmanager
def refuse_lack_of_room() -> Iterator[None]:
    """Files are written through checks of their own, so a full disk here is standard output's."""
    try:
        yield
    except MemoryError:
        sys.exit("Error: There is not enough memory for this. Free some, or give a smaller input.")
    except OSError as error:
        if error.errno not in NO_ROOM_ERRORS:
            raise
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # Or Python's last flush would fail too.
        sys.exit(f"Error: Cannot write the result: {error.strerror}. Make room, or redirect it.")
