import cv2
import numpy as np
import pytest

from pilotfish.controller.sensors.camera.geometry import View, pixels_of
from pilotfish.controller.sensors.camera.settings import Camera
from pilotfish.tools.tasks.cable.seabed.cables import lay_strands, paint_band
from pilotfish.tools.tasks.cable.seabed.hills import LEVEL, Hills
from pilotfish.tools.tasks.cable.seabed.render import Seabed

CABLE_M = np.array([[-5.0, 0], [60, 0]])
HILLS = Hills(np.array([0.2, 0.35]), np.array([[0.6, 0.2], [0.3, -0.15]]), np.array([0.0, 1]))
TILTED = Camera(horizontal_fov_deg=80, vertical_fov_deg=64, tilt_deg=45, forward_m=0.2)


def grey(frame):
    return cv2.cvtColor(frame, cv2.COLOR_BGR2GRAY).astype(np.float32)


def test_rays_stop_where_they_first_meet_the_hills():
    down = np.radians(np.linspace(10, 90, 50))
    rays = np.array([np.cos(down), 0 * down, -np.sin(down)], np.float32)
    origin_m = np.array([1, 0, HILLS.height_m([1, 0]) + 1])
    steps_m = np.arange(0, 20, 0.002)
    points_m = origin_m + steps_m[:, None, None] * rays.T
    first_m = steps_m[(points_m[..., 2] < HILLS.height_m(points_m[..., :2])).argmax(0)]
    assert HILLS.reach_m(origin_m, rays, 60) == pytest.approx(first_m, abs=0.005)


@pytest.mark.parametrize("camera", [Camera(), TILTED])
def test_a_place_on_a_hill_shows_where_perspective_puts_it(camera):
    seabed, view = Seabed(camera, CABLE_M + 50, 0, ["rocks"], hills=HILLS), View(camera)
    place_m, patches = np.array([0.1 + view.centre_ahead, 0.2]), []
    for x_m, altitude_m in ((0, 1.0), (0.15, 1.02)):
        down_m = HILLS.height_m([x_m, 0]) + altitude_m - HILLS.height_m(place_m)
        shares = view.to_picture((place_m - (x_m, 0)) * (1, -1), down_m)
        frame = grey(seabed.render(x_m, 0, 0, altitude_m, x_m))
        patches.append(cv2.getRectSubPix(frame, (32, 32), pixels_of(shares, *seabed.size)))
    shift_px, _ = cv2.phaseCorrelate(*patches, cv2.createHanningWindow((32, 32), cv2.CV_32F))
    assert shift_px == pytest.approx((0, 0), abs=0.7)


def test_roll_and_pitch_swing_the_view():
    seabed = Seabed(Camera(), CABLE_M + 50, 0, ["rocks"], hills=LEVEL)
    level = grey(seabed.render(0, 0, 0, 1, 0))
    swung = grey(seabed.render(0, 0, 0, 1, 1, roll_rad=0.01, pitch_rad=0.02))
    assert cv2.phaseCorrelate(level, swung)[0] == pytest.approx((3, 6.3), abs=0.7)


def test_the_bottom_fades_with_height_from_the_flat_scenes_water():
    flat, relief = (Seabed(Camera(), CABLE_M + 50, 1, ["haze"], hills=h) for h in (None, LEVEL))
    usual, high, highest = (relief.render(0, 0, 0, altitude_m, 0) for altitude_m in (1, 3, 10))
    assert usual.mean((0, 1)) == pytest.approx(flat.render(0, 0, 0, 1, 0).mean((0, 1)), abs=5)
    assert grey(usual).std() > grey(high).std() > grey(highest).std()


def test_far_sand_does_not_sparkle():
    seabed = Seabed(Camera(), CABLE_M + 50, 0, ["tiles", "rocks"], hills=LEVEL)
    half_pixel_m = 10 * View(Camera()).half_width / 320
    first, second, third = (grey(seabed.render(0, n * half_pixel_m, 0, 10, 0)) for n in range(3))
    assert ((first + third) / 2 - second).std() < 0.25 * second.std()


@pytest.mark.parametrize("width_px", [1, 2.5, 12])
def test_a_band_is_painted_true_to_width(width_px):
    frame = np.zeros((100, 100, 3), np.uint8)
    middle_px, half_px = np.array([[40.2, -5], [47.9, 105]]), np.array([width_px / 2, 0])
    paint_band(frame, np.array([middle_px + half_px, middle_px - half_px]), np.full(3, 255.0))
    assert np.minimum(frame / 224, 1).mean() * 100 == pytest.approx(width_px, abs=0.15)


def test_growth_varies_a_stated_thickness_smoothly():
    (cable,) = lay_strands(CABLE_M, np.random.default_rng(0), [], (0, 0), (), 0.06, 0.25)
    shares = np.linalg.norm(cable.sides_m, axis=-1).sum(0) / 0.06
    assert 0.75 <= shares.min() < 0.85 and 1.15 < shares.max() <= 1.25
    assert np.abs(np.diff(shares)).max() < 0.02
