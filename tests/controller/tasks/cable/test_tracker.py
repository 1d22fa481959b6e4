import math

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pilotfish.controller.sensors.camera.geometry import View
from pilotfish.controller.sensors.camera.settings import Camera
from pilotfish.controller.tasks.cable.detector.lock import MEMORY_FRAMES
from pilotfish.controller.tasks.cable.detector.overlay import LINE_BGR, draw_overlay
from pilotfish.controller.tasks.cable.detector.search import FIRM_SCORE, LOCK_SCORE
from pilotfish.controller.tasks.cable.detector.tracker import CableTracker
from pilotfish.controller.tasks.cable.measurement import (
    BEND,
    CONFIDENCE,
    DETECTOR_FIELDS,
    FOUND,
    RHO,
    THETA,
    WIDTH,
    XG,
    YG,
)
from pilotfish.tools.tasks.cable.seabed.render import ALL_HARDSHIPS, Seabed

SAND = cv2.GaussianBlur(np.random.default_rng(0).normal(130, 25, (480, 640)), (0, 0), 2)
DARK, LIGHT, RED_AS_BRIGHT_AS_SAND = (50, 50, 50), (210, 210, 210), (100, 110, 180)
STRAIGHT_M = np.array([[-5.0, 0], [20, 0]])
ONE_CABLE = set(ALL_HARDSHIPS) - {"crossings", "debris", "burial"}


def scene(*cables):
    """Each cable is (x where it crosses the middle row, theta, width in pixels, colour)."""
    frame = np.dstack([SAND] * 3).astype(np.uint8)
    for x, theta, width, colour in cables:
        reach = 900 * np.array([math.sin(theta), -math.cos(theta)])
        ends = np.rint(np.array([x, 240]) + np.array([reach, -reach])).astype(int).tolist()
        cv2.line(frame, *ends, colour, width, cv2.LINE_AA)
    return frame


def measure(frame, camera=None):
    return CableTracker(camera or Camera()).measure(frame)


@given(
    st.integers(220, 420),
    st.floats(-1.5, 1.5),
    st.integers(6, 224),
    st.sampled_from([DARK, LIGHT, RED_AS_BRIGHT_AS_SAND]),
)
def test_a_cable_of_any_direction_width_and_colour_is_measured(x, theta, width, colour):
    seen = measure(scene((x, theta, width, colour)))
    assert seen[FOUND] == 1
    assert seen[CONFIDENCE] >= 0.5
    assert seen[THETA] == pytest.approx(theta, abs=0.03)
    assert seen[RHO] == pytest.approx((x / 320 - 1) * math.cos(theta), abs=0.03)
    assert seen[WIDTH] == pytest.approx(width / 640, abs=0.02)


@pytest.mark.parametrize(
    "convert",
    [
        lambda frame: frame[..., 1],
        lambda frame: frame[..., :1],
        lambda frame: cv2.cvtColor(frame, cv2.COLOR_BGR2BGRA),
        lambda frame: frame[::8, ::8],
        lambda frame: cv2.resize(frame, (1920, 1080)),
        lambda frame: cv2.resize(frame, (333, 517)),
    ],
)
def test_size_and_channels_do_not_matter(convert):
    frame = convert(scene((480, 0.2, 30, DARK)))
    seen = measure(frame)
    assert seen[[FOUND, THETA, XG, YG]] == pytest.approx([1, 0.2, 0.5, 0], abs=0.05)
    assert (draw_overlay(frame, seen) == LINE_BGR).all(2).any()


@given(st.integers(1, 300), st.integers(1, 300), st.sampled_from([1, 2, 256]), st.integers(0, 99))
def test_any_pixels_give_finite_numbers(height, width, levels, seed):
    rng, tracker = np.random.default_rng(seed), CableTracker(Camera(tilt_deg=20))
    for _ in range(2):
        seen = tracker.measure(rng.integers(0, levels, (height, width, 3), np.uint8))
        assert seen.shape == (len(DETECTOR_FIELDS),)
        assert np.isfinite(seen).all()


def test_sand_a_lone_edge_and_a_blob_are_no_cable():
    edge, blob = scene(), cv2.circle(scene(), (300, 200), 90, DARK, cv2.FILLED)
    edge[:, 300:] //= 2
    assert not any(measure(frame).any() for frame in (scene(), edge, blob))


def test_joints_between_tiles_are_no_cable_but_a_cable_on_them_is():
    floor = np.full((480, 640, 3), (230, 200, 60), np.uint8)
    for start in range(70, 640, 210):
        floor[:, start : start + 4] = floor[start : start + 4] = (190, 160, 50)
    floor = cv2.GaussianBlur(floor, (0, 0), 1.5)
    assert not measure(floor)[FOUND]
    cv2.line(floor, (400, 0), (400, 480), DARK, 10)
    assert measure(floor)[XG] == pytest.approx(0.25, abs=0.02)


