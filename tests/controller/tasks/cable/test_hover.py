"""Four axes: altitude, speed over the bottom, and what binds every policy."""

import re

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pilotfish.controller import Pilot, PilotfishError, Policy
from pilotfish.controller.profile import ProfileError, load_profile
from pilotfish.controller.profile.robot import make_profile
from pilotfish.controller.runtime.modes.keyboard import Keyboard
from pilotfish.controller.steering import Steering
from pilotfish.controller.tasks.cable.hover import measurement as field
from pilotfish.controller.tasks.cable.measurement import CONFIDENCE, FOUND
from pilotfish.firmware_bridge.ardusub.wire import Axes
from pilotfish.tools.emulators.devices.ardusub.station import AT_REST, GroundStation
from pilotfish.tools.tasks.cable.hover.recipes import PRACTICE
from pilotfish.tools.tasks.cable.hover.scenarios import HILLS, SCENARIOS
from pilotfish.tools.tasks.cable.hover.world import HoverWorld
from pilotfish.tools.training.request import Request
from pilotfish.tools.training.trainer import train
from tests.bluerov2_models import as_published
from tests.hover_policies import loops_for
from tests.pictures import cable_picture
from tests.support import SAMPLES
from tests.true_sight import Flight

AUV6 = load_profile("auv6").replace(control={"cruise_m_per_s": 0.5})
LEVEL = SCENARIOS["survey"]


def fly(profile, scenario, hull=None, spoil=None, decide=None, steps=300):
    """The world after a batch of runs. `spoil` may change each step's measurement."""
    policy = loops_for(profile)
    world, steering = HoverWorld(hull or profile, 0, (24,), scenario), Steering(policy.spec, (24,))
    world.depths_m = []
    for step in range(steps):
        measurement = world.measure()
        world.depths_m.append(measurement[:, field.DEPTH].copy())
        if spoil:
            spoil(measurement, step)
        world.step(steering.step(measurement, decide or policy.decide))
    return world


@pytest.mark.parametrize("robot", ["auv6", "bluerov2"])
def test_over_steep_hills_it_holds_its_altitude_and_the_line_against_a_current(robot):
    profile = load_profile(robot).replace(control={"cruise_m_per_s": 0.5})
    measures = fly(profile, HILLS._replace(slopes=(0.25, 0.25))).measures()
    assert not measures["lost"].any() and not measures["too_low"].any()
    assert measures["altitude_error_m"].mean() < 0.08 and measures["centred"].mean() > 0.9


@pytest.mark.parametrize(
    ("changes", "scenario", "tolerance"),
    [
        ({}, LEVEL, 0.15),
        ({"diameter_m": 0.05}, LEVEL, 0.1),
        ({}, LEVEL._replace(altimeter_share=1), 0.1),
    ],
)
@pytest.mark.parametrize("model", ["Wu", "von Benzon et al."])
def test_the_cruise_is_the_cruise_on_any_hull(model, changes, scenario, tolerance):
    profile = load_profile("bluerov2").replace(cable=changes)
    speeds = fly(profile, scenario, as_published(profile, model)).measures()["speed_m_per_s"]
    assert np.abs(speeds / 0.3 - 1).mean() < tolerance


def test_a_set_altitude_is_held_once_the_scale_is_known():
    world = fly(AUV6.replace(altitude={"hold_m": 1.5}), LEVEL)
    assert world.altitude_m == pytest.approx(1.5, abs=0.25)


@pytest.mark.parametrize("robot", ["auv6", "bluerov2"])
def test_with_no_evidence_no_policy_descends(robot):
    def blind(measurement, step):
        measurement[:, field.HAS_MOTION : field.DEPTH] *= step < 70

    def dives(features):
        return policy.decide(features) + np.float32([0, 0, 0, 2])

    profile = load_profile(robot)
    policy = loops_for(profile)
    depths_m = np.array(fly(profile, LEVEL, spoil=blind, decide=dives).depths_m)
    assert (depths_m[100:].max(0) - depths_m[100]).max() < 0.07


def test_no_policy_can_dive_into_the_bottom_or_pass_the_cruise():
    policy = loops_for(AUV6)
    world = fly(AUV6, HILLS, decide=lambda state: policy.decide(state) + np.float32([2, 0, 0, 2]))
    assert not world.measures()["too_low"].any() and world.measures()["speed_m_per_s"].max() < 0.6


def test_an_altimeter_is_not_believed_just_after_a_dropout():
    def wild_echoes(measurement, step):
        measurement[:, field.ALTIMETER] = 6.0 * (step % 8 < 4)

    assert fly(AUV6, LEVEL, spoil=wild_echoes).measures()["altitude_error_m"].max() < 0.12


