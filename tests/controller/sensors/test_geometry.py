import math

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pilotfish.controller.profile import ProfileError
from pilotfish.controller.sensors.camera.geometry import View, shares_of
from pilotfish.controller.sensors.camera.settings import Camera

LENS = (-0.25, 0.08, 0.002, -0.003, 0.0)
cameras = st.builds(
    Camera,
    horizontal_fov_deg=st.floats(30, 90),
    vertical_fov_deg=st.floats(30, 70),
    tilt_deg=st.floats(20, 90),
    rotation_deg=st.floats(-360, 360),
    mirrored=st.booleans(),
    forward_m=st.floats(-0.5, 0.5),
    starboard_m=st.floats(-0.2, 0.2),
)


@given(cameras)
def test_the_footprint_is_what_the_picture_shows(camera):
    view = View(camera)
    points_m = np.random.default_rng(0).uniform(-3, 3, (2000, 2))
    shares = view.to_picture(points_m, 0.9)
    in_range = points_m[:, 0] - camera.forward_m <= 0.9 * view.range_altitudes
    in_picture = ((shares >= 0) & (shares <= 1)).all(1) & in_range
    assert in_picture.any()
    assert (view.sees(points_m, 0.9) == in_picture).all()
    assert np.allclose(view.to_bottom(shares[in_picture], 0.9), points_m[in_picture])


@given(cameras)
def test_a_cable_under_the_keel_measures_zero(camera):
    view = View(camera)
    ahead_m = camera.forward_m + view.centre_ahead
    points_m = np.array([[ahead_m - 0.1, 0], [ahead_m, 0], [ahead_m + 0.1, 0]])
    assert np.allclose(view.describe(*points_m), 0)


@pytest.mark.parametrize(
    ("mounting", "ahead", "starboard"),
    [
        ({}, (0, -1), (1, 0)),
        ({"mirrored": True}, (0, -1), (-1, 0)),
        ({"rotation_deg": 90}, (1, 0), (0, 1)),
        ({"rotation_deg": 180}, (0, 1), (-1, 0)),
    ],
)
def test_mounting_turns_the_picture(mounting, ahead, starboard):
    shares = View(Camera(**mounting)).to_picture(np.eye(2) * 0.1)
    assert (np.sign((shares - 0.5).round(9)) == [ahead, starboard]).all()


def test_a_down_camera_measures_in_image_coordinates():
    view = View(Camera())
    _, xg, yg, _ = view.describe(*view.to_bottom(np.array([[0.7, 0.4], [0.8, 0.3], [0.9, 0.2]])))
    assert (xg, yg) == pytest.approx((0.6, 0.4))


def test_a_camera_tilted_by_45_degrees_looks_one_altitude_ahead():
    view = View(Camera(tilt_deg=45, forward_m=0.2))
    assert view.to_bottom(np.array([0.5, 0.5]), 2.0) == pytest.approx([2.2, 0])


@pytest.mark.parametrize("order", [1, -1])
def test_a_turn_to_starboard_has_positive_direction_and_bend(order):
    turned = np.array([0.0, 0.1, 0.2])
    arc_m = 4 * np.stack([np.sin(turned), 1 - np.cos(turned)], 1)
    theta, _, _, bend = View(Camera()).describe(*arc_m[::order])
    assert (theta, bend) == pytest.approx((0.1, math.tan(math.radians(28.5)) / 4))


def test_the_lens_agrees_with_opencv():
    view = View(Camera(distortion=LENS, optical_centre=(0.52, 0.47)))
    fx, fy = np.array([320, 240]) / np.tan(np.radians([28.5, 21.5]))
    matrix = np.array([[fx, 0, 0.52 * 640 - 0.5], [0, fy, 0.47 * 480 - 0.5], [0, 0, 1]])
    points_m = np.random.default_rng(0).uniform(-0.5, 0.5, (100, 2))
    rays = np.c_[points_m[:, 1], -points_m[:, 0], np.ones(100)]
    pixels = cv2.projectPoints(rays, np.zeros(3), np.zeros(3), matrix, np.array(LENS))[0][:, 0]
    shares = shares_of(pixels, 640, 480)
    assert np.allclose(view.to_picture(points_m), shares, atol=1e-4)
    assert np.allclose(view.to_bottom(shares), points_m, atol=1e-4)


def test_a_camera_that_cannot_see_under_the_keel_is_refused():
    with pytest.raises(ProfileError, match="out of view"):
        Camera(starboard_m=0.6)
