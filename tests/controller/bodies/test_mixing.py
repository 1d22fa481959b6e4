import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pilotfish.controller.bodies.underwater.mixing import Mixer, ThrustLookup
from pilotfish.controller.bodies.underwater.thrusters import ThrustCurve
from pilotfish.controller.profile import ProfileError, load_profile
from pilotfish.tools.emulators.devices.board import BoardDevice
from pilotfish.tools.emulators.devices.forces import shares_of_full
from pilotfish.tools.emulators.devices.maestro import MaestroDevice
from pilotfish.tools.emulators.wire import LockstepClock, Wire
from tests.support import make_drive

AUV = load_profile("auv")
PORT, STARBOARD = {"channel": 0, "starboard_m": -0.25}, {"channel": 1, "starboard_m": 0.25}
LIFT = {"channel": 4, "vertical": True, "trim_n": -14}
LAYOUTS = {
    "reference": [PORT, STARBOARD],
    "reversed, lopsided": [PORT | {"reversed": True}, STARBOARD | {"starboard_m": 0.1}, LIFT],
    "bow thruster": [{"channel": 3}, {"channel": 1, "forward_m": 0.6, "direction_deg": 90}],
    "vectored": [
        {"channel": channel, "forward_m": x, "starboard_m": y, "direction_deg": direction}
        for channel, (x, y, direction) in enumerate(
            [(0.14, 0.09, 135), (0.14, -0.09, 45), (-0.15, 0.09, 45), (-0.15, -0.09, -45)]
        )
    ],
}
shares = st.floats(-1, 1)


def delivered(profile, command):
    """By the emulators' own sum of forces."""
    by_channel_us = [0] * 8
    for thruster, us in zip(profile.thrusters, Mixer(profile).pulses_us(command), strict=True):
        by_channel_us[thruster.channel] = us
    return shares_of_full(profile, by_channel_us)


def test_turning_to_starboard_takes_the_port_thruster_ahead():
    port_us, starboard_us = Mixer(AUV).pulses_us((0, 0.5))
    assert port_us > 1530 and starboard_us < 1470
    flipped = Mixer(AUV.replace(thrusters=[PORT | {"reversed": True}, STARBOARD]))
    assert max(flipped.pulses_us((0, 0.5))) < 1470


@pytest.mark.parametrize(
    ("layout", "ahead"), [("bow thruster", [None, True]), ("vectored", [True, True, False, True])]
)
def test_turning_to_starboard_pushes_the_bow_that_way_and_the_stern_the_other(layout, ahead):
    pulses_us = Mixer(AUV.replace(thrusters=LAYOUTS[layout])).pulses_us((0, 0.3))
    assert [None if us == 1500 else us > 1500 for us in pulses_us] == ahead


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("command", [(0.1, 0), (0, 0.2), (-0.1, -0.1)])
def test_the_emulators_own_sum_of_forces_gives_what_was_asked(layout, command):
    profile = AUV.replace(thrusters=LAYOUTS[layout])
    assert delivered(profile, command) == pytest.approx(command, abs=1e-6)


@pytest.mark.parametrize("command", [(1, 0), (-1, 0), (0, 1), (0, -1), (1, 1), (0.01, 0)])
def test_the_reference_vehicle_delivers_full_surge_and_yaw(command):
    mixer = Mixer(AUV)
    assert delivered(AUV, command) == pytest.approx(command)
    assert mixer.full_force() == pytest.approx((200, 40))


@pytest.mark.parametrize("command", [(0, 0), (math.nan, 1), (1, math.inf)])
def test_nothing_and_nonsense_give_neutral(command):
    assert Mixer(AUV).pulses_us(command) == [1500, 1500]


@pytest.mark.parametrize("layout", LAYOUTS)
@given(shares, shares)
def test_saturation_keeps_the_direction(layout, surge, yaw):
    profile = AUV.replace(thrusters=LAYOUTS[layout], vehicle={"max_surge_n": 300})
    pulses_us = Mixer(profile).pulses_us((surge, yaw))
    assert all(1100 <= pulse_us <= 1900 for pulse_us in pulses_us)
    got_surge, got_yaw = delivered(profile, (surge, yaw))
    assert got_surge * yaw == pytest.approx(got_yaw * surge, abs=1e-6)
    assert got_surge * surge + got_yaw * yaw >= 0
    if (got_surge, got_yaw) != pytest.approx((surge, yaw), abs=1e-6):
        assert abs(got_surge) <= abs(surge) + 1e-6
        assert max(abs(pulse_us - 1500) for pulse_us in pulses_us) == pytest.approx(400)


