"""Finding a wall: survey, drive until something is near, survey again, and line up with it."""

import math
from enum import IntEnum

import numpy as np

from ....profile import Profile
from ....sensors.range.response import ir_signal
from ....state import Status
from ....util.arrays import Bools, Floats, Ints, Shape
from ..sensing import sensor_bearings_deg, sensors_facing
from .base import WallState
from .survey import RUNGS, SAMPLE_RAD, SAMPLES, dips_toward_the_wall, read_survey

FAR_WIDTH, FAR_WIDTH_FROM_AFAR = 1.2, 3.0
"""A survey narrower than this shows a wall that is surely, or probably, beyond the band."""
SEEK_STEP_RADII = 0.11
"""Travel between two readings while seeking."""
RISE_RADII = 0.4
"""A sensor must stay above its whole survey for this far before the robot believes it."""
FAINTEST_COUNTS = 1 / 10
"""A signal below this share of the wanted one is taken to be on another scale than counts."""


class Mode(IntEnum):
    FOLLOW = 0
    SURVEY = 1
    FACE = 2
    SEEK = 3
    LINE_UP = 4
    GIVEN_UP = 5


class WallSearch(WallState):
    """Drives the robot whenever the network does not, and keeps the ladder from its surveys."""

    def __init__(self, profile: Profile, batch_shape: Shape) -> None:
        super().__init__(profile, batch_shape)
        sensors, levels, wheels = self.n_sensors, self.reading_type, profile.wheels
        self.mode = self.rows("mode", fill=Mode.SURVEY, dtype=np.int8)
        self.ladder = self.rows("ladder", RUNGS, sensors, fill=-np.inf, dtype=levels)
        self.width = self.rows("width")
        self._samples = self.rows("samples", SAMPLES, sensors, dtype=levels)
        self._floor = self.rows("floor", sensors, dtype=levels)
        self._risen_m = self.rows("risen_m", sensors)
        self._turned_rad = self.rows("turned_rad")
        self._searched_s = self.rows("searched_s")
        self._from_afar = self.rows("from_afar", dtype=bool)
        self._setpoint = self.rows("search_wish", 2)

        self._period_s = 1 / profile.control.rate_hz
        self.step_m = wheels.top_speed_m_per_s * float(self._cruise) * self._period_s
        """Travel in one step at the cruising speed."""
        self._strength = np.array(wheels.strength, np.float32)[self._wheel_order, None]
        even = self._strength.min() / self._strength
        self.step_rad = 2 * self.step_m / wheels.axle_m
        turn = min(1, 0.95 * SAMPLE_RAD / (self.step_rad * self._strength.min()))
        self._turn_left = even * np.array([[-turn], [turn]], np.float32)
        self._ahead = even * min(1, SEEK_STEP_RADII * wheels.body_radius_m / self.step_m)
        self._bearings_deg = sensor_bearings_deg(profile)
        self._goals = {
            Mode.FACE: sensors_facing(profile, (-17, 17)),
            Mode.LINE_UP: sensors_facing(profile, (-90, -46)),
        }
        settle_m = np.array([profile.course.start_gap_m[1]]) * 0.9
        gain = profile.course.reflectance * np.mean(profile.ir.gains or 1)
        self._wanted_signal = float(gain * ir_signal(settle_m, profile.ir)[0]) + 1e-6
        self._brightest_hint = 2 * profile.ir.peak / self._wanted_signal

    def depths(self, readings: Floats) -> Ints:
        """How many rungs lie at or above each reading: 0 is nearer than the surveyed wall."""
        depths: Ints = (self.ladder >= readings).view(np.int8).sum(0, np.int8)
        return depths

    def start_again(self, robots: Ints) -> None:
        self._enter(Mode.SURVEY, robots)
        self._from_afar[robots] = True
        self._searched_s[robots] = 0

    def search(self, readings: Floats, wheels: Floats) -> None:
        """One step for all robots that are not following a wall."""
        self._statuses[:] = Status.TRACKING
        robots = self.mode.nonzero()[0]
        if not len(robots):
            return
        outer, inner = wheels[:, robots] * self._strength
        self._turned_rad[robots] += np.abs(inner - outer) * (self.step_rad / 2)
        self._searched_s[robots] += self._period_s
        overdue = self._searched_s[robots] > self.profile.course.search_s
        self.mode[robots[overdue]] = Mode.GIVEN_UP
        self._setpoint[:, robots] = 0
        if len(seeking := self._in(Mode.SEEK, robots)):
            self._seek(seeking, readings[:, seeking], wheels[:, seeking])
        if len(surveying := self._in(Mode.SURVEY, robots)):
            self._survey(surveying, readings[:, surveying])
        for mode, then in ((Mode.FACE, Mode.SEEK), (Mode.LINE_UP, Mode.FOLLOW)):
            if len(turning := self._in(mode, robots)):
                self._enter(then, turning[self._aim(turning, readings[:, turning], mode)])
        self._statuses[robots] = _STATUS_OF_MODE[self.mode[robots]]

    def guide(self, command: Floats) -> Floats:
        if self.mode.any():
            command = self.batched(np.where(self.mode, self._setpoint, self.flat(command)))
        return super().guide(command)

    def _in(self, mode: Mode, robots: Ints) -> Ints:
        found: Ints = robots[self.mode[robots] == mode.value]
        return found

    def _enter(self, mode: Mode, robots: Ints) -> None:
        self.mode[robots] = mode
        self._turned_rad[robots] = self._risen_m[:, robots] = self._setpoint[:, robots] = 0

    def _survey(self, robots: Ints, readings: Floats) -> None:
        slot = (self._turned_rad[robots] / SAMPLE_RAD).astype(np.intp)
        # Filling the next slot too leaves no hole if something else has driven the wheels.
        for ahead in (1, 0):
            self._samples[np.minimum(slot + ahead, SAMPLES - 1), :, robots] = readings.T
        self._setpoint[:, robots] = self._turn_left
        if len(done := robots[slot >= SAMPLES - 1]):
            self._conclude(done)

    def _conclude(self, robots: Ints) -> None:
        survey = read_survey(self._samples[..., robots], np.radians(self._bearings_deg))
        if not self.batch_shape:
            turn = self._samples[..., 0], np.radians(self._bearings_deg)
            self.readings_look_inverted = dips_toward_the_wall(*turn)
        self.ladder[..., robots] = survey.ladder
        self._floor[:, robots], self.width[robots] = survey.floor, survey.width
        hint = self._hint(survey.ladder[0], robots)
        bright = (hint > 2) & (hint < self._brightest_hint)
        unsure = (survey.width < FAR_WIDTH_FROM_AFAR) & ~bright
        faint = (hint > FAINTEST_COUNTS) & (hint < 0.6)
        far = np.where(self._from_afar[robots], unsure | faint, survey.width < FAR_WIDTH)
        self._enter(Mode.LINE_UP, robots)
        self._enter(Mode.FACE, robots[far])
        self._enter(Mode.SEEK, robots[~survey.sees_wall])
        self._from_afar[robots] |= far | ~survey.sees_wall

    def _seek(self, robots: Ints, readings: Floats, wheels: Floats) -> None:
        travel_m = np.maximum(wheels.mean(0), 0) * self.step_m
        above = readings > self.ladder[0][:, robots]
        risen_m = np.maximum(self._risen_m[:, robots] + np.where(above, travel_m, -travel_m), 0)
        self._risen_m[:, robots] = risen_m
        sure = above & (risen_m > RISE_RADII * self.profile.wheels.body_radius_m)
        sure &= readings >= self._floor[:, robots].max(0)
        # What it nears may be the tip of a corner, closer than any ray shows.
        self._setpoint[:, robots] = self._ahead * np.where(sure.any(0), 0.5, 1)
        hint = self._hint(np.where(sure, readings, self._floor[:, robots]), robots)
        faint = (hint > FAINTEST_COUNTS) & (hint < 1)
        self._enter(Mode.SURVEY, robots[sure.any(0) & ~faint])

    def _hint(self, readings: Floats, robots: Ints) -> Floats:
        """The strongest signal over the wanted one, if the readings are the profile's counts.

        Order alone cannot tell how far a wall is, so a robot that comes from afar takes this hint.
        """
        half_signal = (readings / 2 - self._floor[:, robots] / 2).max(0)  # Halves cannot overflow.
        hint: Floats = np.minimum(half_signal, 1e30) * (2 / self._wanted_signal)
        return hint

    def _aim(self, robots: Ints, readings: Floats, mode: Mode) -> Bools:
        """Turn on the spot. True once the mode's own sensors are the nearest to the wall."""
        depths = (self.ladder[..., robots] >= readings).sum(0)
        goals = self._goals[mode]
        apart_deg = self._bearings_deg[depths.argmin(0)] - self._bearings_deg[goals].mean()
        self._setpoint[:, robots] = self._turn_left * np.where(apart_deg % 360 < 180, 0.7, -0.7)
        goal_depth = depths[goals].min(0)
        if mode is Mode.LINE_UP:
            # A tip just found must not be left to hide between the lead sensor and the side one.
            goal_depth = np.where(self._from_afar[robots], depths[goals[0]], goal_depth)
        there = goal_depth <= np.minimum(depths.min(0) + 1, SAMPLES // 4 + 1)
        arrived: Bools = there | (self._turned_rad[robots] > math.tau)
        return arrived


_STATUS_OF_MODE = np.array([Status.TRACKING, *[Status.SEARCHING] * 4, Status.LOST], np.int8)
