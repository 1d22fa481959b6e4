"""Opening a port by its name: a serial device, a pyserial URL, or a UDP or TCP address."""

import contextlib
import errno
import os
import select
import sys
import time
from typing import NamedTuple

import serial

from ..errors import PortError
from ..link import Bytes, Port
from . import claim as port_claim
from .standard_streams import occupy_standard_descriptors

WRITE_TIMEOUT_S = 0.25
MAX_READ_BYTES = 1 << 16
POLL_S = 0.001
NETWORK_SCHEMES = ("socket", "tcp", "tcpin", "udp", "udpin", "udpout", "udpbcast")

_FAILURES: tuple[type[Exception], ...] = (OSError, ValueError)
if sys.platform != "win32":
    import fcntl
    import termios

    _FAILURES += (termios.error,)  # pyserial lets it through, and it is no OSError.
# The last two come of a misspelt URL.
_OPEN_FAILURES: tuple[type[Exception], ...] = (*_FAILURES, KeyError, TypeError)

_USB_HINTS = {
    (0x0483, 0x5740): "e-puck2 over USB (selector 8)",
    (0x1D50, 0x6018): "the e-puck2's programmer, not the robot",
    **{
        (0x1FFB, product): "Pololu Maestro: the first of its two ports takes commands"
        for product in range(0x89, 0x8D)
    },
}


class PortInfo(NamedTuple):
    device: str
    description: str


def open_port(url: str, baud: int = 115_200) -> Port:
    """Open it for this process alone. Raises `PortError`."""
    occupy_standard_descriptors()
    url = url.strip()
    scheme, colon, _ = url.partition(":")
    if colon and scheme.lower() in NETWORK_SCHEMES:
        from .network import NetworkPort

        return NetworkPort(url, WRITE_TIMEOUT_S)
    return SerialPort(url, baud)


def list_ports() -> list[PortInfo]:
    """The serial devices of this computer."""
    from serial.tools.list_ports import comports

    return [
        PortInfo(found.device, _USB_HINTS.get((found.vid or 0, found.pid or 0), found.description))
        for found in sorted(comports())
    ]


class SerialPort:
    peer = None

    def __init__(self, url: str, baud: int) -> None:
        self._url = url
        self._baud = baud
        self._descriptor: int | None = None
        self._only_full = False
        self.claim_path = port_claim.claim_path(os.path.realpath(url))
        self._open()

    def write(self, data: Bytes) -> None:
        try:
            if self._descriptor is None:
                self._serial.write(data)
            else:
                _write_uncopied(self._descriptor, memoryview(data))
        except serial.SerialTimeoutException:
            # Old commands must not reach the motors when the line moves again.
            with contextlib.suppress(*_FAILURES):
                self._serial.reset_output_buffer()
                self._only_full = True
            raise PortError(
                f"{self._url} is full: it took no bytes for {WRITE_TIMEOUT_S} s. "
                "Check that the robot is on and within range."
            ) from None
        except _FAILURES as error:
            raise self._unplugged(error) from None

    def read(self, timeout_s: float) -> bytes:
        # Not pyserial's timeout: each change of that configures the device afresh.
        deadline_s = time.monotonic() + timeout_s
        try:
            while not (data := self._serial.read(MAX_READ_BYTES)):
                remaining_s = deadline_s - time.monotonic()
                if remaining_s <= 0:
                    return b""
                if self._descriptor is None:
                    time.sleep(min(POLL_S, remaining_s))
                else:
                    select.select([self._descriptor], [], [], remaining_s)
            # Some URL handlers give one byte a call.
            while self._descriptor is None and self._serial.in_waiting and len(data) < 4096:
                data += self._serial.read(MAX_READ_BYTES)
        except _FAILURES as error:
            raise self._unplugged(error) from None
        return data

    def reopen(self) -> None:
        # Opening resets an Arduino and can lose a Bluetooth link: not for a mere backlog.
        if not self._only_full:
            self.close()
            self._open()
        self._only_full = False

    def fileno(self) -> int | None:
        return self._descriptor

    def close(self) -> None:
        if sys.platform != "win32" and self._descriptor is not None:
            with contextlib.suppress(OSError):  # The guardian's copy would keep the lock.
                fcntl.flock(self._descriptor, fcntl.LOCK_UN)
        self._descriptor = None
        self._only_full = False
        with contextlib.suppress(*_FAILURES):
            self._serial.close()

    def _open(self) -> None:
        # pyserial's RFC 2217 client refuses a write timeout; its socket has one of its own.
        write_timeout_s = None if self._url.lower().startswith("rfc2217:") else WRITE_TIMEOUT_S

        def open_it() -> None:
            self._serial = serial.serial_for_url(
                self._url, self._baud, timeout=0, write_timeout=write_timeout_s, exclusive=True
            )

        try:
            port_claim.take(self.claim_path, open_it)
        except _OPEN_FAILURES as error:
            raise PortError(_why_not_opened(self._url, error)) from None
        self._descriptor = getattr(self._serial, "fd", None)
        # FTDI adapters otherwise hold bytes for 16 ms. Most other devices refuse the call.
        with contextlib.suppress(*_FAILURES, AttributeError, NotImplementedError):
            self._serial.set_low_latency_mode(True)

    def _unplugged(self, error: Exception) -> PortError:
        self._only_full = False
        return PortError(
            f"{self._url} was unplugged, or another program is reading it ({error}). Check the "
            "cable and the power. On Linux, a name under /dev/serial/by-id/ survives replugging."
        )


def _write_uncopied(descriptor: int, unsent: memoryview) -> None:
    """In place of pyserial's write, which sends a copy that the guardian could not wipe."""
    deadline_s = time.monotonic() + WRITE_TIMEOUT_S
    while True:
        with contextlib.suppress(BlockingIOError):
            unsent = unsent[os.write(descriptor, unsent) :]
        if not unsent:
            return
        if not select.select([], [descriptor], [], max(deadline_s - time.monotonic(), 0))[1]:
            raise serial.SerialTimeoutException


def _why_not_opened(url: str, error: Exception) -> str:
    code = getattr(error, "errno", None)
    # On Windows pyserial keeps only the text, and a port in use is "access denied".
    if code in port_claim.BUSY_ERRORS or "PermissionError" in str(error):
        return (
            f"{url} is busy: another program has it, and two controllers cannot share a port. "
            "Close the other pilotfish, serial monitor or ground station."
        )
    if code in (errno.EACCES, errno.EPERM):
        return (
            f"{url} is forbidden to this user. On Linux, run `sudo usermod -aG dialout $USER` "
            "and log in again."
        )
    if code == errno.ENOENT or "FileNotFoundError" in str(error):
        present = ", ".join(port.device for port in list_ports()) or "none"
        return (
            f"{url or 'The port'} does not exist (serial ports here: {present}). Plug in or pair "
            "the robot. Over Bluetooth, use the outgoing COM port on Windows and a bound "
            "/dev/rfcommN on Linux. For a network address write udp://, udpin:// or tcp://HOST:PORT."
        )
    if os.path.isfile(url) or os.path.isdir(url):
        return f"{url} is a file or folder, not a serial port. `pilotfish doctor` lists the ports."
    return (
        f"{url} cannot be opened as a serial port ({error}). Check the name and that the robot "
        "is on. `pilotfish doctor` lists the ports."
    )
