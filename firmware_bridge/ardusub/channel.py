"""One MAVLink connection: who we send as, and whom we believe."""

import math
from collections.abc import Callable
from typing import NamedTuple, Protocol

from ..clock import Clock
from . import wire
from .navigation import Navigation
from .operator import OperatorWatch
from .vehicle_state import VehicleState
from .wire import (
    NEUTRAL,
    NEUTRAL_US,
    OWN_COMPONENT,
    Axes,
    Message,
    Offsets,
    Parser,
    Sender,
    mavlink,
)

HEARTBEAT_PERIOD_S = 1.0
STREAM_PERIOD_S = 0.1
"""The longest gap between our commands, whatever the policy's rate."""
POLL_S = STREAM_PERIOD_S / 4
STATION_SILENT_S = 2.5
"""The silence after which a ground station is lost, as in ArduSub's own failsafe."""
ANSWER_WAIT_S = 0.7
STATE_WAIT_S = 2.5
"""The wait for a heartbeat to show something: two of them, in case one is lost."""
OVERRIDE_FROM = (4, 5)
"""The first version in which RC_CHANNELS_OVERRIDE feeds the pilot-input failsafe."""
ARM_OR_DISARM = mavlink.MAV_CMD_COMPONENT_ARM_DISARM

Wait = Callable[[Callable[[], bool], float], bool]
"""Keeps the link going until a condition holds (True) or some seconds pass (False)."""


class Settings(NamedTuple):
    """The profile's [ardusub] section, and what the link needs of its others and of the run."""

    vehicle_id: int
    station_id: int
    gain: float
    stick_rest: float
    tethered: bool
    hold_for_pilot_s: float
    camera_tilt_deg: float | None
    """None if the camera is not on the mount."""
    min_battery_v: float
    max_depth_m: float
    hand_back_button: int
    """Negative for none."""
    has_four_axes: bool
    is_dive: bool = False


class ByteStream(Protocol):
    """The part of a `Port` that a channel needs, which is all that the keeper has."""

    def write(self, data: bytes) -> None: ...

    def read(self, timeout_s: float) -> bytes: ...


