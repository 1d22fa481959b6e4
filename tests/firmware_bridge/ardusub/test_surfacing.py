"""However a dive ends, nothing holds the vehicle down."""

import pytest

from pilotfish.firmware_bridge.ardusub.wire import SURFTRAK, Axes
from pilotfish.firmware_bridge.errors import LinkError

from .rig import ASLANT, FOUR_AXES, Dive

ANY_STATION = pytest.mark.parametrize("joystick", [None, False, True])


@ANY_STATION
def test_it_is_disarmed_at_the_end_and_has_no_keeper(joystick):
    dive = Dive(joystick=joystick, robot=FOUR_AXES).under_way(is_dive=True)
    assert dive.link.handover() is None
    assert dive.link.stop()
    assert "floats up" in dive.link.let_surface()
    assert not dive.autopilot.armed


@ANY_STATION
def test_it_is_disarmed_after_a_kill(joystick):
    dive = Dive(joystick=joystick, robot=FOUR_AXES).under_way(is_dive=True)
    dive.wire.write(dive.link.stop_bytes())
    dive.idle(3.2)
    assert not dive.autopilot.armed


def test_it_is_disarmed_when_the_tether_is_cut():
    dive = Dive(joystick=False, robot=FOUR_AXES).under_way(is_dive=True)
    dive.station.connected = False
    assert "tether_lost" in dive.tick(ASLANT, 2.8)
    assert "floats up" in dive.link.let_surface()


def test_an_operator_who_took_it_keeps_it():
    dive = Dive(joystick=True, robot=FOUR_AXES).under_way(is_dive=True)
    dive.station.sticks = Axes(z=900)
    dive.tick(ASLANT)
    dive.station.sticks = Axes()
    dive.tick(None, 2)
    assert "bring it up with the joystick" in dive.link.let_surface()
    assert (dive.link.stop_bytes(), dive.autopilot.armed) == (b"", True)


@pytest.mark.parametrize(("joystick", "station_failsafe"), [(None, 3), (False, 2)])
def test_it_needs_a_failsafe_that_will_act(joystick, station_failsafe):
    dive = Dive(joystick=joystick, robot=FOUR_AXES)
    dive.device.parameters |= {"FS_PILOT_INPUT": 1, "FS_GCS_ENABLE": station_failsafe}
    with pytest.raises(LinkError, match="Set FS_PILOT_INPUT to 2"):
        dive.connect(arm=True, is_dive=True)
    assert not dive.orders_sent()


def test_with_no_ground_station_that_stations_failsafe_will_do():
    dive = Dive(robot=FOUR_AXES)
    dive.device.parameters["FS_PILOT_INPUT"] = 1
    dive.under_way(is_dive=True).idle(3)
    assert not dive.autopilot.armed


def test_it_is_refused_in_surftrak_and_the_vehicle_left_as_it_was():
    dive = Dive(joystick=True, robot=FOUR_AXES).submerge(SURFTRAK)
    with pytest.raises(LinkError, match="choose depth hold"):
        dive.connect(arm=True, is_dive=True)
    dive.link.stop()
    dive.link.let_surface()
    assert (dive.orders_sent(), dive.sticks_sent()) == ([], [])


def test_it_does_not_start_in_a_surftrak_chosen_later():
    dive = Dive(joystick=True, robot=FOUR_AXES).connect(is_dive=True).submerge(SURFTRAK)
    assert "surftrak" in dive.tick(ASLANT, 1.2)["not_ready"]
