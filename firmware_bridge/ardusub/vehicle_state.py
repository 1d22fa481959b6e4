"""What an ArduSub autopilot has said of itself."""

import math
from collections import deque
from typing import NamedTuple

from .wire import DEPTH_HOLD, SURFTRAK, Message, mavlink, mode_name

MAX_PARAMETERS, MAX_NAMED_VALUES, MAX_TEXTS, MAX_TEXT_LENGTH = 4096, 64, 16, 200
OUTAGE_S = 0.9
"""The silence that counts as an outage: longer than a stream's gaps, shorter than a restart."""
OVERTAKING_MS = 1000
"""How far the uptime may step back without a restart, since datagrams overtake each other."""


class Text(NamedTuple):
    at_s: float
    severity: int
    text: str


class VehicleState:
    """The vehicle's last known state, from the autopilot's own messages only."""

    def __init__(self) -> None:
        self.heard_at_s = self.heartbeat_at_s = self.back_at_s = -math.inf
        self.gain_at_s = self.input_hold_at_s = -math.inf
        """When the gain and input hold were last reported."""
        self.is_ardusub = self.armed = self.in_failsafe = self.restarted = False
        self.mode = -1
        self.version: tuple[int, int, int] | None = None
        self.is_release = False
        """Whether it is a release. A development build may be older than its version says."""
        self.parameters: dict[str, float] = {}
        self.named: dict[str, float] = {}
        self.results: dict[int, int] = {}
        """The answer to each of our commands, by the command's number."""
        self.texts: deque[Text] = deque(maxlen=MAX_TEXTS)
        self.alarms: dict[str, str] = {}
        """Leak and battery warnings by fault name. They are said rarely, so they are kept."""
        self.battery_v: float | None = None
        self.depth_m: float | None = None
        """The last that it reported, however long ago."""
        self._uptime_ms = 0

    def take(self, message: Message, now_s: float) -> None:
        if now_s - self.heard_at_s > OUTAGE_S:
            self.back_at_s = now_s
        self.heard_at_s = now_s
        match message.get_type():
            case "HEARTBEAT" if message.autopilot == mavlink.MAV_AUTOPILOT_ARDUPILOTMEGA:
                self.heartbeat_at_s = now_s
                self.is_ardusub = message.type == mavlink.MAV_TYPE_SUBMARINE
                self.armed = bool(message.base_mode & mavlink.MAV_MODE_FLAG_SAFETY_ARMED)
                self.in_failsafe = message.system_status >= mavlink.MAV_STATE_CRITICAL
                self.mode = message.custom_mode
            case "ATTITUDE":
                self.restarted |= message.time_boot_ms < self._uptime_ms - OVERTAKING_MS
                self._uptime_ms = message.time_boot_ms
            case "GLOBAL_POSITION_INT":
                self.depth_m = -message.relative_alt / 1000
            case "SYS_STATUS":
                measured = 0 < message.voltage_battery < 0xFFFF
                self.battery_v = message.voltage_battery / 1000 if measured else None
            case "NAMED_VALUE_FLOAT":
                _store(self.named, message.name, message.value, MAX_NAMED_VALUES)
                if message.name == "PilotGain":
                    self.gain_at_s = now_s
                elif message.name == "InputHold":
                    self.input_hold_at_s = now_s
            case "PARAM_VALUE":
                _store(self.parameters, message.param_id, message.param_value, MAX_PARAMETERS)
            case "AUTOPILOT_VERSION":
                major, minor, patch, kind = message.flight_sw_version.to_bytes(4, "big")
                self.version = major, minor, patch
                self.is_release = kind == mavlink.FIRMWARE_VERSION_TYPE_OFFICIAL
            case "COMMAND_ACK":
                self.results[message.command] = message.result
            case "STATUSTEXT":
                self._take_text(message, now_s)

    def is_at_least(self, version: tuple[int, int]) -> bool:
        return self.version is not None and self.version >= version

    @property
    def gain(self) -> float:
        """The pilot gain, or 0 until it is reported."""
        return self.named.get("PilotGain", 0.0)

    @property
    def throttle_gain(self) -> float:
        """A further factor on the vertical stick."""
        return self.parameters.get("JS_THR_GAIN") or 1.0

    @property
    def is_in_drivable_mode(self) -> bool:
        return self.mode in (DEPTH_HOLD, SURFTRAK)

    @property
    def holds_depth(self) -> bool:
        return self.armed and self.is_in_drivable_mode

    @property
    def holds_input(self) -> bool:
        return bool(self.named.get("InputHold"))

    def describe(self) -> str:
        return f"{'armed' if self.armed else 'disarmed'}, in {mode_name(self.mode)}"

    def quote(self, since_s: float, severity: int = mavlink.MAV_SEVERITY_WARNING) -> str:
        """A sentence to append, with what it said since then that is at least this grave."""
        said = (text for text in self.texts if text.at_s >= since_s and text.severity <= severity)
        quotes = dict.fromkeys(f'"{text.text}"' for text in said)
        return f" It says: {', '.join(quotes)}." if quotes else ""

    def _take_text(self, message: Message, now_s: float) -> None:
        text = "".join(filter(str.isprintable, message.text))
        if message.chunk_seq and self.texts:
            text = (self.texts.pop().text + text)[:MAX_TEXT_LENGTH]
        self.texts.append(Text(now_s, message.severity, text))
        if text.startswith("Leak Detected"):
            self.alarms["leak"] = f'the vehicle says "{text}"'
        elif text.startswith("#Input Hold Set"):
            self.named["InputHold"] = 1
        elif text.startswith("Battery") and (" is low" in text or " is critical" in text):
            self.alarms["low_battery"] = f'the vehicle says "{text}"'


def _store(values: dict[str, float], name: str, value: float, limit: int) -> None:
    if math.isfinite(value) and (name in values or len(values) < limit):
        values[name] = value