def test_a_bare_bottom_with_every_hardship_gives_no_firm_lock():
    seabeds = (Seabed(Camera(), STRAIGHT_M + 100, seed) for seed in range(10))
    seen = np.array([measure(one.render(x, 0, x, 1, x)) for one in seabeds for x in range(10)])
    assert seen[:, FOUND].sum() <= 3
    assert seen[:, CONFIDENCE].max() < FIRM_SCORE / (FIRM_SCORE + LOCK_SCORE)


def test_a_first_lock_takes_the_cable_that_leads_ahead():
    frame = scene((300, 0.1, 14, (90, 90, 90)), (320, 1.5, 24, (0, 0, 0)))
    assert measure(frame)[THETA] == pytest.approx(0.1, abs=0.03)
    assert CableTracker(Camera(), prefer_ahead=False).measure(frame)[THETA] > 1.4


@pytest.mark.parametrize(
    "mounting",
    [
        {},
        {"tilt_deg": 45, "forward_m": 0.2},
        {"tilt_deg": 45, "horizontal_fov_deg": 80, "vertical_fov_deg": 50},
        {"rotation_deg": 90, "mirrored": True},
        {"rotation_deg": 200, "starboard_m": -0.1},
        {"distortion": (-0.3, 0.1, 0, 0, 0), "optical_centre": (0.55, 0.45)},
    ],
)
def test_the_measurement_describes_the_bottom_whatever_the_mounting(mounting):
    camera = Camera(**mounting)
    view, seabed = View(camera), Seabed(camera, STRAIGHT_M, 1, ONE_CABLE)
    # To the cable's left and heading away from it, so that it lies and leads to starboard.
    seen = measure(seabed.render(0, 0.1, 0.2, 1, 0), camera)
    ahead_m = camera.forward_m + view.centre_ahead + seen[YG] * view.half_length
    offset_m = seen[XG] * view.half_width * math.cos(0.2) - ahead_m * math.sin(0.2)
    assert (seen[THETA], offset_m) == pytest.approx((0.2, 0.1), abs=0.02)
    assert abs(seen[BEND]) < 0.06


@pytest.mark.parametrize("starboard_per_m", [-0.5, 0.3])
def test_the_bend_is_measured(starboard_per_m):
    x_m = np.linspace(-1, 1, 50)
    seabed = Seabed(Camera(), np.c_[x_m, -starboard_per_m * x_m**2 / 2], 2, ())
    expected = starboard_per_m * View(Camera()).half_width
    assert measure(seabed.render(0, 0, 0, 1, 0))[BEND] == pytest.approx(expected, abs=0.04)


def test_a_line_above_the_horizon_is_not_on_the_bottom():
    frame = cv2.line(scene(), (0, 30), (640, 30), DARK, 14)
    assert measure(frame)[FOUND]
    assert not measure(frame, Camera(tilt_deg=20))[FOUND]


@pytest.mark.parametrize("other", [(320, 0.8, 30, (0, 0, 0)), (520, 0.0, 30, (0, 0, 0))])
def test_the_followed_cable_is_held_past_a_plainer_one(other):
    faint, tracker = (105, 105, 105), CableTracker(Camera())
    assert measure(scene((250, 0, 20, faint), other))[WIDTH] > 0.04
    tracker.measure(scene((250, 0, 20, faint)))
    # The jumps take it out of the strips, so that it must be searched for again.
    for x in (255, 260, 320, 260):
        seen = tracker.measure(scene((x, 0, 20, faint), other))
        assert seen[[FOUND, THETA, XG]] == pytest.approx([1, 0, x / 320 - 1], abs=0.03)


@pytest.mark.parametrize("other", [(320, 1.4, 20, DARK), (340, 0, 20, LIGHT), (340, 0, 90, DARK)])
def test_while_it_is_buried_another_cable_is_refused_for_a_bounded_time(other):
    tracker, buried = CableTracker(Camera()), scene(other)
    tracker.measure(scene((320, 0, 20, DARK)))
    found = [tracker.measure(buried)[FOUND] for _ in range(MEMORY_FRAMES + 1)]
    assert found == [0] * MEMORY_FRAMES + [1]


def test_it_is_found_again_after_a_buried_stretch():
    seabed = Seabed(Camera(), STRAIGHT_M, 3, ONE_CABLE, buried_m=[(6, 7.4)])
    tracker = CableTracker(Camera())
    frames = (seabed.render(x_m, 0.06 * x_m, 0.1 * x_m, 1, x_m) for x_m in np.arange(0, 3, 0.1))
    found = np.array([tracker.measure(frame)[FOUND] for frame in frames])
    assert found[:8].all() and not found[15:20].any() and found[26:].all()


def test_reset_forgets_the_followed_cable():
    tracker = CableTracker(Camera())
    tracker.measure(scene((100, 0, 20, DARK)))
    tracker.reset()
    assert tracker.measure(scene((540, 0, 20, LIGHT)))[XG] > 0.6
