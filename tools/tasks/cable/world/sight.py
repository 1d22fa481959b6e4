"""The simulated camera: which stretch of its cable each vehicle sees.

Searching a whole cable every step would be slow. Each vehicle instead carries one point of its
cable, in its own frame, and slides it along the cable to the middle of the visible stretch.
"""

import math

import numpy as np

from .....controller.sensors.camera.geometry import View
from .....controller.tasks.cable.rewards import LANE_ALTITUDES
from .....controller.util.arrays import Floats
from .curve import Curve

MAX_SLIDE_M = 0.4
SHORT_VIEW_M = 1.0
"""Over a view this short, the cable's chord is its tangent at the middle to about 0.01 rad."""


class Sight:
    """Arrays are float32, with the vehicles on the last axis. Vectors are (forward, starboard)."""

    def __init__(
        self,
        view: View,
        curve: Curve,
        altitude_m: Floats,
        reach_altitudes: Floats,
        point_m: Floats,
        angle_rad: Floats,
    ) -> None:
        self.curve = curve
        self.point_m, self.angle_rad = point_m, angle_rad
        self.along_m = np.zeros_like(angle_rad)
        self._bends = curve.bends_per_m(self.along_m)
        self._curvature = self._bends.sum(0)
        self._half_stretch_m = np.zeros_like(angle_rad)
        self._long = 2 * view.half_length * view.camera.altitude_m > SHORT_VIEW_M
        self.looks_ahead = view.looks_ahead
        self._view, self._reach_altitudes = view, reach_altitudes
        self.set_altitude(altitude_m)
        for _ in range(4 + math.ceil(float(self._centre_m.max()) / MAX_SLIDE_M) * 2):
            self.look()

    def set_altitude(self, altitude_m: Floats) -> None:
        view = self._view
        inward, limits = view.inward, view.limits[:, None] * altitude_m
        if self.looks_ahead:
            inward = np.vstack([inward, (-1, 0)])
            limits = np.vstack([limits, -self._reach_altitudes * altitude_m])
        self._inward = inward.astype(np.float32)
        self._limits = (limits + (inward @ view.lens_m)[:, None]).astype(np.float32)
        self._centre_m = float(view.lens_m[0]) + float(view.centre_ahead) * altitude_m
        self._half_frame_m = np.array([[view.half_length], [view.half_width]], "f") * altitude_m
        self._lane_m = LANE_ALTITUDES * altitude_m

    def look(self) -> None:
        """After the vehicle has moved: find the stretch in view, and slide to its middle."""
        tangent = self._direction(self.angle_rad)
        direction, on_line = tangent, self.point_m
        if self._long:
            swing_rad, bend = self._chord()
            direction = self._direction(self.angle_rad + swing_rad)
            sag_m = bend * self._half_stretch_m**2 / 2
            on_line = on_line + sag_m * np.stack([-direction[1], direction[0]])

        # Each side of the footprint ends the line in one direction, and is infinite in the other.
        rate = self._inward @ direction
        rate += 1e-12
        crossing_m = self._inward @ on_line
        np.subtract(self._limits, crossing_m, out=crossing_m)
        crossing_m /= rate
        rate *= 1e15
        far_m = np.maximum(crossing_m, rate).min(0)
        near_m = np.minimum(crossing_m, rate, out=rate).max(0)
        self.visible = (far_m > near_m).astype(np.float32)

        ahead_m = on_line[0] * direction[0] + on_line[1] * direction[1]
        self.progress_m = self.along_m - ahead_m
        """How far along the cable the vehicle itself is."""
        self.offset_lanes = (on_line[1] * direction[0] - on_line[0] * direction[1]) / self._lane_m
        # Out of sight, the point keeps abreast of the frame, to be there when the cable returns.
        abreast_m = self._centre_m * direction[0] - ahead_m
        slide_m = (far_m + near_m) * 0.5 * self.visible + abreast_m * (1 - self.visible)
        self._slide(slide_m.clip(-MAX_SLIDE_M, MAX_SLIDE_M), tangent)
        if self._long:
            longest_m = self._half_frame_m[0] * 1.5
            half_stretch_m = np.minimum((far_m - near_m) * self.visible / 2, longest_m)
            self._half_stretch_m += (half_stretch_m - self._half_stretch_m) * 0.5

    def offset_beneath_m(self) -> Floats:
        """How far to starboard the cable passes the vehicle itself, taking its bend as even."""
        ahead, starboard = self._direction(self.angle_rad)
        behind_m = self.along_m - self.progress_m
        tangent_m = self.point_m[1] * ahead - self.point_m[0] * starboard
        offset_m: Floats = tangent_m + self._curvature * behind_m * behind_m / 2
        return offset_m

    def describe(self, measurement: Floats) -> None:
        """Fill in the rows of an exact measurement, as `View.describe` defines it."""
        found, theta, xg, yg, bend = measurement
        angle_rad, curvature = self.angle_rad, self._curvature
        if self._long:
            swing_rad, curvature = self._chord()
            angle_rad = angle_rad + swing_rad
        found[:] = self.visible
        half_turns = np.rint(angle_rad * (1 / math.pi))
        np.subtract(angle_rad, half_turns * math.pi, out=theta)
        np.divide(self.point_m[1], self._half_frame_m[1], out=xg)
        np.divide(self.point_m[0] - self._centre_m, self._half_frame_m[0], out=yg)
        # Seen from its other end, the same bend turns the other way.
        half_turns *= 0.5
        sign = 1 - 4 * np.abs(half_turns - np.rint(half_turns))
        np.multiply(curvature * sign, self._half_frame_m[1], out=bend)

    def _slide(self, distance_m: Floats, tangent: Floats) -> None:
        self.along_m += distance_m
        self._bends = self.curve.bends_per_m(self.along_m)
        curvature = self._bends.sum(0)
        half_turn_rad = (curvature + self._curvature) * distance_m * 0.25
        self._curvature = curvature
        self.angle_rad += half_turn_rad + half_turn_rad
        step_m = tangent * distance_m
        self.point_m += step_m
        step_m *= half_turn_rad
        self.point_m[0] -= step_m[1]
        self.point_m[1] += step_m[0]

    def _chord(self) -> tuple[Floats, Floats]:
        """The chord's angle from the tangent, and the bend that its sag shows."""
        curve = self.curve
        half_span = curve.wavenumber_per_m * (self._half_stretch_m + 1e-3) / 2
        averaged = np.sin(half_span) / half_span
        swing = curve.amplitude_per_m / curve.wavenumber_per_m
        swing *= np.cos(curve.phases_rad(self.along_m)) * (1 - averaged * np.cos(half_span))
        return swing.sum(0), (self._bends * averaged * averaged).sum(0)

    @staticmethod
    def _direction(angle_rad: Floats) -> Floats:
        direction = np.empty((2, len(angle_rad)), np.float32)
        np.cos(angle_rad, out=direction[0])
        np.sin(angle_rad, out=direction[1])
        return direction