def test_a_vectored_frame_turns_without_slipping_sideways():
    profile = AUV.replace(thrusters=LAYOUTS["vectored"])
    mixer = Mixer(profile)
    pairs = zip(profile.thrusters, mixer.pulses_us((0.3, 0.7)), strict=True)
    sway_n = sum(thruster.effect[2] * mixer.curve.force_n(us) for thruster, us in pairs)
    assert sway_n == pytest.approx(0, abs=1e-6)


@given(st.floats(-30, 40))
def test_a_curve_that_dips_is_inverted_exactly(force_n):
    curve = ThrustLookup(
        ThrustCurve(
            pulse_us=(1100, 1150, 1500, 1560, 1700, 1750, 1850, 1900),
            force_n=(-29, -30, 0.2, -0.1, 20, 18, 40, 39),
        )
    )
    pulse_us = curve.pulse_us(force_n)
    assert curve.force_n(pulse_us) == pytest.approx(force_n, abs=1e-5)
    assert 1150 <= pulse_us <= 1850
    assert pulse_us == 1500 or abs(pulse_us - 1500) >= 25
    assert curve.force_n(0) == curve.force_n(1520) == 0


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"thrusters": []}, "surge and yaw separately"),
        ({"thrusters": [PORT, PORT | {"channel": 1}]}, "surge and yaw separately"),
        ({"thrusters": [PORT, STARBOARD | {"channel": 0}]}, "channel of its own"),
        ({"thrusters": [PORT, STARBOARD | {"trim_n": 1}]}, "only a vertical"),
        ({"thrusters": [PORT, STARBOARD, LIFT | {"trim_n": -90}]}, "at most 80 N"),
        ({"thrusters": [PORT, STARBOARD | {"channel": 8}]}, "channels 0 to 7"),
        ({"thrust_curve": {"neutral_us": 1490}}, "no other pulses"),
        ({"thrust_curve": {"force_n": [1]}}, "one for each"),
        ({"thrust_curve": {"pulse_us": [1900, 1100], "force_n": [1, -1]}}, "must rise"),
        ({"thrust_curve": {"pulse_us": [1100, 1900], "force_n": [1, -1]}}, "reversed = true"),
        ({"thrust_curve": {"pulse_us": [], "force_n": []}}, "positive force"),
    ],
)
def test_impossible_thrusters_are_refused(changes, words):
    with pytest.raises(ProfileError, match=words):
        load_profile("auv-arduino").replace(**changes)


@pytest.mark.parametrize(("robot", "kind"), [("auv", MaestroDevice), ("auv-arduino", BoardDevice)])
def test_trim_is_cut_at_stand_by_and_at_a_stop(robot, kind):
    device, clock = kind(), LockstepClock()
    profile = load_profile(robot).replace(thrusters=[PORT, STARBOARD, LIFT])
    drive = make_drive(profile, Wire(device, clock), clock)
    drive.link.connect()
    for cut in (drive.link.stop, lambda: drive.link.exchange(None, 0.05)):
        drive.link.exchange(drive.outputs((0, 0)), 0.05)
        assert device.outputs[:5] == [1500, 1500, 1500, 1500, 1385]
        cut()
        assert set(device.outputs) == {1500}


def test_motor_tests_move_one_motor_each_gently_the_way_they_say():
    profile = AUV.replace(thrusters=LAYOUTS["reversed, lopsided"])
    tests = make_drive(profile, None, None).motor_tests()
    assert [words for words, _ in tests] == [
        "the port thruster (channel 0) pushes the vehicle ahead",
        "the starboard thruster (channel 1) pushes the vehicle ahead",
        "the centre thruster (channel 4) pushes the vehicle up",
    ]
    offsets_us = [[round(us - 1500) for us in outputs] for _, outputs in tests]
    assert offsets_us == [[-54, 0, 0], [0, 54, 0], [0, 0, 54]]
