import numpy as np
import pytest

from pilotfish.controller.flightlog.reader import Log
from pilotfish.controller.profile import load_profile
from tests.calibration.procedures import identify
from tests.calibration.support import calibrate, own_profile, refusal
from tests.hidden_robots import hidden_vehicle

AUV = load_profile("auv").replace(safety={"countdown_s": 0.2})


def test_a_gentle_run_near_its_start_identifies_the_vehicle():
    rig, ending = identify(hidden_vehicle(), AUV, 0, 60, "identify.pflog")
    assert ending.ok
    track_m, ticks = rig.robot.track_m(), Log("identify.pflog").columns()
    assert np.hypot(*(track_m - track_m[0]).T).max() < 2.5
    assert np.abs(ticks.sent).max() < 0.3
    result = calibrate("dynamics", "identify.pflog", "--robot", own_profile("auv"))
    assert result["surge_mass_kg"] == pytest.approx(80, rel=0.1)
    assert result["yaw_inertia_kg_m2"] == pytest.approx(6, rel=0.1)
    assert result["port_thrust"] == pytest.approx(0.6, abs=0.05)
    assert result["delay_s"] == pytest.approx(0.4, abs=0.05)
    assert "another thrust curve" in refusal("dynamics", "identify.pflog", "--robot", "bluerov2")


def test_it_stops_and_gives_up_when_it_cannot_see_the_bottom():
    rng = np.random.default_rng(0)

    def muddy_the_water(rig):
        rig.camera.film = lambda: rng.integers(100, 104, (60, 80), np.uint8)

    _, ending = identify(AUV, AUV, 0, 60, "blind.pflog", muddy_the_water)
    assert not ending.ok
    assert "texture" in ending.cause + ending.next_step
    assert Log("blind.pflog").columns().sent.any(1).sum() < 20


def test_it_gives_up_on_a_vehicle_that_turns_the_wrong_way():
    swapped = [each.replace(starboard_m=-each.starboard_m) for each in AUV.thrusters]
    rig, ending = identify(AUV.replace(thrusters=swapped), AUV, 0, 60)
    assert not ending.ok
    assert "thrusters" in ending.cause + ending.next_step
    assert rig.clock.now_s() < 30


def test_with_four_axes_it_keeps_its_depth_and_finds_sway_heave_and_buoyancy_too():
    profile = load_profile("auv6").replace(safety={"countdown_s": 0.2})
    hull = {"sway_mass_kg": 160, "sway_drag": (40, 130), "yaw_inertia_kg_m2": 12}
    heave = {"heave_mass_kg": 160, "heave_drag": (45, 165), "buoyancy_n": (14, 14)}
    rig, ending = identify(profile.replace(vehicle=hull, hover=heave), profile, 0, 40, "a.pflog")
    assert ending.ok
    start_m, *depths_m = (depth_m for _, depth_m, _ in rig.robot.world.side_view)
    assert start_m - 0.45 < min(depths_m) < start_m - 0.15 and max(depths_m) < start_m + 0.01

    calibrate("dynamics", "a.pflog", "--robot", own_profile("auv6"))
    found = load_profile("mine.toml")
    assert found.vehicle.sway_mass_kg == pytest.approx(160, rel=0.05)
    assert np.polyval(found.vehicle.sway_drag[::-1], 0.2) == pytest.approx(66, rel=0.1)
    assert found.hover.heave_mass_kg == pytest.approx(160, rel=0.1)
    assert found.hover.heave_drag[0] == pytest.approx(45, rel=0.2)
    assert np.mean(found.hover.buoyancy_n) == pytest.approx(14, abs=0.5)
    assert "no [hover]" in refusal("dynamics", "a.pflog", "--robot", "auv")


def test_it_gives_up_on_a_vehicle_too_heavy_to_hold_its_depth():
    profile = load_profile("auv6").replace(safety={"countdown_s": 0.2})
    rig, ending = identify(profile.replace(hover={"buoyancy_n": (-60, -60)}), profile, 0, 20)
    assert not ending.ok and rig.clock.now_s() < 10
