"""The moving parts of the cable's world: the vehicles, and what each has seen and scored."""

from typing import Any

import numpy as np

from .....controller.bodies.underwater.dynamics import Dynamics, Hull
from .....controller.sensors.camera.geometry import View
from .....controller.tasks.cable.measurement import CABLE_FIELDS
from .....controller.util.arrays import Bools, Floats
from .curve import Curve
from .scenarios import Episodes
from .sight import Sight

SCORES = TIME_S, DISTANCE_M, CENTRED_S, COMMAND_CHANGE, RISK_S = range(5)
"""The rows of `gains`, for the last move, and of `totals`. They stop at a loss."""


class Fleet:
    """Holds all that belongs to single episodes, so that any can be swapped for new ones.

    The batch is one flat last axis, and each vector is in its own vehicle's frame.
    """

    def __init__(self, drawn: Episodes, view: View, n_copies: int, n_frames: int) -> None:
        n_episodes = len(drawn.altitude_m)

        def copied(values: Floats) -> Floats:
            return np.tile(values.astype(np.float32), n_copies)

        def zeros(*shape: int) -> Floats:
            return np.zeros((*shape, n_episodes * n_copies), np.float32)

        *arrays, lag_s = drawn.dynamics
        self.hull = Hull(Dynamics._make([*map(copied, arrays), lag_s]), np.float32)
        self.altitude_m = copied(drawn.altitude_m)
        self.sight = Sight(
            view,
            Curve._make(map(copied, drawn.curve)),
            self.altitude_m,
            copied(drawn.reach_altitudes),
            copied(drawn.cable_point_m),
            copied(drawn.cable_angle_rad),
        )
        self.current_m_per_s = copied(drawn.current_m_per_s)
        self.delay_steps = np.tile(drawn.delay_steps, n_copies)
        self.detector_bias = drawn.detector_bias.astype(np.float32)
        self.buried_s = np.zeros(n_episodes)
        self.velocity, self.thrust, self.command = zeros(3), zeros(2), zeros(2)
        self.following = self.was_following = zeros() + 1
        self.gains, self.totals = zeros(len(SCORES)), zeros(len(SCORES))
        self.elapsed_s = zeros().astype(np.float64)
        self.frames = zeros(len(CABLE_FIELDS), n_frames)
        """A ring of the latest exact measurements."""
        self.sight.describe(self.frames[:, 0])
        self.frames[:, 1:] = self.frames[:, :1]
        self._located_m, self._anchor_m = zeros().astype(float), zeros(2).astype(float)

    def advance(self, command: Floats, duration_s: float) -> None:
        """Half a step straight on, the whole turn, and half a step at the new speed."""
        point_m, current = self.sight.point_m, self.current_m_per_s
        point_m -= (self.velocity[:2] + current) * (duration_s / 2)
        turned_rad = self.hull.advance(self.velocity, self.thrust, command, duration_s)
        self.sight.angle_rad -= turned_rad
        # This rational form of a small turn keeps lengths exactly, and needs no sine.
        tangent = turned_rad * (0.5 + turned_rad * turned_rad * (1 / 24))
        scale = 2 / (1 + tangent * tangent)
        cosine, sine = scale - 1, scale * tangent
        for vector in (point_m, current):
            across = vector * sine
            vector *= cosine
            vector[0] += across[1]
            vector[1] -= across[0]
        point_m -= (self.velocity[:2] + current) * (duration_s / 2)
        self.sight.look()
        self.following = self.following * self.sight.visible

    def locate(self) -> tuple[Floats, Floats]:
        """How far along its cable each vehicle's point is, and its x and y."""
        along_m = self.sight.along_m.astype(np.float64)
        self._anchor_m += self.sight.curve.path_m(self._located_m, along_m)[-1].T
        self._located_m = along_m
        return along_m, self._anchor_m

    def replace(self, which: Bools, fresh: "Fleet") -> None:
        _copy_episodes(fresh, self, which)


def _copy_episodes(source: Any, target: Any, which: Bools) -> None:
    """Into every per-episode array, however deep."""
    if isinstance(target, np.ndarray):
        target[..., which] = source
    elif isinstance(target, tuple):
        for new, old in zip(source, target, strict=True):
            old[..., which] = new
    elif isinstance(target, Fleet | Hull | Sight):
        for name in vars(target).keys() - {"_inward"}:
            _copy_episodes(getattr(source, name), getattr(target, name), which)
