import cv2
import numpy as np
import pytest

from pilotfish.controller.profile import load_profile
from pilotfish.controller.sensors.camera.motion import MotionEstimator
from pilotfish.tools.tasks.cable.seabed.render import Seabed
from tests.controller.sensors import flights

CAMERA = load_profile("auv").camera
CABLE_M = np.column_stack([np.linspace(-5, 5, 200), np.zeros(200)])
TILTED = load_profile("bluerov2").camera
ODD_MOUNTING = {"rotation_deg": 90, "mirrored": True, "forward_m": 0.3, "altitude_m": 1.5}
CAMERAS = [CAMERA, TILTED, CAMERA.replace(**ODD_MOUNTING)]
HILLS = flights.drawn_hills(1)


@pytest.mark.parametrize("camera", CAMERAS)
def test_speeds_through_drifting_light_and_specks(camera):
    seabed, estimator = Seabed(camera, CABLE_M, 1), MotionEstimator(camera)
    forward_m, starboard_m, turn_rad = 0.03, -0.01, 0.03
    place_m, heading_rad, motions = 0j, 0.0, []
    for step in range(25):
        frame = seabed.render(place_m.real, place_m.imag, heading_rad, camera.altitude_m, step / 10)
        motions.append(estimator.update(frame))
        place_m += complex(forward_m, -starboard_m) * np.exp(1j * (heading_rad - turn_rad / 2))
        heading_rad -= turn_rad
    assert motions[0] is None
    assert np.mean(motions[1:], 0)[:3] == pytest.approx(
        [forward_m, starboard_m, turn_rad], abs=6e-4
    )


@pytest.mark.parametrize("noise", [0, 3, 30])
def test_murky_water_gives_no_speed_rather_than_a_wrong_one(noise):
    rng, estimator = np.random.default_rng(0), MotionEstimator(CAMERA)
    lamp = 100 + 60 * np.sin(np.linspace(0, np.pi, 320))
    frames = (lamp + rng.normal(0, noise, (20, 240, 320))).clip(0, 255).astype(np.uint8)
    assert sum(estimator.update(frame) is not None for frame in frames) <= 1


def errors(camera, path, **options):
    measured = flights.measured_motions(camera, flights.film(camera, HILLS, path, 1, **options))
    return measured - flights.true_motions(camera, HILLS, path)


@pytest.mark.parametrize("camera", CAMERAS)
@pytest.mark.parametrize("rocking_deg", [0, 2])
def test_steps_height_and_slope_over_hills(camera, rocking_deg):
    path = flights.cruise(10, altitude_m=camera.altitude_m)
    wrong = errors(camera, path, rocking_deg=rocking_deg)
    assert np.abs(wrong[:, :4].mean(0)).max() < 1.5e-3
    assert abs(wrong[:, 4].sum()) < 0.05
    assert wrong[30:, 5:].std() < 0.04


@pytest.mark.parametrize("camera", [CAMERA, TILTED])
def test_a_descent_against_the_gauge_gives_the_range(camera):
    path = flights.descent(3.0, 2.6)
    motions = flights.measured_motions(camera, flights.film(camera, HILLS, path, 0))
    gauge_m = -np.diff(HILLS.height_m(path[:, :2]) + path[:, 3])
    assert gauge_m.sum() / motions[:, 3].sum() == pytest.approx(2.8, rel=0.1)


@pytest.mark.parametrize("camera", [CAMERA, TILTED])
@pytest.mark.parametrize("jpeg_quality", [70, 100])
def test_open_water_gives_no_motion(camera, jpeg_quality):
    frames = flights.film(camera, HILLS, flights.cruise(2, altitude_m=20), 2)
    files = (cv2.imencode(".jpg", f, [cv2.IMWRITE_JPEG_QUALITY, jpeg_quality])[1] for f in frames)
    assert np.isnan(flights.measured_motions(camera, (cv2.imdecode(f, 1) for f in files))).all()


def test_a_repeated_frame_is_still_and_changes_nothing():
    frames = list(flights.film(CAMERA, HILLS, flights.cruise(1.5), 1))
    once = flights.measured_motions(CAMERA, frames)
    twice = flights.measured_motions(CAMERA, np.repeat(frames, 2, axis=0))
    assert np.isnan(twice[0]).all()
    assert (twice[1::2] == once).all()
    assert not twice[2::2, :5].any() and (twice[2::2, 5:] == once[:, 5:]).all()


def test_dropped_frames_over_tiles_do_not_slip_a_tile():
    steps_m = np.array([0.1, 0.04, 0.12, 0.04, 0.04, 0.12])
    seabed = Seabed(CAMERA, CABLE_M, 1, ["tiles", "rocks"])
    frames = (seabed.render(x_m, 0, 0, 1, x_m) for x_m in np.r_[0, steps_m.cumsum()])
    assert flights.measured_motions(CAMERA, frames)[:, 0] == pytest.approx(steps_m, abs=2e-3)


def test_motion_resumes_after_a_blank_stretch():
    path = flights.cruise(3)
    frames = list(flights.film(CAMERA, HILLS, path, 1))
    frames[10:16] = [np.full_like(frames[0], level) for level in range(6)]
    wrong = flights.measured_motions(CAMERA, frames) - flights.true_motions(CAMERA, HILLS, path)
    assert np.isnan(wrong[9:16]).all()
    assert np.abs(wrong[16:, :4]).max() < 5e-3