@pytest.mark.parametrize(("echo_m", "from_step"), [(8.0, 0), (8.0, 80), (1.0, 0), (1.0, 80)])
def test_an_altimeter_that_freezes_or_reads_high_does_not_fly_it_into_a_hill(echo_m, from_step):
    def wrong_echoes(measurement, step):
        if step >= from_step:
            measurement[:, field.ALTIMETER] = echo_m

    steep = SCENARIOS["hills-altimeter"]._replace(slopes=(0.25, 0.25))
    assert not fly(AUV6, steep, spoil=wrong_echoes).measures()["too_low"].any()


def test_a_rock_that_only_the_altimeter_sees_does_not_put_it_out_of_use():
    def rock(measurement, step):
        measurement[:, field.ALTIMETER] *= 0.55 if 60 < step < 90 else 1

    world = fly(
        AUV6.replace(altitude={"hold_m": 1.0}), LEVEL._replace(altimeter_share=1), spoil=rock
    )
    assert world.altitude_m == pytest.approx(1.0, abs=0.06)


def test_a_maestro_is_refused_four_axes_since_it_has_no_gauge():
    with pytest.raises(ProfileError, match="needs a depth gauge"):
        make_profile(AUV6.to_table() | {"link": {"kind": "maestro"}})


def test_a_joint_in_the_cable_does_not_move_the_vehicle():
    def joint(measurement, step):
        measurement[:, field.THICKNESS] *= 2.5 if 100 < step < 140 else 1

    assert fly(AUV6, LEVEL, spoil=joint).measures()["altitude_error_m"].mean() < 0.07


def test_a_dvl_gives_the_speed_where_the_bottom_shows_no_motion():
    policy, world = loops_for(AUV6), HoverWorld(AUV6, 0, (8,), LEVEL)
    steering = Steering(policy.spec, (8,))
    for _ in range(300):
        measurement = world.measure()
        over_bottom = (
            measurement[:, field.MOVED_AHEAD : field.TURNED] * world.altitude_m[:, None] * 10
        )
        measurement[:, field.DVL_AHEAD : field.DVL_STARBOARD + 1] = over_bottom
        measurement[:, field.HAS_DVL] = measurement[:, field.HAS_MOTION]
        measurement[:, field.HAS_MOTION : field.THICKNESS] = 0
        world.step(steering.step(measurement, policy.decide))
    assert world.measures()["speed_m_per_s"] == pytest.approx(0.5, abs=0.04)


def test_heave_is_left_to_an_autopilot_that_follows_the_bottom():
    pilot = Pilot(loops_for(load_profile("bluerov2")))
    for tick in range(30):
        frame = cable_picture(0.1, seed=tick)
        surge, _, _, heave = pilot.step(frame, tick / 10, depth_m=3 + tick / 30, autopilot_climbs=1)
        assert heave == 0
    assert surge > 0 and "left to the autopilot" in pilot.steering.state.in_words()


def test_on_a_featureless_bottom_it_says_that_speed_is_the_models():
    flight = Flight("auv6", "straight")
    flight.when["driving", 40] = lambda: setattr(flight.sight, "update", lambda frame: None)
    flight.run(6)
    assert "by the model" not in flight.ticks[40].words and "m up" in flight.ticks[40].words
    assert "by the model" in flight.ticks[-2].words and flight.ending.ok


def test_step_takes_the_gauge_and_whichever_other_sensors_there_are():
    pilot, frame = Pilot(loops_for(AUV6)), cable_picture(0.1)
    assert pilot.axes == ("surge", "yaw", "sway", "heave")
    assert (
        len(pilot.step(frame, 0, depth_m=8.2, yaw_rate_rad_s=0, heading_rad=1, altitude_m=None))
        == 4
    )
    with pytest.raises(PilotfishError, match="takes depth_m and any of yaw_rate_rad_s"):
        pilot.step(frame, 0.1)
    with pytest.raises(PilotfishError, match="finite values of depth_m"):
        pilot.step(frame, 0.1, depth_m=None)


def test_a_policy_with_two_axes_drives_a_robot_with_four_but_not_the_reverse():
    pilot = Pilot.load(SAMPLES / "bluerov2.pfp", "bluerov2")
    assert len(pilot.step(cable_picture(0.1), 0, depth_m=8.2)) == 2
    with pytest.raises(PilotfishError, match="steers surge, yaw, sway, heave, but auv only"):
        Pilot(loops_for(AUV6), load_profile("auv"))


@pytest.mark.parametrize(("kept", "lack"), [(slice(4), "vertical"), (slice(2, None), "sway")])
def test_thrusters_that_cannot_give_four_axes_are_refused(kept, lack):
    with pytest.raises(ProfileError, match=lack):
        AUV6.replace(thrusters=AUV6.thrusters[kept])


