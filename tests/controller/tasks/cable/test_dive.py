"""`run --dive`, through the real loop and links."""

import json
from pathlib import Path

import numpy as np
import pytest

from pilotfish.controller import PilotfishError
from pilotfish.controller.profile import load_profile
from pilotfish.controller.profile.template import profile_text
from pilotfish.controller.tasks.cable.hover.measurement import ALTIMETER
from pilotfish.firmware_bridge.ardusub.wire import Axes
from pilotfish.tools.emulators.devices.ardusub.station import GroundStation
from pilotfish.tools.lab import emulate
from pilotfish.tools.tasks.cable.hover.site import SITES, Start
from tests.hover_policies import loops_for
from tests.lockstep_commands import run_in_lockstep
from tests.support import SAMPLES, pilotfish
from tests.true_sight import Flight

NEAR = SITES["short-dive"]
SMALL = {"search_radius_m": 2.5, "max_gap_m": 1.0, "min_length_m": 2.0}


def test_a_whole_dive_from_rendered_frames_is_logged_and_replays():
    profile = load_profile("auv6").replace(control={"cruise_m_per_s": 0.5})
    loops_for(profile).save("a.pfp")
    robot = emulate(profile, 1, site="short-dive")
    Path("a.toml").write_text(profile_text(profile))
    line = "a.toml", "--policy", "a.pfp", "--port", "x", "--camera", "x", "--log", "a.pflog"
    result = json.loads(run_in_lockstep(robot, *line, "--dive", "--distance", 2, "--json").stdout)
    assert (result["reason"], result["ok"], result["stop_confirmed"]) == ("surfaced", True, True)
    assert "followed 2.0 m" in result["cause"]
    measures = robot.measures()
    assert measures["lowest_altitude_m"] > 0.8 and measures["last_depth_m"] < 0.3
    assert 2 < measures["surveyed_m"] < 4.5
    assert "every command matches" in pilotfish("replay", "a.pflog").stdout


@pytest.mark.parametrize("robot", ["auv6", "bluerov2"])
def test_it_finds_the_cable_bridges_its_gaps_and_surfaces_at_its_end(robot):
    site = SITES["dive"]._replace(start=Start((3, 3), half_length_m=12))
    flight = Flight(robot, site, 3, dive={"search_radius_m": 4.0}).run(300)
    assert flight.ending.ok and "was not found again" in flight.ending.cause
    assert flight.measures["surveyed_m"] > 8 and flight.phases[-1] == "surfacing"
    assert flight.measures["reached_end"] and flight.measures["lowest_altitude_m"] > 0.8
    assert flight.depths_m[-1] < 0.3 and not any(flight.rig.robot.command)


def test_it_turns_back_to_where_it_began():
    flight, places = Flight("auv6", NEAR), []
    for phase in ("following", "turning back", "surfacing"):
        flight.when[phase, 0] = lambda: places.append(flight.world.true_pose[:2].copy())
    flight.run(120, distance_m=3, turns_back=True)
    began, turned, ended = places
    assert flight.ending.ok and "followed 6." in flight.ending.cause
    assert np.linalg.norm(turned - began) > 2.5 and np.linalg.norm(ended - began) < 0.8


def test_a_short_line_is_not_taken_for_the_cable():
    flight = Flight("auv6", NEAR, dive=SMALL)
    x_m, y_m = flight.world.true_pose[0], flight.world.true_pose[1] / 3
    flight.sight.lines_m = [np.linspace((x_m + 0.2, y_m), (x_m + 1.4, y_m), 30)]
    flight.run(300)
    assert flight.ending.reason == "dive_failed" and "dive.min_length_m" in flight.ending.cause
    assert flight.phases.count("turning back") == 1 and flight.depths_m[-1] < 0.3


@pytest.mark.parametrize("robot", ["auv6", "bluerov2"])
def test_blind_it_goes_no_deeper_than_is_safe_and_comes_back(robot):
    flight = Flight(robot, NEAR, dive={"safe_depth_m": 1.5})
    flight.sight.sees_within_m = 0.5
    flight.run(120)
    assert not flight.ending.ok and "dive.safe_depth_m" in flight.ending.cause
    assert 1.3 < max(flight.depths_m) < 1.55 and flight.depths_m[-1] < 0.3


def test_below_the_safe_depth_it_descends_only_while_it_sees_the_bottom():
    site = NEAR._replace(start=NEAR.start._replace(beyond_safe_depth_m=(2.8, 2.8)))
    flight = Flight("auv6", site)
    flight.when["descending", 60] = lambda: setattr(flight.sight, "sees_within_m", 0)
    flight.run(120)
    blinded_m = flight.depths_m[63]
    assert blinded_m > 1.1 and max(flight.depths_m) < blinded_m + 0.45
    assert flight.ending.reason == "dive_failed" and flight.depths_m[-1] < 0.3


