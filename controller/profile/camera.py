"""The profile's section on the camera and how it is mounted."""

from .schema import Section, key


class Camera(Section):
    horizontal_fov_deg: float = key(57.0, "Field of view under water, across the frame.", 10, 160)
    vertical_fov_deg: float = key(43.0, "Field of view under water, up the frame.", 10, 160)
    tilt_deg: float = key(90.0, "Angle below the horizon: 90 looks straight down.", 20, 90)
    altitude_m: float = key(1.0, "Usual height above the bottom.", 0.1, 20)
