"""A ground station as QGroundControl behaves in real logs: a heartbeat, and a joystick."""

import math

from .....firmware_bridge.ardusub.wire import Axes, Message, Sender, mavlink, sticks_message

COMPONENT = 190
JOYSTICK_HZ = 24
AT_REST = Axes(x=33, y=-14, z=501, r=-38)
"""No real joystick rests at its centre."""
PRESS_S = 0.15
TAKES_BACK_AFTER_S = 2.0
AT_SURFACE_M = 0.5


class GroundStation:
    """A script sets `sticks` (None: the joystick is off) and `connected`, and calls `press`."""

    def __init__(self, sticks: Axes | None = AT_REST, system: int = 255, vehicle_id: int = 1):
        self.sticks = sticks
        self.connected = True
        self._vehicle_id = vehicle_id
        self._sender = Sender(system, COMPONENT)
        self._heartbeat_due_s = self._sticks_due_s = -math.inf
        self._buttons = self._frames_held = 0
        self._queued: list[Message] = []

    def press(self, button: int, hold_s: float = PRESS_S) -> None:
        self._buttons, self._frames_held = 1 << button, math.ceil(hold_s * JOYSTICK_HZ)

    def send(self, message: Message) -> None:
        """As from a click on the screen."""
        self._queued.append(message)

    def advance(self, now_s: float) -> bytes:
        """All that it has sent since the last call."""
        messages, self._queued = self._queued, []
        if now_s >= self._heartbeat_due_s:
            self._heartbeat_due_s = next_due_s(self._heartbeat_due_s, 1.0, now_s)
            # Its base mode has the armed bit set, whatever the vehicle's state.
            kind, autopilot = mavlink.MAV_TYPE_GCS, mavlink.MAV_AUTOPILOT_INVALID
            messages.append(mavlink.MAVLink_heartbeat_message(kind, autopilot, 192, 0, 4, 3))
        if self.sticks is not None and now_s >= self._sticks_due_s:
            self._sticks_due_s = next_due_s(self._sticks_due_s, 1 / JOYSTICK_HZ, now_s)
            buttons = self._buttons if self._frames_held > 0 else 0
            self._frames_held -= 1
            messages.append(sticks_message(self._vehicle_id, self.sticks, buttons))
        return b"".join(map(self._sender.pack, messages)) if self.connected else b""


class WaitingOperator(GroundStation):
    """Leaves a run alone, and switches the joystick on once the vehicle has come to a stop.

    A run that starts at the surface is a dive, which comes up by itself: the joystick stays off.
    """

    def __init__(self, system: int, vehicle_id: int) -> None:
        super().__init__(None, system, vehicle_id)
        self._moved_at_s = math.inf
        self._is_dive = False

    def watch_start(self, is_armed: bool, depth_m: float) -> None:
        self._is_dive = self._is_dive if is_armed else depth_m < AT_SURFACE_M

    def watch(self, is_moving: bool, now_s: float) -> None:
        self._moved_at_s = now_s if is_moving else self._moved_at_s
        self._moved_at_s = math.inf if self._is_dive else self._moved_at_s
        self.sticks = AT_REST if now_s - self._moved_at_s > TAKES_BACK_AFTER_S else None


def next_due_s(due_s: float, period_s: float, now_s: float) -> float:
    """Keeps the rate through late calls, without a burst after a long pause."""
    return due_s + period_s if due_s + period_s > now_s else now_s + period_s
