"""Depth, attitude, height and speed over the bottom, each only while it keeps arriving."""

import math
from collections import deque
from statistics import median_low

from .vehicle_state import VehicleState
from .wire import AUTOPILOT_COMPONENT, SURFTRAK, Message, mavlink

FRESH_S, FRESH_PERIODS = 0.3, 2.5
LONGEST_PERIOD_S = 1.1
"""A longer gap is an outage, and says nothing of a sensor's rate."""
REMEMBERED_GAPS = 5
QUALITY_PARAMETER, QUALITY_FROM, DEFAULT_QUALITY_PERCENT = "RNGFND_SQ_MIN", (4, 5), 90
"""The least quality at which ArduSub itself believes a range."""
REPEATED_S = 1.0
"""The autopilot repeats another component's last range for 0.5 s, as though it were new."""
MAX_ALTIMETERS = 8
MIN_CONFIDENCE_PERCENT = 50
"""From a Water Linked DVL, this stands for an error of 0.2 m/s."""

Values = tuple[float, ...]


class Latest:
    """One sensor's last reading, and its usual period."""

    def __init__(self) -> None:
        self.at_s = -math.inf
        self._values: Values | None = None
        self._gaps_s: deque[float] = deque(maxlen=REMEMBERED_GAPS)

    def take(self, values: Values | None, now_s: float) -> None:
        """None: it reported, and has no reading."""
        if now_s - self.at_s <= LONGEST_PERIOD_S:
            self._gaps_s.append(now_s - self.at_s)
        self.at_s = now_s
        self._values = values if values and all(map(math.isfinite, values)) else None

    @property
    def period_s(self) -> float:
        return median_low(self._gaps_s) if self._gaps_s else 0.0

    def fresh(self, now_s: float) -> Values | None:
        is_fresh = now_s - self.at_s <= max(FRESH_S, FRESH_PERIODS * self.period_s)
        return self._values if is_fresh else None


class Navigation:
    def __init__(self, vehicle: VehicleState) -> None:
        self._vehicle = vehicle
        self.depth, self._attitude, self._velocity = Latest(), Latest(), Latest()
        self._altimeters: dict[tuple[int, int], Latest] = {}
        """By component and sensor id."""

    def take_from_autopilot(self, message: Message, now_s: float) -> None:
        match message.get_type():
            case "GLOBAL_POSITION_INT":
                # It counts from home, which ArduSub puts at the surface wherever it is armed.
                self.depth.take((-message.relative_alt / 1000,), now_s)
            case "ATTITUDE":
                angles = message.roll, message.pitch, message.yaw
                self._attitude.take((*angles, message.yawspeed), now_s)
            case "DISTANCE_SENSOR":
                self._take_range(message, now_s)

    def take_from_sensor(self, message: Message, now_s: float) -> None:
        """Speed comes only from a DVL's own steps: the autopilot reports one without any sensor."""
        match message.get_type():
            case "DISTANCE_SENSOR":
                self._take_range(message, now_s)
            case "VISION_POSITION_DELTA":
                span_s, velocity = message.time_delta_usec / 1e6, None
                if span_s > 0 and message.confidence >= MIN_CONFIDENCE_PERCENT:
                    velocity = tuple(step_m / span_s for step_m in message.position_delta[:2])
                self._velocity.take(velocity, now_s)

    def depth_m(self, now_s: float) -> float | None:
        values = self.depth.fresh(now_s)
        return values[0] if values else None

    def readings(self, now_s: float) -> dict[str, Values]:
        """By the names of the navigation sensors."""
        readings: dict[str, Values] = {}
        upright_share = 1.0
        if attitude := self._attitude.fresh(now_s):
            roll, pitch, heading, yaw_rate = attitude
            readings["yaw_rate_rad_s"], readings["heading_rad"] = (yaw_rate,), (heading,)
            readings["attitude_rad"] = roll, pitch
            upright_share = math.cos(roll) * math.cos(pitch)
        if (slant := self._range(now_s)) and upright_share > 0:
            readings["altitude_m"] = (slant[0] * upright_share,)
        if velocity := self._velocity.fresh(now_s):
            readings["velocity_m_per_s"] = velocity
        if now_s - self._vehicle.heartbeat_at_s <= FRESH_PERIODS:  # It beats once a second.
            readings["autopilot_climbs"] = (float(self._vehicle.mode == SURFTRAK),)
        return readings

    def _take_range(self, message: Message, now_s: float) -> None:
        source = message.get_srcComponent(), message.id
        has_room = source in self._altimeters or len(self._altimeters) < MAX_ALTIMETERS
        if message.orientation != mavlink.MAV_SENSOR_ROTATION_PITCH_270 or not has_room:
            return
        range_cm = message.current_distance
        is_in_range = max(message.min_distance, 1) <= range_cm < (message.max_distance or 0xFFFF)
        # A quality of 0 is none stated, and 1 is no signal.
        least = max(self._vehicle.parameters.get(QUALITY_PARAMETER, DEFAULT_QUALITY_PERCENT), 2)
        is_good = is_in_range and not 0 < message.signal_quality < least
        altimeter = self._altimeters.setdefault(source, Latest())
        altimeter.take((range_cm / 100,) if is_good else None, now_s)

    def _range(self, now_s: float) -> Values | None:
        """The shortest, from the sensors themselves if they are heard, else from the autopilot."""
        own = [
            altimeter
            for (component, _), altimeter in self._altimeters.items()
            if component != AUTOPILOT_COMPONENT
        ]
        is_heard = any(now_s - altimeter.at_s < REPEATED_S for altimeter in own)
        altimeters = own if is_heard else self._altimeters.values()
        return min(filter(None, (each.fresh(now_s) for each in altimeters)), default=None)
