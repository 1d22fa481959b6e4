import numpy as np
import pytest
from scipy.integrate import solve_ivp

from pilotfish.controller.bodies.underwater.dynamics import Dynamics, Hull, top_speed_m_per_s
from pilotfish.controller.profile import ProfileError, load_profile

AUV = load_profile("auv")


def driven(profile, commands, step_s):
    hull, velocity, thrust = Hull(Dynamics.of(profile)), np.zeros(3), np.zeros(2)
    turned = sum(hull.advance(velocity, thrust, np.array(each), step_s) for each in commands)
    return np.append(velocity, turned)


def reference_vehicle(_, values, command):
    u, v, r, _, surge, yaw = values
    return [
        (120 * surge + 100 * v * r - 15 * u - 41 * u * abs(u)) / 80,
        (-80 * u * r - 25 * v - 80 * v * abs(v)) / 100,
        (20 * yaw - 4 * r - 6 * r * abs(r)) / 6,
        r,
        (command[0] - surge) / 0.15,
        (command[1] - yaw) / 0.15,
    ]


@pytest.mark.parametrize("seed", range(3))
def test_steps_of_a_tenth_of_a_second_follow_the_equations(seed):
    commands = np.random.default_rng(seed).uniform((-0.3, -1), (1, 1), (8, 2))
    exact = np.zeros(6)
    for command in commands:
        exact = solve_ivp(reference_vehicle, (0, 1), exact, args=(command,), rtol=1e-8).y[:, -1]
    assert driven(AUV, commands, 1.0) == pytest.approx(exact[:4], abs=0.01, rel=0.01)


def test_the_reference_vehicle_makes_three_knots():
    assert top_speed_m_per_s(AUV.vehicle) == pytest.approx(3 * 0.5144, abs=0.01)
    assert driven(AUV, [(1.0, 0.0)], 30)[0] == pytest.approx(top_speed_m_per_s(AUV.vehicle))


@pytest.mark.parametrize("robot", ["auv", "bluerov2"])
def test_the_holding_command_holds_its_speed(robot):
    profile = load_profile(robot)
    surge = Dynamics.of(profile).surge_to_hold(0.3)
    assert driven(profile, [(surge, 0.0)], 60)[0] == pytest.approx(0.3, abs=1e-3)


def test_a_weak_starboard_thruster_turns_the_vehicle_to_starboard():
    weak = AUV.replace(vehicle={"starboard_thrust": 0.6})
    assert driven(weak, [(0.3, 0.0)], 2)[2] > 0.1
    assert driven(weak, [(0.0, 0.5)], 0.5)[0] > 0.01


def test_in_depth_hold_yaw_is_a_rate_whatever_the_hull():
    rov = load_profile("bluerov2").replace(vehicle={"dead_zone": (0, 0)})
    for hull in ({}, {"yaw_drag": (3.7, 4.0)}, {"port_thrust": 0.6}):
        assert driven(rov.replace(vehicle=hull), [(0.3, 0.5)], 5)[2] == pytest.approx(0.63)


def test_commands_within_the_dead_zone_do_nothing():
    rov = load_profile("bluerov2").replace(vehicle={"dead_zone": (0.2, 0.2)})
    assert not driven(rov, [(0.09, -0.09)], 2).any()


@pytest.mark.parametrize("keys", [{"delay_s": (0.4, 0.2)}, {"surge_drag": (0, 0)}])
def test_impossible_dynamics_are_named(keys):
    with pytest.raises(ProfileError, match=next(iter(keys))):
        AUV.replace(vehicle=keys)
