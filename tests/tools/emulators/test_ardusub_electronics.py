"""The emulated autopilot between a world with four axes and the real link."""

from types import SimpleNamespace

import numpy as np
import pytest

from pilotfish.firmware_bridge.ardusub.wire import SURFTRAK
from pilotfish.tools.emulators.devices.ardusub.electronics import ArduSubElectronics
from pilotfish.tools.emulators.wire import Wire
from tests.firmware_bridge.ardusub.rig import ASLANT, FOUR_AXES, Dive


def in_world(depth_m):
    world = SimpleNamespace(
        velocity=np.array([[0, 0, 0.2]]),
        gauge_m=lambda: depth_m,
        pose=lambda: np.array([[0, 0, 0.5]]),
        altimeter_m=lambda: 1.2,
        dvl_m_per_s=lambda: (0.3, 0.1),
    )
    dive, electronics = Dive(robot=FOUR_AXES), ArduSubElectronics(FOUR_AXES)
    dive.device, dive.station = electronics.device, electronics.device.station
    dive.device.parameters["LEAK1_PIN"] = -1
    dive.wire = Wire(dive.device, dive.clock, 0.001)
    dive.clock.add_stepper(lambda now_s: electronics.command(world, now_s))
    return dive, world


def test_the_world_feeds_the_sensors_and_is_told_when_depth_is_held():
    dive, world = in_world(depth_m=3.0)
    dive.idle(0.1)
    assert world.holds_depth is False
    telemetry = dive.under_way().telemetry
    assert (world.holds_depth, telemetry.depth_m) == (True, 3.0)
    names = "yaw_rate_rad_s", "heading_rad", "altitude_m", "velocity_m_per_s"
    readings = [value for name in names for value in telemetry.other[name]]
    assert readings == pytest.approx([0.2, -0.5, 1.2, 0.3, 0.1])
    assert dive.device.command == pytest.approx(ASLANT, abs=0.02)


@pytest.mark.parametrize(("depth_m", "is_taken_back"), [(3.0, True), (0.1, False)])
def test_the_operator_keeps_out_of_a_run_that_began_at_the_surface(depth_m, is_taken_back):
    dive, world = in_world(depth_m)
    dive.under_way()
    world.gauge_m = lambda: 3.0
    dive.link.stop()
    dive.idle(4)
    assert world.holds_depth is is_taken_back


def test_surftrak_climbs_as_the_bottom_rises():
    dive, world = in_world(depth_m=3.0)
    dive.submerge(SURFTRAK).under_way()
    assert dive.device.command[3] == 0
    world.altimeter_m = lambda: 1.0
    dive.tick(ASLANT)
    assert dive.device.command[3] < -0.1