class Channel:
    def __init__(self, port: ByteStream, clock: Clock, settings: Settings) -> None:
        self.clock, self.settings = clock, settings
        self.vehicle = VehicleState()
        self.navigation = Navigation(self.vehicle)
        self.operator = OperatorWatch(settings.stick_rest, settings.has_four_axes)
        self.bytes_heard = self.frames_heard = 0
        self.other_autopilot_id: int | None = None
        self.sticks_sent_at_s = self._announced_at_s = -math.inf
        self._port = port
        self._parser = Parser()
        self._as_station = Sender(settings.station_id, OWN_COMPONENT)
        self._as_component = Sender(settings.vehicle_id, OWN_COMPONENT)

    def send(self, *messages: Message) -> None:
        self._port.write(b"".join(map(self._as_station.pack, messages)))

    def send_as_component(self, *messages: Message) -> None:
        """As a part of the vehicle, whose messages feed none of its failsafes."""
        self._port.write(b"".join(map(self._as_component.pack, messages)))

    def send_sticks(self, axes: Axes) -> None:
        self._note_sent(wire.offsets_of(axes, self.gain, self.vehicle.throttle_gain))
        self.send(wire.sticks_message(self.settings.vehicle_id, axes))

    def send_override(self, axes: Axes) -> None:
        """Send our axes as RC channels, which no gain scales and input hold cannot keep.

        With two axes, a joystick that is heard keeps the other two channels to itself.
        """
        offsets = wire.offsets_of(axes, self.settings.gain)
        self._note_sent(offsets)
        forward_us, yaw_us, lateral_us, up_us = (NEUTRAL_US + round(us) for us in offsets)
        if self.has_joystick and not self.settings.has_four_axes:
            lateral_us = up_us = wire.UNCHANGED
        vehicle_id = self.settings.vehicle_id
        self.send(wire.override_message(vehicle_id, up_us, yaw_us, forward_us, lateral_us))

    def send_stop(self, copies: int = 1) -> None:
        self._note_sent(Offsets())
        self.send(*self.stop_messages(copies))

    def stop_messages(self, copies: int) -> list[Message]:
        """The frames of a stop. Neutral comes last, since a released channel keeps its value."""
        vehicle_id = self.settings.vehicle_id
        neutral = wire.sticks_message(vehicle_id, NEUTRAL)
        release = (
            [wire.override_message(vehicle_id, *[wire.RELEASED] * 4)] if self.can_override else []
        )
        return [*[neutral] * (copies - 1), *release, neutral]

    def disarm(self, wait: Wait) -> bool:
        """Disarm. True once a new heartbeat shows it: depth hold turns thrusters at neutral too."""
        vehicle, began_s = self.vehicle, self.clock.now_s()
        while self.clock.now_s() < began_s + STATE_WAIT_S:
            self.send(wire.command_message(self.settings.vehicle_id, ARM_OR_DISARM, 0))
            if wait(lambda: vehicle.heartbeat_at_s > began_s and not vehicle.armed, ANSWER_WAIT_S):
                return True
        return False

    def announce(self, at_once: bool = False) -> None:
        """Send a heartbeat as a part of the vehicle, which makes routers pass us the joystick.

        Never as the ground station: that would hide a cut tether from the vehicle's failsafe.
        """
        if at_once or self.clock.now_s() - self._announced_at_s >= HEARTBEAT_PERIOD_S:
            self._announced_at_s = self.clock.now_s()
            kind, autopilot = mavlink.MAV_TYPE_ONBOARD_CONTROLLER, mavlink.MAV_AUTOPILOT_INVALID
            heartbeat = mavlink.MAVLink_heartbeat_message(
                kind, autopilot, 0, 0, mavlink.MAV_STATE_ACTIVE, 3
            )
            self.send_as_component(heartbeat)

    def listen(self, timeout_s: float) -> list[Message]:
        """Take in what has arrived. Returns the frames of a joystick among it."""
        data = self._port.read(timeout_s)
        messages = self._parser.feed(data)
        self.bytes_heard += len(data)
        self.frames_heard += len(messages)
        now_s = self.clock.now_s()
        return [message for message in messages if self._take(message, now_s)]

    @property
    def gain(self) -> float:
        return self.vehicle.gain or self.settings.gain

    @property
    def can_override(self) -> bool:
        return self.vehicle.is_at_least(OVERRIDE_FROM)

    @property
    def has_sent_sticks(self) -> bool:
        return self.sticks_sent_at_s > -math.inf

    @property
    def has_joystick(self) -> bool:
        return self.operator.is_streaming(self.clock.now_s())

    @property
    def station_heard(self) -> bool:
        return self.operator.station_at_s > -math.inf

    @property
    def tether_lost(self) -> bool:
        """Whether the station has gone quiet while the vehicle, and so our own link, has not."""
        quiet_s = self.vehicle.heard_at_s - max(self.operator.station_at_s, self.vehicle.back_at_s)
        return self.settings.tethered and self.station_heard and quiet_s > STATION_SILENT_S

    def _note_sent(self, offsets: Offsets) -> None:
        self.sticks_sent_at_s = self.clock.now_s()
        self.operator.note_sent(offsets, self.gain, self.sticks_sent_at_s)

    def _take(self, message: Message, now_s: float) -> bool:
        kind = message.get_type()
        system, component = message.get_srcSystem(), message.get_srcComponent()
        if (system, component) == (self.settings.vehicle_id, wire.AUTOPILOT_COMPONENT):
            if kind != "COMMAND_ACK" or message.target_component in (0, OWN_COMPONENT):
                self.vehicle.take(message, now_s)
            self.navigation.take_from_autopilot(message, now_s)
            if kind == "RC_CHANNELS":
                self.operator.take_echo(message, self.gain, now_s)
        elif (system, component) == (self.settings.station_id, OWN_COMPONENT):
            pass  # Our own, come back round a loop of routers.
        elif kind == "MANUAL_CONTROL" and message.target == self.settings.vehicle_id:
            self.operator.take_sticks(message, self.gain, self.vehicle.throttle_gain, now_s)
            return True
        elif kind == "HEARTBEAT" and message.type == mavlink.MAV_TYPE_GCS:
            # BlueOS services onboard call themselves ground stations too, under other ids.
            if system == self.settings.station_id:
                self.operator.station_at_s = now_s
        elif kind == "HEARTBEAT" and message.autopilot == mavlink.MAV_AUTOPILOT_ARDUPILOTMEGA:
            self.other_autopilot_id = system
        elif system in (self.settings.vehicle_id, self.settings.station_id):
            # Some drivers onboard send under the station's id.
            self.navigation.take_from_sensor(message, now_s)
        return False
