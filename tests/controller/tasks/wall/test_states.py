import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from pilotfish.controller import Pilot, Policy
from pilotfish.controller.policy.spec import PolicySpec
from pilotfish.controller.profile import load_profile
from pilotfish.controller.state import Status, make_state
from pilotfish.controller.steering import Steering
from pilotfish.controller.tasks.wall.states import LADDER, PAPER, RANKS, STATES
from pilotfish.controller.tasks.wall.states.search import Mode
from pilotfish.controller.tasks.wall.states.survey import SAMPLES as SURVEY_SAMPLES
from pilotfish.controller.tasks.wall.states.survey import read_survey
from pilotfish.tools.tasks.wall.world.world import make_world
from tests.support import SAMPLES

EPUCK = load_profile("epuck")
POLICY = Policy.load(SAMPLES / "wall.pfp")
TURNING = np.float32([-1, 1])


@pytest.fixture(scope="module")
def drive():
    """Readings (steps, robots, sensors) and the commands before them, along real tracks."""
    world, steering = make_world(EPUCK, "course", 3, (4,)), Steering(POLICY.spec, (4,))
    readings, commands = [], []
    for _ in range(120):
        readings.append(world.measure().copy())
        commands.append(steering.command.copy())
        world.step(steering.step(readings[-1], POLICY.decide))
    return np.array(readings, np.float64), np.array(commands)


def features_of(name, readings, commands, profile=EPUCK):
    state = make_state(name, profile, readings.shape[1:-1])
    steps = zip(readings.astype(state.reading_type), commands, strict=True)
    return np.array([state.update(*step).copy() for step in steps])


@pytest.mark.parametrize("name", [LADDER, RANKS])
@settings(max_examples=6)
@given(st.integers(0, 2**32), st.sampled_from([1e-300, 1e-9, 1.0, 1e300]))
def test_no_increasing_transform_changes_the_state(drive, name, seed, scale):
    readings, commands = (values[:, 0] for values in drive)
    table = (np.random.default_rng(seed).lognormal(0, 3, 4096).cumsum() - 1e5) * scale / 1e3
    transformed = features_of(name, table[readings.astype(int)], commands)
    assert np.array_equal(transformed, features_of(name, readings, commands))
    assert transformed.std(0).max() > 0.2


def test_the_papers_state_survives_an_affine_transform_but_not_a_square(drive):
    readings, commands = (values[:, 1] for values in drive)
    plain = features_of(PAPER, readings, commands)
    assert np.allclose(features_of(PAPER, 10 * readings - 5, commands), plain, atol=1e-5)
    assert not np.allclose(features_of(PAPER, readings**2, commands), plain, atol=1e-2)


def test_the_papers_distances_are_those_of_the_integral():
    window = np.random.default_rng(0).normal(100 + np.arange(8), 2 + np.arange(8), (20, 8))
    state = make_state(PAPER, EPUCK)
    for reading in window:
        state.update(reading, TURNING)
    x = np.linspace(0, 200, 20001)[:, None]
    mean, spread = window.mean(0), window.std(0)
    density = np.exp(-0.5 * ((x - mean) / spread) ** 2) / (spread * np.sqrt(2 * np.pi))
    order = [5, 6, 7, 0, 1, 2]
    pairs = [(i, j) for place, i in enumerate(order) for j in order[place + 1 :]]
    overlaps = [np.sqrt(density[:, i] * density[:, j]).sum() * 0.01 for i, j in pairs]
    assert np.allclose(state.distances()[:, 0], -np.log(overlaps), atol=2e-3)


def test_the_snapshots_stay_spread_evenly_over_the_run():
    state = make_state(RANKS, EPUCK)
    for step in range(512):
        state.update(np.full(8, float(step)), TURNING)
    assert sorted(state.memory["history"][0]) == [0, *range(16, 512, 16)]


@pytest.mark.parametrize("name", STATES)
def test_one_robot_gets_what_it_gets_in_a_batch(drive, name):
    readings, commands = drive
    alone = features_of(name, readings[:, 2], commands[:, 2])
    assert np.allclose(features_of(name, readings, commands)[:, 2], alone, atol=2e-3)


