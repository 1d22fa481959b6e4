"""The default state for wall following: each reading's place on its own sensor's ladder.

A ladder is a sensor's sorted readings from a turn on the spot (see `survey`). Readings are only
ever compared with its rungs and with each other, so no increasing transform changes an input.
`ladder_inputs` defines the inputs, and `search` drives until there is a wall to follow.

Travel is reckoned from the commands, in body radii. The numbers were tuned in simulation, and
released policies depend on every one of them.
"""

import numpy as np

from .....firmware_bridge.errors import PilotfishError
from ....profile import Profile
from ....util.arrays import Bools, Floats, Shape
from ..sensing import sensors_facing
from .base import WallState, compare
from .ladder_inputs import INPUTS, REMEMBERED, ROLES, TRENDING, USUAL_LEAD_RUNGS
from .misuse import RANGES
from .search import Mode, WallSearch
from .survey import rungs_down

NEARNESS_PER_RUNG = 1 / 6  # Nearness is what the network gets of a reading's place on its ladder.
SMOOTHING_PER_RADIUS = 1.5  # A filter's weight for a new value, per radius that a step can cruise,
MOST_SMOOTHING = 0.6  # and the largest such weight.
PEAK_FALL_PER_RADIUS = 0.7  # How fast `lead_peak` sinks, per radius that could be cruised.
JITTER_SLOWNESS = 15  # How many times longer `front_jitter` averages than the other filters.

SIDE_GONE_RUNGS = USUAL_LEAD_RUNGS  # From here down, the side sensor is losing the wall.
LEAD_GONE_MARGIN_RUNGS = 1.2  # The lead sensor is losing it from this far below its usual.
GONE_PER_RUNG = 0.45  # How fast `side_gone` and `lead_gone` then rise from 0 to 1.
SURELY_GONE = 0.5  # Above this, the movement since is counted.

# These bring inputs to about ±1.
CORNER_PER_RAD, CORNER_PER_RADIUS, CORNER_LIMIT = 3, 0.5, 3  # Turn and travel round a corner.
RISE_PER_SIGN, TREND_PER_RISE = np.float32(0.25), 4  # The `_rise` and `_trend` inputs.
JITTER_GAIN = 5  # `front_jitter` over the mean drop in nearness.
LEAD_SCALE_RUNGS = 3  # The change of the lead sensor's usual place that makes `lead_depth` 1.
WIDEST_SAMPLES, WIDTH_SCALE_SAMPLES, WIDTH_OFFSET = 10, 3, 2.2  # `width`: cap, divide, subtract.

LEARN_WITHIN_RUNGS = 5  # The lead's usual place is learned while the side reads no lower than this.
LEARN_PRIOR_RADII = 2  # The first guess weighs as much as this travel,
LEARN_MEMORY_RADII = 15  # and all that was learned since, at most as much as this.
LEARN_STEP_RUNGS = 2  # The largest surprise that counts, so that a corner ahead counts for little.
LEAD_RANGE_RUNGS = 3, 14  # The bounds of what is learned.

BLIND_RADII = 8.0  # After this much travel without a wall it is lost: no corner takes so long.
BLIND_RECOVERY = 2  # Travel beside a wall undoes this many times as much travel without one.
STUCK_RADII = 14.0  # After staying on the spot for the time of this much cruising, it is stuck.
STUCK_SLOWNESS = 5  # It counts as staying while it is this many times slower than the cruise.

Named = dict[str, Floats]
"""Some of the inputs by name, each with one value for each robot."""


