"""The behaviour that finds a wall, and drives the wheels whenever the network does not.

Mode      The robot                      Until                                    Then
--------  -----------------------------  ---------------------------------------  --------
SURVEY    turns once on the spot and     the turn ends, with no wall in sight     SEEK
(first)   records every sensor           the turn ends, and the wall is far       FACE
                                         the turn ends, and the wall is near      LINE_UP
FACE      turns on the spot              the wall is ahead, or a full turn        SEEK
SEEK      drives straight on             a sensor stays above its whole survey,   SURVEY
                                         and its signal is not known to be weak
LINE_UP   turns on the spot              a sensor on the wall's side faces it,    FOLLOW
                                         or a full turn
FOLLOW    is driven by the network       ladder.py finds it blind or stuck        SURVEY
GIVEN_UP  stands still                   the state is reset                       SURVEY

A search that lasts longer than `course.search_s` goes from any of the first four to GIVEN_UP.
Put down beside a wall, a robot goes SURVEY, LINE_UP, FOLLOW. In the open it goes SURVEY, SEEK,
SURVEY, then FACE, SEEK, SURVEY until the wall is near: the network keeps the last survey's gap.

A survey (survey.py) gives each sensor a floor, its reading with nothing in sight, and a ladder, its
readings from the highest down. The fewer rungs down its ladder a later reading lies, the nearer the
wall. The wall's width is the number of samples for which it was seen, and grows as it nears.

Order alone cannot tell how far the wall is. So a robot from afar also looks at the signal's
strength, and only here does a reading's size matter. A robot is from afar for the rest of its run
once a survey has shown no near wall, or it has started again.

A tip is an outside corner, which can hide between two sensors. The lead sensor looks half ahead
on the wall's side. Left and right are the network's, for which the wall is always on the right.
"""

import math
from enum import IntEnum

import numpy as np

from ....sensors.range.response import ir_signal
from ....state import Status
from ....util.arrays import Bools, Floats, Ints
from ..sensing import FRONT_DEG, LEAD_DEG, SIDE_DEG, sensor_bearings_deg, sensors_facing
from .base import WallState
from .survey import RUNGS, SAMPLE_RAD, SAMPLES, dips_toward_the_wall, read_survey, rungs_down

SURVEY_STEP_SAMPLES = 0.95  # The most that a step may turn, so that no sample is skipped.
SURELY_FAR_SAMPLES = 1.2  # For a robot that is not from afar, a narrower wall is far.
PROBABLY_FAR_SAMPLES = 3.0  # The same for one that is, unless the signal is strong.

SEEK_STEP_RADII = 0.11  # The most travel between two readings while seeking.
RISE_RADII = 0.4  # How far a sensor must stay above its whole survey to be believed.
APPROACH_SPEED = 0.5  # Share of the seeking speed while it is: a tip is nearer than it reads.

AIM_SPEED = 0.7  # Share of the survey's turning speed, in FACE and LINE_UP.
AIM_SLACK_RUNGS = 1  # An aimed sensor is at most this far below the one nearest to the wall,
AIM_LOWEST_RUNGS = SAMPLES // 4 + 1  # and no further than this down its own ladder.

WANTED_GAP_SHARE = 0.9  # The wanted gap, over the course's widest start gap.
WANTED_STRENGTH = 1  # What the profile expects there. Seeking goes on until it is reached.
FAR_STRENGTH, NEAR_STRENGTH = 0.6, 2  # Below the first a wall is far; above the second, near.
LEAST_STRENGTH = 0.1  # A weaker signal is taken not to be in the profile's counts, and ignored.
MOST_SIGNAL_PEAKS = 2  # So is a signal above this many times the profile's peak.


class Mode(IntEnum):
    """What a robot is doing. Logs store these numbers."""

    FOLLOW = 0
    SURVEY = 1
    FACE = 2
    SEEK = 3
    LINE_UP = 4
    GIVEN_UP = 5


_STATUSES = {Mode.FOLLOW: Status.TRACKING, Mode.GIVEN_UP: Status.LOST}
_STATUS_BY_MODE = np.array([_STATUSES.get(mode, Status.SEARCHING) for mode in Mode], np.int8)


