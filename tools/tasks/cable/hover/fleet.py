"""Vehicles with four axes over hills, and what their sensors would truly read."""

from typing import Any

import numpy as np

from .....controller.bodies.underwater.dynamics import SURGE, SWAY, YAW
from .....controller.bodies.underwater.hover_dynamics import HEAVE, HoverHull
from .....controller.sensors.camera.geometry import View
from .....controller.util.arrays import Floats
from ..world.fleet import Fleet
from ..world.scenarios import Episodes
from .scenarios import TOO_LOW_M, HoverEpisodes

START_DEPTH_M = 5.0
TRUTHS = AHEAD, STARBOARD, TURNED, DOWN, LOG_CLIMB, SLOPE, THICKNESS, DEPTH, YAW_RATE, ALTITUDE = (
    range(10)
)
"""The rows of `truth`. The first five are over the last move, with lengths in altitudes."""
COSTS = SQUARED_ALTITUDE_ERROR, SQUARED_OFFSET, SQUARED_WEAVE = range(3)
"""The rows of `costs`, for the last move, and of `total_costs`: each times its duration."""
LOWEST_ALTITUDE_M = 0.1


class HoverFleet(Fleet):
    def __init__(
        self, drawn: Episodes, extra: HoverEpisodes, view: View, n_copies: int, n_frames: int
    ) -> None:
        super().__init__(drawn, view, n_copies, n_frames)

        def copied(values: Any) -> Any:
            if isinstance(values, tuple):
                return type(values)(*map(copied, values))
            is_array = isinstance(values, np.ndarray)
            return np.tile(values.astype(np.float32), n_copies) if is_array else values

        def zeros(*shape: int) -> Floats:
            return np.zeros((*shape, len(self.following)), np.float32)

        self.hull = HoverHull(copied(extra.dynamics), np.float32)
        self.velocity, self.thrust, self.command = zeros(4), zeros(4), zeros(4)
        self._hills_m, self._growth = copied(extra.hills_m), copied(extra.growth)
        self._diameter_m = copied(extra.diameter_m)
        self.has_gyro, self.has_altimeter = extra.has_gyro, extra.has_altimeter
        self.altimeter_delay_s, self.is_featureless = extra.altimeter_delay_s, extra.is_featureless
        self.has_slow_link, self.unsent = np.tile(extra.has_slow_link, n_copies), zeros(4)
        self.dropout_s = np.zeros(len(extra.has_gyro))
        self._too_low_m = TOO_LOW_M * view.camera.altitude_m
        self._start_altitude_m, self.too_low = self.altitude_m.copy(), zeros()
        self._depth_m = zeros() + START_DEPTH_M
        self._datum_m = self._depth_m + self.altitude_m + self._hills_m.at(self.sight.progress_m)
        """The depth of the bottom where it has no hill."""
        self.costs, self.total_costs = zeros(len(COSTS)), zeros(len(COSTS))
        self.truth = zeros(len(TRUTHS))
        self._note_present()

    def advance(self, command: Floats, duration_s: float) -> None:
        before = self.velocity.copy()
        before[:YAW] += self.current_m_per_s
        super().advance(command, duration_s)
        moved = (before + self.velocity) * (duration_s / 2)
        moved[:YAW] += self.current_m_per_s * (duration_s / 2)
        self._depth_m += moved[HEAVE]
        altitude_m = self._datum_m - self._hills_m.at(self.sight.progress_m) - self._depth_m
        self.too_low = np.maximum(self.too_low, self.following * (altitude_m < self._too_low_m))
        self.following = self.following * (1 - self.too_low)
        altitude_m = np.maximum(altitude_m, LOWEST_ALTITUDE_M)

        self.truth[[AHEAD, STARBOARD, DOWN]] += moved[[SURGE, SWAY, HEAVE]] / altitude_m
        self.truth[TURNED] += moved[YAW]
        self.truth[LOG_CLIMB] += np.log(altitude_m / self.altitude_m)
        self.altitude_m = altitude_m
        self.sight.set_altitude(altitude_m)
        self._note_present()

        bend_per_m = self.sight.curve.bends_per_m(self.sight.progress_m).sum(0)
        weave = self.velocity[YAW] - bend_per_m * moved[SURGE] / duration_s
        errors = [altitude_m - self._start_altitude_m, self.sight.offset_beneath_m(), weave]
        self.costs += np.square(errors) * (self.following * duration_s)

    def begin_move(self) -> None:
        self.truth[:SLOPE] = self.costs[:] = 0

    def _note_present(self) -> None:
        truth, in_view_m = self.truth, self.sight.along_m
        truth[SLOPE] = self._hills_m.slope_at(self.sight.progress_m)
        truth[THICKNESS] = self._diameter_m * (1 + self._growth.at(in_view_m)) / self.altitude_m
        truth[DEPTH], truth[YAW_RATE] = self._depth_m, self.velocity[YAW]
        truth[ALTITUDE] = self.altitude_m
