"""The stock e-puck 1 and 2 firmware. It has no watchdog: the wheels keep their last speed."""

import math
import re
import struct
from collections import deque
from collections.abc import Sequence

from .clock import Clock
from .errors import LinkError
from .link import Check, Port, Telemetry
from .plain_link import Fault, no_answer
from .readback import PROBE_TIMEOUT_S, GarbledError, ReadbackLink, SentRequest

SET_SPEEDS, GET_SPEEDS, GET_PROXIMITY, GET_BATTERY, END = b"\xbc", b"\xbb", b"\xb2", b"\x9e", b"\0"
# The zeros complete any half-sent binary command, S ends any half-sent line, and D is the stop.
RESYNC = bytes(36) + b"S\rD,0,0\rV\r"
# With its own obstacle avoidance switched on by a stray byte, an e-puck2 ignores S and D.
END_AVOIDANCE = b"\xf7" + bytes(20)
STOPPED = re.compile(rb"d\r\nv,Version ([ -~]{1,60})\r\n(HW [ -~]{1,20}\r\n)?(?:d\r\n)?e,0,0\r\n")
BANNER = re.compile(rb"\x0c\x07W|WELCOME|Selector|SerCom")
REBOOTED = ("rebooted", "the e-puck sent its start-up banner")

N_SENSORS = 8
MAX_STEPS_PER_S = {"e-puck1": 1000, "e-puck2": 1100}
FIRST_ANSWER_S = 5.0
"""A Bluetooth link can take seconds to come up."""
STOP_ANSWER_S = 0.3
BRING_UP_TRIES = 3
BATTERY_PERIOD_S = 1.0
_PROXIMITY = struct.Struct(f"<8x{N_SENSORS}H")


