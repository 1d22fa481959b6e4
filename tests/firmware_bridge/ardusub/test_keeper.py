"""The keeper holds depth only for an operator who can come, and never on a vehicle in trouble."""

import pytest

from pilotfish.controller.links.ardusub.drive import link_settings
from pilotfish.firmware_bridge.ardusub.channel import Channel
from pilotfish.firmware_bridge.ardusub.keeper import hold_for_pilot
from pilotfish.firmware_bridge.ardusub.wire import NEUTRAL, command_message
from pilotfish.firmware_bridge.errors import LinkError
from pilotfish.tools.emulators.devices.ardusub.station import AT_REST

from .rig import Dive

EVENT_S, HOLD_S = 24, 30
"""The event comes after the 20 s in which a fresh autopilot tells of no leak."""


def keep(event):
    """Returns the dive, and how long the keeper stayed after the event."""
    dive = Dive(joystick=False, step_s=0.02, hold_for_pilot_s=HOLD_S).submerge().fit_leak_sensor()
    dive.device.parameters["FS_PILOT_INPUT"] = 1  # By itself, it would never disarm.
    dive.claimed, events = False, [event]
    dive.clock.add_stepper(lambda now_s: now_s > EVENT_S and events and events.pop()(dive))
    settings = link_settings(dive.profile.replace(safety={"min_battery_v": 13}))
    dive.station.send(command_message(1, 511, 65, 5e4))
    hold_for_pilot(Channel(dive.wire, dive.clock, settings), lambda: dive.claimed)
    assert set(dive.sticks_sent()) == {NEUTRAL}
    return dive, dive.clock.now_s() - EVENT_S


def test_only_a_vehicle_under_way_whose_operator_has_no_joystick_needs_a_keeper():
    assert Dive(joystick=True).under_way().link.handover() is None
    assert Dive(joystick=None).under_way().link.handover() is None
    assert Dive(joystick=False).connect(arm=True).link.handover() is None
    assert "ARMED" in Dive(joystick=False).under_way().link.handover().note


def plug_in_unforwarded_joystick(dive):
    dive.device.forwards_sticks, dive.station.sticks = False, AT_REST


@pytest.mark.parametrize(
    ("event", "ends_within_s"),
    [
        (lambda dive: setattr(dive.station, "sticks", AT_REST), 0.1),
        (plug_in_unforwarded_joystick, 0.3),
        (lambda dive: dive.station.send(command_message(1, 176, 1, 19)), 0.1),
        (lambda dive: dive.station.send(command_message(1, 176, 1, 21)), 0.1),
        (lambda dive: setattr(dive.station, "connected", False), 2.7),
        (lambda dive: setattr(dive.wire.to_host, "drop_share", 1), 2.7),
        (lambda dive: setattr(dive, "claimed", True), 0.2),
    ],
)
def test_it_leaves_the_vehicle_armed_to_whoever_comes(event, ends_within_s):
    dive, stayed_s = keep(event)
    assert 0 < stayed_s < ends_within_s
    assert dive.autopilot.armed


@pytest.mark.parametrize(
    ("name", "value"), [("leak", True), ("battery_v", 12.0), ("depth_m", 11.0)]
)
def test_it_lets_a_vehicle_in_trouble_float(name, value):
    dive, stayed_s = keep(lambda dive: setattr(dive.device, name, value))
    assert 0 < stayed_s < 3
    assert not dive.autopilot.armed


def test_it_lets_a_vehicle_that_nobody_came_for_float():
    dive, stayed_s = keep(lambda dive: None)
    assert stayed_s > HOLD_S - EVENT_S
    assert not dive.autopilot.armed


def test_an_untethered_vehicle_needs_a_failsafe_that_brings_it_up():
    dive = Dive(tethered=False)
    dive.device.parameters |= {"FS_PILOT_INPUT": 1, "FS_GCS_ENABLE": 3}
    with pytest.raises(LinkError, match="Set FS_PILOT_INPUT to 2"):
        dive.connect(arm=True)
