"""The default state for wall following: each reading's place on its own sensor's ladder.

Readings are only ever compared, so no increasing transform of them changes an input.
"""

import numpy as np

from ....profile import Profile
from ....util.arrays import Floats, Shape
from ..sensing import sensors_facing
from .search import WallSearch

ROLES = {"side": -90, "lead": -46, "front": -17, "far_front": 17, "far_lead": 46, "rear": -150}
"""The bearings that the network looks along, with the wall on its right."""
USUAL_LEAD_DEPTH = 6.0
"""Beside a straight wall the lead sensor looks 45° past it, so a quarter of the turn read higher.
A survey in a corner gives another number, which the robot learns as it goes."""
BLIND_RADII = 8.0
"""Further than any way round a corner. After that much travel without a wall, it is lost."""
STUCK_RADII = 14.0
"""How far it could have cruised while it turned on the spot, before it doubts its ladder."""

_MAIN = list(ROLES)[:4]
_TRENDING = _MAIN[:3]
_GROUPS = {
    "near": list(ROLES),
    "last": [f"{role}_last" for role in _MAIN],
    "slow": [*(f"{role}_slow" for role in _MAIN), "turn_slow"],
    "rise": [f"{role}_rise" for role in _TRENDING],
    "trend": [f"{role}_trend" for role in _TRENDING],
    "corner": ["side_gone", "lead_gone", "hidden_turn", "hidden_travel", "gone_travel"],
    "marks": ["side_nearer", "lead_peak", "front_steady", "front_either", "front_both"],
    "habits": ["front_jitter", "lead_depth", "width"],
    "wheels": ["outer_wheel", "inner_wheel"],
}
_NAMES = tuple(name for names in _GROUPS.values() for name in names)
_ROWS = {
    group: slice(_NAMES.index(names[0]), _NAMES.index(names[-1]) + 1)
    for group, names in _GROUPS.items()
}
_LOWEST = np.array([[-1.3], [-0.7], [0], [0], [0], [0]], np.float32)
"""Below these, a role's nearness is only noise."""


