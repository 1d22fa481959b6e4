"""Each navigation sensor as a part of a robot. All but the depth gauge are optional."""

from ...interfaces import Sensor
from ...profile import Profile


class NavigationSensor(Sensor):
    def __init__(self, name: str, *fields: str, is_optional: bool = True) -> None:
        self.name, self._fields, self.is_optional = name, fields or (name,), is_optional

    def field_names(self, profile: Profile) -> tuple[str, ...]:
        return self._fields


DEPTH = NavigationSensor("depth_m", is_optional=False)
GYRO = NavigationSensor("yaw_rate_rad_s")
"""Positive to starboard."""
COMPASS = NavigationSensor("heading_rad")
"""Clockwise from above, from any fixed direction."""
ATTITUDE = NavigationSensor("attitude_rad", "roll_rad", "pitch_rad")
"""Positive with the starboard side down, and with the bow up."""
ALTIMETER = NavigationSensor("altitude_m")
"""Straight down to the bottom, from an echo sounder or a DVL."""
DVL = NavigationSensor("velocity_m_per_s", "ahead_m_per_s", "starboard_m_per_s")
"""Over the bottom."""
AUTOPILOT_CLIMBS = NavigationSensor("autopilot_climbs")
"""1 while an autopilot follows the bottom by itself, as in SURFTRAK. Heave is then left to it."""

NAVIGATION = DEPTH, GYRO, COMPASS, ATTITUDE, ALTIMETER, DVL, AUTOPILOT_CLIMBS
