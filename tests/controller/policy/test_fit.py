"""Every setting is honoured, or the run is refused with the line that mends it."""

import json
from pathlib import Path

import pytest

from pilotfish.controller import Pilot, PilotfishError, Policy
from pilotfish.controller.policy.fit import keys_of, record_of
from pilotfish.controller.policy.store import Store
from pilotfish.controller.profile import ProfileError, load_profile
from pilotfish.controller.profile.reader import profile_from_table
from pilotfish.controller.profile.schema import Decider
from pilotfish.controller.profile.template import profile_text
from pilotfish.tools.lab import emulate
from tests.controller.policy.test_policy import body_of
from tests.controller.runtime.test_safety import Bench
from tests.lockstep_commands import doctor_in_lockstep, run_in_lockstep
from tests.support import SAMPLES, pilotfish

WALL, CABLE = SAMPLES / "wall.pfp", SAMPLES / "cable.pfp"
EPUCK, AUV = load_profile("epuck"), load_profile("auv")


def saved(profile, **changes):
    Path("robot.toml").write_text(profile_text(profile.replace(**changes)))
    return "robot.toml"


def retrained(path, **flags):
    """As `train` with flags leaves it: they changed the spec, and not the profile's file."""
    policy = Policy.load(path)
    profile = policy.spec.profile
    spec = policy.spec._replace(profile=profile.replace(**flags))
    return Policy.from_float(spec, policy.float_layers, record_of(profile))


def changed(profile, name, key, value):
    """The profile with another valid value of that key, or None if there is none nearby."""
    if key.choices:
        others = [choice for choice in key.choices if choice != value]
    elif isinstance(value, bool):
        others = [not value]
    elif isinstance(value, int | float):
        others = [type(value)(value * 0.5), type(value)(value * 1.1), value + 1]
    elif isinstance(value, tuple) and value and isinstance(value[0], float):
        others = [tuple(item * factor for item in value) for factor in (0.9, 1.05)]
    else:
        others = []
    for other in others:
        table = inner = profile.to_table()
        *sections, last = name.split(".")
        for section in sections:
            inner = inner[section]
        inner[last] = list(other) if isinstance(other, tuple) else other
        try:
            return profile_from_table(table, "") if other != value else None
        except ProfileError:
            continue
    return None


def value_of(profile, name):
    return next(value for each, _, value in keys_of(profile) if each == name)


@pytest.mark.parametrize(("profile", "path"), [(EPUCK, WALL), (AUV, CABLE)], ids=["wall", "cable"])
def test_a_change_to_any_key_is_in_force_or_refused(profile, path):
    policy, outcomes = Policy.load(path), {}
    for name, key, value in keys_of(profile):
        robot = changed(profile, name, key, value)
        if robot is None:
            continue
        try:
            in_force = Pilot(policy, robot).profile
        except PilotfishError as error:
            assert "Train" in str(error) and name in str(error)
            assert key.decided_by in (Decider.POLICY, Decider.TIGHTER, Decider.BOTH), name
            outcomes[name] = "refused"
        else:
            assert value_of(in_force, name) == value_of(robot, name), name
            outcomes[name] = "in force"
    assert len(outcomes) > 25
    assert outcomes["control.cruise_m_per_s"] == outcomes["control.rate_hz"] == "refused"
    assert outcomes["limits.max_command"] == outcomes["safety.stale_s"] == "in force"


@pytest.mark.parametrize("given_by", ["train --side", "the profile"])
def test_a_left_wall_is_followed_on_the_left(given_by):
    left = {"course": {"side": "left"}}
    is_flag = given_by == "train --side"
    (retrained(WALL, **left) if is_flag else Policy.load(WALL)).save("p.pfp")
    robot = emulate(EPUCK.replace(**left), 1, 20)
    line = ["epuck" if is_flag else saved(EPUCK, **left), "--policy", "p.pfp", "--port", "x"]
    run_in_lockstep(robot, *line, "--duration", 20, "--no-log")
    assert not robot.failed and robot.measures()["speed_m_per_s"] > 0.05
    side = json.loads(pilotfish("inspect", "p.pfp", "--json").stdout)["side"]
    assert side == ("left" if is_flag else "right")


@pytest.mark.parametrize(
    ("changes", "found"),
    [
        ({"limits": {"slew_per_s": (1, 1)}}, "limits.slew_per_s"),
        ({"control": {"cruise_m_per_s": 0.05}}, "control.cruise_m_per_s"),
    ],
)
def test_a_setting_that_needs_training_is_refused_everywhere_with_the_train_line(changes, found):
    robot = saved(EPUCK, **changes)
    for line in (
        ["run", robot, "--policy", WALL, "--port", "nowhere"],
        ["doctor", robot, "--policy", WALL],
        ["flash", WALL, "--to", "card", "--robot", robot],
    ):
        said = pilotfish(*line, status=1).output
        assert found in said and "pilotfish train" in said and "nowhere" not in said
    with pytest.raises(PilotfishError, match=found):
        Pilot.load(WALL, robot)