class LadderState(WallSearch):
    input_names = _NAMES
    command_echoes = frozenset(_GROUPS["wheels"])
    command_effects = frozenset({"turn_slow", "hidden_turn"})

    def __init__(self, profile: Profile, batch_shape: Shape) -> None:
        super().__init__(profile, batch_shape)
        self._roles = np.array(sensors_facing(profile, tuple(ROLES.values())))
        self._step_radii = self.step_m / profile.wheels.body_radius_m
        self._fade = min(0.6, 1.5 * self._step_radii)
        self._lead_depth = self.rows("lead_depth", fill=USUAL_LEAD_DEPTH)
        self._readings = self.rows("readings", 2, len(_MAIN), fill=-np.inf, dtype=self.reading_type)
        self._last = self.rows("last", len(_MAIN))
        self._trend = self.rows("trend", len(_TRENDING))
        # These count only while following, and start from zero after every search.
        self._tally = tally = self.rows("tally", 13)
        self._slow, self._corner, self._doubt = tally[:5], tally[5:8], tally[8:10]
        self._lead_peak, self._front_jitter, self._learned_radii = tally[10:]

    def update(self, measurement: Floats, last_command: Floats) -> Floats:
        readings, wheels = self.flat(measurement), self.wheels(last_command)
        self.search(readings, wheels)
        rungs = self.depths(readings).take(self._roles, 0).astype(np.float32)
        # As if the survey had been made beside a straight wall.
        stretch = USUAL_LEAD_DEPTH / self._lead_depth - 1
        depths = rungs + np.minimum(rungs, self._lead_depth) * stretch
        travel_radii = (wheels[0] + wheels[1]) * (self._step_radii / 2)
        turn = wheels[1] - wheels[0]

        features = np.empty((len(_NAMES), self.n_robots), np.float32)
        near = features[_ROWS["near"]]
        np.subtract(USUAL_LEAD_DEPTH, depths, out=near)
        near[0] = 2 - depths[0]
        near[2:] += 3
        near *= 1 / 6
        np.maximum(near, _LOWEST, out=near)
        features[_ROWS["wheels"]] = wheels
        self._recall(features, near, depths[0], turn)
        self._compare_with_past(features, readings.take(self._roles[:4], 0))
        self._watch_corner(features[_ROWS["corner"]], depths, travel_radii, turn)
        self._keep_watch(depths[0], rungs[1], travel_radii)
        return self.batched(features)

    def _recall(self, features: Floats, near: Floats, side_depth: Floats, turn: Floats) -> None:
        features[_ROWS["last"]], features[_ROWS["slow"]] = self._last, self._slow
        self._slow *= 1 - self._fade
        self._slow[:4] += self._fade * near[:4]
        self._slow[4] += self._fade * turn
        np.maximum(self._lead_peak - 0.7 * self._step_radii, near[1], out=self._lead_peak)
        drop = np.maximum(self._last[2:] - near[2:4], 0)
        self._front_jitter += (drop[0] + drop[1] - self._front_jitter) * (self._fade / 15)
        steady = np.minimum(near[2:4], self._last[2:])
        self._last[:] = near[:4]
        marks, habits = features[_ROWS["marks"]], features[_ROWS["habits"]]
        marks[0], marks[1], marks[2] = side_depth == 0, self._lead_peak, np.maximum(*steady)
        marks[3], marks[4] = np.maximum(near[2], near[3]), np.minimum(near[2], near[3])
        habits[0] = 5 * self._front_jitter
        habits[1] = (self._lead_depth - USUAL_LEAD_DEPTH) / 3
        habits[2] = np.minimum(self.width, 10) / 3 - 2.2

    def _compare_with_past(self, features: Floats, readings: Floats) -> None:
        """Whether readings rise or fall, which shows changes far finer than a rung."""
        past = self._readings
        signs = (readings > past).view(np.int8) - (readings < past).view(np.int8)
        past[1], past[0] = past[0], readings
        rise = (signs[0] + signs[1]) * np.float32(0.25)
        rise[2] = (rise[2] + rise[3]) / 2
        self._trend += (4 * rise[:3] - self._trend) * self._fade
        features[_ROWS["rise"]], features[_ROWS["trend"]] = rise[:3], self._trend

    def _watch_corner(self, out: Floats, depths: Floats, travel: Floats, turn: Floats) -> None:
        """An outside corner's tip hides between lead and side. How have we moved since it could?"""
        gone = out[:2]
        np.subtract(depths[:2], USUAL_LEAD_DEPTH, out=gone)
        gone[1] -= 1.2
        np.minimum(np.maximum(gone * 0.45, 0), 1, out=gone)
        is_gone, since = gone > 0.5, self._corner
        since[0] -= turn * (1.5 * self.step_rad)
        since[1:] += travel / 2
        since[:2] *= is_gone[1]
        since[2] *= is_gone[0]
        np.minimum(np.maximum(since, -3), 3, out=since)
        out[2:] = since
        out[2:4] *= 1 - gone[0]

    def _keep_watch(self, side_depth: Floats, lead_rungs: Floats, travel_radii: Floats) -> None:
        """Learn the lead sensor's usual depth, and notice when the ladder no longer serves."""
        following = self.mode == 0
        learning = (following & (side_depth <= 5)) * np.abs(travel_radii)
        self._learned_radii += learning
        learning /= np.minimum(self._learned_radii, 15) + 2
        # A corner ahead, of either kind, must not count for much.
        change = np.minimum(np.maximum(lead_rungs - self._lead_depth, -2), 2)
        self._lead_depth += change * learning
        np.minimum(np.maximum(self._lead_depth, 3), 14, out=self._lead_depth)
        doubt = self._doubt
        blind = (side_depth > USUAL_LEAD_DEPTH).astype(np.float32)
        doubt[0] += travel_radii * (3 * blind - 2) * (1 / BLIND_RADII)
        doubt[1] += (self._step_radii - 5 * travel_radii) * (1 / STUCK_RADII)
        np.maximum(doubt, 0, out=doubt)
        self._tally *= following
        if doubt.max() > 1:
            lost = (doubt.max(0) > 1).nonzero()[0]
            self.start_again(lost)
            self._lead_depth[lost] = USUAL_LEAD_DEPTH
