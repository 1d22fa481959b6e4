"""MAVLink frames to and from bytes, and the numbers that ArduSub gives meaning to."""

import re
from typing import Any, NamedTuple

from pymavlink.dialects.v20 import ardupilotmega

mavlink: Any = ardupilotmega
"""ArduPilot's dialect: the common one lacks the message in which a DVL reports."""
Message = Any
"""One of pymavlink's message objects."""

AUTOPILOT_COMPONENT = 1
OWN_COMPONENT = 191
FULL_AXIS = 1000
NEUTRAL_Z = 500
NEUTRAL_US = 1500
FULL_GAIN_US = 400
"""How far a full stick moves its RC channel, at a gain of 1."""
UNCHANGED, RELEASED = 0xFFFF, 0

DEPTH_HOLD = 2
MANUAL = 19
SURFTRAK = 21
MODE_NAMES = {
    0: "stabilize",
    1: "acro",
    DEPTH_HOLD: "depth hold",
    3: "auto",
    4: "guided",
    7: "circle",
    9: "surface",
    16: "position hold",
    MANUAL: "manual",
    20: "motor detect",
    SURFTRAK: "surftrak",
}

_FRAME_START = re.compile(b"[\xfd\xfe]")
_LONGEST_HEADER = 10


class Axes(NamedTuple):
    """The fields of MANUAL_CONTROL that move the vehicle."""

    x: int = 0
    y: int = 0
    z: int = NEUTRAL_Z
    r: int = 0


NEUTRAL = Axes()


class Offsets(NamedTuple):
    """The four RC channels that move the vehicle, in µs from neutral."""

    forward: float = 0.0
    yaw: float = 0.0
    lateral: float = 0.0
    up: float = 0.0


def offsets_of(axes: Axes, gain: float, throttle_gain: float = 1.0) -> Offsets:
    """What ArduSub makes of sticks. `throttle_gain` is its JS_THR_GAIN."""
    up = 2 * (axes.z - NEUTRAL_Z) * throttle_gain
    return Offsets(
        *(axis / FULL_AXIS * FULL_GAIN_US * gain for axis in (axes.x, axes.r, axes.y, up))
    )


class Sender:
    """Numbers and packs the messages of one source."""

    def __init__(self, system: int, component: int) -> None:
        self._codec = mavlink.MAVLink(None, system, component)

    def pack(self, message: Message, mavlink1: bool = False) -> bytes:
        frame = message.pack(self._codec, force_mavlink1=mavlink1)
        self._codec.seq = (self._codec.seq + 1) % 256
        return bytes(frame)


def frame_length(header: bytes | bytearray) -> int:
    """The length of the frame that starts with these three bytes."""
    if header[0] == mavlink.PROTOCOL_MARKER_V1:
        return header[1] + 8
    return header[1] + (25 if header[2] & mavlink.MAVLINK_IFLAG_SIGNED else 12)


_DECODER = mavlink.MAVLink(None)


def decode(frame: bytes | bytearray) -> Message | None:
    """None if the checksum fails, or cannot be checked since the message is unknown."""
    try:
        message = _DECODER.decode(bytearray(frame))
    except mavlink.MAVError:
        return None
    return None if isinstance(message, mavlink.MAVLink_unknown) else message


class Parser:
    """Finds checked messages in a stream.

    pymavlink's own stream parser believes a damaged length byte and throws away up to 280 bytes,
    with the good frames among them. Here a bad frame costs only its first byte.
    """

    def __init__(self) -> None:
        self._pending = bytearray()

    def feed(self, data: bytes) -> list[Message]:
        pending = self._pending
        pending += data
        messages = []
        position = 0
        unfinished_at = None
        while found := _FRAME_START.search(pending, position):
            start = found.start()
            position = start + 1
            header = pending[start : start + _LONGEST_HEADER]
            end = start + (frame_length(header) if len(header) > 2 else _LONGEST_HEADER)
            if end > len(pending):
                # It may be noise, so look on: a stick's frame must not wait behind it.
                unfinished_at = start if unfinished_at is None else unfinished_at
            elif message := decode(pending[start:end]):
                messages.append(message)
                position, unfinished_at = end, None
        del pending[: len(pending) if unfinished_at is None else unfinished_at]
        return messages


def sticks_message(vehicle_id: int, axes: Axes, buttons: int = 0) -> Message:
    return mavlink.MAVLink_manual_control_message(vehicle_id, *axes, buttons)


def override_message(
    vehicle_id: int, heave_us: int, yaw_us: int, forward_us: int, lateral_us: int
) -> Message:
    """RC channels 3 to 6. Besides a pulse, each can be `UNCHANGED` or `RELEASED`."""
    channels = UNCHANGED, UNCHANGED, heave_us, yaw_us, forward_us, lateral_us, UNCHANGED, UNCHANGED
    return mavlink.MAVLink_rc_channels_override_message(vehicle_id, AUTOPILOT_COMPONENT, *channels)


def parameter_request(vehicle_id: int, name: str) -> Message:
    return mavlink.MAVLink_param_request_read_message(
        vehicle_id, AUTOPILOT_COMPONENT, name.encode(), -1
    )


def command_message(vehicle_id: int, command: int, first: float, second: float = 0) -> Message:
    return mavlink.MAVLink_command_long_message(
        vehicle_id, AUTOPILOT_COMPONENT, command, 0, first, second, 0, 0, 0, 0, 0
    )


def mode_name(number: int) -> str:
    return MODE_NAMES.get(number, f"mode {number}")
