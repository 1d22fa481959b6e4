"""Sway and heave reach the vehicle as asked, and every rule of sharing holds on them too."""

import pytest

from pilotfish.firmware_bridge.ardusub.wire import NEUTRAL, SURFTRAK, Axes, command_message
from pilotfish.firmware_bridge.errors import LinkError
from pilotfish.tools.emulators.devices.ardusub.autopilot import Button

from .rig import AHEAD, ASLANT, BLUEROV2, FOUR_AXES, Dive

NEW, OLD = (4, 5, 6), (4, 1, 2)
STOPPED = (0, 0, 0, 0)
SINKING, SIDLING = (0, 0, 0, 0.6), (0, 0, 0.4, 0)
BOTH_WAYS = pytest.mark.parametrize("version", [NEW, OLD], ids=["override", "manual control"])


def hovering(version=NEW, parameters=(), **options):
    dive = Dive(version, robot=FOUR_AXES, **options)
    dive.device.parameters.update(parameters)
    return dive


@BOTH_WAYS
@pytest.mark.parametrize(
    "command", [(*ASLANT[:3], 0.5), (0.9, 0, 0.04, 0), (0.03, 0, -0.8, -0.5), (-0.3, -0.3, 0.3, 0)]
)
def test_the_vehicle_does_what_was_asked_on_each_axis(version, command):
    dive = hovering(version).under_way()
    assert dive.tick(command, 1) == {}
    assert dive.device.command == pytest.approx(command, abs=0.025)


@pytest.mark.parametrize(
    "parameters",
    [{}, {"RC4_DZ": 10, "THR_DZ": 40}, {"PILOT_SPEED_UP": 100, "PILOT_SPEED_DN": 60, "RC3_DZ": 0}],
)
@pytest.mark.parametrize("share", [0.03, -0.03, 0.2, -0.2])
def test_small_rates_come_true_by_the_vehicles_own_parameters(parameters, share):
    dive = hovering(parameters=parameters).under_way()
    dive.tick((0, share, 0, share), 0.3)
    assert dive.device.command == pytest.approx((0, share, 0, share), abs=0.01)


@BOTH_WAYS
def test_two_axes_turn_as_gently_as_asked_and_leave_the_others_to_a_joystick(version):
    dive = Dive(version).under_way()
    dive.tick((0, 0.02), 0.3)
    assert dive.device.command == pytest.approx((0, 0.02), abs=0.006)
    shared = Dive(version, joystick=True).under_way()
    shared.sent.clear()
    shared.tick(AHEAD, 0.3)
    assert {(axes.y, axes.z) for axes in shared.sticks_sent()} == {(0, 500)}
    others = {(m.chan3_raw, m.chan6_raw) for m in shared.sent_of("RC_CHANNELS_OVERRIDE")}
    assert others == ({(0xFFFF, 0xFFFF)} if version == NEW else set())


def test_the_dead_zones_follow_the_pilots_gain():
    dive = hovering(joystick=True).under_way()
    dive.station.press(Button.GAIN_UP)
    dive.tick(ASLANT, 1)
    dive.station.sticks = None
    assert dive.tick((0, 0.05, 0, 0.05), 1) == {}
    assert dive.autopilot.gain == 0.75
    assert dive.device.command == pytest.approx((0, 0.05, 0, 0.05), abs=0.01)


def test_on_4_1_a_climb_too_slow_for_it_becomes_the_nearest_that_it_has():
    dive = hovering(OLD, {"JS_THR_GAIN": 2}).under_way()
    for asked, got in (0.1, 0), (0.2, 0.3), (-0.2, -0.3), (0.6, 0.6):
        assert dive.tick((0, 0, 0, asked), 1) == {}
        assert dive.device.command[3] == pytest.approx(got, abs=0.025)


def test_a_climb_rate_that_the_vehicle_does_not_tell_is_guessed_on_the_slow_side():
    dive = hovering()
    dive.autopilot.parameters = dict(dive.device.parameters)
    del dive.device.parameters["PILOT_SPEED_UP"]
    dive.under_way().tick(SINKING, 0.3)
    assert 0 < dive.device.command[3] < SINKING[3]


@pytest.mark.parametrize(
    ("version", "parameters", "words"),
    [((4, 0, 2), {}, "need a climb rate"), (NEW, {"RC3_REVERSED": 1}, "RC3_REVERSED is 1")],
)
def test_a_vehicle_that_would_heave_otherwise_is_refused_only_four_axes(version, parameters, words):
    dive = hovering(version, parameters)
    with pytest.raises(LinkError, match=words):
        dive.connect(arm=True)
    assert not dive.orders_sent()
    dive.profile = BLUEROV2
    assert dive.under_way().autopilot.armed


