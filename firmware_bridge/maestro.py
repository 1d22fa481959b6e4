"""ESCs on a Pololu Maestro, in its compact serial protocol."""

import math
import struct
from collections import deque
from collections.abc import Sequence

from .clock import Clock
from .errors import LinkError
from .link import Check, Port, Telemetry
from .plain_link import Fault, no_answer
from .readback import PROBE_TIMEOUT_S, GarbledError, ReadbackLink, SentRequest

SET_TARGET, SET_SPEED, SET_ACCELERATION, GET_POSITION, GET_ERRORS = 0x84, 0x87, 0x89, 0x90, 0xA1
GO_HOME = 0xA2
ADDRESSED, DEFAULT_DEVICE_NUMBER = 0xAA, 12
CRC_ERROR, PROTOCOL_ERROR, TIMEOUT_ERROR = 1 << 3, 1 << 4, 1 << 5
QUARTERS_PER_US = 4
MODEL_CHANNELS = (6, 12, 18, 24)

MAX_SERIAL_TIMEOUT_S = 1.0
ANSWER_S = 0.15
PULSE_PERIOD_S = 0.02
BRING_UP_TRIES = 3
STRAY = ("link_garbled", "a damaged command reached a channel outside the profile")
_SETTINGS = "In Maestro Control Center"
_SET_TIMEOUT = f"{_SETTINGS}, under Serial Settings, set Timeout to 0.5 s and apply."


def crc7(data: bytes) -> int:
    crc = 0
    for byte in data:
        crc ^= byte
        for _ in range(8):
            crc = (crc ^ 0x91 if crc & 1 else crc) >> 1
    return crc


