import http.client
from urllib.parse import urlsplit

import cv2
import numpy as np
import pytest

from pilotfish.controller.sensors.camera.geometry import View
from pilotfish.controller.sensors.camera.settings import Camera
from pilotfish.tools.emulators.mjpeg import MjpegServer
from pilotfish.tools.tasks.cable.seabed.render import ALL_HARDSHIPS, Seabed

CABLE_M = np.array([[-1.0, 0], [14, 0]])


def test_a_seed_fixes_the_frames_and_time_changes_them():
    first, again, other = (Seabed(Camera(), CABLE_M, seed) for seed in (1, 1, 2))
    frame = first.render(1, 0, 0, 1, 0.5)
    assert (again.render(1, 0, 0, 1, 0.5) == frame).all()
    assert (other.render(1, 0, 0, 1, 0.5) != frame).any()
    assert (first.render(1, 0, 0, 1, 0.6) != frame).any()


@pytest.mark.parametrize("hardship", ALL_HARDSHIPS)
def test_each_hardship_shows(hardship):
    def dive(seabed):
        frames = [seabed.render(x_m, 0, 0, 1, 0) for x_m in np.arange(2, 13, 0.7)]
        return np.array(frames, np.int16)

    hard, plain = (
        dive(Seabed(Camera(), CABLE_M, 4, named, width=160)) for named in ([hardship], [])
    )
    assert (np.abs(hard - plain) > 12).any()


def test_the_bottom_is_fixed_to_the_world():
    seabed = Seabed(Camera(), CABLE_M + 50, 0, ["rocks"])
    before, after = (seabed.render(x_m, 0, 0, 1, x_m)[..., 1].astype(float) for x_m in (3.15, 3.25))
    shift, _ = cv2.phaseCorrelate(before, after)
    assert shift == pytest.approx((0, 0.1 / View(Camera()).half_length * len(before) / 2), abs=0.5)


def test_a_misspelt_hardship_is_refused():
    with pytest.raises(ValueError, match="hazy"):
        Seabed(Camera(), CABLE_M, 0, ["hazy"])


def test_the_stream_is_served_only_under_its_own_name():
    with MjpegServer() as server:
        connection = http.client.HTTPConnection(urlsplit(server.url).netloc, timeout=10)
        connection.request("GET", "/", headers={"Host": "elsewhere.invalid"})
        assert connection.getresponse().status == 403
        connection.close()
