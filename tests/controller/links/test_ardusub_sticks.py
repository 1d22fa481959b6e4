import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pilotfish.controller.links.ardusub.kind import LINK
from pilotfish.controller.links.ardusub.sticks import Sticks
from tests.firmware_bridge.ardusub.rig import BLUEROV2, FOUR_AXES

SHARES = st.floats(-1, 1)
STICKS = Sticks(BLUEROV2)


def test_the_built_in_profile_has_a_t200_and_a_full_command_is_a_full_stick():
    assert STICKS.full_surge_n == pytest.approx(BLUEROV2.vehicle.max_surge_n, rel=0.02)
    assert STICKS.offsets_us((1, -1)) == pytest.approx((200, -200), abs=2)


@given(SHARES, SHARES)
def test_the_vehicle_gets_what_was_asked_and_never_more_thrust(surge, yaw):
    got_surge, got_yaw = STICKS.command(*STICKS.offsets_us((surge, yaw)))
    assert got_surge == pytest.approx(surge, abs=0.012)
    assert abs(got_surge) <= abs(surge) + 1e-9
    assert got_yaw == pytest.approx(yaw, abs=0.005)


def test_a_full_force_is_given_for_each_axis():
    surge_n, yaw_nm = LINK.full_force(BLUEROV2)
    assert LINK.full_force(FOUR_AXES) == (surge_n, yaw_nm, surge_n, FOUR_AXES.hover.max_heave_n)


@given(SHARES, SHARES, SHARES)
def test_surge_sway_and_heave_come_out_together_and_within_the_sticks(surge, sway, heave):
    sticks = Sticks(FOUR_AXES)
    offsets_us = sticks.offsets_us((surge, 0, sway, heave))
    assert sticks.command(*offsets_us) == pytest.approx((surge, 0, sway, heave), abs=0.02)
    assert max(map(abs, offsets_us)) <= sticks.full_stick_us


def test_forces_beyond_the_sticks_keep_their_direction():
    sticks = Sticks(FOUR_AXES.replace(vehicle={"max_surge_n": 300}, hover={"max_sway_n": 300}))
    offsets_us = sticks.offsets_us((1, 0, -0.5, 0))
    surge, _, sway, _ = sticks.command(*offsets_us)
    assert max(map(abs, offsets_us)) == sticks.full_stick_us
    assert sway / surge == pytest.approx(-0.5, abs=0.1)


def test_a_gentle_command_clears_the_dead_zones_and_no_command_is_neutral():
    assert min(STICKS.offsets_us((0.02, 0.02))) > 28
    assert STICKS.offsets_us((0, 0.001)) == STICKS.offsets_us((math.nan, 1)) == (0, 0)


def test_the_profiles_gain_changes_no_force_but_bounds_it():
    def at_gain(gain):
        return Sticks(BLUEROV2.replace(ardusub={"gain": gain})).offsets_us((0.8, 0.8))

    assert at_gain(1.0) == at_gain(0.5)
    assert at_gain(0.25) == (100, 100)
