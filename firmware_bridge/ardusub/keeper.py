"""Holds depth after a run, until the operator has the sticks. The guardian becomes this program.

With no joystick streaming, ArduSub disarms 3 s after our last command and the vehicle drifts off
its depth. This sends neutral, on the port that it inherits. It disarms a vehicle that nobody came
for, or that leaks, runs low or sinks too deep meanwhile.
"""

import json
import os
import select
import socket
import stat
import sys
import time
from collections.abc import Callable
from contextlib import suppress

from ..clock import RealClock
from ..errors import PortError
from ..link import Handover
from ..ports.claim import BUSY_PATIENCE_S
from ..ports.network import Listener
from .channel import POLL_S, STATE_WAIT_S, STATION_SILENT_S, STREAM_PERIOD_S, Channel, Settings
from .wire import NEUTRAL

READ_BYTES = 1 << 16


def hand_to_keeper(channel: Channel) -> Handover | None:
    """How to start the keeper. None unless the vehicle is sound and its operator can still come."""
    settings, vehicle = channel.settings, channel.vehicle
    is_heard = channel.clock.now_s() - vehicle.heartbeat_at_s < STATE_WAIT_S
    is_sound = is_heard and vehicle.holds_depth and not (vehicle.in_failsafe or vehicle.alarms)
    can_come = settings.tethered and channel.station_heard and settings.hold_for_pilot_s > 0
    if _has_operator(channel) or not (is_sound and can_come):
        return None
    return Handover(
        # -P: a folder named like a module, where the user happens to be, is not imported.
        (sys.executable, "-P", "-m", __spec__.name, json.dumps(settings)),
        f"The vehicle stays ARMED and holds depth for up to {settings.hold_for_pilot_s:g} s. "
        "Switch the joystick on to take it, or disarm it in the ground station.",
    )


def hold_for_pilot(channel: Channel, is_claimed: Callable[[], bool]) -> None:
    """Send neutral until anyone else has the vehicle, or its own failsafes ought to act."""
    clock, vehicle, operator = channel.clock, channel.vehicle, channel.operator
    operator.station_at_s = began_s = clock.now_s()
    modes: set[int] = set()
    while (now_s := clock.now_s()) < began_s + channel.settings.hold_for_pilot_s:
        is_silent = now_s - max(vehicle.heard_at_s, began_s) > STATION_SILENT_S
        is_unsound = False
        if vehicle.heartbeat_at_s >= began_s:
            modes.add(vehicle.mode)
            is_unsound = vehicle.in_failsafe or not vehicle.holds_depth or len(modes) > 1
        if _must_surface(channel):
            break
        if _has_operator(channel) or is_silent or is_unsound or channel.tether_lost:
            return
        if now_s - channel.sticks_sent_at_s >= STREAM_PERIOD_S:
            channel.announce()
            channel.send_sticks(NEUTRAL)
            if is_claimed():
                return
        channel.listen(POLL_S)
    _let_float(channel)


def _has_operator(channel: Channel) -> bool:
    return channel.has_joystick or channel.operator.is_unseen(channel.clock.now_s())


def _must_surface(channel: Channel) -> bool:
    vehicle, settings = channel.vehicle, channel.settings
    is_flat = vehicle.battery_v is not None and vehicle.battery_v < settings.min_battery_v
    return bool(vehicle.alarms) or is_flat or (vehicle.depth_m or 0) > settings.max_depth_m


def _let_float(channel: Channel) -> None:
    """Disarm, unless a fresh heartbeat shows that the firmware is bringing it up by itself."""

    def wait(is_done: Callable[[], bool], timeout_s: float) -> bool:
        deadline_s = channel.clock.now_s() + timeout_s
        while not is_done() and channel.clock.now_s() < deadline_s:
            channel.listen(POLL_S)
        return is_done()

    began_s = channel.clock.now_s()
    wait(lambda: channel.vehicle.heartbeat_at_s > began_s, STATE_WAIT_S)
    if channel.vehicle.holds_depth and not _has_operator(channel):
        channel.disarm(wait)


class InheritedPort:
    """A descriptor that another process opened. There is no name by which to open it again."""

    def __init__(self, descriptor: int, claim_path: str) -> None:
        self._descriptor, self._claim_path = descriptor, claim_path
        # Whoever asked for the port while this program was starting is still waiting for it.
        self._ours_until_s = time.time() - BUSY_PATIENCE_S
        self._listener = _as_listener(descriptor)

    def is_claimed(self) -> bool:
        with suppress(OSError):
            return os.stat(self._claim_path).st_mtime > self._ours_until_s
        return False

    def write(self, data: bytes) -> None:
        with suppress(BlockingIOError):
            self._listener.send(data) if self._listener else os.write(self._descriptor, data)

    def read(self, timeout_s: float) -> bytes:
        if not select.select([self._descriptor], [], [], timeout_s)[0]:
            return b""
        if self._listener:
            return self._listener.receive()
        if data := os.read(self._descriptor, READ_BYTES):
            return data
        raise PortError("The port was closed at the other end.")


def _as_listener(descriptor: int) -> Listener | None:
    """The descriptor as a listener. None unless it is a socket that has no peer of its own."""
    if not stat.S_ISSOCK(os.fstat(descriptor).st_mode):
        return None
    inherited = socket.socket(fileno=os.dup(descriptor))
    try:
        inherited.getpeername()
    except OSError:
        return Listener(inherited) if inherited.type == socket.SOCK_DGRAM else None
    inherited.close()
    return None


def main() -> None:
    orders, descriptor, claim_path = sys.argv[1:]
    port = InheritedPort(int(descriptor), claim_path)
    # With the port gone, the vehicle's own failsafe is all that is left.
    with suppress(OSError, PortError):
        channel = Channel(port, RealClock(), Settings(*json.loads(orders)))
        hold_for_pilot(channel, port.is_claimed)


if __name__ == "__main__":
    main()
