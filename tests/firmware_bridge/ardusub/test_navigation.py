"""What the vehicle senses is passed on in the sensors' terms, and only while it is true."""

import math

import pytest

from pilotfish.controller.sensors.navigation.sensors import NAVIGATION
from pilotfish.firmware_bridge.ardusub.navigation import Latest
from pilotfish.firmware_bridge.ardusub.wire import command_message

from .rig import FOUR_AXES, Dive


def sensing(reaches_host=True, **options):
    dive = Dive(robot=FOUR_AXES, **options)
    sonar = dive.device.sonar
    sonar.altitude_m, sonar.velocity_m_per_s, sonar.reaches_host = 1.5, (0.3, -0.1), reaches_host
    dive.connect().tick(None, 1)
    return dive


def test_every_navigation_sensor_gets_its_reading():
    dive = sensing()
    device = dive.device
    device.roll_rad, device.pitch_rad, device.heading_rad = 0.2, -0.3, 4.0
    device.yaw_rate_rad_per_s = 0.1
    dive.tick(None, 0.2)
    expected = {
        "depth_m": 2.0,
        "yaw_rate_rad_s": (0.1,),
        "heading_rad": (4.0 - math.tau,),
        "attitude_rad": (0.2, -0.3),
        "altitude_m": (1.5 * math.cos(0.2) * math.cos(0.3),),
        "velocity_m_per_s": (0.3, -0.1),
        "autopilot_climbs": (0.0,),
    }
    for sensor in NAVIGATION:
        assert dive.telemetry.reading_of(sensor.name) == pytest.approx(expected[sensor.name])


def test_a_vehicle_without_altimeter_or_dvl_reports_neither():
    dive = Dive(robot=FOUR_AXES).under_way()
    assert not {"altitude_m", "velocity_m_per_s"} & set(dive.telemetry.other)


def test_readings_go_when_the_link_does():
    dive = sensing()
    dive.wire.to_host.drop_share = 1
    dive.tick(None, 0.5)
    assert (dive.telemetry.depth_m, dive.telemetry.yaw_rate_rad_per_s) == (None, None)
    assert list(dive.telemetry.other) == ["autopilot_climbs"]
    dive.tick(None, 2.5)
    assert dive.telemetry.other == {}


def test_the_autopilots_repeats_do_not_prolong_a_lost_bottom_lock():
    dive = sensing()
    dive.device.sonar.altitude_m = dive.device.sonar.velocity_m_per_s = None
    dive.tick(None, 0.4)
    for _ in range(15):
        dive.tick(None)
        assert not {"altitude_m", "velocity_m_per_s"} & set(dive.telemetry.other)


def test_an_altimeter_that_only_the_autopilot_hears_is_used():
    assert sensing(reaches_host=False).telemetry.other["altitude_m"] == (1.5,)


@pytest.mark.parametrize("reaches_host", [True, False])
@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("altitude_m", 0.0),
        ("altitude_m", 0.03),
        ("altitude_m", 50.0),
        ("quality_percent", 1),
        ("quality_percent", 60),
        ("orientation", 0),
    ],
)
def test_a_range_that_cannot_be_believed_is_absent(reaches_host, name, value):
    dive = sensing(reaches_host)
    setattr(dive.device.sonar, name, value)
    dive.tick(None, 0.5)
    assert "altitude_m" not in dive.telemetry.other


@pytest.mark.parametrize(
    ("name", "value"), [("confidence_percent", 20), ("velocity_m_per_s", (math.nan, 0))]
)
def test_a_speed_that_cannot_be_believed_is_absent(name, value):
    dive = sensing()
    setattr(dive.device.sonar, name, value)
    dive.tick(None, 0.3)
    assert "velocity_m_per_s" not in dive.telemetry.other


def test_a_slow_sensor_is_given_its_own_periods():
    latest = Latest()
    for t_s in 0, 0.5, 1.0, 9.0:
        latest.take((1.0,), t_s)
    assert (latest.fresh(10.2), latest.fresh(10.3)) == ((1.0,), None)


def test_depth_is_new_on_every_tick_again_after_a_ground_station_slowed_it():
    dive, depths_m = sensing(joystick=False), set()
    dive.station.send(command_message(1, 511, 33, 1e6 / 4))
    dive.tick(None, 3)
    for step in range(10):
        dive.device.depth_m = 3 + step
        dive.tick(None)
        depths_m.add(dive.telemetry.depth_m)
    assert len(depths_m) == 10