@settings(max_examples=25)
@given(st.integers(0, 2**32), st.sampled_from([1, 10, 200]), st.sampled_from([0.1, 10.0, 1e4]))
def test_any_finite_readings_give_finite_commands(seed, rate_hz, size):
    pilot, rng = (
        Pilot(Policy.idle(AUV6.replace(control={"rate_hz": rate_hz}))),
        np.random.default_rng(seed),
    )
    flags = [FOUND, CONFIDENCE, field.HAS_MOTION, field.HAS_GYRO, field.HAS_COMPASS, field.HAS_DVL]
    for tick in range(40):
        measurement = rng.uniform(-1, 1, len(field.HOVER_FIELDS))
        measurement[field.DEPTH :] *= size
        measurement[[*flags, field.AUTOPILOT_CLIMBS]] = rng.integers(0, 2, len(flags) + 1)
        assert np.isfinite(pilot.act(measurement, tick / rate_hz)).all()
        assert np.isfinite(pilot.steering.state.features).all()


def rewired(order, reversed_ones=()):
    """The true thrusters of an auv6 whose wires were crossed."""
    return {
        "thrusters": [
            each.replace(channel=channel, reversed=index in reversed_ones)
            for index, (each, channel) in enumerate(zip(AUV6.thrusters, order, strict=True))
        ]
    }


@pytest.mark.parametrize(
    ("hull", "told"),
    [
        (rewired((1, 0, 3, 2, 4, 5)), "turn to"),
        (rewired((3, 2, 1, 0, 4, 5)), "turn to"),
        (rewired(range(6), (0, 1, 2, 3)), "told to"),
        (rewired((2, 3, 0, 1, 4, 5)), "go to"),
        (rewired(range(6), (4, 5)), "go (up|down)"),
    ],
)
def test_motion_against_the_command_ends_the_run_within_seconds(hull, told):
    flight = Flight("auv6", "survey", 1, hull).run(30)
    assert flight.ending.reason == "wrong_way" and flight.ticks[-1].t_s < 6
    assert re.search(told, flight.ending.cause)


def test_by_hand_it_may_be_pushed_down_while_it_is_held():
    flight = Flight("auv6", "survey")
    flight.world.move = lambda *_: None
    ending = flight.rig.run(flight.pilot, 8, [flight], Keyboard(lambda: "k", flight.profile))
    assert ending.ok and flight.ticks[-2].sent[3] > 0.25


def test_a_takeover_pauses_until_the_button_hands_back_at_a_new_height():
    flight = Flight(
        "bluerov2", "straight", ardusub={"hand_back_button": 0}, safety={"patience_s": 1}
    )
    flight.device.station = station = GroundStation()
    flight.when = {
        ("driving", 20): lambda: setattr(station, "sticks", Axes(z=700)),
        ("paused", 10): lambda: setattr(station, "sticks", AT_REST),
        ("paused", 40): lambda: station.press(0),
    }
    flight.run(9)
    assert flight.phases[-5:] == ["driving", "paused", "countdown", "driving", "stopped"]
    assert flight.ending.ok and flight.ending.task == "done" and not flight.ending.holds
    assert sum(tick.phase == "driving" for tick in flight.ticks) == pytest.approx(90, abs=2)
    assert not any(any(tick.sent) for tick in flight.ticks if tick.phase == "paused")
    resumed = max(index for index, tick in enumerate(flight.ticks) if tick.restarted)
    assert flight.depths_m[resumed] < flight.depths_m[0] - 0.25
    assert flight.depths_m[-1] == pytest.approx(flight.depths_m[resumed], abs=0.08)
    said = " ".join(message.text for message in flight.device.texts)
    assert all(words in said for words in ("tracking, ", "paused", "ended")), said


def test_training_covers_the_real_firmwares_steps_of_yaw(shared_data):
    steps = np.genfromtxt(
        shared_data / "ardusub/sitl-4.5.6/depth_hold_steps.csv", delimiter=",", names=True
    )
    world = HoverWorld(load_profile("bluerov2"), 0, (200,), PRACTICE)
    rates = []
    for _ in range(30):
        world.step(np.tile(np.float32([0, 0.25, 0, 0]), (200, 1)))
        rates.append(world.velocity[:, 2].copy())
    shares = np.array(rates) / rates[-1]
    for stick in (200, 300, -300, 600):
        step = steps[steps["stick_r"] == stick]
        share = step["yaw_rate_rad_s"] / step["yaw_rate_rad_s"][-1]
        real = np.interp([0.2, 0.5], step["t_s"] - step["t_s"][0], share)
        assert (shares[[1, 4]].min(1) < real).all() and (real < shares[[1, 4]].max(1) + 0.02).all()


def test_a_trained_policy_does_not_ring_on_a_quick_autopilot_behind_a_slow_link():
    profile = load_profile("bluerov2")
    policy = train(Request(profile, effort=0.15)).policy
    quick = {"delay_s": (0.1, 0.1), "dead_zone": (0, 0)}
    hull = profile.replace(
        vehicle=quick, hover={"yaw_lags_s": (0.05, 0.05)}, cable={"max_bend_per_m": 0}
    )
    scenario = LEVEL._replace(gyro_share=1, slow_link_share=1)
    assert fly(profile, scenario, hull, decide=policy.decide).velocity[:, 2].std() < 0.04
