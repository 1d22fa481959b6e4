"""The reference board: ESCs on an Arduino that runs arduino/pilotfish_board."""

import math
import struct
from collections.abc import Sequence
from enum import IntEnum
from typing import NamedTuple, Self

from .clock import Clock
from .errors import LinkError, PortError
from .framing import FrameReader, encode_frame
from .link import Check, Port, Telemetry
from .plain_link import PlainLink, no_answer

PROTOCOL_VERSION = 2
STOP_VERSION = 1
"""A STOP is always sent as version 1, which every sketch obeys."""
STOP, DRIVE, STATUS, BEGIN = 1, 2, 3, 4
RESTARTED, WATCHDOG, KILLED, LEAK = 1, 2, 4, 8
N_CHANNELS = 8
MIN_US, NEUTRAL_US, MAX_US = 1000, 1500, 2000
WATCHDOG_S = 0.25
MAX_FRAME_BYTES = 64

HEADER = struct.Struct("<BBH")
"""Version, kind, sequence number."""
PULSES = struct.Struct(f"<{N_CHANNELS}H")
STATUS_BODY = struct.Struct(f"<BHI{N_CHANNELS}H")
"""Flags, battery in mV, uptime in ms, pulses. Version 1 ends here."""
GAUGE_BODY = struct.Struct("<Bih")
"""The gauge's state, absolute pressure in Pa, temperature in 0.01 °C."""

SEA_WATER_KG_PER_M3 = 1025.0
STANDARD_AIR_MBAR = 1013.25
GRAVITY_M_PER_S2 = 9.80665
GAUGE_START_S = 0.5
"""How long the first bring-up waits for a gauge's first reading."""

BOOT_S = 4.0
"""Opening the port resets the board, and its bootloader can take 3 s."""
ANSWER_S = 0.1
STOP_TRIES = 5
CLOCK_TOLERANCE = 0.02
"""How much slower than ours the board's resonator may run."""
UPTIME_ROUNDING_S = 0.05
_RESTARTED = ("kill_forgotten", "")
_SKETCH = "firmware_bridge/arduino/pilotfish_board from this version of pilotfish"
_FAULTS = {
    WATCHDOG: ("failsafe", f"the board had no command for {WATCHDOG_S:g} s and stopped"),
    KILLED: ("kill_switch", "the kill switch is open, or was: pin 12 must be joined to ground"),
    LEAK: ("leak", "the leak probe on pin 11 is wet"),
}


class GaugeState(IntEnum):
    GOOD = 0
    STARTING = 1
    ABSENT = 2
    STUCK = 3
    BAD_PROM = 4
    IMPLAUSIBLE = 5
    STALE = 6


GAUGE_STEP = (
    "Check that the gauge is a Bar30 and has power, and that SDA reaches A4 and SCL reaches A5 "
    "through a level converter."
)
_GAUGE_TROUBLES: dict[int, str] = {
    GaugeState.STARTING: "it has given no reading yet",
    GaugeState.ABSENT: "nothing answers at I2C address 0x76",
    GaugeState.STUCK: "SDA (A4) or SCL (A5) is held low",
    GaugeState.BAD_PROM: "its calibration fails its checksum",
    GaugeState.IMPLAUSIBLE: "its readings jump, or lie outside 0.3 to 30 bar or -20 to 85 °C",
    GaugeState.STALE: "its newest reading is too old",
}


class BoardStatus(NamedTuple):
    sequence: int
    flags: int
    battery_v: float
    uptime_s: float
    pulses_us: tuple[int, ...]
    gauge: int
    """A `GaugeState`. Unless it is good, the pressure and the temperature are 0."""
    pressure_pa: int
    temperature_c: float

    @classmethod
    def parse(cls, payload: bytes) -> Self | None:
        """Version 1 is read too, so that an older sketch can confirm a stop."""
        gauge_at = HEADER.size + STATUS_BODY.size
        if payload.startswith(bytes((1, STATUS))):
            payload += GAUGE_BODY.pack(GaugeState.ABSENT, 0, 0)
        elif not payload.startswith(bytes((PROTOCOL_VERSION, STATUS))):
            return None
        if len(payload) != gauge_at + GAUGE_BODY.size:
            return None
        gauge, pressure_pa, centi_c = GAUGE_BODY.unpack_from(payload, gauge_at)
        flags, battery_mv, uptime_ms, *pulses = STATUS_BODY.unpack_from(payload, HEADER.size)
        sequence = HEADER.unpack_from(payload)[2]
        common = sequence, flags, battery_mv / 1000, uptime_ms / 1000, tuple(pulses)
        return cls(*common, gauge, pressure_pa, centi_c / 100)

    @property
    def gauge_trouble(self) -> str:
        """Why it holds no pressure, if it holds none."""
        if self.gauge == GaugeState.GOOD:
            return ""
        return _GAUGE_TROUBLES.get(self.gauge, f"the board gives its state as {self.gauge}")