def test_it_is_back_at_the_surface_within_its_time():
    flight = Flight("auv6", NEAR).run(45)
    assert flight.ending.ok and "its time was up" in flight.ending.cause
    assert flight.ticks[-1].t_s < 45 and flight.depths_m[-1] < 0.3


def test_it_comes_up_before_its_limit_of_depth():
    flight = Flight("auv6", NEAR, safety={"max_depth_m": 1.3}).run(60)
    assert "safety.max_depth_m" in flight.ending.cause and max(flight.depths_m) < 1.3


def test_a_climb_under_power_is_limited_in_time():
    flight = Flight("auv6", NEAR, dive={"ascent_s": 1.0}).run(60, distance_m=1)
    assert "left to float up" in flight.ending.cause and flight.depths_m[-1] > 0.5


def freeze_gauge(flight):
    depth_m = flight.world.gauge_m()
    flight.world.gauge_m = lambda: depth_m


def test_a_frozen_gauge_is_noticed_on_a_vehicle_with_little_heave():
    flight = Flight("auv6", NEAR, limits={"max_command": (1, 1, 1, 0.2)})
    flight.when["descending", 1] = lambda: freeze_gauge(flight)
    flight.run(120)
    assert flight.ending.reason == "not_sinking" and flight.measures["lowest_altitude_m"] > 0.5


def test_a_climb_under_power_ends_when_the_gauge_shows_none():
    flight = Flight("auv6", NEAR)
    flight.when["surfacing", 0] = lambda: freeze_gauge(flight)
    flight.run(120, distance_m=1)
    assert "followed 1.0 m" in flight.ending.cause and "stopped rising" in flight.ending.cause
    assert sum((tick.notes or {}).get("doing") == "surfacing" for tick in flight.ticks) < 60


@pytest.mark.parametrize("offset_m", [-2.0, -0.4, 0.35])
def test_an_offset_gauge_takes_it_no_deeper_blind(offset_m):
    flight = Flight("auv6", NEAR)
    flight.sight.sees_within_m, gauge_m = 0, flight.world.gauge_m
    flight.world.gauge_m = lambda: gauge_m() + offset_m
    flight.run(120)
    assert "and is up" in flight.ending.cause and flight.depths_m[-1] < 0.3
    assert 0.5 < max(flight.depths_m) < 1.2


@pytest.mark.parametrize("sees_within_m", [0, 4])
@pytest.mark.parametrize("echo_m", [3.0, 8.0, 30.0])
def test_a_frozen_altimeter_does_not_lead_it_down(echo_m, sees_within_m):
    flight = Flight("bluerov2", NEAR)
    flight.sight.sees_within_m, flight.world.altimeter_m = sees_within_m, lambda: echo_m
    flight.run(120, distance_m=2)
    assert flight.pilot.measurement[ALTIMETER] == pytest.approx(echo_m)
    assert flight.measures["lowest_altitude_m"] > 0.6 and flight.depths_m[-1] < 0.3


def test_an_altimeter_frozen_at_a_long_range_takes_it_little_past_the_safe_depth():
    flight = Flight("bluerov2", NEAR)
    flight.sight.sees_within_m, flight.world.altimeter_m = 0, lambda: 30.0
    assert max(flight.run(120).depths_m) < 1.15


@pytest.mark.parametrize("robot", ["auv6", "bluerov2"])
def test_after_a_long_blind_descent_it_finds_its_height_by_the_camera(robot):
    flight = Flight(robot, NEAR, dive={"safe_depth_m": 8.0}, safety={"max_depth_m": 20})
    assert flight.run(300, distance_m=2).ending.ok and flight.measures["lowest_altitude_m"] > 0.8


@pytest.mark.parametrize(("water_m", "silent_for_s"), [(9, 0), (40, 0), (20, 20)])
def test_an_altimeter_leads_it_down_through_deep_water_past_a_fish(water_m, silent_for_s):
    start = NEAR.start._replace(beyond_safe_depth_m=(water_m - 5,) * 2)
    site = NEAR._replace(start=start, scenario=NEAR.scenario._replace(altimeter_share=1))
    flight = Flight("bluerov2", site, dive={"safe_depth_m": 5.0}, safety={"max_depth_m": 60})
    altimeter_m = flight.world.altimeter_m

    def echo_m():
        t_s = len(flight.ticks) / 10
        return None if t_s < silent_for_s else 1.5 if 26 < t_s < 26.4 else altimeter_m()

    heights_m, flight.world.altimeter_m = [], echo_m
    flight.when["searching", 0] = lambda: heights_m.append(flight.sight.altitude_m)
    flight.when["searching", 1] = lambda: FAULTS["low_battery"](flight)
    flight.run(900)
    assert heights_m == [pytest.approx(1.1, abs=0.25)]


