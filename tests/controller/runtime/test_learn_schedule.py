"""The schedule and its rule, on made-up scores whose best point is known."""

import numpy as np

from pilotfish.controller import Policy
from pilotfish.controller.runtime.modes.learn.schedule import START_WINDOWS, LearningSchedule
from pilotfish.controller.runtime.modes.learn.score import Score, Sensed
from tests.support import SAMPLES

RUNS, WINDOWS = 40, 300
BEST = np.array([4.0, -3.0])


def coached(score_of):
    """Each window's points, (windows, runs, knobs), and the schedule. A window is one tick here."""
    schedule, rng = (
        LearningSchedule(Policy.load(SAMPLES / "cable.pfp"), 1800, RUNS, 0),
        np.random.default_rng(0),
    )
    schedule._window_ticks, tried = 1, []

    class MadeUp(Score):
        def __call__(self, sensed):
            return score_of(schedule.points, len(tried)) + rng.normal(0, 0.08, RUNS)

        def reset(self, which):
            pass

    schedule.score = MadeUp(None, RUNS)
    for window in range(WINDOWS):
        tried.append(schedule.points)
        schedule.note(Sensed(None, np.zeros((RUNS, 2)), np.ones(RUNS, bool)), 6.0 * window)
    return np.array(tried), schedule


def hill(points, _window=0):
    return 1.5 - 0.025 * np.square(points - BEST).sum(-1)


def test_it_climbs_and_measures_both_policies_without_exploring():
    tried, schedule = coached(hill)
    assert np.abs(schedule.rule.average - BEST).max() < 1.5
    assert not tried[:START_WINDOWS].any() and (tried[-15:] == schedule.rule.average).all()
    assert np.allclose(schedule.start_tally.mean, hill(0 * BEST), atol=0.1)
    assert np.allclose(schedule.result_tally.mean, hill(schedule.rule.average), atol=0.1)


def test_exploration_stays_within_a_step_of_the_bounds():
    tried, schedule = coached(lambda points, _: points @ (0.1, -0.1))
    lowest, highest = schedule.knobs.lowest, schedule.knobs.highest
    assert np.allclose(tried.max((0, 1))[::2], highest[::2] + 1)
    assert np.allclose(tried.min((0, 1))[1], lowest[1] - 1) and (tried >= lowest - 1).all()


def test_noise_alone_moves_it_little_and_seldom_causes_a_fallback():
    _, schedule = coached(lambda *_: 1.0)
    assert np.abs(schedule.rule.average).mean() < 1.2 and schedule.fallbacks.mean() < 0.2


def test_when_what_was_learnt_turns_bad_the_starting_weights_take_over():
    def turning_bad(points, window):
        return hill(points) if window < 150 else hill(-points)

    tried, schedule = coached(turning_bad)
    assert (schedule.fallbacks >= 1).all() and tried[149].any(-1).all()
    assert not tried[155:162].any()
    assert np.abs(tried[185]).max() < 2.5, "learning begins afresh"


def test_a_bad_place_costs_nothing_that_was_learnt():
    tried, schedule = coached(lambda points, window: hill(points) - 1.5 * (150 <= window < 175))
    assert (schedule.fallbacks >= 1).all() and not tried[157:162].any()
    assert (tried[180:190, :, 0].mean(0) > 2).all()
