"""Of several faults at once, a run's ending names the one that its user most needs to hear."""

import itertools

import pytest

from pilotfish.controller.faults import gravest
from pilotfish.controller.profile import BUILT_IN_ROBOTS, load_profile

RANKS = (
    ("leak",),
    ("kill_switch",),
    ("low_battery", "too_deep"),
    ("pilot_takeover",),
    ("kill_forgotten", "tether_lost", "camera_tilt", "input_hold", "ir_stuck", "undeclared"),
    ("settings_changed", "guardian_lost"),
    ("loop_late",),
    ("port_failed",),
    ("link_silent",),
    ("not_ready",),
    ("no_reading",),
    ("stale_reading",),
    ("camera_frozen", "ir_implausible", "obstacle"),
    ("overrun",),
)


@pytest.fixture(autouse=True)
def parts():
    for robot in BUILT_IN_ROBOTS:
        load_profile(robot)


def test_the_graver_of_any_two_is_named_whichever_came_first():
    for graver, lesser in itertools.combinations(RANKS, 2):
        for names in itertools.product(graver, lesser):
            faults = tuple((name, "") for name in names)
            assert gravest(faults) == gravest(faults[::-1]) == faults[0]
