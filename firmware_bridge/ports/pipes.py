"""Two pipes as a port: ssh's on the laptop, standard input and output on the vehicle."""

import os
import queue
import threading
from contextlib import suppress

from ..errors import PortError
from ..link import Bytes

READ_BYTES = 1 << 16
MAX_QUEUED_READS = 256


class PipePort:
    """The descriptors stay their owner's to close. A thread reads, since Windows cannot wait on a
    pipe with a time limit."""

    claim_path, peer = "", None

    def __init__(self, read_descriptor: int, write_descriptor: int) -> None:
        self._write_descriptor = write_descriptor
        self._arrived: queue.Queue[bytes] = queue.Queue(MAX_QUEUED_READS)
        threading.Thread(target=self._pump, args=[os.dup(read_descriptor)], daemon=True).start()

    def write(self, data: Bytes) -> None:
        try:
            while data:
                data = data[os.write(self._write_descriptor, data) :]
        except OSError as error:
            raise PortError(f"The connection ended: {error.strerror}.") from None

    def read(self, timeout_s: float) -> bytes:
        try:
            data = self._arrived.get(timeout=timeout_s)
        except queue.Empty:
            return b""
        if not data:
            self._arrived.put(data)  # The end stays the end.
            raise PortError("The connection ended.")
        return data

    def reopen(self) -> None:
        raise PortError("The connection ended, and pipes cannot be reopened.")

    def fileno(self) -> None:
        return None

    def close(self) -> None:
        """The reading thread ends when the far side closes its pipe."""

    def _pump(self, descriptor: int) -> None:
        with suppress(OSError):
            while data := os.read(descriptor, READ_BYTES):
                self._arrived.put(data)
        os.close(descriptor)
        self._arrived.put(b"")
