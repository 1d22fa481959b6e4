"""The reference board. A test holds it to the answers of the real sketch."""

from typing import Any

from ....controller.profile import Profile
from ....firmware_bridge import board
from ....firmware_bridge.board import HEADER, N_CHANNELS, NEUTRAL_US, PULSES, GaugeState
from ....firmware_bridge.framing import FrameReader, encode_frame
from .forces import PulseElectronics

FIRST_READING_S = 0.11
"""From the sketch's start to its gauge's first reading."""
MBAR_PER_KG_PER_M2 = 0.0980665
GAUGE_RANGE_MBAR = 300, 30_000
WATER_CENTI_C = 1500


class BoardDevice:
    """Outputs are each channel's pulse in µs, 0 for none. `boot_s` is the bootloader's time."""

    resets_on_open = True

    def __init__(self, boot_s: float = 0.0) -> None:
        self.battery_v = 15.6
        self.leak = False
        self.kill_switch = False
        """True while the switch is open."""
        self.depth_m: float | None = None
        """None: no gauge. A change shows at once, where the sketch takes two readings over it."""
        self.water_density_kg_per_m3 = 1025.0
        self.surface_pressure_mbar = 1013.25
        self._boot_s = boot_s
        self.reboot(0.0)

    def reboot(self, now_s: float) -> None:
        self._started_s = now_s + self._boot_s
        self.outputs = [0 if self._boot_s else NEUTRAL_US] * N_CHANNELS
        self._frames = FrameReader(board.MAX_FRAME_BYTES)
        self._locks = board.RESTARTED
        self._sequence = 0
        self._obeyed_s = now_s
        self._outbox = b""

    def feed(self, data: bytes, now_s: float) -> None:
        if now_s >= self._started_s:
            self._supervise(now_s)
            for payload in self._frames.feed(data):
                if len(payload) >= HEADER.size:
                    self._handle(payload, now_s)

    def advance(self, now_s: float) -> bytes:
        if now_s >= self._started_s:
            self._supervise(now_s)
        sent, self._outbox = self._outbox, b""
        return sent

    def _supervise(self, now_s: float) -> None:
        if self.kill_switch:
            self._locks |= board.KILLED
        if now_s - self._obeyed_s >= board.WATCHDOG_S and not self._locks:
            driving = any(pulse_us != NEUTRAL_US for pulse_us in self.outputs)
            self._locks = board.WATCHDOG if driving else 0
        if self._locks:
            self.outputs = [NEUTRAL_US] * N_CHANNELS

    def _handle(self, payload: bytes, now_s: float) -> None:
        version, kind, sequence = HEADER.unpack_from(payload)
        body = payload[HEADER.size :]
        if version == board.PROTOCOL_VERSION or (kind == board.STOP and not body):
            if kind in (board.STOP, board.BEGIN) and not body:
                self._locks &= board.KILLED if kind == board.STOP else 0
                self._locks |= board.KILLED * self.kill_switch
                self.outputs = [NEUTRAL_US] * N_CHANNELS
            elif kind != board.DRIVE or not self._drive(sequence, body):
                return
            self._sequence, self._obeyed_s = sequence, now_s
        status = HEADER.pack(board.PROTOCOL_VERSION, board.STATUS, sequence)
        status += board.STATUS_BODY.pack(
            self._locks | board.LEAK * self.leak,
            round(self.battery_v * 1000),
            int((now_s - self._started_s) * 1000) & 0xFFFFFFFF,
            *self.outputs,
        )
        self._outbox += encode_frame(status + board.GAUGE_BODY.pack(*self._gauge(now_s)))

    def _gauge(self, now_s: float) -> tuple[GaugeState, int, int]:
        """Its state, the pressure in Pa, in steps of 0.1 mbar, and the temperature in 0.01 °C."""
        if self.depth_m is None:
            return GaugeState.ABSENT, 0, 0
        if now_s - self._started_s < FIRST_READING_S:
            return GaugeState.STARTING, 0, 0
        water_kg_per_m2 = self.depth_m * self.water_density_kg_per_m3
        pressure_mbar = self.surface_pressure_mbar + water_kg_per_m2 * MBAR_PER_KG_PER_M2
        if not GAUGE_RANGE_MBAR[0] <= pressure_mbar <= GAUGE_RANGE_MBAR[1]:
            return GaugeState.IMPLAUSIBLE, 0, 0
        return GaugeState.GOOD, 10 * round(10 * pressure_mbar), WATER_CENTI_C

    def _drive(self, sequence: int, body: bytes) -> bool:
        if len(body) != PULSES.size:
            return False
        pulses_us = PULSES.unpack(body)
        if any(us and not board.MIN_US <= us <= board.MAX_US for us in pulses_us):
            return False
        if self._locks:
            return True
        if not 0 < (sequence - self._sequence) & 0xFFFF < 0x8000:
            return False
        self.outputs = [new or old for new, old in zip(pulses_us, self.outputs, strict=True)]
        return True


class BoardElectronics(PulseElectronics):
    """Only a vehicle with four axes has a gauge. Its water and air are as the profile says."""

    device: BoardDevice

    def __init__(self, profile: Profile) -> None:
        self.profile, self.device = profile, BoardDevice()
        self.device.water_density_kg_per_m3 = profile.link.water_density_kg_per_m3
        self.device.surface_pressure_mbar = profile.link.surface_pressure_mbar
        self.senses_world = "heave" in profile.axes

    def sense(self, world: Any) -> None:
        if self.senses_world:
            self.device.depth_m = world.gauge_m()
