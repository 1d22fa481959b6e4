"""A wet vehicle never starts, although its firmware says so only every 20 s."""

import pytest

from pilotfish.firmware_bridge.errors import LinkError

from .rig import AHEAD, STILL, Dive


def assert_refused_as_wet(dive):
    with pytest.raises(LinkError, match=r"leak sensor is wet.*Surface and power down"):
        dive.connect(arm=True)
    assert not dive.orders_sent()
    assert not any(axes.x or axes.r for axes in dive.sticks_sent())


@pytest.mark.parametrize("version", [(4, 0, 2), (4, 5, 6), (4, 7, 0)])
@pytest.mark.parametrize("uptime_s", [1, 9, 19.9, 20.4, 20.7, 21, 31, 40.4, 40.8])
def test_whenever_the_run_begins(version, uptime_s):
    dive = Dive(version, step_s=0.05).fit_leak_sensor(is_wet=True)
    dive.idle(uptime_s)
    dive.wire.read(0)  # What it said before the port was opened is gone.
    assert_refused_as_wet(dive)


def test_a_text_lost_in_an_outage_is_waited_for_again():
    dive = Dive(step_s=0.05).fit_leak_sensor(is_wet=True)
    lane = dive.wire.to_host
    dive.clock.add_stepper(lambda now_s: setattr(lane, "drop_share", 18 < now_s < 22))
    assert_refused_as_wet(dive)
    assert dive.clock.now_s() > 40


def test_a_dry_vehicle_is_armed_after_one_whole_period_and_the_wait_is_shown():
    dive = Dive(step_s=0.05).fit_leak_sensor()
    armed_at_s = []
    dive.clock.add_stepper(lambda now_s: dive.autopilot.armed and armed_at_s.append(now_s))
    assert dive.under_way().checks["leak"].startswith("dry")
    assert 20.4 < armed_at_s[0] < 24
    assert len(dive.told) > 3 and all("s to go" in line for line in dive.told)


def test_a_submerged_vehicle_is_not_disarmed_by_its_failsafe_during_the_wait():
    dive = Dive(step_s=0.05).fit_leak_sensor().submerge().connect()
    assert dive.autopilot.armed and not dive.orders_sent()


@pytest.mark.parametrize(
    ("version", "has_sensor", "words"),
    [((4, 5, 6), False, "NO leak sensor"), ((4, 7, 0), True, "heartbeat reports no failsafe")],
)
def test_there_is_no_wait_where_it_could_tell_nothing(version, has_sensor, words):
    dive = Dive(version).fit_leak_sensor() if has_sensor else Dive(version)
    assert words in dive.connect().checks["leak"]
    assert dive.clock.now_s() < 4 and not dive.told


def test_a_sensor_that_the_firmware_ignores_is_refused():
    dive = Dive().fit_leak_sensor()
    dive.device.parameters["FS_LEAK_ENABLE"] = 0
    with pytest.raises(LinkError, match="FS_LEAK_ENABLE is 0"):
        dive.connect(arm=True)


def test_a_leak_under_way_cuts_thrust_for_good():
    dive = Dive(joystick=True, step_s=0.02).fit_leak_sensor().under_way()
    dive.device.leak = True
    assert "Leak Detected" in dive.tick(AHEAD, 0.6)["leak"]
    dive.device.leak = False
    assert "leak" in dive.tick(AHEAD, 25)
    assert dive.device.command == STILL