def test_a_flag_of_train_holds_while_the_profile_is_unchanged_and_run_says_so():
    retrained(WALL, control={"cruise_m_per_s": 0.06}).save("p.pfp")
    robot = emulate(EPUCK, 1, 15)
    line = ["epuck", "--policy", "p.pfp", "--port", "x", "--duration", 15, "--no-log"]
    assert "cruise_m_per_s = 0.06" in run_in_lockstep(robot, *line).stderr
    assert 0.02 < robot.measures()["speed_m_per_s"] <= 0.06


def test_a_key_of_another_robot_is_said_to_have_no_effect():
    said = pilotfish("doctor", saved(EPUCK), "--policy", WALL).stdout
    assert "no effect" not in said
    with Path("robot.toml").open("a") as file:
        file.write("[camera]\ntilt_deg = 30\n")
    assert "can be deleted: camera." in pilotfish("doctor", "robot.toml").stdout


@pytest.mark.parametrize("command", [run_in_lockstep, doctor_in_lockstep])
def test_a_guard_that_nothing_could_trip_is_refused_or_named(command):
    robot = saved(EPUCK, safety={"too_near": 30000})
    result = command(emulate(EPUCK), robot, "--policy", WALL, "--port", "x", status=1)
    assert "too_near is 30000, above safety.ir_full_scale" in result.output
    line = ["auv", "--policy", CABLE, "--port", "x"]
    if command is run_in_lockstep:
        line += ["--camera", "x", "--duration", 0.1, "--no-log"]
    assert "max_depth_m guards NOTHING" in command(emulate(AUV, 1), *line).output


def test_run_refuses_a_camera_of_3_frames_a_second_as_doctor_does():
    bench = Bench("auv", safety={"patience_s": 2})
    camera, clock, newest = bench.rig.camera, bench.rig.clock, bench.rig.camera.newest

    def slowly():
        last = camera._newest
        return last if last and clock.now_s() - last.arrived_at_s < 1 / 3 else newest()

    camera.newest = slowly
    assert bench.run().reason == "slow_sensor"
    assert not bench.moving_s


def test_train_refuses_a_state_that_its_starting_policy_does_not_have():
    line = "train", "auv", "--from", CABLE, "--state", "paper", "-o", "p.pfp"
    assert "Leave out --state" in pilotfish(*line, status=1).stderr


def test_a_policy_that_failed_its_task_is_used_only_by_one_who_insists():
    train = "train auv --method olpomdp-printed --effort 0.05 --workers 1 -o bad.pfp"
    assert "Do not drive" in pilotfish(*train.split(), status=1).stderr
    run = ["auv", "--port", "x", "--camera", "x", "--duration", 0.1, "--no-log"]
    for line in ("flash bad.pfp --to card", "doctor auv --policy bad.pfp", "export bad.pfp -o p.h"):
        assert "failed its task" in pilotfish(*line.split(), status=1).output
        pilotfish(*line.split(), "--insist")
    assert Store("card").active().why_failed
    for source in (["--policy", "bad.pfp"], ["--store", "card"]):
        robot = emulate(AUV, 1)
        assert "--insist" in run_in_lockstep(robot, *run, *source, status=1).stderr
        assert not robot.released
    run_in_lockstep(robot, *run, "--policy", "bad.pfp", "--insist")
    with pytest.raises(PilotfishError, match="insist=True"):
        Pilot.load("bad.pfp")
    assert Pilot.load("bad.pfp", insist=True).rate_hz == 10


def test_a_policy_stores_no_key_of_the_other_task():
    sections = body_of(Policy.idle(AUV).data)["profile"].keys()
    assert "camera" in sections and not sections & {"ir", "wheels", "course"}


@pytest.mark.parametrize("robot", ["auv", "auv-arduino", "epuck"])
def test_a_policy_stores_no_key_of_another_link(robot):
    stored = body_of(Policy.idle(load_profile(robot)).data)["profile"]
    assert "ardusub" not in stored and ("crc" in stored["link"]) == (robot == "auv")


def test_an_unknown_key_in_a_stored_profile_says_to_upgrade():
    table = AUV.to_table()
    table["camera"]["new_key"] = 1
    with pytest.raises(ProfileError, match=r"camera\.new_key.*Upgrade"):
        profile_from_table(table, "its profile", is_stored=True)


@pytest.mark.parametrize("part", ["a", '"a"', " 'a.b' "])
def test_a_profile_that_is_one_dotted_key_is_refused_before_it_is_parsed(part):
    Path("robot.toml").write_text(".".join([part] * 30_000) + " = 1\n")
    with pytest.raises(ProfileError, match="dotted key of over 16 parts"):
        load_profile("robot.toml")
