import json
from pathlib import Path

import numpy as np
import pytest

from pilotfish.controller.profile import load_profile
from pilotfish.tools.tasks.wall.world.world import make_world
from tests.calibration.support import calibrate, own_profile, refusal
from tests.support import SAMPLES

HEADER = "distance (cm)," + ",".join(f"IR{number}" for number in range(1, 9))
OFFSETS = np.array([40, 200, 90, 30, 120, 250, 60, 150])


def approach(peak, rows=80):
    gap_m = np.linspace(0.11, 0.003, rows)[:, None]
    facing = np.cos(np.radians([17, 46, 90, 151, 151, 90, 46, 17])).clip(1e-3)
    ray_m = ((gap_m + 0.037) / facing - 0.037).clip(0, 0.12)
    signal = peak / (1 + (ray_m / 0.009) ** 2) - peak / (1 + (0.12 / 0.009) ** 2)
    readings = OFFSETS + signal + np.random.default_rng(0).normal(0, 3, signal.shape)
    table = np.column_stack([gap_m * 100, readings])
    np.savetxt("sweep.csv", table, "%.2f", ",", header=HEADER, comments="")
    return "sweep.csv"


def test_a_dark_wall_reaches_training_and_the_reflex():
    robot = own_profile("epuck")

    def readings():
        return make_world(load_profile(robot), "course", 0, (100,)).measure()

    bright = readings()
    result = calibrate("ir", approach(1000), "--robot", robot)
    assert result["verdict"] == "good"
    assert result["peak"] == pytest.approx(1000, rel=0.1)
    assert result["half_distance_m"] == pytest.approx(0.009, rel=0.1)
    assert result["offsets"] == pytest.approx(OFFSETS, abs=3)
    assert result["noise"] == pytest.approx([3] * 8, rel=0.35)
    assert readings()[:, 5].mean() == pytest.approx(OFFSETS[5], abs=15)
    assert readings()[:, 2].mean() - OFFSETS[2] < 0.5 * bright[:, 2].mean()
    assert load_profile(robot).safety.too_near < 1000


@pytest.mark.parametrize("name", ["mahogany", "white_run1", "white_run2"])
def test_real_sweeps_give_the_noise_that_the_robot_shows_at_rest(shared_data, name):
    folder = shared_data / "epuck/epuck1_remote"
    path = folder / f"approach_2473_{name}.csv"
    result = calibrate("ir", path)
    at_rest = json.loads((folder / "baseline_2473.json").read_text())
    assert result["noise"][0] == pytest.approx(at_rest["std"][0], rel=0.35)
    assert max(result["noise"][1:7]) < 4
    far = np.loadtxt(path, delimiter=",", skiprows=1)[:6, 3:]
    assert result["offsets"][1:7] == pytest.approx(far.mean(0)[1:7], abs=6)
    assert result["misfit"] < 0.1
    assert result["falloff"] == pytest.approx(2, abs=0.3)
    assert any("turned" in note for note in result["notes"]) == (name == "white_run2")


def test_a_real_sweep_with_spikes_and_no_distances(shared_data):
    result = calibrate("ir", shared_data / "epuck/epuck2_unifr/IRsensors_0.csv")
    assert result["verdict"] == "rough"
    assert result["peak"] == pytest.approx(3500, rel=0.15)
    assert result["misfit"] < 0.15
    assert min(result["noise"][0], result["noise"][7]) > 30 > max(result["noise"][1:7])
    assert "ir.half_distance_m" not in [change["key"] for change in result["changes"]]


def test_recordings_that_show_no_wall_are_refused():
    assert "above its noise" in refusal("ir", approach(0))
    assert "--port" in refusal("ir", SAMPLES / "wall-v1.pflog")
    text = Path(approach(1000)).read_text()
    Path("sweep.csv").write_text(text.replace(" (cm)", ""))
    assert "State its unit" in refusal("ir", "sweep.csv")
    Path("sweep.csv").write_text(text.replace("IR8", "light"))
    assert "ir0 to ir7" in refusal("ir", "sweep.csv")
