"""Driving beside a joystick at rest. The emulated pilot-input failsafe is on throughout."""

import pytest

from pilotfish.firmware_bridge.ardusub.wire import NEUTRAL, Axes, Parser
from pilotfish.tools.emulators.devices.ardusub.autopilot import FORWARD, HEAVE, LATERAL, YAW, Button

from .rig import AHEAD, STILL, Dive, share_of_time_obeyed

OLD = (4, 1, 1)
ASTERN, ASTERN_US = Axes(x=-600), -120


def sharing(round_trip_s=0.002, version=(4, 5, 6)):
    return Dive(version, True, step_s=0.002, latency_s=round_trip_s / 2).under_way()


def test_the_share_of_our_thrust_does_not_depend_on_the_round_trip():
    results = [share_of_time_obeyed(trip_s / 2) for trip_s in (0.002, 0.04, 0.1)]
    assert all(share > 0.75 and faults == {} for share, faults in results), results


@pytest.mark.parametrize("lane", ["to_host", "to_device"])
def test_two_seconds_of_jitter_are_no_fight(lane):
    dive = sharing(0.04)
    for _ in range(10):
        getattr(dive.wire, lane).stall_until(dive.clock.now_s() + 0.18)
        assert dive.tick(AHEAD, 0.2) == {}
    assert dive.tick(AHEAD, 3) == {}


def test_before_4_5_there_is_no_override_and_a_short_round_trip_will_do():
    assert not sharing(version=OLD).sent_of("RC_CHANNELS_OVERRIDE")
    share, faults = share_of_time_obeyed(0.001, version=OLD)
    assert share > 0.9 and faults == {}


def test_before_4_5_a_fight_that_cannot_be_won_ends_the_run_and_keeps_the_joystick():
    dive = Dive(OLD, joystick=True, latency_s=0.02).submerge().connect()
    said = next(filter(None, (dive.tick(AHEAD) for _ in range(300))))["settings_changed"]
    assert "Upgrade to ArduSub 4.5" in said and "joystick" not in said


@pytest.mark.parametrize("round_trip_s", [0.002, 0.04])
@pytest.mark.parametrize("deafness", [None, "stalled", "lost"])
def test_a_stick_is_never_masked_even_if_we_cannot_see_it(round_trip_s, deafness):
    dive = sharing(round_trip_s)
    if deafness == "stalled":
        dive.wire.to_host.stall_until(dive.clock.now_s() + 5)
    dive.wire.to_host.drop_share = deafness == "lost"
    dive.station.sticks = ASTERN
    dive.tick(AHEAD, 0.2)
    forward_us = []
    dive.clock.add_stepper(lambda _: forward_us.append(dive.autopilot.offsets_us[0]))
    dive.tick(AHEAD, 1)
    assert forward_us.count(ASTERN_US) / len(forward_us) >= (0.7 if deafness else 1)


def test_heave_and_sway_stay_with_the_joystick():
    overrides = sharing().sent_of("RC_CHANNELS_OVERRIDE")
    others = {getattr(m, f"chan{n}_raw") for m in overrides for n in (1, 2, 3, 6, 7, 8)}
    assert others == {0xFFFF}


def test_the_pilot_input_failsafe_still_acts_when_we_fall_silent():
    dive = Dive(joystick=False).under_way()
    assert dive.sent_of("RC_CHANNELS_OVERRIDE")
    dive.idle(3.1)
    assert (dive.autopilot.armed, dive.device.command) == (False, STILL)


def stop(dive):
    assert dive.link.stop()


def guardians_stop(dive):
    dive.wire.write(dive.link.stop_bytes())


def takeover(dive):
    dive.station.press(Button.MANUAL)
    assert "pilot_takeover" in dive.tick(AHEAD, 0.6)


@pytest.mark.parametrize("leave", [stop, guardians_stop, takeover])
def test_every_way_out_releases_the_override(leave):
    dive = sharing()
    leave(dive)
    last = dive.sent_of("RC_CHANNELS_OVERRIDE")[-1]
    assert [getattr(last, f"chan{n + 1}_raw") for n in (HEAVE, YAW, FORWARD, LATERAL)] == [0] * 4
    assert dive.sticks_sent()[-1] == NEUTRAL
    dive.station.sticks = None
    dive.idle(0.5)
    assert dive.device.command == STILL


def test_an_old_vehicles_stop_holds_no_override():
    kinds = {m.get_type() for m in Parser().feed(sharing(version=OLD).link.stop_bytes())}
    assert kinds == {"MANUAL_CONTROL"}


@pytest.mark.parametrize("after_s", [0, 0.013, 0.026, 0.039])
@pytest.mark.parametrize("round_trip_s", [0.002, 0.04])
def test_input_hold_ends_the_run_and_keeps_none_of_our_thrust(round_trip_s, after_s):
    dive = sharing(round_trip_s)
    dive.link.wait_until(dive.clock.now_s() + after_s)
    dive.station.press(Button.INPUT_HOLD)
    assert "input_hold" in dive.tick(AHEAD, 0.6)
    assert dive.link.stop()
    dive.idle(1)
    assert dive.device.command == STILL


def test_before_4_5_an_input_hold_that_caught_our_thrust_is_named_and_is_no_stop():
    dive = sharing(version=OLD)
    dive.station.press(Button.INPUT_HOLD)
    assert "input_hold" in dive.tick(AHEAD, 1)
    assert dive.device.command[0] > 0.3
    assert not dive.link.stop()
    assert "input hold is on" in dive.link.stop_doubt()