@BOTH_WAYS
@pytest.mark.parametrize("command", [SINKING, SIDLING])
def test_a_resting_joystick_is_shared_with_and_a_stop_ends_every_axis(version, command):
    dive = hovering(version, joystick=True, step_s=0.002).under_way()
    obeyed = []
    dive.clock.add_stepper(lambda _: obeyed.append(max(dive.device.command) > 0.3))
    assert dive.tick(command, 3) == {}
    assert sum(obeyed) > 0.8 * len(obeyed)
    assert dive.link.stop()
    assert dive.device.command == STOPPED


@BOTH_WAYS
@pytest.mark.parametrize("is_forwarded", [True, False])
@pytest.mark.parametrize("sticks", [Axes(y=-300), Axes(z=800)])
def test_the_sideways_and_vertical_sticks_take_over(version, is_forwarded, sticks):
    dive = hovering(version, joystick=False)
    dive.device.forwards_sticks = is_forwarded
    dive.under_way().station.sticks = sticks
    assert "pilot_takeover" in dive.tick(SINKING, 0.4)
    assert dive.link.stop()
    assert dive.ends_with_one_neutral()
    assert min(dive.device.command) < 0 == max(dive.device.command)


@BOTH_WAYS
def test_a_descent_that_goes_on_for_lost_commands_is_noticed_and_doubted(version):
    dive = hovering(version).under_way()
    dive.tick(SINKING, 0.5)
    dive.wire.to_device.drop_share = 1
    assert "link_garbled" in dive.tick((0, 0, 0, -0.6), 1.9)
    assert not dive.link.stop()
    assert dive.link.stop_doubt()


def test_the_guardians_bytes_end_a_descent():
    dive = hovering().under_way()
    dive.tick(SINKING)
    dive.wire.write(dive.link.stop_bytes())
    dive.idle(0.1)
    assert dive.device.command == STOPPED


def test_a_resting_joystick_that_is_not_forwarded_is_found():
    dive = hovering(joystick=True)
    dive.device.forwards_sticks = False
    assert "Switch the joystick off" in dive.connect(arm=True).tick(None, 1)["not_ready"]


@pytest.mark.parametrize("is_forwarded", [True, False])
def test_a_shadow_sees_all_four_sticks(is_forwarded):
    dive = hovering(parameters={"JS_THR_GAIN": 0.8}, joystick=True).submerge()
    dive.device.forwards_sticks = is_forwarded
    dive.station.sticks = Axes(x=500, y=-200, z=250, r=300)
    dive.connect(shadow=True).tick(None, 1)
    assert dive.telemetry.pilot_command == pytest.approx(dive.device.command, abs=0.015)
    assert min(map(abs, dive.device.command)) > 0.1


def test_each_motor_test_moves_one_axis_the_way_that_it_says():
    dive, moved = hovering().under_way(), []
    for seen, outputs in dive.drive.motor_tests():
        dive.link.exchange(outputs, 0.1)
        dive.idle(0.1)
        moved.append(
            (seen.split()[-1], [(share > 0) - (share < 0) for share in dive.device.command])
        )
    assert moved == [
        ("ahead", [1, 0, 0, 0]),
        ("starboard", [0, 1, 0, 0]),
        ("starboard", [0, 0, 1, 0]),
        ("down", [0, 0, 0, 1]),
    ]


@pytest.mark.parametrize("is_armed", [True, False])
def test_surftrak_is_driven_with_neutral_heave_and_never_left(is_armed):
    dive = hovering().submerge(SURFTRAK)
    dive.autopilot.armed = is_armed
    dive.under_way()
    assert (dive.autopilot.mode, dive.orders_sent()) == (SURFTRAK, [] if is_armed else [400])
    assert {axes.z for axes in dive.sticks_sent()} == {NEUTRAL.z}
    assert dive.device.command == pytest.approx((*ASLANT[:3], 0), abs=0.02)
    assert dive.telemetry.other["autopilot_climbs"] == (1.0,)


@pytest.mark.parametrize(("before", "after"), [(2, SURFTRAK), (SURFTRAK, 2)])
def test_a_change_between_depth_hold_and_surftrak_is_a_takeover(before, after):
    dive = hovering(joystick=True).submerge(before).under_way()
    dive.station.send(command_message(1, 176, 1, after))
    assert list(dive.tick(ASLANT, 0.2)) == ["pilot_takeover"]
    assert dive.ends_with_one_neutral()
