"""An altimeter and a DVL, which report as the BlueOS extension of a Water Linked A50 does."""

import math
from collections.abc import Sequence

from .....firmware_bridge.ardusub.wire import Message, Sender, mavlink
from .station import next_due_s

COMPONENT = 197
PERIOD_S = 0.1
REPEATED_S = 0.5
"""How long the firmware goes on reporting the last range that it was given."""
RANGE_CM = (5, 5000)


class Sonar:
    """A script sets its readings. With None, as without bottom lock, it sends nothing."""

    def __init__(self, vehicle_id: int) -> None:
        self.altitude_m: float | None = None
        self.velocity_m_per_s: Sequence[float] | None = None
        """Ahead and to starboard."""
        self.quality_percent, self.confidence_percent = 0, 99.0
        """Of the range, where 0 states none, and of the velocity."""
        self.orientation = mavlink.MAV_SENSOR_ROTATION_PITCH_270
        self.reaches_host = True
        """False for one that only the autopilot hears, as on one of its serial ports."""
        self._sender = Sender(vehicle_id, COMPONENT)
        self._due_s = self._ranged_at_s = -math.inf
        self._range_cm = 0

    def advance(self, now_s: float) -> bytes:
        """What the host has been sent since the last call."""
        if now_s < self._due_s:
            return b""
        self._due_s, messages = next_due_s(self._due_s, PERIOD_S, now_s), []
        if self.altitude_m is not None:
            self._range_cm = max(0, min(round(100 * self.altitude_m), 0xFFFF))
            self._ranged_at_s = now_s
            messages.append(self._range())
        if self.velocity_m_per_s is not None:
            step_m = [*(speed * PERIOD_S for speed in self.velocity_m_per_s), 0]
            fields = round(PERIOD_S * 1e6), [0] * 3, step_m, self.confidence_percent
            messages.append(mavlink.MAVLink_vision_position_delta_message(0, *fields))
        return b"".join(map(self._sender.pack, messages)) if self.reaches_host else b""

    def repeated_ranges(self, now_s: float) -> list[Message]:
        """What the autopilot says of it."""
        return [self._range()] if now_s - self._ranged_at_s <= REPEATED_S else []

    def _range(self) -> Message:
        fields = *RANGE_CM, self._range_cm, mavlink.MAV_DISTANCE_SENSOR_LASER, 0, self.orientation
        return mavlink.MAVLink_distance_sensor_message(
            0, *fields, 0, signal_quality=self.quality_percent
        )
