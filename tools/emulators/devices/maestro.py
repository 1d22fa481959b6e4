"""A Pololu Maestro as its manual describes it. No real one was recorded."""

import math

from ....controller.profile import Profile
from ....firmware_bridge import maestro
from ....firmware_bridge.maestro import GO_HOME, QUARTERS_PER_US
from .forces import PulseElectronics

_DATA_BYTES = {
    maestro.SET_TARGET: 3,
    maestro.SET_SPEED: 3,
    maestro.SET_ACCELERATION: 3,
    maestro.GET_POSITION: 1,
    maestro.GET_ERRORS: 0,
    GO_HOME: 0,
}


class MaestroDevice:
    """Outputs are each channel's pulse in µs, 0 for none. The defaults are the advised settings.

    `home_us` is where errors send the channels: 0 for no pulses, None to ignore errors.
    The factory's settings are `timeout_s=None, home_us=0`.
    """

    resets_on_open = False

    def __init__(
        self,
        n_channels: int = 24,
        *,
        timeout_s: float | None = 0.5,
        home_us: float | None = 1500.0,
        limits_us: tuple[float, float] = (992.0, 2000.0),
        crc: bool = False,
    ) -> None:
        self._n_channels = n_channels
        self._timeout_s = timeout_s or math.inf
        self._home_us = home_us
        self._limits_us = limits_us
        self._crc = crc
        self.written: set[int] = set()
        """Every channel that a command has changed."""
        self.reboot(0.0)

    def reboot(self, now_s: float) -> None:
        self.outputs = [self._home_us or 0.0] * self._n_channels
        self._errors = 0
        self._packet = bytearray()
        self._outbox = b""
        self._expires_s = math.inf

    def feed(self, data: bytes, now_s: float) -> None:
        self._run_timer(now_s)
        for byte in data:
            if byte & 0x80:
                if self._packet:
                    self._error(maestro.PROTOCOL_ERROR)
            elif not self._packet:
                self._error(maestro.PROTOCOL_ERROR)
                continue
            self._packet.append(byte)
            self._try_packet(now_s)

    def advance(self, now_s: float) -> bytes:
        self._run_timer(now_s)
        sent, self._outbox = self._outbox, b""
        return sent

    def _run_timer(self, now_s: float) -> None:
        if now_s >= self._expires_s:
            self._expires_s = math.inf
            self._errors |= maestro.TIMEOUT_ERROR
            self._go_home()

    def _try_packet(self, now_s: float) -> None:
        packet = self._packet
        start = 3 if packet[0] == maestro.ADDRESSED else 1
        if len(packet) < start:
            return
        command = packet[start - 1] | 0x80
        if command not in _DATA_BYTES:
            self._error(maestro.PROTOCOL_ERROR)
        elif len(packet) == start + _DATA_BYTES[command] + self._crc:
            self._packet = bytearray()
            if self._crc and packet.pop() != maestro.crc7(bytes(packet)):
                self._error(maestro.CRC_ERROR)
            elif packet[start:] and packet[start] >= self._n_channels:
                self._error(maestro.PROTOCOL_ERROR)
            elif start == 1 or packet[1] == maestro.DEFAULT_DEVICE_NUMBER:
                self._expires_s = now_s + self._timeout_s
                self._obey(command, packet[start:])

    def _obey(self, command: int, data: bytearray) -> None:
        if len(data) == 3:
            self.written.add(data[0])
        if command == maestro.SET_TARGET:
            pulse_us = (data[1] | data[2] << 7) / QUARTERS_PER_US
            low_us, high_us = self._limits_us
            self.outputs = self.outputs.copy()  # Whoever kept the last ones keeps them.
            self.outputs[data[0]] = pulse_us and min(max(pulse_us, low_us), high_us)
        elif command == maestro.GET_POSITION:
            self._outbox += round(self.outputs[data[0]] * QUARTERS_PER_US).to_bytes(2, "little")
        elif command == maestro.GET_ERRORS:
            self._outbox += self._errors.to_bytes(2, "little")
            self._errors = 0
        elif command == GO_HOME:
            self._go_home()

    def _error(self, bit: int) -> None:
        self._errors |= bit
        self._packet = bytearray()
        self._go_home()

    def _go_home(self) -> None:
        if self._home_us is not None:
            self.outputs = [self._home_us] * self._n_channels


class MaestroElectronics(PulseElectronics):
    def __init__(self, profile: Profile) -> None:
        self.profile, self.device = profile, MaestroDevice(crc=profile.link.crc)