@pytest.mark.parametrize("name", STATES)
def test_a_reset_robot_starts_afresh_while_the_others_go_on(drive, name):
    readings, commands = drive[0].astype(np.float32), drive[1]
    state, which = make_state(name, EPUCK, (4,)), np.arange(4) == 1
    for step in range(50):
        state.update(readings[step], commands[step])
    state.reset(which)
    for step in range(50, 100):
        at = np.where(which, step - 50, step), np.arange(4)
        last = state.update(readings[at], commands[at])
    straight = features_of(name, readings, commands)
    assert np.allclose(last, straight[np.where(which, 49, 99), np.arange(4)], atol=1e-6)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", STATES)
@settings(max_examples=12)
@given(st.data(), st.sampled_from([2, 3, 8, 24]))
def test_any_finite_readings_from_any_number_of_sensors_give_a_finite_state(name, data, count):
    angles = np.linspace(-90, 270, count, endpoint=False)
    profile = EPUCK.replace(ir={"angles_deg": ((angles + 180) % 360 - 180).tolist()})
    values = st.floats(allow_nan=False, allow_infinity=False)
    readings = data.draw(arrays(np.float64, (40, count), elements=values))
    features = features_of(name, readings, [TURNING] * 40, profile)
    assert np.isfinite(features).all()
    assert features.shape[1] == len(make_state(name, profile).input_names)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", STATES)
def test_real_recordings_give_finite_states(shared_data, name):
    folder = shared_data / "epuck"
    logs = [np.genfromtxt(path, delimiter=",")[1:] for path in sorted(folder.glob("*/*.csv"))]
    recordings = [log[:, 1:9] for log in logs if len(log) == 200]
    recordings += [log[:, 2:10] for log in logs if len(log) < 100]
    assert len(recordings) == 8
    for readings in recordings:
        assert np.isfinite(features_of(name, readings, [TURNING] * len(readings))).all()


def test_real_noise_and_spikes_are_no_wall(shared_data):
    paths = sorted(shared_data.glob("epuck/epuck2_unifr/IRsensors*.csv"))
    assert paths
    for path in paths:
        far = np.genfromtxt(path, delimiter=",")[121:, 1:9]
        pilot = Pilot(POLICY)
        for step, reading in enumerate(np.tile(far, (3, 1))):
            pilot.step(reading, step / 20)
            assert pilot.status == "searching"


def test_a_survey_of_noise_never_sees_a_wall():
    rng = np.random.default_rng(0)
    noise = rng.normal(rng.uniform(-30, 200, (8, 8000)), 15, (SURVEY_SAMPLES, 8, 8000))
    samples = np.rint(noise).clip(0).astype(np.float32)
    assert not read_survey(samples, np.radians(EPUCK.ir.angles_deg)).sees_wall.any()


@pytest.mark.parametrize("name", STATES)
def test_every_input_has_a_name_and_a_sentence_of_its_own(name):
    inputs = make_state(name, EPUCK).inputs
    assert len({i.name for i in inputs}) == len({i.meaning for i in inputs}) == len(inputs)
    assert all(i.meaning.endswith(".") and not i.is_mirrored for i in inputs)
    assert all(i.echoes_command == i.name.endswith("_wheel") for i in inputs)


def test_the_search_moves_between_modes_as_its_table_says():
    world, steering = make_world(EPUCK, "pickup", 1, (60,)), Steering(POLICY.spec, (60,))
    modes, moves = steering.state.memory["mode"], set()
    for _ in range(700):
        before = modes.tolist()
        world.step(steering.step(world.measure(), POLICY.decide))
        moves |= set(zip(before, modes.tolist(), strict=True))
    assert {(Mode(a).name, Mode(b).name) for a, b in moves if b not in (a, Mode.GIVEN_UP)} == {
        ("SURVEY", "SEEK"),
        ("SURVEY", "FACE"),
        ("SURVEY", "LINE_UP"),
        ("SURVEY", "FOLLOW"),  # Through LINE_UP within one step, if it is lined up already.
        ("FACE", "SEEK"),
        ("SEEK", "SURVEY"),
        ("LINE_UP", "FOLLOW"),
        ("FOLLOW", "SURVEY"),
    }


def test_without_a_wall_it_gives_up_in_time_and_stops():
    robot = EPUCK.replace(course={"search_s": 5, "corners_m": [[0, 0], [40, 0], [0, 40]]})
    robot = robot.replace(course={"start_gap_m": [5, 5]})
    world = make_world(robot, "course", 0, (200,))
    steering = Steering(PolicySpec(robot, LADDER), (200,))
    for _ in range(102):
        world.step(steering.step(world.measure(), POLICY.decide))
        assert not (steering.state.status == Status.TRACKING).any()
    assert (steering.state.status == Status.LOST).all() and not steering.command.any()
