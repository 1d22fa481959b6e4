"""Keeps the score of robots that follow walls."""

import numpy as np

from .....controller.bodies.wheeled.motion import cruise_share
from .....controller.profile import Profile
from .....controller.util.arrays import Bools, Floats, Ints

COLLISION_REWARD = -20.0
_LONGEST_SHORTCUT_RADII = 9.0
"""The nearest point of the wall jumps at an inside corner. A longer jump is no progress."""


class Scorekeeper:
    def __init__(self, profile: Profile, robots: int) -> None:
        self._profile = profile
        self._cruise_m_per_s = cruise_share(profile) * profile.wheels.top_speed_m_per_s
        self._totals = np.zeros((5, robots))
        self._time_s, self._band_s, self._progress_m, self._change, self._rewarded_m = self._totals
        self._gap_m, self._least_gap_m, self._top_reading, self._place_m = np.zeros(
            (4, robots), np.float32
        )
        self._command = np.zeros((2, robots), np.float32)
        self._in_band = np.zeros(robots, bool)

    def start(self, robots: Ints, place_m: Floats) -> None:
        self._totals[:, robots] = self._command[:, robots] = self._top_reading[robots] = 0
        self._least_gap_m[robots] = self._profile.course.band_m[1]
        self._place_m[robots] = place_m[robots]

    def restart_clock(self) -> None:
        self._totals[:] = 0

    def note_gap(self, gap_m: Floats, duration_s: Floats | float) -> None:
        nearest_m, furthest_m = self._profile.course.band_m
        self._gap_m = gap_m
        self._in_band = (gap_m >= nearest_m) & (gap_m <= furthest_m)
        self._time_s += duration_s
        self._band_s += self._in_band * np.float32(duration_s)
        np.minimum(self._least_gap_m, gap_m, out=self._least_gap_m)

    def note_reading(self, highest_forward: Floats) -> None:
        np.maximum(self._top_reading, highest_forward, out=self._top_reading)

    def note_commands(self, command: Floats) -> None:
        self._change += np.abs(command - self._command).sum(0)
        self._command[:] = command

    def note_place(self, place_m: Floats, perimeter_m: Floats) -> None:
        course = self._profile.course
        gained_m = place_m - self._place_m
        gained_m -= perimeter_m * np.rint(gained_m / perimeter_m)
        counts = np.abs(gained_m) < _LONGEST_SHORTCUT_RADII * self._profile.wheels.body_radius_m
        counts &= self._gap_m < 2 * course.band_m[1]
        self._progress_m += (gained_m if course.side == "right" else -gained_m) * counts
        self._place_m = place_m

    @property
    def collided(self) -> Bools:
        """Any contact, or any reading on which the loop's reflex would halt the robot."""
        return (self._least_gap_m <= 0) | (
            self._top_reading >= float(self._profile.safety.too_near)
        )

    def collect_reward(self, period_s: float) -> Floats:
        gained_m = self._progress_m - self._rewarded_m
        self._rewarded_m[:] = self._progress_m
        pace = gained_m / (self._cruise_m_per_s * period_s)
        reward = np.where(self._in_band, pace, np.minimum(pace, 0))
        return np.where(self.collided, COLLISION_REWARD, reward).astype(np.float32)

    def measures(self) -> dict[str, Floats]:
        time_s = np.maximum(self._time_s, 1e-9)
        return {
            "speed_m_per_s": self._progress_m / time_s,
            "in_band": self._band_s / time_s,
            "collided": self.collided.astype(np.float32),
            "least_gap_m": np.maximum(self._least_gap_m, 0),
            "roughness": self._change / (time_s * self._profile.control.rate_hz),
        }

    def fitness(self) -> Floats:
        """Collisions are too rare to learn from, so near misses cost too."""
        measures, profile = self.measures(), self._profile
        squeeze = 1 - self._least_gap_m / (1.5 * profile.course.start_gap_m[0])
        glare = (self._top_reading / profile.safety.too_near - 0.6) / 0.4
        danger = np.maximum(squeeze, glare).clip(0, 1)
        fitness: Floats = (
            measures["speed_m_per_s"] / self._cruise_m_per_s
            + measures["in_band"]
            - danger**2
            - measures["collided"]
            - 0.1 * measures["roughness"] / cruise_share(profile)
        )
        return fitness
