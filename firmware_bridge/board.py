"""The reference board: ESCs on an Arduino that runs arduino/pilotfish_board."""

import math
import struct
from collections.abc import Sequence
from typing import NamedTuple, Self

from .clock import Clock
from .errors import LinkError, PortError
from .framing import FrameReader, encode_frame
from .link import Check, Port, Telemetry
from .plain_link import PlainLink, no_answer

PROTOCOL_VERSION = 1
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
"""Flags, battery in mV, uptime in ms, pulses."""

BOOT_S = 4.0
"""Opening the port resets the board, and its bootloader can take 3 s."""
ANSWER_S = 0.1
STOP_TRIES = 5
CLOCK_TOLERANCE = 0.02
"""How much slower than ours the board's resonator may run."""
UPTIME_ROUNDING_S = 0.05
_RESTARTED = ("kill_forgotten", "")
_UPLOAD = "Upload firmware_bridge/arduino/pilotfish_board from this version of pilotfish."
_FAULTS = {
    WATCHDOG: ("failsafe", f"the board had no command for {WATCHDOG_S:g} s and stopped"),
    KILLED: ("kill_switch", "the kill switch is open, or was: pin 12 must be joined to ground"),
    LEAK: ("leak", "the leak probe on pin 11 is wet"),
}


class BoardStatus(NamedTuple):
    sequence: int
    flags: int
    battery_v: float
    uptime_s: float
    pulses_us: tuple[int, ...]

    @classmethod
    def parse(cls, payload: bytes) -> Self | None:
        header = bytes((PROTOCOL_VERSION, STATUS))
        if not payload.startswith(header) or len(payload) != HEADER.size + STATUS_BODY.size:
            return None
        flags, battery_mv, uptime_ms, *pulses = STATUS_BODY.unpack_from(payload, HEADER.size)
        sequence = HEADER.unpack_from(payload)[2]
        return cls(sequence, flags, battery_mv / 1000, uptime_ms / 1000, tuple(pulses))


class BoardLink(PlainLink):
    """Outputs are pulse widths in µs, one for each of `channels`."""

    measured = ("battery_v",)

    def __init__(
        self,
        port: Port,
        clock: Clock,
        channels: Sequence[int],
        *,
        arming_hold_s: float = 3.0,
        period_s: float = 0.1,
    ) -> None:
        super().__init__(port, clock)
        self._channels = tuple(channels)
        self._arming_hold_s = arming_hold_s
        self._period_s = period_s
        self._frames = FrameReader(MAX_FRAME_BYTES)
        self._sequence = 0
        self._status: BoardStatus | None = None
        self._last_bytes = b""
        self._last_moving_sequence = 0
        self._is_under_way = False
        """The first bring-up is over."""
        self._has_restarted = False
        """Since then. A restart clears the board's record of a kill, so it ends the run."""
        self._other_version: int | None = None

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
        self._is_under_way = True
        return [
            link,
            Check("firmware", f"reference board, protocol {PROTOCOL_VERSION}"),
            Check("failsafe", f"watchdog of {WATCHDOG_S:g} s"),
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
        self._ask(DRIVE, PULSES.pack(*pulses_us), timeout_s)
        status = self._status
        if status is None:
            return Telemetry(self._heard_at_s)
        faults = tuple(fault for flag, fault in _FAULTS.items() if status.flags & flag)
        faults += (_RESTARTED,) * self._has_restarted
        return Telemetry(self._heard_at_s, faults, battery_v=status.battery_v)

    def stop(self) -> bool:
        self._is_at_rest = False
        self._last_moving_sequence = self._sequence
        try:
            return self._stop_within(STOP_TRIES * ANSWER_S) is not None
        except PortError:
            return False

    def stop_bytes(self) -> bytes:
        return _frame(STOP, 0)

    def _handshake(self) -> BoardStatus:
        self._last_bytes = b""
        is_new_run = self.round_trip_s is None
        status = self._stop_within(BOOT_S, BEGIN if is_new_run else STOP)
        if status:
            return status
        if self._other_version is not None:
            raise LinkError(
                f"The board speaks protocol {self._other_version}, and this pilotfish speaks "
                f"{PROTOCOL_VERSION}. {_UPLOAD}",
                "firmware",
            )
        hint = f"Check the port, and that link.baud is the sketch's (115200). {_UPLOAD}"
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
                elif payload[0] != PROTOCOL_VERSION:
                    self._other_version = payload[0]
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
        self._status, self._heard_at_s = status, self._clock.now_s()


def _frame(kind: int, sequence: int, body: bytes = b"") -> bytes:
    return encode_frame(HEADER.pack(PROTOCOL_VERSION, kind, sequence) + body)
