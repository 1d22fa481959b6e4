"""Holds depth after a run, until the pilot has the sticks. The guardian becomes this program.

With no joystick streaming, ArduSub disarms 3 s after our last command and the vehicle drifts off
its depth. This sends neutral and nothing else, on the port that it inherits.
"""

import json
import os
import select
import sys
import time
from collections.abc import Callable
from contextlib import suppress

from .ardusub_channel import STATION_SILENT_S, STREAM_PERIOD_S, Channel, Settings
from .ardusub_wire import NEUTRAL
from .clock import RealClock
from .errors import PortError
from .port_claim import BUSY_PATIENCE_S

READ_BYTES = 1 << 16


def keeper_command(settings: Settings, station_heard: bool) -> tuple[str, ...]:
    # -P: a folder named like a module, where the user happens to be, is not imported.
    return sys.executable, "-P", "-m", __spec__.name, json.dumps([station_heard, *settings])


def hold_for_pilot(channel: Channel, station_heard: bool, is_claimed: Callable[[], bool]) -> None:
    """Returns as soon as anyone else has the vehicle, or its own failsafes ought to act."""
    clock, vehicle, pilot = channel.clock, channel.vehicle, channel.pilot
    began_s = clock.now_s()
    if station_heard:
        pilot.station_at_s = began_s
    while (now_s := clock.now_s()) < began_s + channel.settings.hold_for_pilot_s:
        is_silent = now_s - max(vehicle.heard_at_s, began_s) > STATION_SILENT_S
        is_unsound = vehicle.heartbeat_at_s >= began_s and (
            vehicle.in_failsafe or not vehicle.holds_depth
        )
        has_pilot = pilot.is_streaming(now_s) or pilot.is_unseen(now_s)
        if has_pilot or is_silent or is_unsound or vehicle.alarms or channel.tether_lost:
            return
        if now_s - channel.sticks_sent_at_s >= STREAM_PERIOD_S:
            channel.announce()
            channel.send_sticks(NEUTRAL)
            if is_claimed():
                return
        channel.listen(STREAM_PERIOD_S / 4)


class InheritedPort:
    """A descriptor that another process opened. There is no name by which to open it again."""

    def __init__(self, descriptor: int, claim_path: str) -> None:
        self._descriptor, self._claim_path = descriptor, claim_path
        # Whoever asked for the port while this program was starting is still waiting for it.
        self._ours_until_s = time.time() - BUSY_PATIENCE_S

    def is_claimed(self) -> bool:
        with suppress(OSError):
            return os.stat(self._claim_path).st_mtime > self._ours_until_s
        return False

    def write(self, data: bytes) -> None:
        with suppress(BlockingIOError):
            os.write(self._descriptor, data)

    def read(self, timeout_s: float) -> bytes:
        if not select.select([self._descriptor], [], [], timeout_s)[0]:
            return b""
        if data := os.read(self._descriptor, READ_BYTES):
            return data
        raise PortError("The port was closed at the other end.")


def main() -> None:
    orders, descriptor, claim_path = sys.argv[1:]
    station_heard, *settings = json.loads(orders)
    port = InheritedPort(int(descriptor), claim_path)
    # With the port gone, the vehicle's own failsafe is all that is left.
    with suppress(OSError, PortError):
        channel = Channel(port, RealClock(), Settings(*settings))
        hold_for_pilot(channel, station_heard, port.is_claimed)


if __name__ == "__main__":
    main()
