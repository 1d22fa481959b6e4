import numpy as np
import pytest

from pilotfish.controller import Policy
from pilotfish.controller.tasks.cable.measurement import THETA
from pilotfish.tools.tasks.cable.world.world import CableWorld
from tests.benchmarks.bench_survey_pixels import EXACT, PixelWorld, fly
from tests.support import SAMPLES


@pytest.mark.parametrize("sample", ["cable.pfp", "bluerov2.pfp"])
def test_pixels_steer_as_exact_detections_do(sample):
    policy, scenario = Policy.load(SAMPLES / sample), EXACT._replace(duration_s=12)
    exact = fly(CableWorld(policy.spec.profile, 5, (3,), scenario), policy)
    world = PixelWorld(policy.spec.profile, 5, 3, scenario)
    assert fly(world, policy) == pytest.approx(exact, rel=0.1)
    seen, true = np.array(world.pairs).transpose(1, 0, 2)
    assert np.median(np.abs(seen - true)[:, THETA]) < 0.03
