import pytest

from tests.benchmarks.bench_detector import outcomes, painted_scores
from tests.benchmarks.cable_frames import VARIANTS, real_frames
from tests.benchmarks.recipe import canny_hough


@pytest.fixture(scope="module")
def frames(shared_data):
    return real_frames(shared_data / "frames")


def test_the_recipe_scores_as_the_set_says(frames):
    assert outcomes(frames, canny_hough).sum(0).tolist() == pytest.approx([43, 29, 1], abs=1)


@pytest.mark.parametrize("variant", VARIANTS)
def test_hits_and_false_alarms(frames, variant):
    present, hits, alarms = outcomes(map(VARIANTS[variant], frames)).sum(0)
    assert hits / present >= (0.9 if variant == "as saved" else 0.85)
    assert alarms <= 1


def test_cables_painted_over_real_bottoms(frames):
    hits, error_deg = painted_scores(frames, 104)
    assert hits >= 0.96
    assert error_deg < 1
