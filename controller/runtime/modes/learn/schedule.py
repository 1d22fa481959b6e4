"""The course of a learning run, for one robot or for a batch that keeps time together.

It is cut into windows, each driven by one fixed policy. The first windows measure the starting
policy, and the last ones the result. Between them come pairs of probes. Whenever the score drops,
the starting policy takes over and is measured again: if it does better twice running, what was
learnt is dropped. If not, the place was to blame, and learning goes on.
"""

import numpy as np

from ....policy.policy import Policy
from ....registry import task_of
from ....util.arrays import Bools, Floats
from .knobs import Knobs
from .perturbation import Perturbation
from .score import Sensed

MIN_WINDOWS = 16
"""A short run gets shorter windows."""
START_WINDOWS = 12
START_SHARE = CHECK_SHARE = 0.125
MAX_CHECK_S = 120.0
SETTLING_SHARE = 0.2
"""The beginning of a window still shows the policy before it."""
RECENT_WINDOWS = 6
DROP_DEVIATIONS = 3.0
CERTAIN_DROP = 0.45
"""Counts however noisy the score is."""


class WindowScores:
    """Each run's mean score over some windows."""

    def __init__(self, runs: int) -> None:
        self._sums = np.zeros((3, runs))
        self.count = self._sums[0]

    def add(self, scores: Floats, which: Bools) -> None:
        self._sums += which * scores ** np.arange(3)[:, None]

    def clear(self, which: Bools) -> None:
        self._sums[:, which] = 0

    @property
    def mean(self) -> Floats:
        mean: Floats = self._sums[1] / np.maximum(self.count, 1)
        return mean

    @property
    def deviation(self) -> Floats:
        """Of single windows."""
        squares = np.maximum(self._sums[2] - self.count * self.mean**2, 0)
        deviation: Floats = np.sqrt(squares / np.maximum(self.count - 1, 1))
        return deviation


class LearningSchedule:
    def __init__(self, start: Policy, duration_s: float, runs: int, seed: int) -> None:
        profile = start.spec.profile
        self.knobs = knobs = Knobs(start)
        self.score = task_of(profile).learning_score()(profile, runs)
        self.rule = Perturbation(runs, knobs.lowest, knobs.highest, np.random.default_rng(seed))
        self.points: Floats = np.zeros_like(self.rule.centre)
        """What each run is to drive with now."""
        self.start_tally, self.result_tally = WindowScores(runs), WindowScores(runs)
        self.probe_tally = WindowScores(runs)
        """Since learning last began afresh."""
        self.recent = np.zeros(runs)
        """The score of the last few windows that the starting policy did not drive."""
        self.fallbacks = np.zeros(runs, int)

        window_s = min(self.score.window_s, duration_s / MIN_WINDOWS)
        self._window_ticks = max(1, round(window_s * profile.control.rate_hz))
        self.window_s = self._window_ticks / profile.control.rate_hz
        self._start_windows = min(START_WINDOWS, round(START_SHARE * duration_s / window_s))
        self._check_from_s = duration_s - window_s - min(CHECK_SHARE * duration_s, MAX_CHECK_S)
        self._rest = np.full(runs, self._start_windows)
        """For how many more windows the starting policy drives."""
        self._fresh = WindowScores(runs)
        self._beaten_at = np.full(runs, -np.inf)
        self._trims = knobs.trims(self.points)
        self._sums, self._setpoint_sums = np.zeros(runs), np.zeros(self._trims.shape)
        self._ticks = self._windows = 0
        self._begun = self._checking = False
        self._probes: tuple[Floats, Floats] = self.points, self.points
        self._first_of_pair: Floats = np.zeros(runs)
        self._pair_counts: Bools = np.zeros(runs, bool)

    def note(self, sensed: Sensed, driven_s: float) -> bool:
        """Call on each driven tick. True when a window has ended, and `points` are new."""
        rewards = self.score(sensed)
        self._begun = self._begun or sensed.following.mean() > 0.5
        self._ticks += self._begun
        settling = int(SETTLING_SHARE * self._window_ticks)
        if self._ticks > settling:
            self._sums += rewards
            self._setpoint_sums += sensed.command / self._trims
        if self._ticks < self._window_ticks:
            return False
        counted = self._ticks - settling
        scores = self._sums / counted
        self._learn(scores + self.score.hint(self._setpoint_sums / counted))
        self._watch(scores)
        self._sums[:] = self._setpoint_sums[:] = self._ticks = 0
        self._windows += 1
        self._checking = driven_s >= self._check_from_s
        self._choose()
        return True

    def _learn(self, scores: Floats) -> None:
        probing = (self._rest == 0) & (not self._checking)
        if self._windows % 2 == 0:
            self._first_of_pair, self._pair_counts = scores, probing
        else:
            self.rule.learn(self._first_of_pair, scores, self._pair_counts & probing)

    def _watch(self, scores: Floats) -> None:
        resting, start = self._rest > 0, self.start_tally
        start.add(scores, resting)
        self._fresh.add(scores, resting)
        self.result_tally.add(scores, ~resting & self._checking)
        self.probe_tally.add(scores, ~resting)
        self.recent += ~resting * (scores - self.recent) / RECENT_WINDOWS

        self._rest -= resting
        rested = resting & (self._rest == 0)
        if not self._checking:
            beaten = rested & (self._fresh.mean > self.recent + self.score.least_drop)
            again = beaten & (self._windows - self._beaten_at <= 2 * START_WINDOWS)
            self._beaten_at[beaten] = self._windows
            self.rule.start_again(again)
            self.probe_tally.clear(again)
        self.recent[rested] = self._fresh.mean[rested]

        # The running mean's own noise, and that of the mean which it is compared with.
        noise = start.deviation * (0.5 / RECENT_WINDOWS + 1 / np.maximum(start.count, 1)) ** 0.5
        expected = np.minimum(start.mean, self._fresh.mean)
        tolerated = (DROP_DEVIATIONS * noise).clip(self.score.least_drop, CERTAIN_DROP)
        dropped = ~resting & (expected - self.recent > tolerated)
        self._rest[dropped] = self._start_windows
        self._fresh.clear(dropped)
        self.fallbacks += dropped

    def _choose(self) -> None:
        if self._windows % 2 == 0:
            self._probes = self.rule.probes()
        wanted = self.rule.average if self._checking else self._probes[self._windows % 2]
        self.points = wanted * (self._rest == 0)[:, None]
        self._trims = self.knobs.trims(self.points)