@pytest.mark.parametrize("seed", range(3))
def test_blind_in_its_search_it_climbs_clear_of_the_hills(seed):
    site = NEAR._replace(start=NEAR.start._replace(beyond_safe_depth_m=(2.5, 2.5)))
    flight = Flight("auv6", site, seed, dive={"search_radius_m": 5.0})
    flight.sight.lines_m = []
    flight.when["searching", 5] = lambda: setattr(flight.sight, "sees_within_m", 0)
    flight.when["searching", 250] = lambda: FAULTS["leak"](flight)
    flight.run(120)
    assert flight.measures["lowest_altitude_m"] > 0.75 and flight.depths_m[-1] < 1.1


FAULTS = {
    "leak": lambda flight: setattr(flight.device, "leak", True),
    "kill_switch": lambda flight: setattr(flight.device, "kill_switch", True),
    "low_battery": lambda flight: setattr(flight.device, "battery_v", 9.0),
    "stale_reading": lambda flight: setattr(flight.rig.camera, "stalled", True),
    "port_failed": lambda flight: flight.rig.wire.unplug(),
    "not_sinking": freeze_gauge,
}


@pytest.mark.parametrize(
    ("robot", "phase", "fault"),
    [
        ("auv6", "descending", "not_sinking"),
        ("auv6", "descending", "leak"),
        ("auv6", "searching", "port_failed"),
        ("auv6", "checking a line", "low_battery"),
        ("auv6", "following", "stale_reading"),
        ("auv6", "surfacing", "kill_switch"),
        ("bluerov2", "descending", "not_sinking"),
        ("bluerov2", "following", "port_failed"),
        ("bluerov2", "following", "stale_reading"),
        ("bluerov2", "surfacing", "low_battery"),
    ],
)
def test_after_a_fault_in_any_phase_nothing_is_driven_and_it_floats_up(robot, phase, fault):
    flight = Flight(robot, NEAR, hover={"buoyancy_n": (8.0, 8.0)}, dive={"safe_depth_m": 1.5})
    flight.when[phase, 1] = lambda: FAULTS[fault](flight)
    flight.run(120, distance_m=2)
    assert flight.ending.reason == fault and not flight.ending.ok
    flight.wait(4)
    depth_m = flight.world.true_pose[3]
    flight.wait(3)
    assert not any(flight.rig.robot.command) and flight.measures["lowest_altitude_m"] > 0.5
    assert flight.world.true_pose[3] < max(depth_m - 0.2, 0.15)


def test_a_takeover_ends_a_dive_and_leaves_the_vehicle_to_the_pilot():
    flight = Flight("bluerov2", NEAR, ardusub={"hand_back_button": 0})
    flight.device.station = station = GroundStation()
    flight.when["following", 2] = lambda: setattr(station, "sticks", Axes(x=-400))
    flight.run(60).wait(1)
    assert flight.ending.reason == "pilot_takeover" and "surfacing" not in flight.phases
    assert flight.device.autopilot.armed and flight.rig.robot.command[0] < 0


def test_a_vehicle_that_is_not_declared_to_float_does_not_dive():
    flight = Flight("auv6", NEAR, hover={"buoyancy_n": (0.0, 5.0)})
    with pytest.raises(PilotfishError, match="Ballast it to float"):
        flight.run(60)
    assert not flight.rig.robot.released


@pytest.mark.parametrize(
    ("robot", "policy", "flags", "status", "message"),
    [
        ("auv", "cable.pfp", ["--dive"], 1, "four axes"),
        ("bluerov2", "bluerov2.pfp", ["--dive"], 1, "steers only surge and yaw"),
        ("auv", "cable.pfp", ["--distance", 5], 2, "need --dive"),
        ("auv", "cable.pfp", ["--dive", "--shadow"], 2, "Choose one"),
    ],
)
def test_what_cannot_dive_is_told_why(robot, policy, flags, status, message):
    line = robot, "--policy", SAMPLES / policy, "--port", "x", "--camera", "x", *flags
    emulated = emulate(load_profile(robot).basic())
    assert message in run_in_lockstep(emulated, *line, status=status).stderr
    assert not emulated.released


def test_a_line_that_crosses_a_gap_does_not_lead_it_astray():
    flight = Flight("auv6", NEAR._replace(is_straight=True), dive=SMALL | {"max_gap_m": 2.5})
    flight.sight.lines_m = [
        np.linspace((-4, 0), (5, 0), 200),
        np.linspace((6.1, -0.3), (8.1, 1.7), 50),
        np.linspace((7.5, 0), (13, 0), 200),
    ]
    furthest_m = []
    flight.when["surfacing", 0] = lambda: furthest_m.append(flight.world.true_pose[0])
    flight.run(300)
    assert flight.phases.count("following") == 3 and flight.ending.ok and furthest_m[0] > 13