class MaestroLink(ReadbackLink):
    """Outputs are pulse widths in µs, one for each of `channels`."""

    def __init__(
        self,
        port: Port,
        clock: Clock,
        channels: Sequence[int],
        *,
        neutral_us: float = 1500.0,
        arming_hold_s: float = 3.0,
        period_s: float = 0.1,
        crc: bool = False,
        patience_s: float = 0.5,
    ) -> None:
        super().__init__(port, clock, patience_s)
        self._channels = tuple(channels)
        self._neutral = (round(neutral_us * QUARTERS_PER_US),) * len(channels)
        self._arming_hold_s = arming_hold_s
        self._period_s = period_s
        self._crc = crc
        self._get_positions = b"".join(self._command(GET_POSITION, each) for each in channels)
        # A flipped bit can send a target to one of these. They are read, never written.
        surely_there = range(next(size for size in MODEL_CHANNELS if size > max(channels)))
        self._get_neighbours = [
            self._command(GET_POSITION, other)
            for other in surely_there
            if other not in channels and any((other ^ own).bit_count() == 1 for own in channels)
        ]
        self._neighbours: tuple[int, ...] = ()
        self._get_errors = self._command(GET_ERRORS)
        self._status = struct.Struct(f"<{len(channels) + 1}H")
        # The pulse that is read back may follow its target a pulse or two late.
        self._recent = deque([_pack(self._neutral)], 1 + math.ceil(2 * PULSE_PERIOD_S / period_s))
        self._home_is_neutral: bool | None = None
        self._neutral_since_s: float | None = None
        """Since when the ESCs have surely had pulses."""
        self._last_heard = b""

    def connect(self) -> list[Check]:
        if self._clock.now_s() - self._heard_at_s > MAX_SERIAL_TIMEOUT_S:
            self._neutral_since_s = None
        for tries_left in reversed(range(BRING_UP_TRIES)):
            try:
                self._resynchronise()
                link = self._measure_round_trip(self._probe)
                if self._home_is_neutral is None:
                    self._test_serial_timeout()
                self._hold_neutral()
                break
            except GarbledError:
                if not tries_left:
                    raise
        home = "neutral" if self._home_is_neutral else "no pulses (Go to neutral is better)"
        return [
            link,
            Check("firmware", f"Maestro, channels {', '.join(map(str, self._channels))}"),
            Check("failsafe", f"serial timeout within {MAX_SERIAL_TIMEOUT_S:g} s, to {home}"),
        ]

    def stop_bytes(self) -> bytes:
        # A command byte ends any half-sent command. This one also lets the TTL pins find the baud.
        first = self._command(
            ADDRESSED,
            DEFAULT_DEVICE_NUMBER,
            SET_TARGET & 0x7F,
            self._channels[0],
            *_seven_bits(self._neutral[0]),
        )
        return first + self._set_targets(self._neutral)

    def _command(self, *command: int) -> bytes:
        return bytes((*command, crc7(bytes(command))) if self._crc else command)

    def _set_targets(self, targets: Sequence[int]) -> bytes:
        # One command for each channel: the Micro Maestro has none for several.
        return b"".join(
            self._command(SET_TARGET, channel, *_seven_bits(target))
            for channel, target in zip(self._channels, targets, strict=True)
        )

    def _query(self, before: bytes = b"", timeout_s: float = ANSWER_S) -> tuple[int, ...] | None:
        """Each channel's position, then the errors, which reading clears."""
        self._port.write(before + self._get_positions + self._get_errors)
        deadline_s = self._clock.now_s() + timeout_s
        reply = b""
        while len(reply) < self._status.size and self._clock.now_s() < deadline_s:
            reply += self._read_until(deadline_s)
        self._last_heard = reply or self._last_heard
        return self._status.unpack(reply) if len(reply) == self._status.size else None

    def _try_stop(self) -> bool:
        # A limit stored for a servo would slow the stop.
        unlimited = b"".join(
            self._command(limit, channel, 0, 0)
            for channel in self._channels
            for limit in (SET_SPEED, SET_ACCELERATION)
        )
        status = self._query(self.stop_bytes() + unlimited)
        if status and status[-1] & TIMEOUT_ERROR and not self._home_is_neutral:
            self._neutral_since_s = None
        if status != (*self._neutral, 0):
            self._drain()
            return False
        self._recent.extend([_pack(self._neutral)] * len(self._recent))
        self._heard_at_s = self._clock.now_s()
        return True

    def _resynchronise(self) -> None:
        self._last_heard = b""
        if not any(self._stop_once() for _ in range(6)):
            raise self._explain_failure()
        self._fault = None
        if self._neutral_since_s is None:
            self._neutral_since_s = self._clock.now_s()

    def _explain_failure(self) -> LinkError:
        heard = self._last_heard
        errors = int.from_bytes(heard[-2:], "little")
        channels = ", ".join(map(str, self._channels))
        if len(heard) <= self._status.size and errors in (PROTOCOL_ERROR, CRC_ERROR):
            return LinkError(
                f"The Maestro rejects these commands. Check that it has channels {channels}, and "
                'that link.crc in the profile agrees with its "Enable CRC" setting.',
                "firmware",
            )
        if len(heard) == self._status.size and not errors:
            found = ", ".join(f"{q / QUARTERS_PER_US:g}" for q in self._status.unpack(heard)[:-1])
            return LinkError(
                f"Set to neutral, channels {channels} read {found} µs. {_SETTINGS}, make each a "
                "Servo whose Min and Max span the thrust curve, and stop any script.",
                "firmware",
            )
        return no_answer(
            "the Maestro",
            heard,
            f'{_SETTINGS}, set the serial mode to "USB Dual Port": as it leaves the factory it '
            'ignores USB. Use the first of its two ports. With "Enable CRC", set link.crc too.',
            "Check the port, the baud rate and the robot's name.",
        )

    def _test_serial_timeout(self) -> None:
        """No command reads the setting, so fall silent and see what the Maestro does."""
        if self._after_silence(1.5 * self._period_s, self._neutral)[-1]:
            raise LinkError(
                f"The Maestro's serial timeout is too short for one command every "
                f"{self._period_s:g} s. {_SET_TIMEOUT} That suits 4 Hz or more.",
                "failsafe",
            )
        # A quarter of a µs moves no motor, but shows whether a channel ignores the timeout.
        marked = tuple(target + 1 for target in self._neutral)
        *homes, errors = self._after_silence(MAX_SERIAL_TIMEOUT_S + 0.1, marked)
        self._neutral_since_s = None if 0 in homes else self._neutral_since_s
        self._resynchronise()
        if not errors:
            raise LinkError(
                f"The Maestro's serial timeout is off, or over {MAX_SERIAL_TIMEOUT_S:g} s, so a "
                f"crash or a pulled cable would leave the thrusters running. {_SET_TIMEOUT}",
                "failsafe",
            )
        for channel, home, neutral in zip(self._channels, homes, self._neutral, strict=True):
            if home not in (0, neutral):
                raise LinkError(
                    f"After its serial timeout the Maestro does not stop channel {channel}. "
                    f'{_SETTINGS}, under Channel Settings, set "On startup or error" to '
                    f'"Go to" {neutral / QUARTERS_PER_US:g}.',
                    "failsafe",
                )
        self._home_is_neutral = 0 not in homes

    def _after_silence(self, silence_s: float, targets: Sequence[int]) -> tuple[int, ...]:
        before = self._query(self._set_targets(targets), PROBE_TIMEOUT_S)
        if before and not before[-1] and max(before) <= max(targets):
            self._clock.sleep_until(self._clock.now_s() + silence_s)
            after = self._query(timeout_s=PROBE_TIMEOUT_S)
            if after and after[-1] in (0, TIMEOUT_ERROR):
                return after
        raise GarbledError("The Maestro's answers are damaged. Check the wiring and baud rate.")

    def _hold_neutral(self) -> None:
        while True:
            self._probe()
            now_s = self._clock.now_s()
            remaining_s = (self._neutral_since_s or 0) + self._arming_hold_s - now_s
            if remaining_s < 1e-3:
                return
            self._clock.sleep_until(now_s + min(self._period_s, remaining_s))

    def _request(self, outputs: Sequence[float] | None) -> SentRequest:
        targets = self._neutral
        if outputs is not None and all(map(math.isfinite, outputs)):
            targets = tuple(round(min(max(us, 500), 2500) * QUARTERS_PER_US) for us in outputs)
        # Positions are read before as well as after, or a restart would be overwritten unseen.
        data = self._get_positions + self._set_targets(targets) + self._get_positions
        data += self._get_errors + b"".join(self._get_neighbours)
        reply_bytes = 2 * (2 * len(targets) + 1 + len(self._get_neighbours))
        expected = (*self._recent, _pack(targets))
        return SentRequest(data, reply_bytes, expected, targets != self._neutral)

    def _sent(self, request: SentRequest) -> None:
        self._recent.append(request.expected[-1])

    def _judge(self, request: SentRequest, received: bytes) -> Fault | None:
        if len(received) < request.reply_bytes:
            return None
        size = self._status.size - 2
        before, after = received[:size], received[size : 2 * size]
        errors = int.from_bytes(received[2 * size : 2 * size + 2], "little")
        neutral = _pack(self._neutral)
        were, self._neighbours = (
            self._neighbours,
            _unpack(received[2 * size + 2 : request.reply_bytes]),
        )
        thrusts = set(_unpack(request.expected[-1])) - set(self._neutral)
        if any(
            now != was and now in thrusts for now, was in zip(self._neighbours, were, strict=False)
        ):
            return STRAY
        if errors == TIMEOUT_ERROR and not before == request.expected[-2] == neutral:
            if not self._home_is_neutral:
                self._neutral_since_s = None
            return "failsafe", "the Maestro's serial timeout stopped the thrusters"
        if errors & ~TIMEOUT_ERROR:
            return "link_garbled", f"the Maestro reports errors {errors:#06x}"
        if not _matches(before, request.expected):
            if _matches(before, (neutral, bytes(size))):
                self._neutral_since_s = None
                return "rebooted", "the Maestro's channels are back at their start-up pulses"
            return "link_garbled", "the Maestro's pulses changed between two commands"
        if not _matches(after, request.expected):
            return "link_garbled", (
                "the Maestro sends other pulses than were asked for (if this repeats, its "
                "channels' Min and Max do not span the thrust curve)"
            )
        return None

    def _fail(self, fault: Fault) -> None:
        if fault is STRAY:  # What any error does too.
            self._port.write(self._command(GO_HOME))
        super()._fail(fault)

    def _telemetry(self, reply: bytes | None) -> Telemetry:
        return Telemetry(self._heard_at_s)


def _seven_bits(value: int) -> tuple[int, int]:
    return value & 0x7F, value >> 7


def _pack(positions: Sequence[int]) -> bytes:
    return struct.pack(f"<{len(positions)}H", *positions)


def _unpack(positions: bytes) -> tuple[int, ...]:
    return struct.unpack(f"<{len(positions) // 2}H", positions)


def _matches(positions: bytes, allowed: Sequence[bytes]) -> bool:
    return positions in allowed or all(
        any(positions[at : at + 2] == each[at : at + 2] for each in allowed)
        for at in range(0, len(positions), 2)
    )
