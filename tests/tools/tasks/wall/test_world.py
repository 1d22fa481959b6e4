import numpy as np
import pytest
from matplotlib.path import Path

from pilotfish.controller.profile import ProfileError, load_profile
from pilotfish.controller.sensors.range.response import ir_signal
from pilotfish.tools.tasks.wall.world.world import STALL_S, make_world

EPUCK = load_profile("epuck")
BODY_M, TOP_M_PER_S = EPUCK.wheels.body_radius_m, EPUCK.wheels.top_speed_m_per_s
FLAWLESS = {"offsets": [0] * 8, "noise": [0] * 8, "drift": 0, "spike": 0}
EXACT = EPUCK.replace(
    ir=FLAWLESS | {"gain_spread": 1, "relative_noise": 0}, wheels={"speed_spread": 0}
)
HALL = EXACT.replace(course={"corners_m": [[0, 0], [0, 50], [50, 50], [50, 0]]})


def hold(world, command, steps):
    for _ in range(steps):
        world.measure()
        world.step(np.broadcast_to(np.float32(command), (*world.batch_shape, 2)))


def exact_readings(outline, pose):
    """Every ray against every wall."""
    starts, edges = outline[:-1] - pose[:2], np.diff(outline, axis=0)
    angles = pose[2] + np.radians(EPUCK.ir.angles_deg)[:, None]
    across = np.cos(angles) * edges[:, 1] - np.sin(angles) * edges[:, 0]
    distance = (starts[:, 0] * edges[:, 1] - starts[:, 1] * edges[:, 0]) / across
    share = (starts[:, 0] * np.sin(angles) - starts[:, 1] * np.cos(angles)) / across
    hits = np.where((distance > 0) & (share >= 0) & (share <= 1), distance, 9)
    return ir_signal(hits.min(1) - BODY_M, EPUCK.ir)


@pytest.mark.parametrize("arena", ["mixed", "box", "round"])
def test_readings_match_a_cast_against_every_wall(arena):
    world = make_world(EXACT.replace(course={"arena": arena}), "course", 1, (60,))
    errors = []
    for _ in range(8):
        hold(world, (0.9, 0.6), 7)
        for robot, (readings, pose) in enumerate(zip(world.measure(), world.pose(), strict=True)):
            if not world.failed[robot]:
                errors.append(np.abs(readings - exact_readings(*world.outline(robot), pose)))
    assert len(errors) > 80
    # Only a robot's few nearest walls are cast against, which can miss a faint one.
    assert np.mean(np.array(errors) > 1.5) < 0.03 and np.max(errors) < 40


def test_the_response_is_that_of_the_published_curve():
    published = {0.0: 3671, 0.01: 1250, 0.02: 454, 0.03: 223, 0.04: 131}
    signal = ir_signal(np.array(list(published)), EPUCK.ir)
    assert np.allclose(signal, list(published.values()), rtol=0.16)


def test_every_arena_has_both_kinds_of_corner_and_a_curve_and_starts_are_as_defined():
    world = make_world(EPUCK, "course", 0, (200,))
    assert world.n_steps == 1200
    assert 0.009 < world.gap_m.min() < 0.011 and 0.029 < world.gap_m.max() < 0.0301
    for robot, pose in enumerate(world.pose()):
        (outline,) = world.outline(robot)
        edges = np.diff(outline @ [1, 1j])
        turns = np.degrees(np.angle(np.roll(edges, -1) / edges))
        assert (turns > 70).any() and (turns < -70).any() and ((turns > 0) & (turns < 45)).sum() > 2
        assert 0.5 <= np.ptp(outline[:, 1]) <= 1.5 and Path(outline).contains_point(pose[:2])


