"""Between the picture and a flat bottom: lens, mounting, and the patch of bottom in view.

A point of the picture is (x, y) in shares of the frame, from (0, 0) at the top left corner to
(1, 1). A point of the bottom is (forward, starboard) in metres from below the vehicle's centre.
Both lie on the last axis, after any batch axes. `altitude_m` broadcasts against those.
"""

import math
from collections.abc import Sequence

import numpy as np

from ...util.arrays import Bools, Floats
from .settings import Camera

RANGE_ALTITUDES = 2.0
"""Further ahead of the lens, haze hides a cable and a small pitch moves it too far to steer by."""
_FAR_ALTITUDES = 1000.0

Point = Sequence[float]
Altitude = float | Floats | None


def shares_of(pixels: Floats, width: int, height: int) -> Floats:
    """Pixel coordinates have their origin in the middle of the first pixel."""
    shares: Floats = (np.asarray(pixels) + 0.5) / (width, height)
    return shares


def pixels_of(shares: Floats, width: int, height: int) -> Floats:
    pixels: Floats = np.asarray(shares) * (width, height) - 0.5
    return pixels


class Lens:
    """OpenCV's camera model. A ray is (right, down) at unit distance along the optical axis."""

    def __init__(self, camera: Camera) -> None:
        fov_deg = camera.horizontal_fov_deg, camera.vertical_fov_deg
        self._span = 2 * np.tan(np.radians(fov_deg) / 2)
        self._centre = np.array(camera.optical_centre)
        self._distorts = any(camera.distortion)
        k1, k2, self._p1, self._p2, k3 = camera.distortion
        radius = np.tan(np.linspace(0, math.radians(85), 2000))
        seen_at = radius * np.polyval([k3, k2, k1, 1], radius**2)
        # A fitted polynomial folds back somewhere beyond the calibrated area: stop there.
        unfolded = np.logical_and.accumulate(np.gradient(seen_at) > 0)
        self._radius, self._seen_at = radius[unfolded], seen_at[unfolded]

    def rays(self, shares: Floats) -> Floats:
        seen: Floats = (shares - self._centre) * self._span
        if not self._distorts:
            return seen
        rays = _rescale(seen, self._seen_at, self._radius)
        for _ in range(2):
            rays = _rescale(seen - self._tangential(rays), self._seen_at, self._radius)
        return rays

    def shares(self, rays: Floats) -> Floats:
        if self._distorts:
            rays = _rescale(rays, self._radius, self._seen_at) + self._tangential(rays)
        shares: Floats = rays / self._span + self._centre
        return shares

    def _tangential(self, rays: Floats) -> Floats:
        decentring = np.array([self._p2, self._p1])
        shift: Floats = 2 * rays * (rays @ decentring)[..., None]
        shift += (rays * rays).sum(-1, keepdims=True) * decentring
        return shift


