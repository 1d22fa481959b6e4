import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from pilotfish.controller import Pilot, Policy
from pilotfish.controller.flightlog.reader import Log
from pilotfish.controller.flightlog.replay import replay
from pilotfish.controller.flightlog.writer import LogWriter
from pilotfish.controller.interfaces import Reading
from pilotfish.controller.policy.network import Layer
from pilotfish.controller.policy.store import Store
from pilotfish.controller.profile import load_profile
from pilotfish.controller.runtime.modes.learn.knobs import Knobs
from pilotfish.controller.runtime.modes.learn.learner import Learner
from pilotfish.controller.tasks.cable.learning import Speedometer
from pilotfish.tools.emulators.lockstep import Rig
from pilotfish.tools.lab import emulate
from tests.flights import cable_seen
from tests.hidden_robots import hidden_epuck, hidden_vehicle
from tests.lockstep_commands import run_in_lockstep
from tests.random_policies import random_policy
from tests.support import SAMPLES, pilotfish

LEARN = ("epuck", "--port", "emulated", "--learn", "--duration")


def test_a_weak_wheel_is_found_and_the_result_is_a_new_policy_that_replays():
    pilotfish("flash", SAMPLES / "wall.pfp", "--to", "store")
    Path("wall-learnt.pfp").write_text("from an earlier run")
    robot = emulate(hidden_epuck(), 1)
    run = run_in_lockstep(robot, *LEARN, 60, "--store", "store", "--log", "a.pflog", "--json")
    told, start = json.loads(run.stdout)["learning"], Policy.load(SAMPLES / "wall.pfp")

    assert told["policy"] == "wall-learnt-2.pfp"
    assert Path("wall-learnt.pfp").read_text() == "from an earlier run"
    assert Store(Path("store")).active().data == start.data
    learnt = Policy.load(told["policy"])
    assert learnt.spec.trim[0] > 1.05 and learnt.spec.trim[1] == 1
    assert learnt.training["from"] == start.sha256 and learnt.training["checked"]
    assert min(learnt.training[key]["mean"] for key in ("start_score", "learnt_score")) > 0

    outcome = replay(Log("a.pflog"))
    assert outcome.compared > 1200 and outcome.mismatches == 0
    updates = [tick.notes["policy"] for tick in Log("a.pflog").ticks() if tick.notes]
    assert len(updates) > 15 and max(map(len, updates)) < 1500
    assert replay(Log("a.pflog"), start).mismatches > 600


def test_limits_bind_whatever_is_tried_and_a_fault_loses_nothing():
    profile = load_profile("auv").replace(
        limits={"max_command": (0.1, 0.3), "slew_per_s": (0.5, 1)}, safety={"countdown_s": 0.2}
    )
    knobs = Knobs(Pilot.load(SAMPLES / "cable.pfp").policy)
    policy = knobs.policy(np.array([7.0, 0, 2]), {})
    pilot = Pilot(policy, spec=policy.spec_for(profile))
    rig, learner = Rig(emulate(hidden_vehicle(), 1, 20, is_exact=True)), Learner(pilot, 10, seed=0)

    class Unplugger:
        def record(self, tick, reading):
            rig.camera.stalled = 3 < tick.t_s < 4.2 or tick.t_s > 8

        def close(self, ending):
            pass

    log = LogWriter("a.pflog", pilot, {"mode": "learn"}, 0, wait=True)
    assert rig.run(pilot, 10, [log, learner, Unplugger()]).reason == "stale_reading"
    ticks = Log("a.pflog").columns()
    assert ticks.sent[:, 0].max() == pytest.approx(0.1) and np.abs(ticks.sent[:, 1]).max() < 0.3001
    steps = np.abs(np.diff(ticks.sent, axis=0))[ticks.phase[1:] == "driving"]
    assert (steps <= (0.0501, 0.1001)).all()
    assert replay(Log("a.pflog")).mismatches == 0
    result = learner.result()
    assert result.policy is not None and not result.checked
    assert "while still exploring" in result.as_text(Path("new.pfp"))


