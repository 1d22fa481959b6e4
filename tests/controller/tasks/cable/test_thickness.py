import cv2
import numpy as np
import pytest

from pilotfish.controller.profile import load_profile
from pilotfish.controller.tasks.cable.detector.tracker import CableTracker
from pilotfish.controller.tasks.cable.hover.thickness import ThicknessGauge
from pilotfish.controller.tasks.cable.measurement import X1, X2
from tests.controller.sensors import flights

DOWN, TILTED = (load_profile(name).camera for name in ("auv6", "bluerov2"))
ODD = TILTED.replace(rotation_deg=90, mirrored=True, forward_m=0.2)
HILLS = flights.drawn_hills(0)


def scene(camera, diameter_m=0.05, altitude_m=1.0, heading_rad=0.0, **options):
    """A frame, its sighting and the two slopes."""
    path = np.array([[1, 0.03, heading_rad, altitude_m]])
    (frame,) = flights.film(camera, HILLS, path, 1, diameter_m=diameter_m, **options)
    return frame, CableTracker(camera).measure(frame), *flights.true_slopes(HILLS, path)[0]


@pytest.mark.parametrize("camera", [DOWN, TILTED, ODD])
@pytest.mark.parametrize(
    ("diameter_m", "altitude_m", "heading_rad", "width"),
    [(0.02, 0.6, 0, 320), (0.1, 0.5, 0, 320), (0.05, 1, 0.5, 320), (0.03, 2, 0, 960)],
)
def test_it_gives_diameter_over_height(camera, diameter_m, altitude_m, heading_rad, width):
    seen = scene(camera, diameter_m, altitude_m, heading_rad, width=width)
    assert ThicknessGauge(camera).measure(*seen) == pytest.approx(diameter_m / altitude_m, rel=0.05)


def test_grey_reads_as_colour_does():
    frame, *rest = scene(DOWN)
    grey = cv2.cvtColor(frame, cv2.COLOR_BGR2GRAY)
    assert ThicknessGauge(DOWN).measure(grey, *rest) == pytest.approx(0.05, rel=0.05)


def test_a_short_burial_is_passed_over_and_a_long_one_gives_nothing():
    _, *rest = scene(DOWN)
    short, long = (scene(DOWN, buried_m=[(10.7, end_m)])[0] for end_m in (10.95, 11.3))
    assert ThicknessGauge(DOWN).measure(short, *rest) == pytest.approx(0.05, rel=0.05)
    assert ThicknessGauge(DOWN).measure(long, *rest) == 0


def test_it_gives_nothing_for_a_cable_unseen_too_thin_or_at_the_edge():
    gauge, (frame, sighting, *slopes) = ThicknessGauge(DOWN), scene(DOWN)
    assert gauge.measure(frame, 0 * sighting, *slopes) == 0
    assert gauge.measure(*scene(DOWN, diameter_m=0.007)) == 0
    moved = np.roll(frame, -round(sighting[X1] * frame.shape[1]), axis=1)
    sighting[[X1, X2]] -= sighting[X1]
    assert gauge.measure(moved, sighting, *slopes) == 0