def test_half_the_robots_are_uncalibrated_and_the_rest_have_drifted():
    robot = EPUCK.replace(course={"corners_m": HALL.course.corners_m, "start_gap_m": [1, 1]})
    world = make_world(robot, "course", 0, (1000,))
    offsets = np.median([world.measure().copy() for _ in range(31)], 0)[:, 1:7]
    uncalibrated = offsets.max(1) > 75
    assert 0.45 < uncalibrated.mean() < 0.55
    assert np.allclose(np.percentile(offsets[uncalibrated], [1, 99]), [22, 258], atol=6)
    assert 0.45 < (offsets[~uncalibrated] == 0).mean() < 0.55 and offsets.min() == 0


def test_commands_act_at_once_or_one_step_late_and_a_weak_wheel_turns_the_robot():
    world = make_world(HALL.replace(wheels={"strength": [0.5, 1]}), "course", 0, (100,))
    before = world.pose()
    hold(world, (1, 1), 1)
    turned = world.pose()[:, 2] - before[:, 2]
    late = turned == 0
    assert 0.3 < late.mean() < 0.7
    assert np.allclose(turned[~late], 0.5 * TOP_M_PER_S / 20 / EPUCK.wheels.axle_m, atol=1e-5)


def test_the_wheels_run_on_through_a_stall():
    robot = HALL.replace(control={"rate_hz": 5}, course={"max_delay_steps": 0})
    world = make_world(robot, "stalls", 0, (400,))
    before = world.pose()
    hold(world, (-0.1, 0.1), 1)
    seconds = (world.pose() - before)[:, 2] * EPUCK.wheels.axle_m / (0.2 * TOP_M_PER_S)
    assert np.allclose(np.unique(seconds.round(3)), [0.2, 0.2 + STALL_S])


@pytest.mark.parametrize("side", ["right", "left"])
def test_speed_is_progress_with_the_wall_on_the_chosen_side(side):
    world = make_world(HALL.replace(course={"side": side}), "course", 0, (50,))
    side_sensor = {"right": 2, "left": 5}[side]
    assert (world.measure()[:, side_sensor] > 150).all()
    hold(world, (0.5, 0.5), 4)
    assert np.allclose(world.measures()["speed_m_per_s"], 0.43 * TOP_M_PER_S, rtol=0.2)


def test_walls_stop_robots_and_contact_or_the_reflex_counts_as_a_collision():
    world = make_world(EPUCK, "course", 2, (40,))
    world.move(np.ones((40, 2), np.float32), 20.0)
    assert world.failed.all() and (world.reward() < 0).all()
    for robot, pose in enumerate(world.pose()):
        assert Path(*world.outline(robot)).contains_point(pose[:2])
    jumpy = make_world(EXACT.replace(safety={"too_near": 150}), "course", 2, (40,))
    hold(jumpy, (-1, 1), 30)
    assert jumpy.failed.all() and (jumpy.measures()["least_gap_m"] > 0.009).all()


def test_candidates_share_their_episodes_and_a_reset_touches_only_the_marked():
    shared, alone = (make_world(EPUCK, "course", 4, shape) for shape in ((3, 5), (5,)))
    for world in (shared, alone):
        hold(world, (0.8, 1), 10)
    assert np.abs(shared.measure() - alone.measure()).max() <= 1
    before, which = alone.pose(), np.arange(5) == 3
    alone.reset(which)
    assert ((alone.pose() != before).any(1) == which).all()
    assert ((alone.measures()["speed_m_per_s"] == 0) == which).all()


@pytest.mark.parametrize(
    ("course", "named"),
    [
        ({"size_m": [0.2, 1]}, "size_m"),
        ({"corners_m": [[0, 0], [0.05, 0], [0, 0.05]]}, "no room"),
        ({"corners_m": [[0, 0], [1, 1], [1, 0], [0, 1]]}, "cross"),
        ({"corners_m": [[0, 0], [1, 1]]}, "corners_m"),
        ({"band_m": [0.04, 0.01]}, "smaller"),
    ],
)
def test_an_impossible_arena_is_named(course, named):
    with pytest.raises(ProfileError, match=named):
        make_world(EPUCK.replace(course=course), "course", 0, (2,))