def test_speed_comes_from_the_picture_and_from_the_profile_only_when_that_is_blank():
    profile = load_profile("auv")
    robot, speedometer = emulate(profile, 0, 10, is_exact=True), Speedometer(profile)
    still = robot.frame()

    def speed(frame, number):
        reading = Reading(frame, number / 10, number)
        return speedometer.along_cable(reading, cable_seen(), (0.5, 0))

    slid = [speed(np.roll(still, 4 * number, axis=0), number) for number in range(3)]
    metres_per_row = 2 * np.tan(np.radians(profile.camera.vertical_fov_deg / 2)) / len(still)
    assert slid[-1] == pytest.approx(40 * metres_per_row, rel=0.1)
    blank = [speed(np.full_like(still, 90), number) for number in range(3, 14)]
    assert blank[-1] == pytest.approx(1.04, abs=0.01)


def test_a_trim_is_void_once_the_robot_has_been_calibrated():
    learnt = Knobs(Policy.load(SAMPLES / "cable.pfp")).policy(np.array([5.0, 0, 0]), {})
    assert learnt.spec_for(load_profile("auv")).trim[0] == pytest.approx(np.exp(0.75))
    pilot = Pilot(learnt, hidden_vehicle())
    assert pilot.steering.spec.trims == (1, 1)
    assert Learner(pilot, 60).schedule.knobs.trims(np.zeros(3)).tolist() == [1, 1]


def test_run_after_run_cannot_raise_a_trim_without_bound():
    policy = Policy.load(SAMPLES / "cable.pfp")
    for _ in range(3):
        knobs = Knobs(policy)
        policy = knobs.policy(knobs.highest, {})
    assert policy.spec.trim[0] == pytest.approx(np.exp(1.05), rel=1e-4)


def test_what_cannot_be_saved_or_learnt_is_refused_before_the_port_opens():
    shutil.copy(SAMPLES / "wall.pfp", ".")
    start = Policy.load("wall.pfp")
    wide = [
        Layer(np.zeros((512, start.n_inputs)), np.zeros(512), "tanh"),
        Layer(np.zeros((2, 512)), np.zeros(2), "linear"),
    ]
    Policy.from_float(start.spec, wide, {}).save("wide.pfp")
    for extra, status, message in (
        (["wall.pfp", "--learn", "-o", "wall.pfp"], 1, "never replaces"),
        (["wall.pfp", "--learn", "-o", "nowhere/new.pfp"], 1, "writable folder"),
        (["wall.pfp", "--learn", "-o", "same", "--log", "same"], 2, "different"),
        (["wide.pfp", "--learn"], 1, "smaller network"),
        (["wall.pfp", "--learn", "--shadow"], 2, "Choose one"),
        (["wall.pfp", "-o", "new.pfp"], 2, "--learn"),
    ):
        refusal = pilotfish("run", "epuck", "--port", "none", "--policy", *extra, status=status)
        assert message in refusal.stderr
    assert Path("wall.pfp").read_bytes() == start.data


def test_a_run_too_short_to_learn_from_saves_nothing():
    robot = emulate(load_profile("epuck"))
    run = run_in_lockstep(robot, *LEARN, 0.5, "--policy", SAMPLES / "wall.pfp", "--no-log")
    assert "No new policy: the run ended too soon" in run.stdout and not list(Path().glob("*.pfp"))


def test_learning_is_loaded_only_when_asked_for_and_needs_only_numpy():
    code = f"""
import sys, pilotfish.tools.cli.run
assert not [name for name in sys.modules if ".learn" in name]
from pilotfish.controller import Pilot
from pilotfish.controller.runtime.modes.learn.saving import LearningRun
LearningRun(Pilot.load({str(SAMPLES / "wall.pfp")!r}), 60, None, None)
assert not {{"cv2", "scipy", "cmaes", "pilotfish.tools.tasks"}} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize("robot", ["auv", "epuck"])
def test_any_network_can_be_adjusted_and_the_origin_is_the_policy_itself(robot):
    for seed in range(4):
        start = random_policy(seed, robot)
        if seed % 2:
            spec = start.spec._replace(actions=((0.5, 0.2), (0.5, -0.2)))
            start = Policy.from_float(spec, start.float_layers, {})
        knobs, states = Knobs(start), start.known_inputs
        same, far = (knobs.policy(share * knobs.highest, {}) for share in (0, 1))
        assert same.spec == start.spec and far.spec.trim != start.spec.trim
        assert np.allclose(same.outputs(states), start.outputs(states), atol=2e-3)
        assert (far.forward(states) == same.forward(states)).all() == bool(start.spec.actions)
