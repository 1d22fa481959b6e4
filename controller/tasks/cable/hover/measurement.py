"""The fields of a measurement with four axes: the detector's, and then these.

Lengths from the picture are in altitudes: shares of the vehicle's height above the bottom.

has_motion            1 if the bottom's motion since the last frame was found. If not, the next
                      seven are 0.
moved_ahead, moved_starboard, moved_down, turned_rad    the vehicle's own, since the last frame
log_climb             ln of the altitude now over the altitude then
slope_ahead, slope_starboard    the bottom's rise per metre
thickness             the cable's diameter, or 0

The rest are the navigation sensors' readings. One that is absent reads 0, as does its has_ field.
"""

from ..measurement import DETECTOR_FIELDS

MOTION_FIELDS = (
    "has_motion", "moved_ahead", "moved_starboard", "turned_rad", "moved_down", "log_climb",
    "slope_ahead", "slope_starboard", "thickness",
)  # fmt: skip
SENSOR_FIELDS = (
    "depth_m", "has_gyro", "yaw_rate_rad_s", "has_compass", "heading_rad", "roll_rad", "pitch_rad",
    "altimeter_m", "has_dvl", "dvl_ahead_m_per_s", "dvl_starboard_m_per_s", "autopilot_climbs",
)  # fmt: skip
HOVER_FIELDS = (*DETECTOR_FIELDS, *MOTION_FIELDS, *SENSOR_FIELDS)

(
    HAS_MOTION, MOVED_AHEAD, MOVED_STARBOARD, TURNED, MOVED_DOWN, LOG_CLIMB,
    SLOPE_AHEAD, SLOPE_STARBOARD, THICKNESS,
    DEPTH, HAS_GYRO, YAW_RATE, HAS_COMPASS, HEADING, ROLL, PITCH,
    ALTIMETER, HAS_DVL, DVL_AHEAD, DVL_STARBOARD, AUTOPILOT_CLIMBS,
) = range(len(DETECTOR_FIELDS), len(HOVER_FIELDS))  # fmt: skip