class EpuckLink(ReadbackLink):
    """Outputs are the left and right wheel's speed in steps a second."""

    def __init__(self, port: Port, clock: Clock, patience_s: float = 1.0) -> None:
        super().__init__(port, clock, patience_s)
        self.model = "e-puck1"
        self._version = ""
        self._guessed_round_trip_s = 0.0
        self._transcript = b""
        self._has_battery: bool | None = None
        self._battery_asked_s = -math.inf
        self._battery_raw: deque[int] = deque(maxlen=3)

    def connect(self) -> list[Check]:
        for tries_left in reversed(range(BRING_UP_TRIES)):
            try:
                self._resynchronise()
                self._find_battery()
                self._probe()
                link = self._measure_round_trip(self._probe)
                break
            except GarbledError:
                if not tries_left:
                    raise
                # Perhaps the link is so slow that an earlier stop's answer was taken.
                self._guessed_round_trip_s += STOP_ANSWER_S
                self._drain(STOP_ANSWER_S + (self.round_trip_s or self._guessed_round_trip_s))
        has_volts = self._volts(max(self._battery_raw, default=None)) is not None
        self.measured = ("battery_v",) if has_volts else ()
        return [link, Check("firmware", f"{self.model}, version {self._version}")]

    def stop_bytes(self) -> bytes:
        # "d" answers a damaged D too, so E reads the speeds back.
        if self.model == "e-puck2":
            return RESYNC + END_AVOIDANCE + b"D,0,0\rE\r"
        return RESYNC + b"E\r"

    def _try_stop(self) -> bool:
        self._port.write(self.stop_bytes())
        round_trip_s = self.round_trip_s or self._guessed_round_trip_s
        stopped = self._await(STOPPED, STOP_ANSWER_S + 2 * round_trip_s)
        if stopped:
            self._version = stopped[1].decode()
            # The old BTcom of the e-puck1 is 2.0.0 as well, but names no hardware.
            is_second = self._version.startswith("2") and stopped[2]
            self.model = "e-puck2" if is_second else "e-puck1"
        return bool(stopped)

    def _await(self, pattern: re.Pattern[bytes], timeout_s: float) -> re.Match[bytes] | None:
        deadline_s = self._clock.now_s() + timeout_s
        received = b""
        while self._clock.now_s() < deadline_s:
            received = received[-256:] + self._read_until(deadline_s)
            self._transcript = received or self._transcript
            if found := pattern.search(received):
                self._heard_at_s = self._clock.now_s()
                return found
        return None

    def _resynchronise(self) -> None:
        first = self.round_trip_s is None
        deadline_s = self._clock.now_s() + (FIRST_ANSWER_S if first else self._patience_s)
        self._transcript = b""
        stop_sent = self.stop_bytes()
        while not self._stop_once():
            if self._clock.now_s() > deadline_s:
                raise self._explain_silence()
        if self.stop_bytes() != stop_sent and not self._stop_once():
            raise GarbledError("The e-puck2 answered once and then no more. Check its range.")
        self._fault = None

    def _explain_silence(self) -> LinkError:
        selector = (
            "Turn the selector to 3 (8 for an e-puck2 on USB), restart the robot, and check that "
            "it runs the factory firmware"
        )
        return no_answer(
            "the e-puck",
            self._transcript,
            f"{selector}. An e-puck2 talks on Bluetooth channel 2, or on the USB port named "
            "`e-puck2 STM32F407`; on Windows use the outgoing COM port.",
            f"{selector}, at 115200 baud.",
        )

    def _find_battery(self) -> None:
        """Older firmware skips the command in silence, which would shift every later reply."""
        if self._has_battery is None:
            self._port.write(GET_BATTERY + END + b"E\r")
            answer = self._await(re.compile(rb"(?s)\A(.*)e,0,0\r\n"), PROBE_TIMEOUT_S)
            if not answer or len(answer[1]) not in (0, 2):
                raise GarbledError("The e-puck's answers are damaged. Check its range and battery.")
            self._has_battery = bool(answer[1])

    def _request(self, outputs: Sequence[float] | None) -> SentRequest:
        top = MAX_STEPS_PER_S[self.model]
        if outputs is None or not all(map(math.isfinite, outputs)):
            outputs = (0, 0)
        speeds = struct.pack("<2h", *(round(min(max(speed, -top), top)) for speed in outputs))
        # Twice, since a lost byte makes the first query the right wheel's high byte.
        data = SET_SPEEDS + speeds + GET_SPEEDS * 2 + GET_PROXIMITY
        reply_bytes = _PROXIMITY.size
        if self._has_battery and self._clock.now_s() - self._battery_asked_s >= BATTERY_PERIOD_S:
            data += GET_BATTERY
            reply_bytes += 2
        return SentRequest(data + END, reply_bytes, (speeds * 2,), any(speeds))

    def _sent(self, request: SentRequest) -> None:
        if request.reply_bytes > _PROXIMITY.size:
            self._battery_asked_s = self._clock.now_s()

    def _judge(self, request: SentRequest, received: bytes) -> Fault | None:
        if request.expected[0].startswith(received[:8]):
            return None
        if BANNER.search(received):
            return REBOOTED
        return "link_garbled", "the e-puck read back other speeds than were sent"

    def _judge_unasked(self, received: bytes) -> Fault:
        return REBOOTED if BANNER.search(received) else super()._judge_unasked(received)

    def _fail(self, fault: Fault) -> None:
        if self.round_trip_s is None:  # The damage may have misled `_find_battery`.
            self._has_battery = None
        super()._fail(fault)

    def _probe(self) -> bytes:
        reply = super()._probe()
        self._telemetry(reply)
        return reply

    def _telemetry(self, reply: bytes | None) -> Telemetry:
        proximity = _PROXIMITY.unpack_from(reply) if reply else None
        if reply and len(reply) > _PROXIMITY.size:
            self._battery_raw.append(int.from_bytes(reply[-2:], "little"))
        # The best of a few: one reading may be damaged, or sag as the motors start.
        raw = max(self._battery_raw, default=None)
        faults = (("low_battery", "the e-puck reports under 3.4 V"),) if raw == 0 else ()
        return Telemetry(self._heard_at_s, faults, proximity, self._volts(raw))

    def _volts(self, raw: int | None) -> float | None:
        if raw is None or raw <= 1:  # Before hardware 1.3 there is only a flag: 1 good, 0 low.
            return None
        return raw / 819.2 if self.model == "e-puck2" else 3.4 + (raw - 2070) * 0.8 / 490
