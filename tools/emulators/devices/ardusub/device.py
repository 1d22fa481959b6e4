"""An ArduSub autopilot as its MAVLink port shows it, with a ground station on a second port."""

import functools
import math
from collections import deque
from collections.abc import Sequence

from .....controller.profile import Profile
from .....firmware_bridge.ardusub.wire import (
    AUTOPILOT_COMPONENT,
    MODE_NAMES,
    Axes,
    Message,
    Parser,
    Sender,
    mavlink,
)
from ..forces import thrust_n
from .autopilot import BUTTON_FUNCTIONS, CENTRED, SURFTRAK, VECTORED_FRAME, Autopilot
from .demands import STICK_PARAMETERS
from .sonar import Sonar
from .station import GroundStation, next_due_s

BOOT_S = 1.0
START_DEPTH_M = 2.0
FLOAT_M_PER_S = 0.1
CLIMB_LAG_S = 0.5
MOUNT_TRAVEL_DEG = 45.0
REMEMBERED_TEXTS = 256
STREAMS = {
    mavlink.MAV_DATA_STREAM_EXTENDED_STATUS: (2, ("SYS_STATUS", "NAMED_VALUE_FLOAT")),
    mavlink.MAV_DATA_STREAM_RC_CHANNELS: (2, ("RC_CHANNELS", "SERVO_OUTPUT_RAW")),
    mavlink.MAV_DATA_STREAM_POSITION: (3, ("GLOBAL_POSITION_INT",)),
    mavlink.MAV_DATA_STREAM_EXTRA1: (10, ("ATTITUDE",)),
    mavlink.MAV_DATA_STREAM_EXTRA3: (3, ("DISTANCE_SENSOR",)),
}
"""The rate in Hz at which each flows unasked, after 4.0, and its messages."""
ADJUSTABLE = {
    getattr(mavlink, f"MAVLINK_MSG_ID_{name}"): name
    for _, names in STREAMS.values()
    for name in names
    if name != "NAMED_VALUE_FLOAT"
}