class View:
    """What one mounted camera sees of the bottom.

    `footprint`, `centre_ahead`, `half_width` and `half_length` are per metre of altitude and
    measured from the lens, which lies at `lens_m`. The footprint is a convex polygon, clockwise
    from above. A half-frame is `half_length` forward and `half_width` to starboard.
    """

    def __init__(self, camera: Camera, range_altitudes: float = RANGE_ALTITUDES) -> None:
        self.camera = camera
        # A camera that looks far ahead has nothing nearer to go by.
        self.range_altitudes = max(range_altitudes, 1.5 / math.tan(math.radians(camera.tilt_deg)))
        self.lens_m = np.array([camera.forward_m, camera.starboard_m])
        self._lens = Lens(camera)
        self._axes = _mounting(camera)
        corners = self._directions(np.array([[0.0, 0], [1, 0], [1, 1], [0, 1]]))
        corners = _clip(corners, np.array([-1, 0, self.range_altitudes]))
        self.footprint: Floats = (corners[:, :2] / corners[:, 2:])[:: -1 if camera.mirrored else 1]
        sides = np.roll(self.footprint, -1, 0) - self.footprint
        self.inward: Floats = sides[:, ::-1] * (-1, 1) / np.hypot(*sides.T)[:, None]
        self.limits: Floats = (self.inward * self.footprint).sum(1)
        """A point p, per metre of altitude from the lens, is in view if inward @ p >= limits."""
        near, far = self._chord(np.array([self.footprint[:, 0].mean(), 0]), axis=0)
        self.centre_ahead, self.half_length = (far + near) / 2, (far - near) / 2
        port, starboard = self._chord(np.array([self.centre_ahead, 0]), axis=1)
        self.half_width = (starboard - port) / 2
        self.looks_ahead = bool(self.footprint[:, 0].max() > 1)
        """If so, the water ends the view, and yg tells only how clear that is."""

    def to_bottom(self, shares: Floats, altitude_m: Altitude = None) -> Floats:
        """Points at or above the horizon come out very far away, where `sees` is false."""
        directions = self._directions(shares)
        per_metre = directions[..., :2] / np.maximum(directions[..., 2:], 1 / _FAR_ALTITUDES)
        points_m: Floats = self.lens_m + per_metre * self._altitude(altitude_m)[..., None]
        return points_m

    def to_picture(self, points_m: Floats, altitude_m: Altitude = None) -> Floats:
        per_metre = self._per_metre(points_m, altitude_m)
        rays = per_metre @ self._axes[:, :2].T + self._axes[:, 2]
        return self._lens.shares(rays[..., :2] / np.maximum(rays[..., 2:], 1 / _FAR_ALTITUDES))

    def sees(self, points_m: Floats, altitude_m: Altitude = None) -> Bools:
        inside = self._per_metre(points_m, altitude_m) @ self.inward.T >= self.limits - 1e-9
        return np.asarray(inside.all(-1))

    def describe(
        self, start_m: Point, middle_m: Point, end_m: Point
    ) -> tuple[float, float, float, float]:
        """theta, xg, yg and bend of a visible stretch, from its ends and the point halfway.

        xg is zero under the keel and yg halfway up the footprint, so that a vehicle running
        straight along its cable measures zeros with any mounting.
        """
        forward_m, starboard_m = end_m[0] - start_m[0], end_m[1] - start_m[1]
        theta = math.pi / 2 - (math.pi / 2 - math.atan2(starboard_m, forward_m)) % math.pi
        sagitta_m = (start_m[1] - middle_m[1]) * math.cos(theta)
        sagitta_m -= (start_m[0] - middle_m[0]) * math.sin(theta)
        curvature_per_m = 8 * sagitta_m / (forward_m**2 + starboard_m**2 + 4 * sagitta_m**2 + 1e-12)
        half_width_m = self.half_width * self.camera.altitude_m
        ahead = (middle_m[0] - self.camera.forward_m) / self.camera.altitude_m - self.centre_ahead
        xg, yg = middle_m[1] / half_width_m, ahead / self.half_length
        return theta, xg, yg, curvature_per_m * half_width_m

    def _altitude(self, altitude_m: Altitude) -> Floats:
        return np.asarray(self.camera.altitude_m if altitude_m is None else altitude_m)

    def _per_metre(self, points_m: Floats, altitude_m: Altitude) -> Floats:
        per_metre: Floats = (points_m - self.lens_m) / self._altitude(altitude_m)[..., None]
        return per_metre

    def _directions(self, shares: Floats) -> Floats:
        directions: Floats = self._lens.rays(shares) @ self._axes[:2] + self._axes[2]
        return directions

    def _chord(self, point: Floats, axis: int) -> tuple[float, float]:
        """Where the line through `point` along `axis` enters and leaves the footprint."""
        rate, room = self.inward[:, axis], self.inward @ point - self.limits
        entering, leaving = rate > 1e-9, rate < -1e-9
        return (
            float(point[axis] - (room[entering] / rate[entering]).min()),
            float(point[axis] - (room[leaving] / rate[leaving]).max()),
        )


def _mounting(camera: Camera) -> Floats:
    """Rows: the picture's right, its down and the optical axis, as (forward, starboard, down)."""
    tilt, turn = math.radians(camera.tilt_deg), math.radians(camera.rotation_deg)
    starboard = np.array([0, -1.0 if camera.mirrored else 1.0, 0])
    ahead = np.array([math.sin(tilt), 0, -math.cos(tilt)])
    return np.array(
        [
            starboard * math.cos(turn) + ahead * math.sin(turn),
            starboard * math.sin(turn) - ahead * math.cos(turn),
            [math.cos(tilt), 0, math.sin(tilt)],
        ]
    )


def _clip(polygon: Floats, normal: Floats) -> Floats:
    """The part of a convex polygon on the positive side of a plane through the origin."""
    kept = []
    for here, following in zip(polygon, np.roll(polygon, -1, 0), strict=True):
        side, following_side = here @ normal, following @ normal
        if side >= 0:
            kept.append(here)
        if side * following_side < 0:
            kept.append(here + (following - here) * side / (side - following_side))
    return np.array(kept)


def _rescale(points: Floats, radii: Floats, new_radii: Floats) -> Floats:
    radius = np.hypot(points[..., :1], points[..., 1:]) + 1e-12
    rescaled: Floats = points * (np.interp(radius, radii, new_radii) / radius)
    return rescaled