class LadderState(WallState):
    inputs = INPUTS

    def __init__(self, profile: Profile, batch_shape: Shape) -> None:
        super().__init__(profile, batch_shape)
        self._search = WallSearch(self)
        roles = ROLES.values()
        self._sensors = np.array(sensors_facing(profile, tuple(r.bearing_deg for r in roles)))
        self._usual_rungs = np.array([[r.usual_rungs] for r in roles], np.float32)
        self._lookout_rungs = np.array([[r.lookout_rungs] for r in roles], np.float32)
        self._least_nearness = np.array([[r.least_nearness] for r in roles], np.float32)
        self._step_radii = self.step_m / profile.wheels.body_radius_m
        self._smoothing = min(MOST_SMOOTHING, SMOOTHING_PER_RADIUS * self._step_radii)

        n = len(REMEMBERED)
        self._usual_lead_rungs = self.rows("lead_depth", fill=USUAL_LEAD_RUNGS)
        self._past_readings = self.rows("readings", 2, n, fill=-np.inf, dtype=self.reading_type)
        self._last_nearness = self.rows("last", n)
        self._trend = self.rows("trend", len(TRENDING))
        # What counts only while following, and so starts from zero after every search.
        self._while_following = self.rows("tally", 13)
        self._slow_nearness, singles = np.split(self._while_following, [n])
        (
            self._slow_turn,
            self._hidden_turn,
            self._hidden_travel,
            self._gone_travel,
            self._blind_share,
            self._stuck_share,
            self._lead_peak,
            self._front_jitter,
            self._learned_radii,
        ) = singles

    def update(self, measurement: Floats, last_command: Floats) -> Floats:
        readings, wheels = self.flat(measurement), self.wheels(last_command)
        self._search.step(readings, wheels)
        self._statuses[:] = self._search.statuses()

        outer, inner = wheels
        travel_radii, turn = (outer + inner) * (self._step_radii / 2), inner - outer
        measured = (
            rungs_down(self._search.ladder, readings).take(self._sensors, 0).astype(np.float32)
        )
        rungs = self._as_beside_a_straight_wall(measured)
        (side_rungs, lead_rungs), measured_lead_rungs = rungs[:2], measured[1]
        nearness = (self._usual_rungs - rungs + self._lookout_rungs) * NEARNESS_PER_RUNG
        nearness = np.maximum(nearness, self._least_nearness)
        values = {
            **_named(tuple(ROLES), "", nearness),
            **self._history(nearness[: len(REMEMBERED)], turn),
            **self._rises(readings.take(self._sensors[: len(REMEMBERED)], 0)),
            **self._outside_corner(side_rungs, lead_rungs, travel_radii, turn),
            **self._survey_summary(),
            "side_nearer": side_rungs == 0,
            "outer_wheel": outer,
            "inner_wheel": inner,
        }
        features = np.array([values[name] for name in self.input_names], np.float32)

        following = self._search.is_in(Mode.FOLLOW)
        is_beside_wall = following & (side_rungs <= LEARN_WITHIN_RUNGS)
        self._learn_usual_lead(measured_lead_rungs, is_beside_wall * np.abs(travel_radii))
        self._count_blind_and_stuck(side_rungs, travel_radii)
        self._while_following *= following
        if len(lost := (np.maximum(self._blind_share, self._stuck_share) > 1).nonzero()[0]):
            self._search.start_again(lost)
            self._usual_lead_rungs[lost] = USUAL_LEAD_RUNGS
        return self.batched(features)

    def guide(self, command: Floats) -> Floats:
        following = self._search.is_in(Mode.FOLLOW)
        if not following.all():
            command = self.batched(np.where(following, self.flat(command), self._search.setpoint))
        return super().guide(command)

    def check_readings(self, measurement: Floats) -> None:
        super().check_readings(measurement)
        if self._search.readings_look_inverted:
            raise PilotfishError(RANGES)

    def reset(self, which: Bools | None = None) -> None:
        super().reset(which)
        self._search.readings_look_inverted = False

    def _as_beside_a_straight_wall(self, rungs: Floats) -> Floats:
        """The rungs, with the ladder's top stretched to put the lead sensor at its usual place.

        A survey in a corner passes more wall, or less, and so spaces the rungs differently.
        """
        stretch = USUAL_LEAD_RUNGS / self._usual_lead_rungs - 1
        stretched: Floats = rungs + np.minimum(rungs, self._usual_lead_rungs) * stretch
        return stretched

    def _history(self, nearness: Floats, turn: Floats) -> Named:
        """The inputs that combine nearness over steps, or over the two front sensors."""
        last, slow = self._last_nearness.copy(), self._slow_nearness.copy()
        slow_turn, weight = self._slow_turn.copy(), self._smoothing
        self._last_nearness[:] = nearness
        self._slow_nearness[:] = (1 - weight) * slow + weight * nearness
        self._slow_turn[:] = (1 - weight) * slow_turn + weight * turn

        _, lead, front, far_front = nearness
        _, _, last_front, last_far_front = last
        sunk_peak = self._lead_peak - PEAK_FALL_PER_RADIUS * self._step_radii
        self._lead_peak[:] = np.maximum(sunk_peak, lead)
        drop = np.maximum(last_front - front, 0) + np.maximum(last_far_front - far_front, 0)
        self._front_jitter += (drop - self._front_jitter) * (weight / JITTER_SLOWNESS)
        steady = np.minimum(front, last_front), np.minimum(far_front, last_far_front)
        return {
            **_named(REMEMBERED, "_last", last),
            **_named(REMEMBERED, "_slow", slow),
            "turn_slow": slow_turn,
            "lead_peak": self._lead_peak,
            "front_steady": np.maximum(*steady),
            "front_either": np.maximum(front, far_front),
            "front_both": np.minimum(front, far_front),
            "front_jitter": JITTER_GAIN * self._front_jitter,
        }

    def _rises(self, readings: Floats) -> Named:
        """Whether readings rise or fall, which shows changes far finer than a rung."""
        last, before_last = self._past_readings
        signs = compare(readings, last) + compare(readings, before_last)
        before_last[:], last[:] = last, readings
        side, lead, front, far_front = signs * RISE_PER_SIGN
        rise = np.array([side, lead, (front + far_front) / 2])
        self._trend += (TREND_PER_RISE * rise - self._trend) * self._smoothing
        return _named(TRENDING, "_rise", rise) | _named(TRENDING, "_trend", self._trend)

    def _outside_corner(
        self, side_rungs: Floats, lead_rungs: Floats, travel_radii: Floats, turn: Floats
    ) -> Named:
        """How the robot has moved since its lead sensor, and its side sensor, lost the wall.

        Between those two moments an outside corner's tip is hidden between their rays.
        """
        side_gone = _clip((side_rungs - SIDE_GONE_RUNGS) * GONE_PER_RUNG, 0, 1)
        lead_excess_rungs = lead_rungs - USUAL_LEAD_RUNGS - LEAD_GONE_MARGIN_RUNGS
        lead_gone = _clip(lead_excess_rungs * GONE_PER_RUNG, 0, 1)
        turned_in = -turn * (CORNER_PER_RAD * self.step_rad / 2)
        travelled = travel_radii * CORNER_PER_RADIUS
        for total, change, gone in (
            (self._hidden_turn, turned_in, lead_gone),
            (self._hidden_travel, travelled, lead_gone),
            (self._gone_travel, travelled, side_gone),
        ):
            total[:] = _clip((total + change) * (gone > SURELY_GONE), -CORNER_LIMIT, CORNER_LIMIT)
        return {
            "side_gone": side_gone,
            "lead_gone": lead_gone,
            "hidden_turn": self._hidden_turn * (1 - side_gone),
            "hidden_travel": self._hidden_travel * (1 - side_gone),
            "gone_travel": self._gone_travel,
        }

    def _survey_summary(self) -> Named:
        """The inputs that tell what kind of place the ladder was made in."""
        width_samples = np.minimum(self._search.width_samples, WIDEST_SAMPLES)
        return {
            "lead_depth": (self._usual_lead_rungs - USUAL_LEAD_RUNGS) / LEAD_SCALE_RUNGS,
            "width": width_samples / WIDTH_SCALE_SAMPLES - WIDTH_OFFSET,
        }

    def _learn_usual_lead(self, lead_rungs: Floats, beside_wall_radii: Floats) -> None:
        """Average the lead sensor's place on its ladder over the travel beside a wall."""
        self._learned_radii += beside_wall_radii
        past_radii = np.minimum(self._learned_radii, LEARN_MEMORY_RADII) + LEARN_PRIOR_RADII
        usual = self._usual_lead_rungs
        surprise = _clip(lead_rungs - usual, -LEARN_STEP_RUNGS, LEARN_STEP_RUNGS)
        usual[:] = _clip(usual + surprise * (beside_wall_radii / past_radii), *LEAD_RANGE_RUNGS)

    def _count_blind_and_stuck(self, side_rungs: Floats, travel_radii: Floats) -> None:
        """Update the two shares that, above 1, mean that the ladder no longer serves."""
        is_blind = side_rungs > SIDE_GONE_RUNGS
        blind_radii = np.where(is_blind, travel_radii, -BLIND_RECOVERY * travel_radii)
        stuck_radii = self._step_radii - STUCK_SLOWNESS * travel_radii
        self._blind_share[:] = np.maximum(self._blind_share + blind_radii * (1 / BLIND_RADII), 0)
        self._stuck_share[:] = np.maximum(self._stuck_share + stuck_radii * (1 / STUCK_RADII), 0)


def _named(roles: tuple[str, ...], suffix: str, rows: Floats) -> Named:
    return {role + suffix: rows[index] for index, role in enumerate(roles)}


def _clip(values: Floats, lowest: float, highest: float) -> Floats:
    """`np.clip`, without its overhead on small arrays."""
    return np.minimum(np.maximum(values, lowest), highest)
