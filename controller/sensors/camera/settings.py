"""The profile's section on the camera and how it is mounted."""

import math

from ...errors import ProfileError
from ...profile.schema import Section, key


class Camera(Section):
    horizontal_fov_deg: float = key(57.0, "Field of view under water, across the frame.", 10, 160)
    vertical_fov_deg: float = key(43.0, "Field of view under water, up the frame.", 10, 160)
    tilt_deg: float = key(90.0, "Angle below the horizon: 90 looks straight down.", 20, 90)
    altitude_m: float = key(1.0, "Usual height above the bottom.", 0.1, 20)
    rotation_deg: float = key(
        0.0, "Where ahead is in the picture, clockwise from its top: 90 is the right.", -360, 360
    )
    mirrored: bool = key(False, "Whether the picture is flipped left to right.")
    forward_m: float = key(0.0, "The lens's place ahead of the vehicle's centre.", -5, 5)
    starboard_m: float = key(0.0, "The lens's place to starboard of the vehicle's centre.", -5, 5)
    optical_centre: tuple[float, float] = key(
        (0.5, 0.5), "As shares of the frame's width and height, from its top left.", 0.25, 0.75
    )
    distortion: tuple[float, float, float, float, float] = key(
        (0.0, 0.0, 0.0, 0.0, 0.0), "OpenCV's k1, k2, p1, p2 and k3.", -100, 100
    )

    def check(self) -> None:
        narrowest_deg = min(self.horizontal_fov_deg, self.vertical_fov_deg)
        reach_m = self.altitude_m * math.tan(math.radians(narrowest_deg / 2))
        if abs(self.starboard_m) >= reach_m:
            raise ProfileError(
                f"starboard_m is {self.starboard_m:g}, but must be within {reach_m:.2f} of zero, "
                "or a cable under the keel is out of view. Move the camera or raise altitude_m."
            )
