"""A batch of vehicles with four axes. Their errors of sight are those of rendered frames."""

import numpy as np

from .....controller.profile import Profile
from .....controller.tasks.cable.hover import measurement as field
from .....controller.tasks.cable.measurement import CABLE_FIELDS, FOUND
from .....controller.util.arrays import Bools, Floats, Ints, Shape
from ..world.fleet import TIME_S
from ..world.scenarios import draw_episodes
from ..world.world import CableWorld
from . import fleet as row
from .fleet import HoverFleet
from .scenarios import ALTIMETER_DELAYS_S, GAUGE_NOISE_M, HILLS, HoverScenario, draw_hover

PICTURE_NOISE = (0.0026, 0.002, 0.001, 0.0016, 0.0016, 0.025)
"""For each frame, of the truths from AHEAD to SLOPE: the worse camera's, rocking by 2 degrees."""
THICKNESS_NOISE, GYRO_NOISE_RAD_S, ALTIMETER_NOISE_M = 0.05, 0.005, 0.02
MISSED_MOTION_SHARE, MISSED_THICKNESS_SHARE = 0.03, 0.1
DROPOUTS_PER_S, LONGEST_DROPOUT_S = 0.1, 4.0
COST_WEIGHTS = (8.0, 8.0, 15.0)
"""For a second of each row of `costs`, where a second at the cruise earns 1."""


class HoverWorld(CableWorld):
    """An episode fails when its vehicle loses the cable or comes too near the bottom."""

    _fleet: HoverFleet

    def __init__(
        self, profile: Profile, seed: int, batch_shape: Shape, scenario: HoverScenario = HILLS
    ) -> None:
        self._hover = scenario
        super().__init__(profile, seed, batch_shape, scenario.cable)
        longest_s = max(ALTIMETER_DELAYS_S)
        n_kept = max(self._n_frames, round(longest_s / self.period_s) + 1, 3)
        self._truths = np.repeat(self._fleet.truth[:, None], n_kept, 1)
        """A ring of the latest exact readings."""
        self._n_moves = 0

    def _launch(self, n_episodes: int, n_copies: int) -> HoverFleet:
        drawn = draw_episodes(self.profile, self._view, self.scenario, self._rng, n_episodes)
        is_quick = self._rng.random(n_episodes) < self._hover.quick_camera_share
        drawn = drawn._replace(delay_steps=np.maximum(drawn.delay_steps - is_quick, 0))
        extra = draw_hover(self.profile, drawn.dynamics, self._hover, self._rng)
        return HoverFleet(drawn, extra, self._view, n_copies, self._n_frames)

    def reset(self, which: Bools) -> None:
        super().reset(which)
        self._truths[..., which] = self._fleet.truth[:, None, which]

    def step(self, command: Floats) -> None:
        fleet, newest = self._fleet, np.reshape(command, (-1, len(self.profile.axes))).T
        acting = np.where(fleet.has_slow_link, fleet.unsent, newest)
        fleet.unsent[:] = newest
        super().step(acting.T)
        self._n_moves += 1
        self._truths[:, self._n_moves % self._truths.shape[1]] = self._fleet.truth

    def move(self, command: Floats, duration_s: float) -> None:
        self._fleet.begin_move()
        super().move(command, duration_s)
        self._fleet.total_costs += self._fleet.costs

    def measure(self) -> Floats:
        fleet, rng, n_episodes = self._fleet, self._rng, self._n_episodes
        values = np.zeros((len(field.HOVER_FIELDS), len(fleet.following)), np.float32)
        values[: len(CABLE_FIELDS)] = super().measure().reshape(-1, len(CABLE_FIELDS)).T
        seen = values.reshape(len(values), -1, n_episodes)
        noise = rng.standard_normal((len(row.TRUTHS), 1, n_episodes), np.float32)
        chances = rng.random((4, n_episodes), np.float32)

        picture = self._late(slice(row.DEPTH), fleet.delay_steps[:n_episodes])
        seen[field.HAS_MOTION] = (chances[0] > MISSED_MOTION_SHARE) & ~fleet.is_featureless
        motion = picture[: row.THICKNESS]
        motion += noise[: row.THICKNESS] * np.array(PICTURE_NOISE, np.float32)[:, None, None]
        seen[field.MOVED_AHEAD : field.SLOPE_STARBOARD] = motion * seen[field.HAS_MOTION]
        thickness = picture[row.THICKNESS] * (1 + THICKNESS_NOISE * noise[row.THICKNESS])
        seen[field.THICKNESS] = thickness * seen[FOUND] * (chances[1] > MISSED_THICKNESS_SHARE)

        link_steps = 1 + fleet.has_slow_link[:n_episodes].astype(int)
        depth_m, yaw_rate = self._late(slice(row.DEPTH, row.ALTITUDE), link_steps)
        seen[field.DEPTH] = depth_m + GAUGE_NOISE_M * noise[row.DEPTH]
        seen[field.HAS_GYRO] = fleet.has_gyro
        seen[field.YAW_RATE] = (yaw_rate + GYRO_NOISE_RAD_S * noise[row.YAW_RATE]) * fleet.has_gyro
        if fleet.has_altimeter.any():
            seen[field.ALTIMETER] = self._altimeter_m(noise[row.ALTITUDE], *chances[2:])
        return self._batched(values)

    def _late(self, rows: slice, steps: Ints) -> Floats:
        """(rows, copies, episodes): those truths as they were so many steps ago."""
        truths, count = self._truths[rows], len(self._fleet.following)
        slots = np.tile((self._n_moves - steps) % truths.shape[1], count // len(steps))
        late: Floats = truths.reshape(len(truths), -1).take(slots * count + np.arange(count), 1)
        return late.reshape(len(truths), -1, len(steps))

    def _altimeter_m(self, noise: Floats, begins: Floats, length: Floats) -> Floats:
        fleet = self._fleet
        fleet.dropout_s = np.maximum(fleet.dropout_s - self.period_s, 0)
        fleet.dropout_s += (begins < DROPOUTS_PER_S * self.period_s) * length * LONGEST_DROPOUT_S
        steps = np.rint(fleet.altimeter_delay_s / self.period_s).astype(int)
        (altitude_m,) = self._late(slice(row.ALTITUDE, None), steps)
        is_heard = fleet.has_altimeter & (fleet.dropout_s == 0)
        reading_m: Floats = (altitude_m + ALTIMETER_NOISE_M * noise) * is_heard
        return reading_m

    def reward(self) -> Floats:
        return super().reward() - self._batched(self._weighed(self._fleet.costs))

    def fitness(self) -> Floats:
        elapsed_s = np.maximum(self._fleet.elapsed_s, self.period_s)
        return super().fitness() - self._batched(self._weighed(self._fleet.total_costs) / elapsed_s)

    def _weighed(self, costs: Floats) -> Floats:
        usual_m = self.profile.camera.altitude_m
        weighed: Floats = np.divide(COST_WEIGHTS, [usual_m**2, usual_m**2, 1]) @ costs
        return weighed

    def measures(self) -> dict[str, Floats]:
        fleet, measures = self._fleet, super().measures()
        followed_s = np.maximum(fleet.totals[TIME_S], self.period_s)
        altitude_m, offset_m, weave = map(self._batched, np.sqrt(fleet.total_costs / followed_s))
        too_low = self._batched(fleet.too_low)
        return measures | {
            "lost": measures["lost"] - too_low,
            "too_low": too_low,
            "altitude_error_m": altitude_m,
            "offset_m": offset_m,
            "weave_deg_per_s": np.degrees(weave),
        }
