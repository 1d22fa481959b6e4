import numpy as np
import pytest

from pilotfish.controller.profile import load_profile
from pilotfish.controller.sensors.camera.motion import MotionEstimator
from pilotfish.tools.tasks.cable.seabed.render import Seabed

CAMERA = load_profile("auv").camera
CABLE_M = np.column_stack([np.linspace(-5, 5, 200), np.zeros(200)])
ODD_MOUNTING = {"rotation_deg": 90, "mirrored": True, "forward_m": 0.3, "altitude_m": 1.5}


@pytest.mark.parametrize(
    "camera", [CAMERA, load_profile("bluerov2").camera, CAMERA.replace(**ODD_MOUNTING)]
)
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
