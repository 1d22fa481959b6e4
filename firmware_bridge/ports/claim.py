"""A file for each port, through which this computer's pilotfish processes keep out of each
other's way. Locking it holds the port; touching it asks a lingering helper to let go.
"""

import contextlib
import errno
import os
import sys
import time
import zlib
from collections.abc import Callable

CLAIMS_FOLDER = "/tmp"
"""Not the user's own temporary folder: a claim must bind every user and shell."""
BUSY_ERRORS = (errno.EAGAIN, errno.EBUSY, errno.EADDRINUSE)
BUSY_PATIENCE_S = 1.0
RETRY_S = 0.05


def claim_path(name: str) -> str:
    return f"{CLAIMS_FOLDER}/pilotfish-port-{zlib.crc32(os.fsencode(name)):08x}"


def take(path: str, open_it: Callable[[], None]) -> None:
    """Announce the claim, then open the port, giving its holder a moment to leave."""
    with contextlib.suppress(OSError):
        descriptor = _open(path)
        with open(descriptor, "rb"):
            os.utime(descriptor)
    deadline_s = time.monotonic() + BUSY_PATIENCE_S
    while True:
        try:
            return open_it()
        except OSError as error:
            if error.errno not in BUSY_ERRORS or time.monotonic() > deadline_s:
                raise
        time.sleep(RETRY_S)


def lock(path: str, held: contextlib.ExitStack) -> None:
    """For ports with no lock of their own. It lasts until `held` closes or the process ends."""
    if sys.platform != "win32":
        import fcntl

        try:
            descriptor = _open(path)
        except OSError:
            return  # A read-only system cannot keep claims, and must still drive.
        held.callback(os.close, descriptor)
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)


def _open(path: str) -> int:
    if sys.platform == "win32":
        raise OSError("Windows keeps no claims.")
    try:
        descriptor = os.open(path, os.O_RDONLY | os.O_CREAT | os.O_EXCL)
    except FileExistsError:
        return os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
    os.fchmod(descriptor, 0o666)
    return descriptor
