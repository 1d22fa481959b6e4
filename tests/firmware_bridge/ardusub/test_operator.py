"""The human wins."""

import pytest

from pilotfish.firmware_bridge.ardusub.wire import Axes, command_message
from pilotfish.firmware_bridge.errors import LinkError
from pilotfish.tools.emulators.devices.ardusub.autopilot import Button
from pilotfish.tools.emulators.devices.ardusub.station import AT_REST

from .rig import AHEAD, STILL, Dive

ASTERN = Axes(x=-600)


@pytest.mark.parametrize("sticks", [ASTERN, Axes(y=100), Axes(z=450), Axes(r=-100)])
def test_any_stick_gets_one_neutral_and_then_silence_for_good(sticks):
    dive = Dive(joystick=True).under_way()
    dive.station.sticks = sticks
    dive.tick(AHEAD)
    assert dive.ends_with_one_neutral()
    dive.sent.clear()
    dive.station.sticks = AT_REST
    assert list(dive.tick(AHEAD, 2)) == ["pilot_takeover"]
    assert dive.link.stop()
    dive.link.connect()
    assert (dive.sent, dive.link.stop_bytes(), dive.link.handover()) == ([], b"", None)
    assert dive.autopilot.armed


@pytest.mark.parametrize("order", [(176, 1, 19), (176, 1, 16), (400, 0)])
@pytest.mark.parametrize("joystick", [True, False])
def test_report_it_drove_on_so_a_mode_change_or_disarm_gets_neutral_first(order, joystick):
    dive = Dive(joystick=joystick).under_way()
    dive.station.send(command_message(1, *order))
    assert "the vehicle is now" in dive.tick(AHEAD, 1.2)["pilot_takeover"]
    assert dive.link.stop()
    assert dive.ends_with_one_neutral()
    assert dive.device.command == STILL
    dive.submerge()
    assert "pilot_takeover" in dive.tick(AHEAD, 1.2)
    assert dive.ends_with_one_neutral()


def test_the_one_neutral_does_not_press_a_held_button_again():
    dive = Dive(joystick=True).under_way()
    presses, disarm = [], dive.autopilot.disarm
    dive.autopilot.disarm = lambda: presses.append(disarm())
    dive.station.press(Button.DISARM, hold_s=1.5)
    assert "pilot_takeover" in dive.tick(AHEAD, 1.2)
    assert dive.link.stop()
    assert len(presses) == 1, "on an arm toggle, a second press would arm it"
    assert dive.ends_with_one_neutral()


def test_the_one_neutral_is_repeated_only_if_the_echo_shows_that_it_was_lost():
    dive = Dive(joystick=False).under_way()
    dive.wire.to_device.drop_share = 1
    dive.station.send(command_message(1, 176, 1, 19))
    assert "pilot_takeover" in dive.tick(AHEAD, 0.2)
    dive.wire.to_device.drop_share = 0
    assert dive.device.command != STILL
    assert dive.link.stop()
    assert dive.device.command == STILL


def test_an_operator_whose_sticks_are_not_forwarded_still_wins():
    dive = Dive(joystick=False)
    dive.device.forwards_sticks = False
    dive.under_way().station.sticks = ASTERN
    assert "RC channels" in dive.tick(AHEAD, 0.3)["pilot_takeover"]
    assert dive.link.stop()
    assert dive.ends_with_one_neutral()


def test_a_resting_joystick_that_is_not_forwarded_is_found_before_any_thrust():
    dive = Dive(joystick=True)
    dive.device.forwards_sticks = False
    assert "Switch the joystick off" in dive.connect(arm=True).tick(None, 1)["not_ready"]
    dive.station.sticks = None
    assert dive.tick(None, 1.3) == {}


def test_our_own_late_echo_is_not_taken_for_an_operator():
    dive = Dive().under_way()
    dive.wire.to_host.stall_until(dive.clock.now_s() + 0.6)
    for step in range(20):
        assert dive.tick((0.9 - 0.04 * step, 0.05 * step - 0.5)) == {}


def test_while_the_operator_positions_the_vehicle_we_keep_quiet():
    dive = Dive(joystick=True).submerge()
    dive.station.sticks = ASTERN
    assert "Let go" in dive.connect().tick(AHEAD, 2)["not_ready"]
    assert (dive.sticks_sent(), dive.link.stop_bytes()) == ([], b"")
    dive.station.sticks = AT_REST
    assert dive.tick(None, 1.2) == {}


def test_nothing_is_armed_under_an_operator_who_is_steering():
    dive = Dive(joystick=True)
    dive.station.sticks = ASTERN
    with pytest.raises(LinkError, match="pilot is steering"):
        dive.connect(arm=True)
    assert not dive.orders_sent()


def test_a_disarm_between_our_arming_and_the_first_thrust_is_a_takeover():
    dive = Dive(joystick=True).connect(arm=True)
    dive.station.press(Button.DISARM)
    assert "pilot_takeover" in dive.tick(None, 1.3)


@pytest.mark.parametrize("forwarded", [True, False])
def test_a_shadow_only_watches_the_operator(forwarded):
    dive = Dive(joystick=True).submerge()
    dive.device.forwards_sticks = forwarded
    dive.station.sticks = Axes(x=500, r=-500)
    assert dive.connect(arm=True, shadow=True).tick(AHEAD, 1) == {}
    assert dive.telemetry.pilot_command == pytest.approx(dive.device.command, abs=0.04)
    assert dive.link.stop()
    assert (dive.sticks_sent(), dive.orders_sent(), dive.link.stop_bytes()) == ([], [], b"")


def test_a_cut_tether_ends_our_stream_so_that_the_vehicles_failsafe_acts():
    dive = Dive(joystick=True).under_way()
    dive.station.connected = False
    assert "tether_lost" in dive.tick(AHEAD, 2.8)
    assert dive.device.command == STILL
    assert dive.link.handover() is None
    dive.tick(None, 3)
    assert not dive.autopilot.armed


def test_an_untethered_vehicle_drives_on_alone_and_is_not_held_down_afterwards():
    dive = Dive(joystick=True, tethered=False).under_way()
    dive.station.connected = False
    assert dive.tick(AHEAD, 4) == {}
    assert dive.link.handover() is None
