"""With a hand-back button a takeover is a pause, which only a new press ends."""

import pytest

from pilotfish.firmware_bridge.ardusub.wire import MANUAL, SURFTRAK, Axes, command_message
from pilotfish.firmware_bridge.errors import LinkError
from pilotfish.tools.emulators.devices.ardusub.autopilot import Button
from pilotfish.tools.emulators.devices.ardusub.station import AT_REST

from .rig import ASLANT, FOUR_AXES, Dive

ASTERN = Axes(x=-600)


def with_button(version=(4, 5, 6), joystick=True, button=Button.HAND_BACK):
    return Dive(version, joystick, robot=FOUR_AXES, hand_back_button=int(button))


def paused(version=(4, 5, 6), **options):
    dive = with_button(version).under_way(**options)
    dive.station.sticks = ASTERN
    assert list(dive.tick(ASLANT, 0.2)) == ["paused"]
    assert dive.ends_with_one_neutral()
    dive.station.sticks = AT_REST
    dive.sent.clear()
    return dive


def press(dive, button=Button.HAND_BACK):
    dive.station.press(button)
    return dive.tick(ASLANT, 2)


def choose(dive, mode):
    dive.station.send(command_message(1, 176, 1, mode))
    return dive.tick(ASLANT, 0.2)


@pytest.mark.parametrize("version", [(4, 5, 6), (4, 1, 2)])
def test_it_is_silent_until_the_press_and_then_drives_and_yields_again(version):
    dive = paused(version)
    assert "press button 0" in dive.tick(ASLANT, 5)["paused"]
    assert (dive.link.stop_bytes(), dive.link.handover()) == (b"", None)
    assert dive.link.stop()
    dive.link.connect()
    assert list(press(dive, Button.LIGHTS)) == ["paused"]
    assert dive.sticks_sent() == []
    assert press(dive) == {}
    assert dive.sticks_sent()[-1].x > 0
    assert dive.link.stop_bytes()
    dive.station.sticks = ASTERN
    dive.tick(ASLANT, 0.2)
    dive.station.sticks = AT_REST
    assert list(dive.tick(ASLANT, 3)) == ["paused"]
    assert dive.ends_with_one_neutral()


def test_a_press_just_after_letting_go_counts_once_the_sticks_have_rested():
    dive = paused()
    dive.station.press(Button.HAND_BACK)
    assert "paused" in dive.tick(ASLANT, 0.7)
    assert dive.tick(ASLANT, 0.7) == {}


def test_a_button_held_since_before_does_not_count():
    dive = with_button().under_way()
    dive.station.press(Button.HAND_BACK, hold_s=3)
    dive.tick(ASLANT, 0.3)
    dive.station.sticks = ASTERN
    dive.tick(ASLANT, 0.3)
    dive.station.sticks = AT_REST
    assert list(dive.tick(ASLANT, 5)) == ["paused"]


def test_a_press_with_a_stick_off_centre_is_spent():
    dive = paused()
    dive.station.sticks = ASTERN
    dive.station.press(Button.HAND_BACK)
    dive.tick(ASLANT, 0.3)
    dive.station.sticks = AT_REST
    assert "off centre" in dive.tick(ASLANT, 3)["paused"]
    assert press(dive) == {}


@pytest.mark.parametrize("is_stall", [True, False])
def test_a_press_made_in_an_outage_does_not_count(is_stall):
    dive = paused()
    dive.tick(ASLANT, 1.5)
    if is_stall:
        dive.wire.to_host.stall_until(dive.clock.now_s() + 1)
    else:
        dive.wire.to_host.drop_share = 1
    dive.tick(ASLANT, 0.3)
    dive.station.press(Button.HAND_BACK, hold_s=0.2 if is_stall else 2)
    dive.tick(ASLANT, 0.7)
    dive.wire.to_host.drop_share = 0
    dive.link.connect()
    assert list(dive.tick(ASLANT, 4)) == ["paused"]


def test_a_mode_change_pauses_and_it_resumes_in_whichever_mode_may_be_driven():
    dive = with_button().under_way()
    assert list(choose(dive, MANUAL)) == ["paused"]
    assert "Choose depth hold" in press(dive)["paused"]
    choose(dive, SURFTRAK)
    assert list(dive.tick(ASLANT, 2)) == ["paused"]
    assert press(dive) == {}
    assert dive.sticks_sent()[-1].z == 500


def test_a_dive_does_not_resume_in_surftrak_nor_disarm_under_the_operator():
    dive = paused(is_dive=True)
    choose(dive, SURFTRAK)
    assert "surftrak" in press(dive)["paused"]
    dive.link.let_surface()
    assert dive.autopilot.armed


def test_the_operator_may_tilt_the_camera_but_must_tilt_it_back():
    dive = paused()
    tilt, dive.device.tilt = dive.device.tilt, 0.5
    assert list(dive.tick(ASLANT, 1)) == ["paused"]
    assert "Tilt the camera" in press(dive)["paused"]
    dive.device.tilt = tilt
    dive.tick(ASLANT, 1)
    assert press(dive) == {}


@pytest.mark.parametrize(
    ("event", "fault"),
    [
        (lambda dive: dive.station.press(Button.DISARM), "pilot_takeover"),
        (lambda dive: dive.device.reboot(dive.clock.now_s()), "rebooted"),
        (lambda dive: setattr(dive.station, "connected", False), "tether_lost"),
        (lambda dive: dive.station.press(Button.INPUT_HOLD), "input_hold"),
        (lambda dive: setattr(dive.station, "sticks", None), "failsafe"),
    ],
)
def test_what_ends_a_run_ends_a_pause_for_good(event, fault):
    dive = paused()
    dive.device.parameters["FS_GCS_ENABLE"] = 0
    event(dive)
    assert list(dive.tick(ASLANT, 4.5)) == [fault]
    dive.submerge()
    dive.station.connected, dive.station.sticks = True, AT_REST
    dive.tick(ASLANT, 2)
    assert list(press(dive)) == [fault]
    assert dive.sticks_sent() == []


def test_a_leak_is_reported_in_a_pause_and_bars_the_way_back():
    dive = paused().fit_leak_sensor(is_wet=True)
    dive.tick(ASLANT, 20)
    assert set(press(dive)) == {"leak", "paused"}


def test_a_disarm_while_driving_is_no_pause():
    dive = with_button().under_way()
    dive.station.press(Button.DISARM)
    assert list(dive.tick(ASLANT, 1.3)) == ["pilot_takeover"]


@pytest.mark.parametrize(
    ("button", "words"), [(Button.DISARM, "Set BTN4_FUNCTION to 0"), (20, "may lack that button")]
)
def test_a_button_that_does_something_else_is_refused(button, words):
    with pytest.raises(LinkError, match=words):
        with_button(button=button).connect()


def test_a_joystick_that_is_not_heard_is_named():
    assert "CANNOT" not in with_button().connect().checks["hand-back"]
    dive = with_button(joystick=False).under_way()
    assert "CANNOT" in dive.checks["hand-back"]
    assert "No joystick is heard" in choose(dive, MANUAL)["paused"]
    assert dive.link.handover() is None