class ArduSubDevice:
    """A `Device`. Scripts set its sensors, `parameters` and `station`, and reach `autopilot`."""

    resets_on_open = False

    def __init__(self, profile: Profile, version: tuple[int, int, int] = (4, 5, 6)) -> None:
        self.version, self._profile = version, profile
        self.vehicle_id = profile.ardusub.vehicle_id
        self.parameters: dict[str, float] = {
            "FS_GCS_ENABLE": 2,
            "FS_PILOT_INPUT": 2,
            "FS_PILOT_TIMEOUT": 3,
            "FS_LEAK_ENABLE": 1,
            "JS_GAIN_DEFAULT": profile.ardusub.gain,
            **STICK_PARAMETERS,
            "LEAK1_PIN": 27,
            "LEAK2_PIN": -1,
            "LEAK3_PIN": -1,
            **{f"BTN{n}_FUNCTION": function for n, function in enumerate(BUTTON_FUNCTIONS)},
            **{f"BTN{n}_SFUNCTION": 0 for n in range(len(BUTTON_FUNCTIONS))},
        }
        down_deg = max(MOUNT_TRAVEL_DEG, profile.camera.tilt_deg)
        if version >= (4, 5):
            self.parameters |= {"LEAK1_TYPE": 1, "LEAK2_TYPE": -1, "LEAK3_TYPE": -1, "MNT1_TYPE": 7}
            self.parameters |= {"MNT1_PITCH_MIN": -down_deg, "MNT1_PITCH_MAX": MOUNT_TRAVEL_DEG}
            self.parameters["RNGFND_SQ_MIN"] = 90
        else:
            self.parameters |= {"MNT_TYPE": 1, "MNT_ANGMIN_TIL": -100 * down_deg}
            self.parameters |= {"MNT_ANGMAX_TIL": 100 * MOUNT_TRAVEL_DEG}
        if version >= (4, 7):
            station = {"MAV_GCS_SYSID": profile.ardusub.station_id, "MAV_GCS_SYSID_HI": 0}
            self.parameters |= station | {"FS_GCS_TIMEOUT": 5}
        else:
            self.parameters["SYSID_MYGCS"] = profile.ardusub.station_id
        self.yaw_rate_rad_per_s, self.battery_v = 0.0, 16.0
        self.roll_rad = self.pitch_rad = self.heading_rad = 0.0
        """The heading is clockwise, as the firmware's."""
        self.sonar = Sonar(self.vehicle_id)
        self.moves_itself = True
        """False once a world gives it its depth."""
        self.texts: deque[Message] = deque(maxlen=REMEMBERED_TEXTS)
        """The host's STATUSTEXTs, which the firmware passes on to a ground station."""
        self.set_down()
        self.leak = False
        self.tilt = (MOUNT_TRAVEL_DEG + profile.camera.tilt_deg) / (MOUNT_TRAVEL_DEG + down_deg)
        """The camera's place in its mount's travel: 0 is fully up."""
        self.station: GroundStation | None = None
        self.forwards_sticks = True
        """False for a router that never passes the station's joystick on to the host."""
        self._thrust_n = functools.cache(functools.partial(thrust_n, profile.thrust_curve))
        self._moved_at_s = 0.0
        self._outbox = bytearray()
        self._boot(0.0)

    def set_down(self) -> None:
        self.depth_m, self.climb_m_per_s, self._has_dived = START_DEPTH_M, 0.0, False

    def reboot(self, now_s: float) -> None:
        self._outbox += "\n\nInit ArduSub V{}.{}.{}\n".format(*self.version).encode()
        self._boot(now_s + BOOT_S)

    @property
    def outputs(self) -> Sequence[float]:
        return self.autopilot.pulses_us()

    @property
    def force_n(self) -> tuple[float, float]:
        """Ahead and to starboard, from the pulses of four thrusters that lie at 45 degrees."""
        ahead_n = starboard_n = 0.0
        pulses_us = self.autopilot.pulses_us(with_yaw=False)
        for (forward, lateral, _), pulse_us in zip(VECTORED_FRAME, pulses_us, strict=False):
            push_n = self._thrust_n(pulse_us) * math.cos(math.radians(45))
            ahead_n, starboard_n = ahead_n + forward * push_n, starboard_n + lateral * push_n
        return ahead_n, starboard_n

    @property
    def command(self) -> tuple[float, ...]:
        """What it acts on along each of the profile's axes, as shares of the fullest."""
        vehicle = self._profile.vehicle
        yaw = self.autopilot.yaw_demand_rad_per_s / vehicle.max_yaw_rate_rad_s
        ahead_n, starboard_n = (round(force_n, 9) for force_n in self.force_n)
        if "heave" not in self._profile.axes:
            return ahead_n / vehicle.max_surge_n, yaw
        hover = self._profile.hover
        heave = -self.autopilot.climb_demand_m_per_s / hover.max_heave_m_per_s
        return ahead_n / vehicle.max_surge_n, yaw, starboard_n / hover.max_sway_n, heave

    def feed(self, data: bytes, now_s: float) -> None:
        for message in self._host_parser.feed(data) if now_s >= self._booted_at_s else ():
            self._speaks_v1 &= message.get_msgbuf()[0] == mavlink.PROTOCOL_MARKER_V1
            self._host_is_onboard |= message.get_srcSystem() == self.vehicle_id
            self._handle(message, now_s)

    def advance(self, now_s: float) -> bytes:
        if now_s >= self._booted_at_s:
            self.autopilot.watch(self.leak, now_s)
            self._outbox += self.sonar.advance(now_s)
            self.autopilot.track_bottom(self.sonar.altitude_m)
            if self.moves_itself:
                self._rise_or_sink(now_s)
            self._report(now_s)
            if self.station is not None and (data := self.station.advance(now_s)):
                self._take_from_station(data, now_s)
        sent = bytes(self._outbox)
        self._outbox.clear()
        return sent

    def _rise_or_sink(self, now_s: float) -> None:
        """Until it is first armed, a hand holds it at its depth. Disarmed after that, it floats."""
        autopilot = self.autopilot
        elapsed_s, self._moved_at_s = now_s - self._moved_at_s, now_s
        self._has_dived |= autopilot.armed
        wanted = autopilot.climb_demand_m_per_s if autopilot.armed else FLOAT_M_PER_S
        if self._has_dived:
            settled_share = -math.expm1(-elapsed_s / CLIMB_LAG_S)
            self.climb_m_per_s += (wanted - self.climb_m_per_s) * settled_share
            self.depth_m = max(0.0, self.depth_m - self.climb_m_per_s * elapsed_s)

    def _boot(self, booted_at_s: float) -> None:
        self.autopilot = Autopilot(self.parameters, self.version, booted_at_s)
        self._booted_at_s = booted_at_s
        self._sender = Sender(self.vehicle_id, AUTOPILOT_COMPONENT)
        self._host_parser, self._station_parser = Parser(), Parser()
        self._speaks_v1 = self.version < (4, 1)
        self._host_is_onboard = False
        self._reported_mode = self.autopilot.mode
        self._rates_hz: dict[str, float] = {"HEARTBEAT": 1}
        self._due_s: dict[str, float] = {}
        if self.version >= (4, 1):
            self._rates_hz |= {name: rate for rate, names in STREAMS.values() for name in names}

    def _take_from_station(self, data: bytes, now_s: float) -> None:
        for message in self._station_parser.feed(data):
            self._handle(message, now_s)
            # What is addressed to the vehicle goes only to ports where a part of it has spoken.
            if message.get_type() == "HEARTBEAT" or (
                self._host_is_onboard and self.forwards_sticks
            ):
                self._outbox += message.get_msgbuf()

    def _handle(self, message: Message, now_s: float) -> None:
        autopilot, kind = self.autopilot, message.get_type()
        highest_id = max(autopilot.station_id, self.parameters.get("MAV_GCS_SYSID_HI", 0))
        is_obeyed = autopilot.station_id <= message.get_srcSystem() <= highest_id
        if kind == "HEARTBEAT" and is_obeyed:
            autopilot.station_at_s = now_s
        elif kind == "MANUAL_CONTROL" and is_obeyed and message.target == self.vehicle_id:
            sticks = Axes(message.x, message.y, message.z, message.r)
            autopilot.take_sticks(sticks, message.buttons, now_s)
        elif kind == "STATUSTEXT":
            self.texts.append(message)
        elif getattr(message, "target_system", None) not in (0, self.vehicle_id):
            return
        elif kind == "RC_CHANNELS_OVERRIDE" and is_obeyed:
            autopilot.take_override([getattr(message, f"chan{n}_raw") for n in range(1, 9)], now_s)
        elif kind == "COMMAND_LONG":
            result = self._obey(message.command, message.param1, message.param2)
            asker = message.get_srcSystem(), message.get_srcComponent()
            target = asker if self.version >= (4, 1) else (0, 0)
            self._send(mavlink.MAVLink_command_ack_message(message.command, result, 0, 0, *target))
        elif kind == "REQUEST_DATA_STREAM":
            for name in STREAMS.get(message.req_stream_id, (0, ()))[1]:
                self._set_rate(name, message.req_message_rate * message.start_stop)
        elif kind in ("PARAM_REQUEST_READ", "PARAM_SET") and message.param_id in self.parameters:
            name = message.param_id
            if kind == "PARAM_SET" and math.isfinite(message.param_value):
                self.parameters[name] = message.param_value
            fields = self.parameters[name], mavlink.MAV_PARAM_TYPE_REAL32, len(self.parameters)
            self._send(mavlink.MAVLink_param_value_message(name.encode(), *fields, 0xFFFF))

    def _obey(self, command: int, first: float, second: float) -> int:
        """Commands are taken from any system."""
        autopilot, is_old = self.autopilot, self.version < (4, 1)
        is_mode = second in MODE_NAMES and (second != SURFTRAK or self.version >= (4, 5))
        result: int = mavlink.MAV_RESULT_ACCEPTED
        if command == mavlink.MAV_CMD_COMPONENT_ARM_DISARM:
            if first != 1:
                autopilot.disarm()
            elif not autopilot.arm():
                result = mavlink.MAV_RESULT_FAILED
        elif command == mavlink.MAV_CMD_DO_SET_MODE and is_mode:
            autopilot.mode = int(second)
        elif command == mavlink.MAV_CMD_DO_SET_MODE:
            result = mavlink.MAV_RESULT_UNSUPPORTED if is_old else mavlink.MAV_RESULT_FAILED
            if not is_old:
                autopilot.said.append((mavlink.MAV_SEVERITY_WARNING, f"No such mode {second:g}"))
        elif command == mavlink.MAV_CMD_SET_MESSAGE_INTERVAL and first in ADJUSTABLE:
            self._set_rate(ADJUSTABLE[first], 1e6 / second if second >= 1 else 0)
        elif command == mavlink.MAV_CMD_SET_MESSAGE_INTERVAL:
            result = mavlink.MAV_RESULT_FAILED if is_old else mavlink.MAV_RESULT_DENIED
            text = f"No ap_message for mavlink id ({first:g})"
            autopilot.said.append((mavlink.MAV_SEVERITY_INFO, text))
        elif (command, first) in (
            (mavlink.MAV_CMD_REQUEST_MESSAGE, mavlink.MAVLINK_MSG_ID_AUTOPILOT_VERSION),
            (mavlink.MAV_CMD_REQUEST_AUTOPILOT_CAPABILITIES, 1),
        ):
            number = int.from_bytes([*self.version, mavlink.FIRMWARE_VERSION_TYPE_OFFICIAL], "big")
            self._send(_message("AUTOPILOT_VERSION", flight_sw_version=number))
        else:
            result = mavlink.MAV_RESULT_UNSUPPORTED
        return result

    def _set_rate(self, name: str, rate_hz: float) -> None:
        if rate_hz != self._rates_hz.get(name):
            self._rates_hz[name], self._due_s[name] = rate_hz, -math.inf

    def _report(self, now_s: float) -> None:
        autopilot = self.autopilot
        while autopilot.said:
            severity, text = autopilot.said.pop(0)
            self._send(mavlink.MAVLink_statustext_message(severity, text.encode()))
        if autopilot.mode != self._reported_mode:
            self._reported_mode = autopilot.mode
            self._send(self._heartbeat())
        for name, rate_hz in self._rates_hz.items():
            due_s = self._due_s.get(name, -math.inf)
            if rate_hz and now_s >= due_s:
                self._due_s[name] = next_due_s(due_s, 1 / rate_hz, now_s)
                self._send(*self._telemetry(name, round(1000 * (now_s - self._booted_at_s))))

    def _heartbeat(self) -> Message:
        autopilot = self.autopilot
        status = mavlink.MAV_STATE_ACTIVE if autopilot.armed else mavlink.MAV_STATE_STANDBY
        return mavlink.MAVLink_heartbeat_message(
            mavlink.MAV_TYPE_SUBMARINE,
            mavlink.MAV_AUTOPILOT_ARDUPILOTMEGA,
            209 if autopilot.armed else 81,
            autopilot.mode,
            mavlink.MAV_STATE_CRITICAL if autopilot.reports_failsafe else status,
            3,
        )

    def _telemetry(self, name: str, uptime_ms: int) -> list[Message]:
        autopilot = self.autopilot
        match name:
            case "HEARTBEAT":
                return [self._heartbeat()]
            case "ATTITUDE":
                angles = self.roll_rad, self.pitch_rad, math.remainder(self.heading_rad, math.tau)
                rates = 0, 0, self.yaw_rate_rad_per_s
                return [mavlink.MAVLink_attitude_message(uptime_ms, *angles, *rates)]
            case "DISTANCE_SENSOR":
                return self.sonar.repeated_ranges(self._booted_at_s + uptime_ms / 1000)
            case "RC_CHANNELS":
                channels = autopilot.channels_us
                return [mavlink.MAVLink_rc_channels_message(uptime_ms, 0, *channels, *[0] * 11)]
            case "SERVO_OUTPUT_RAW":
                fields = {f"servo{n}_raw": us for n, us in enumerate(autopilot.pulses_us(), 1)}
            case "GLOBAL_POSITION_INT":
                fields = {"time_boot_ms": uptime_ms, "relative_alt": round(-1000 * self.depth_m)}
            case "SYS_STATUS":
                fields = {"voltage_battery": round(1000 * self.battery_v)}
            case _:
                values = {
                    b"CamTilt": self.tilt,
                    b"PilotGain": autopilot.gain,
                    b"InputHold": autopilot.held != CENTRED,
                    b"RollPitch": autopilot.roll_pitch,
                }
                named = mavlink.MAVLink_named_value_float_message
                return [named(uptime_ms, *item) for item in values.items()]
        return [_message(name, **fields)]

    def _send(self, *messages: Message) -> None:
        for message in messages:
            self._outbox += self._sender.pack(message, self._speaks_v1)


def _message(name: str, **fields: int) -> Message:
    """With every other field zero."""
    kind = getattr(mavlink, f"MAVLink_{name.lower()}_message")
    lengths = dict(zip(kind.ordered_fieldnames, kind.array_lengths, strict=True))
    return kind(**{field: [0] * n if n else 0 for field, n in lengths.items()} | fields)
