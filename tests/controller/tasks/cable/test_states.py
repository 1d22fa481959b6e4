import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pilotfish.controller.bodies.underwater.dynamics import Dynamics, Hull
from pilotfish.controller.policy.policy import Policy
from pilotfish.controller.policy.spec import PolicySpec
from pilotfish.controller.profile import load_profile
from pilotfish.controller.state import Status, make_state
from pilotfish.controller.steering import Steering
from pilotfish.controller.tasks.cable.states import OBSERVER, PAPER, STATES
from tests.support import SAMPLES

AUV = load_profile("auv")
STILL = np.zeros(2, np.float32)
NOTHING = np.zeros(5, np.float32)
every_state = pytest.mark.parametrize("name", STATES)


def seen(theta=0.0, xg=0.0, yg=0.0, bend=0.0):
    return np.array([1, theta, xg, yg, bend], np.float32)


def after(name, measurements):
    state = make_state(name, AUV)
    for measurement in measurements:
        features = state.update(measurement, STILL)
    return dict(zip(state.input_names, features.tolist(), strict=True))


def random_measurements(seed, shape):
    rng = np.random.default_rng(seed)
    values = rng.uniform(-1, 1, (*shape, 5)) * (1, np.pi / 2, 1, 1, 1)
    values[..., 0] = rng.random(shape) < rng.random()
    return values.astype(np.float32)


def test_the_papers_state_is_three_values_and_their_rates():
    state = after(PAPER, [seen(0.1, 0.2, 0.3), seen(0.12, 0.19, 0.33)])
    per_rad = 6 / np.pi
    expected = [0.12 * per_rad, 0.57, 0.33, 0.2 * per_rad, -0.3, 0.3]
    assert list(state.values()) == pytest.approx(expected, abs=1e-4)


def test_the_angles_rate_is_smooth_across_the_wrap():
    state = after(PAPER, [seen(np.pi / 2 - 0.01), seen(-np.pi / 2 + 0.01)])
    assert state["theta_rate"] == pytest.approx(0.2 * 6 / np.pi, abs=1e-3)


def test_a_missed_frame_holds_the_values_and_spreads_the_change_over_the_gap():
    assert after(PAPER, [seen(xg=0.1), NOTHING])["xg"] == pytest.approx(0.3)
    assert after(PAPER, [seen(xg=0.1), NOTHING, seen(xg=0.2)])["xg_rate"] == pytest.approx(1.5)


@every_state
def test_the_first_sight_is_believed_and_has_no_rate(name):
    state = after(name, [NOTHING] * 3 + [seen(0.5, 0.8)])
    assert state["theta"] >= 0.499
    assert [value for key, value in state.items() if key in ("theta_rate", "xg_rate")] == (
        pytest.approx([0, 0] if name != OBSERVER else [], abs=1e-4)
    )
    assert state.get("theta_drift", 0) == pytest.approx(0, abs=1e-4)


@every_state
def test_a_mirror_negates_just_the_inputs_that_say_so(name):
    state = make_state(name, AUV, (2,))
    commands = np.array([[0.3, 0.2], [0.3, -0.2]], np.float32)
    for measurement in random_measurements(0, (20,)):
        both = np.array([measurement, measurement * (1, -1, -1, 1, -1)], np.float32)
        features, mirrored = state.update(both, commands)
    assert mirrored == pytest.approx(features * [1 - 2 * each.is_mirrored for each in state.inputs])


def test_the_observer_keeps_its_direction_past_a_quarter_turn():
    angles = np.arange(1.2, 1.8, 0.05)
    state = after(OBSERVER, [seen(angle - np.pi * (angle > np.pi / 2)) for angle in angles])
    assert state["theta"] == pytest.approx(1.85, abs=0.1)


@pytest.mark.parametrize("delay_s", [0.0, 0.1, 0.5, 2.0])
def test_the_observer_makes_up_for_any_delay(delay_s):
    state = make_state(OBSERVER, AUV.replace(vehicle={"delay_s": (delay_s, delay_s)}))
    for step in range(100):
        features = state.update(seen(xg=0.05 * (step / 10 - delay_s)), STILL)
    assert features[1:3] == pytest.approx((0.49, 0.05), abs=0.005)