class WallSearch:
    """Each robot's mode and last survey, kept in `state`'s memory. `robots` are their indices."""

    def __init__(self, state: WallState) -> None:
        profile, sensors, reading_type = state.profile, state.n_sensors, state.reading_type
        self._mode = state.rows("mode", fill=Mode.SURVEY, dtype=np.int8)
        self.ladder = state.rows("ladder", RUNGS, sensors, fill=-np.inf, dtype=reading_type)
        self.width_samples = state.rows("width")
        self._samples = state.rows("samples", SAMPLES, sensors, dtype=reading_type)
        self._floor = state.rows("floor", sensors, dtype=reading_type)
        self._risen_m = state.rows("risen_m", sensors)
        self._turned_rad = state.rows("turned_rad")
        self._searched_s = state.rows("searched_s")
        self._from_afar = state.rows("from_afar", dtype=bool)
        self.setpoint = state.rows("search_wish", 2)
        """The wheels' speeds, in the network's terms, for the robots that are not following."""
        self.readings_look_inverted = False
        """Set for one robot whose readings were seen to fall as a wall comes nearer."""

        self._is_one_robot = not state.batch_shape
        self._period_s, self._limit_s = 1 / profile.control.rate_hz, profile.course.search_s
        self._step_m, self._step_rad = state.step_m, state.step_rad
        self._rise_m = RISE_RADII * profile.wheels.body_radius_m

        self._wheel_gains = np.array(profile.wheels.strength, np.float32)[state.wheel_order, None]
        weakest = self._wheel_gains.min()
        evened = weakest / self._wheel_gains
        turn_speed = min(1, SURVEY_STEP_SAMPLES * SAMPLE_RAD / (state.step_rad * weakest))
        self._turn_left = evened * np.array([[-turn_speed], [turn_speed]], np.float32)
        self._ahead = evened * min(1, SEEK_STEP_RADII * profile.wheels.body_radius_m / state.step_m)

        self._bearings_deg = sensor_bearings_deg(profile)
        self._fronts = sensors_facing(profile, (FRONT_DEG, -FRONT_DEG))
        self._side_and_lead = sensors_facing(profile, (SIDE_DEG, LEAD_DEG))

        wanted_gap_m = np.array([profile.course.start_gap_m[1]]) * WANTED_GAP_SHARE
        gain = profile.course.reflectance * np.mean(profile.ir.gains or 1)
        self._wanted_signal = float(gain * ir_signal(wanted_gap_m, profile.ir)[0]) + 1e-6
        self._most_strength = MOST_SIGNAL_PEAKS * profile.ir.peak / self._wanted_signal

    def is_in(self, mode: Mode) -> Bools:
        found: Bools = self._mode == mode.value
        return found

    def statuses(self) -> Ints:
        statuses: Ints = _STATUS_BY_MODE.take(self._mode)
        return statuses

    def start_again(self, robots: Ints) -> None:
        """Only for robots that are following."""
        self._enter(Mode.SURVEY, robots)
        self._from_afar[robots] = True
        self._searched_s[robots] = 0

    def step(self, readings: Floats, wheels: Floats) -> None:
        """Set `setpoint` and move between modes, given every robot's readings and last command."""
        searching = (~self.is_in(Mode.FOLLOW)).nonzero()[0]
        if not len(searching):
            return
        self._count_turn_and_time(searching, wheels[:, searching])
        # A robot that enters a mode handled later here acts in it at once. One that enters SEEK
        # stands still for this step.
        if len(robots := self.is_in(Mode.SEEK).nonzero()[0]):
            self._seek(robots, readings[:, robots], wheels[:, robots])
        if len(robots := self.is_in(Mode.SURVEY).nonzero()[0]):
            self._survey(robots, readings[:, robots])
        if len(robots := self.is_in(Mode.FACE).nonzero()[0]):
            self._face(robots, readings[:, robots])
        if len(robots := self.is_in(Mode.LINE_UP).nonzero()[0]):
            self._line_up(robots, readings[:, robots])

    def _enter(self, mode: Mode, robots: Ints) -> None:
        self._mode[robots] = mode
        self._turned_rad[robots] = self._risen_m[:, robots] = self.setpoint[:, robots] = 0

    def _count_turn_and_time(self, robots: Ints, wheels: Floats) -> None:
        outer, inner = wheels * self._wheel_gains
        self._turned_rad[robots] += np.abs(inner - outer) * (self._step_rad / 2)
        self._searched_s[robots] += self._period_s
        overdue = robots[self._searched_s[robots] > self._limit_s]
        self._mode[overdue] = Mode.GIVEN_UP
        self.setpoint[:, overdue] = 0

    def _survey(self, robots: Ints, readings: Floats) -> None:
        self.setpoint[:, robots] = self._turn_left
        slot = (self._turned_rad[robots] / SAMPLE_RAD).astype(np.intp)
        # Filling the next slot too leaves no hole if something else has driven the wheels.
        for filled in (slot + 1, slot):
            self._samples[np.minimum(filled, SAMPLES - 1), :, robots] = readings.T
        if len(done := robots[slot >= SAMPLES - 1]):
            self._finish_survey(done)

    def _finish_survey(self, robots: Ints) -> None:
        samples, bearings_rad = self._samples[..., robots], np.radians(self._bearings_deg)
        if self._is_one_robot:
            self.readings_look_inverted = dips_toward_the_wall(samples[..., 0], bearings_rad)
        survey = read_survey(samples, bearings_rad)
        self.ladder[..., robots] = survey.ladder
        self._floor[:, robots], self.width_samples[robots] = survey.floor, survey.width_samples
        is_far = self._surveyed_wall_is_far(robots)
        is_near = survey.sees_wall & ~is_far
        self._enter(Mode.SEEK, robots[~survey.sees_wall])
        self._enter(Mode.FACE, robots[survey.sees_wall & is_far])
        self._enter(Mode.LINE_UP, robots[is_near])
        self._from_afar[robots] |= ~is_near

    def _surveyed_wall_is_far(self, robots: Ints) -> Bools:
        width_samples = self.width_samples[robots]
        strength = self._strength(robots, self.ladder[0][:, robots])
        is_weak = (strength > LEAST_STRENGTH) & (strength < FAR_STRENGTH)
        is_strong = (strength > NEAR_STRENGTH) & (strength < self._most_strength)
        probably_far = is_weak | ((width_samples < PROBABLY_FAR_SAMPLES) & ~is_strong)
        surely_far = width_samples < SURELY_FAR_SAMPLES
        is_far: Bools = np.where(self._from_afar[robots], probably_far, surely_far)
        return is_far

    def _seek(self, robots: Ints, readings: Floats, wheels: Floats) -> None:
        travel_m = np.maximum(wheels.mean(0), 0) * self._step_m
        is_above = readings > self.ladder[0][:, robots]
        # Travel above the survey counts up, and travel below it down, so that noise cancels.
        risen_m = np.maximum(self._risen_m[:, robots] + np.where(is_above, travel_m, -travel_m), 0)
        self._risen_m[:, robots] = risen_m
        floor = self._floor[:, robots]
        # A reading under another sensor's floor may be a drifting offset.
        is_believed = is_above & (risen_m > self._rise_m) & (readings >= floor.max(0))
        sees_wall = is_believed.any(0)
        self.setpoint[:, robots] = self._ahead * np.where(sees_wall, APPROACH_SPEED, 1)
        strength = self._strength(robots, np.where(is_believed, readings, floor))
        is_weak = (strength > LEAST_STRENGTH) & (strength < WANTED_STRENGTH)
        self._enter(Mode.SURVEY, robots[sees_wall & ~is_weak])

    def _face(self, robots: Ints, readings: Floats) -> None:
        rungs = rungs_down(self.ladder[..., robots], readings)
        self._turn_wall_toward(self._fronts, robots, rungs)
        self._enter(Mode.SEEK, self._aimed(robots, rungs, rungs[self._fronts].min(0)))

    def _line_up(self, robots: Ints, readings: Floats) -> None:
        rungs = rungs_down(self.ladder[..., robots], readings)
        self._turn_wall_toward(self._side_and_lead, robots, rungs)
        side, lead = rungs[self._side_and_lead]
        # A tip just found must not be left to hide between the lead sensor and the side one.
        aimed_rungs = np.where(self._from_afar[robots], side, np.minimum(side, lead))
        self._enter(Mode.FOLLOW, self._aimed(robots, rungs, aimed_rungs))

    def _turn_wall_toward(self, sensors: list[int], robots: Ints, rungs: Ints) -> None:
        """Turn on the spot, the short way, to bring the wall in front of these sensors."""
        wall_deg = self._bearings_deg[rungs.argmin(0)]
        is_to_the_left = (wall_deg - self._bearings_deg[sensors].mean()) % 360 < 180
        self.setpoint[:, robots] = self._turn_left * np.where(is_to_the_left, AIM_SPEED, -AIM_SPEED)

    def _aimed(self, robots: Ints, rungs: Ints, aimed_rungs: Ints) -> Ints:
        """The robots whose aimed sensor is about the nearest to the wall, or that turned fully."""
        is_aimed = aimed_rungs <= np.minimum(rungs.min(0) + AIM_SLACK_RUNGS, AIM_LOWEST_RUNGS)
        done: Ints = robots[is_aimed | (self._turned_rad[robots] > math.tau)]
        return done

    def _strength(self, robots: Ints, readings: Floats) -> Floats:
        """The largest signal above a sensor's floor, over the signal at the wanted gap."""
        # Halving and capping keep even the largest finite readings from overflowing.
        half_signal = (readings / 2 - self._floor[:, robots] / 2).max(0)
        strength: Floats = np.minimum(half_signal, 1e30) * (2 / self._wanted_signal)
        return strength