class BoardLink(PlainLink):
    """Outputs are pulse widths in µs, one for each of `channels`."""

    measured: tuple[str, ...] = ("battery_v",)
    """The depth joins it with a gauge's first reading. From then on a lack of one is a fault."""

    def __init__(
        self,
        port: Port,
        clock: Clock,
        channels: Sequence[int],
        *,
        arming_hold_s: float = 3.0,
        period_s: float = 0.1,
        needs_gauge: bool = False,
        water_density_kg_per_m3: float = SEA_WATER_KG_PER_M3,
        surface_pressure_mbar: float = STANDARD_AIR_MBAR,
    ) -> None:
        super().__init__(port, clock)
        self._channels = tuple(channels)
        self._arming_hold_s = arming_hold_s
        self._period_s = period_s
        self._needs_gauge = needs_gauge
        self._surface_pa = surface_pressure_mbar * 100
        self._pa_per_m = water_density_kg_per_m3 * GRAVITY_M_PER_S2
        self._frames = FrameReader(MAX_FRAME_BYTES)
        self._sequence = 0
        self._status: BoardStatus | None = None
        self._last_bytes = b""
        self._last_moving_sequence = 0
        self._is_under_way = False
        """The first bring-up is over."""
        self._has_restarted = False
        """Since then. A restart clears the board's record of a kill, so it ends the run."""
        self._board_version = PROTOCOL_VERSION
        """That of the last status."""

    def connect(self) -> list[Check]:
        if self._period_s > 0.8 * WATCHDOG_S:
            raise LinkError(
                f"At {1 / self._period_s:g} Hz the board's {WATCHDOG_S:g} s watchdog would stop "
                "the thrusters between commands. Set control.rate_hz to 5 or more, and retrain.",
                "rate",
            )
        status = self._handshake()
        link = self._measure_round_trip(self._handshake)
        # The board has given pulses since it started, so its uptime is the ESCs' hold.
        deadline_s = self._clock.now_s() + self._arming_hold_s + BOOT_S
        while (remaining_s := self._arming_hold_s - status.uptime_s) > 0:
            if self._clock.now_s() > deadline_s:
                raise LinkError("The board keeps restarting. Check its power supply.")
            self._clock.sleep_until(self._clock.now_s() + min(remaining_s + 0.002, ANSWER_S))
            status = self._handshake()
        if not self._is_under_way:  # Later, a missing gauge is a fault that may pass.
            status = self._wait_for_gauge(status)
        self._is_under_way = True
        return [
            link,
            Check("firmware", f"reference board, protocol {PROTOCOL_VERSION}"),
            Check("failsafe", f"watchdog of {WATCHDOG_S:g} s"),
            *([] if status.gauge == GaugeState.ABSENT else [self._check_gauge(status)]),
        ]

    def exchange(self, outputs: Sequence[float] | None, timeout_s: float) -> Telemetry:
        if outputs is None or not all(map(math.isfinite, outputs)):
            outputs = [NEUTRAL_US] * len(self._channels)
        pulses_us = [0] * N_CHANNELS  # 0 leaves a channel alone.
        for channel, pulse_us in zip(self._channels, outputs, strict=True):
            pulses_us[channel] = round(min(max(pulse_us, MIN_US), MAX_US))
        if self._has_restarted:
            pulses_us = [NEUTRAL_US] * N_CHANNELS
        if set(pulses_us) - {0, NEUTRAL_US}:
            self._is_at_rest, self._last_moving_sequence = False, self._sequence + 1
        earlier = self._status
        self._ask(DRIVE, PULSES.pack(*pulses_us), timeout_s)
        status = self._status
        if status is None:
            return Telemetry(self._heard_at_s)
        faults = tuple(fault for flag, fault in _FAULTS.items() if status.flags & flag)
        faults += (_RESTARTED,) * self._has_restarted
        is_new, trouble = status is not earlier, status.gauge_trouble
        if is_new and (self._sequence - status.sequence) & 0xFFFF > 1:
            trouble = trouble or "the board's answers come over a tick late"
        if trouble and "depth_m" in self.measured:
            faults += (("gauge_lost", trouble),)
        depth_m = self._depth_m(status) if is_new and not trouble else None
        return Telemetry(self._heard_at_s, faults, battery_v=status.battery_v, depth_m=depth_m)

    def stop(self) -> bool:
        self._is_at_rest = False
        self._last_moving_sequence = self._sequence
        try:
            return self._stop_within(STOP_TRIES * ANSWER_S) is not None
        except PortError:
            return False

    def stop_bytes(self) -> bytes:
        return _frame(STOP, 0)

    def _wait_for_gauge(self, status: BoardStatus) -> BoardStatus:
        deadline_s = self._clock.now_s() + GAUGE_START_S
        while status.gauge_trouble and self._clock.now_s() < deadline_s:
            if status.gauge == GaugeState.ABSENT and not self._needs_gauge:
                break
            self._clock.sleep_until(self._clock.now_s() + GAUGE_START_S / 20)
            status = self._handshake()
        if status.gauge_trouble and self._needs_gauge:
            raise LinkError(
                "A vehicle with four axes needs a depth gauge, and the board reads none: "
                f"{status.gauge_trouble}. {GAUGE_STEP}",
                "gauge",
            )
        return status

    def _depth_m(self, status: BoardStatus) -> float:
        return (status.pressure_pa - self._surface_pa) / self._pa_per_m

    def _check_gauge(self, status: BoardStatus) -> Check:
        if status.gauge_trouble:
            return Check("gauge", f"NO depth: {status.gauge_trouble}")
        return Check(
            "gauge",
            f"{status.pressure_pa / 100:.1f} mbar at {status.temperature_c:.1f} °C, "
            f"a depth of {self._depth_m(status):z.2f} m",
        )

    def _handshake(self) -> BoardStatus:
        self._last_bytes, self._board_version = b"", PROTOCOL_VERSION
        is_new_run = self.round_trip_s is None
        status = self._stop_within(BOOT_S, BEGIN if is_new_run else STOP)
        if (version := self._board_version) != PROTOCOL_VERSION:
            self.stop()
            age, step = (
                ("an older", "Upload the new one:")
                if version < PROTOCOL_VERSION
                else ("a newer", "Update pilotfish, or upload")
            )
            raise LinkError(
                f"The board runs {age} sketch: it speaks protocol {version}, and this pilotfish "
                f"speaks {PROTOCOL_VERSION}. {step} {_SKETCH}.",
                "firmware",
            )
        if status:
            return status
        hint = f"Check the port, and that link.baud is the sketch's (115200). Upload {_SKETCH}."
        raise no_answer("the board", self._last_bytes, hint, hint)

    def _stop_within(self, timeout_s: float, kind: int = STOP) -> BoardStatus | None:
        """Repeated, since a board loses what is sent while it starts. Any one answer will do."""
        deadline_s = self._clock.now_s() + timeout_s
        sent: set[int] = set()
        while self._clock.now_s() < deadline_s:
            self._ask(kind, b"", ANSWER_S)
            sent.add(self._sequence)
            status = self._status
            if status and status.sequence in sent and set(status.pulses_us) == {NEUTRAL_US}:
                return status
            if kind == BEGIN and self._board_version != PROTOCOL_VERSION:
                break  # It will never obey.
        return None

    def _ask(self, kind: int, body: bytes, timeout_s: float) -> None:
        """Send a frame, and take every status until its own has come or time is up."""
        asked_at_s = self._clock.now_s()
        deadline_s = asked_at_s + timeout_s
        self._sequence = (self._sequence + 1) & 0xFFFF
        self._port.write(_frame(kind, self._sequence, body))
        while True:
            data = self._read_until(deadline_s)
            self._last_bytes = data or self._last_bytes
            for payload in self._frames.feed(data):
                if status := BoardStatus.parse(payload):
                    self._take(status, asked_at_s)
                if len(payload) >= HEADER.size and payload[1] == STATUS:
                    self._board_version = payload[0]
            answered = self._status and self._status.sequence == self._sequence
            if answered or self._clock.now_s() >= deadline_s:
                return

    def _take(self, status: BoardStatus, asked_at_s: float) -> None:
        if self._status and self._is_under_way:
            # A stop clears the flag before it is reported, so the uptime has to tell too.
            is_answer = status.sequence == self._sequence
            passed_s = max(asked_at_s - self._heard_at_s, 0) * is_answer * (1 - CLOCK_TOLERANCE)
            is_younger = status.uptime_s + UPTIME_ROUNDING_S < self._status.uptime_s + passed_s
            self._has_restarted |= is_younger or bool(status.flags & RESTARTED)
        is_after_motion = 0 < (status.sequence - self._last_moving_sequence) & 0xFFFF < 0x8000
        self._is_at_rest |= is_after_motion and set(status.pulses_us) == {NEUTRAL_US}
        if status.gauge == GaugeState.GOOD:
            self.measured = ("battery_v", "depth_m")
        self._status, self._heard_at_s = status, self._clock.now_s()


def _frame(kind: int, sequence: int, body: bytes = b"") -> bytes:
    version = STOP_VERSION if kind == STOP else PROTOCOL_VERSION
    return encode_frame(HEADER.pack(version, kind, sequence) + body)