def test_the_observer_counts_the_turns_that_it_commands_while_blind():
    state = make_state(OBSERVER, AUV)
    state.update(seen(), STILL)
    for _ in range(10):
        theta = state.update(NOTHING, np.array([0, 0.3], np.float32))[0]
    turned = Hull(Dynamics.of(AUV)).advance(np.zeros(3), np.zeros(2), np.array([0, 0.3]), 1.0)
    assert theta == pytest.approx(-turned, abs=1e-3)


@every_state
def test_it_waits_then_tracks_coasts_creeps_and_stops(name):
    steering = Steering(PolicySpec(AUV, name))
    statuses, commands = [], []
    for measurement in [NOTHING] * 80 + [seen()] * 10 + [NOTHING] * 60:
        commands.append(steering.step(measurement, lambda _: np.ones(2)).copy())
        statuses.append(int(steering.state.status))
    durations = (80, 10, 20, 30, 10)
    assert statuses == np.repeat(list(Status), durations).tolist()
    assert not np.any(commands[:80]) and not np.any(commands[-8:])
    assert np.all(np.array(commands[112:140]) <= (0.03, 0.25))


@every_state
@pytest.mark.parametrize("setpoint", [1.0, -1.0])
def test_no_network_can_go_much_faster_than_the_cruise(name, setpoint):
    steering, speeds = Steering(PolicySpec(AUV, name)), []
    hull, velocity, thrust = Hull(Dynamics.of(AUV)), np.zeros(3), np.zeros(2)
    for _ in range(100):
        hull.advance(
            velocity, thrust, steering.step(seen(), lambda _: np.array([setpoint, 0])), 0.1
        )
        speeds.append(abs(velocity[0]))
    assert max(speeds) < 0.33 and speeds[-1] == pytest.approx(0.3, abs=0.005)


def test_a_known_weak_thruster_is_cancelled():
    weak = AUV.replace(vehicle={"port_thrust": 0.6})
    steering = Steering(PolicySpec(weak, OBSERVER))
    hull, velocity, thrust = Hull(Dynamics.of(weak)), np.zeros(3), np.zeros(2)
    commands = (steering.step(seen(), lambda _: np.array([0.2, 0])) for _ in range(50))
    assert abs(sum(hull.advance(velocity, thrust, command, 0.1) for command in commands)) < 0.01


@every_state
@settings(max_examples=6)
@given(st.integers(0, 2**32), st.sampled_from(["auv", "bluerov2"]), st.sampled_from([1, 10, 200]))
def test_one_robot_is_steered_like_a_batch_whatever_it_sees(name, seed, robot, rate_hz):
    spec = PolicySpec(load_profile(robot).basic().replace(control={"rate_hz": rate_hz}), name)
    one, batch = Steering(spec), Steering(spec, (2, 3))
    for measurement in random_measurements(seed, (40, 2, 3)):
        features = batch.observe(measurement)
        # What comes with a missed frame must not matter.
        alone = one.observe(measurement[1, 2] * measurement[1, 2, 0])
        assert np.isfinite(features).all()
        assert alone == pytest.approx(features[1, 2], rel=1e-3, abs=1e-3)
        assert one.drive(alone[:2]) == pytest.approx(batch.drive(features[..., :2])[1, 2], abs=1e-3)


@pytest.mark.parametrize("sample", ["cable.pfp", "bluerov2.pfp"])
def test_the_default_policy_keeps_turning_toward_a_cable_far_to_either_side(sample):
    policy = Policy.load(SAMPLES / sample)
    offsets = np.array([-0.95, -0.6, -0.2, 0.2, 0.6, 0.95])
    steering = Steering(policy.spec, offsets.shape)
    measurement = np.array([seen(xg=xg) for xg in offsets])
    yaws = np.array([steering.step(measurement, policy.decide)[:, 1].copy() for _ in range(60)])
    assert (yaws * np.sign(offsets) > 0.02).all()
    assert yaws == pytest.approx(-yaws[:, ::-1], abs=0.01)
