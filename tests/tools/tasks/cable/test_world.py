import numpy as np
import pytest

from pilotfish.controller.policy.policy import Policy
from pilotfish.controller.profile import load_profile
from pilotfish.controller.sensors.camera.geometry import View
from pilotfish.controller.steering import Steering
from pilotfish.tools.tasks.cable.world.scenarios import PAPER, SURVEY, Scenario, draw_episodes
from pilotfish.tools.tasks.cable.world.world import CableWorld
from pilotfish.tools.training.rollout import roll_out
from tests.support import SAMPLES

AUV = load_profile("auv")
STILL_WATER = AUV.replace(cable={"max_current_m_per_s": 0})
NOISELESS = Scenario(noise=(0, 0, 0, 0), missed_share=0)


def sampled(name):
    return Policy.load(SAMPLES / name)


def measured_by_search(world, episode):
    """The measurement's definition, applied to the whole cable laid out point by point."""
    view = View(world.profile.camera.replace(altitude_m=float(world.altitude_m[episode])))
    x_m, y_m, heading = world.pose()[episode]
    cable_m = world.cable_near(episode, 5, 5)
    fine = np.linspace(0, len(cable_m) - 1, 4000)
    east, north = (np.interp(fine, np.arange(len(cable_m)), values) for values in cable_m.T)
    local = (east - x_m + 1j * (north - y_m)) * np.exp(-1j * heading)
    points_m = np.stack([local.real, -local.imag], -1)
    in_view = points_m[view.sees(points_m)]
    if len(in_view) < 3:
        return np.zeros(5)
    stretch = in_view[0], in_view[len(in_view) // 2], in_view[-1]
    return np.array([1, *view.describe(*stretch)])


@pytest.mark.parametrize(("sample", "tolerance"), [("cable.pfp", 0.02), ("bluerov2.pfp", 0.03)])
def test_the_quick_camera_agrees_with_a_search_of_the_whole_cable(sample, tolerance):
    policy = sampled(sample)
    clear = Scenario(anywhere_share=0.5, reach_altitudes=(9, 9))
    world = CableWorld(policy.spec.profile, 1, (24,), clear)
    steering, errors = Steering(policy.spec, (24,)), []
    for step in range(120):
        world.step(steering.step(world.measure(), policy.decide))
        if step % 30 == 5:
            exact = [measured_by_search(world, episode) for episode in range(24)]
            errors += list(np.abs(world.exact_measurement() - exact)[~world.failed])
    assert np.quantile(errors, 0.9, axis=0).max() < tolerance


def test_a_tilted_camera_sees_only_as_far_as_the_detector_reaches():
    straight = load_profile("bluerov2").replace(cable={"max_bend_per_m": 0})
    view, world = View(straight.camera), CableWorld(straight, 0, (200,))
    _, theta, _, yg, _ = world.exact_measurement().T
    middle = (view.centre_ahead + yg * view.half_length)[np.abs(theta) < 0.2]
    assert 0.7 < middle.min() < 0.9 and middle.max() < 1.5


def test_the_cable_is_lost_when_it_leaves_the_frame_and_stays_lost():
    world = CableWorld(AUV, 2, (12,))
    ever_out, wrong = np.zeros(12, bool), 0
    for _ in range(50):
        world.step(np.tile([1.0, 0.15], (12, 1)))
        ever_out |= [not measured_by_search(world, episode)[0] for episode in range(12)]
        wrong += (world.failed != ever_out).sum()
    assert ever_out.sum() > 8 and wrong <= 2
    lost, before = world.failed, world.measures()["distance_m"]
    world.step(np.ones((12, 2)))
    assert np.array_equal(world.measures()["distance_m"][lost], before[lost])
    assert not world.reward()[lost].any()


def test_the_pose_moves_as_the_vehicles_speeds_say_and_progress_is_along_the_cable():
    policy = sampled("cable.pfp")
    world = CableWorld(STILL_WATER, 3, (8,), Scenario(duration_s=20))
    poses, velocities = [world.pose()], [world.velocity.copy()]

    def watch(_):
        poses.append(world.pose())
        velocities.append(world.velocity.copy())

    roll_out(world, policy.spec, policy.decide, watch)
    (x, y, heading), (u, v, r) = np.transpose(poses, (2, 0, 1)), np.transpose(velocities, (2, 0, 1))
    travelled = np.trapezoid((u - 1j * v) * np.exp(1j * heading), dx=0.1, axis=0)
    assert np.abs(travelled - (x[-1] - x[0] + 1j * (y[-1] - y[0]))).max() < 0.02
    assert heading[-1] - heading[0] == pytest.approx(-np.trapezoid(r, dx=0.1, axis=0), abs=0.01)
    (cable_m,) = world.outline(0)
    along_m = np.append(0, np.hypot(*np.diff(cable_m, axis=0).T).cumsum())
    first, last = (np.hypot(*(cable_m - pose[0, :2]).T).argmin() for pose in (poses[0], poses[-1]))
    distance_m = world.measures()["distance_m"][0]
    assert distance_m == pytest.approx(along_m[last] - along_m[first], abs=0.06)


def test_survey_draws_what_it_promises():
    drawn = draw_episodes(AUV, View(AUV.camera), SURVEY, np.random.default_rng(0), 20_000)
    dynamics, curve = drawn.dynamics, drawn.curve

    def spans(values, low, high):
        ends = np.quantile(values, (0, 0.5, 1), axis=-1).reshape(3, -1).T
        return np.allclose(ends, (low, (low + high) / 2, high), atol=0.02 * (high - low))

    varied = dynamics.mass, dynamics.linear_drag, dynamics.quadratic_drag
    nominal = np.array([80, 100, 6, 15, 25, 4, 41, 80, 6])[:, None]
    assert spans(np.log(np.vstack(varied) / nominal), -np.log(1.4), np.log(1.4))
    assert spans(np.log(dynamics.force / [[120], [20]]), -np.log(1.25), np.log(1.25))
    assert spans(drawn.altitude_m, 0.8, 1.2)
    assert spans(curve.amplitude_per_m / [[0.3], [0.2]], 0, 1)
    long_m, short_m = 2 * np.pi / curve.wavenumber_per_m
    assert spans(long_m, 8, 20) and spans(short_m, 3, 8)
    assert spans(np.hypot(*drawn.current_m_per_s), 0, 0.15)
    assert np.bincount(drawn.delay_steps) / 20_000 == pytest.approx([1 / 3] * 3, abs=0.02)
    assert spans(np.hypot(*drawn.cable_point_m), 0, 0.25)
    assert spans(drawn.cable_angle_rad, -0.6, 0.6)
    assert (SURVEY.duration_s, AUV.control.rate_hz) == (60, 10)


def test_survey_detects_with_its_noise_and_misses():
    world = CableWorld(AUV, 4, (20_000,))
    measured = world.measure()
    errors, is_found = measured - world.exact_measurement(), measured[:, 0] > 0
    assert errors[:, 0].mean() == pytest.approx(-0.05, abs=0.006)
    assert errors[is_found, 1:4].std(0) == pytest.approx([0.02] * 3, rel=0.03)
    assert not measured[~is_found].any(), "a miss is all zeros, as from the detector"


@pytest.mark.parametrize(("robot", "delays"), [("auv", {0, 1, 2}), ("bluerov2", {2, 3, 4})])
def test_each_frame_is_as_late_as_its_episodes_delay(robot, delays):
    world, history = CableWorld(load_profile(robot), 5, (30,), NOISELESS), []
    for _ in range(7):
        world.step(np.full((30, 2), 0.3))
        history.append(world.exact_measurement())
    late = np.rint(world.delay_s * 10).astype(int)
    assert set(late) == delays
    assert np.array_equal(world.measure(), np.array(history)[-1 - late, np.arange(30)])


def test_candidates_meet_the_same_episodes():
    world = CableWorld(AUV, 6, (3, 20))
    world.step(np.full((3, 20, 2), 0.5))
    first, *others = world.measure()
    assert all(np.allclose(first, other, atol=1e-6) for other in others)


def test_a_reset_starts_afresh_only_where_asked():
    reset, untouched = (CableWorld(AUV, 7, (6,)) for _ in range(2))
    which = np.arange(6) < 2
    for step in range(60):
        if step == 55:
            reset.reset(which)
        for world in (reset, untouched):
            world.step(np.tile([0.8, 0.3], (6, 1)))
    assert untouched.failed.all() and not reset.failed[which].any()
    assert reset.pose()[~which] == pytest.approx(untouched.pose()[~which], abs=1e-4)
    assert np.abs(reset.pose()[which, :2]).max() < 0.5


def test_fitness_is_the_sum_of_the_rewards_per_second():
    world, total = CableWorld(AUV, 8, (40,)), 0
    for step in range(30):
        world.step(np.tile([0.3, 0.1 * np.sin(step)], (40, 1)))
        total += world.reward()
    assert 0 < world.failed.sum() < 40
    assert world.fitness() == pytest.approx(total / 3, abs=1e-3)


def test_the_paper_scenario_is_a_circle_without_sway_and_has_the_papers_reward():
    world, rewards = CableWorld(AUV, 9, (200,), PAPER), []
    assert world.n_steps == 150 and not world.failed.any()
    for _ in range(150):
        world.step(np.tile([0.15, 0.1], (200, 1)))
        rewards.append(world.reward())
    assert set(np.unique(rewards)) == {-10, -1, 0}
    assert world.measures()["return"] == pytest.approx(np.sum(rewards, 0), abs=0.01)
    assert np.abs(world.velocity[:, 1]).max() < 1e-4
    assert np.hypot(*(world.outline(0)[0] - (0, -4)).T) == pytest.approx(4, abs=0.01)
