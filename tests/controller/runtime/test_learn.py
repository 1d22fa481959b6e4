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
from pilotfish.controller.policy.network import Layer
from pilotfish.controller.policy.store import Store
from pilotfish.controller.profile import load_profile
from pilotfish.controller.runtime.modes.learn.knobs import Knobs
from pilotfish.controller.runtime.modes.learn.learner import Learner
from pilotfish.tools.emulators.lockstep import Rig
from pilotfish.tools.lab import emulate
from tests.hidden_robots import hidden_epuck, hidden_vehicle, task_score
from tests.hover_policies import plain_loops
from tests.lockstep_commands import run_in_lockstep
from tests.random_policies import random_policy
from tests.support import SAMPLES, pilotfish

LEARN = ("epuck", "--port", "emulated", "--learn", "--duration")


def with_surge_trim(factor):
    """As 0.1.0 learnt it."""
    policy = Policy.load(SAMPLES / "cable.pfp")
    return Policy.from_float(policy.spec._replace(trim=(factor, 1.0)), policy.float_layers, {})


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
    policy = with_surge_trim(2.8)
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


def test_what_is_learnt_high_above_the_bottom_is_not_too_fast_at_the_usual_height():
    """From twice the height, the bottom slides by at half the speed."""
    auv = load_profile("auv").replace(safety={"countdown_s": 0.2})
    pilot = Pilot.load(SAMPLES / "cable.pfp", auv)
    learner, start = Learner(pilot, 12), pilot.policy
    high = emulate(auv.replace(camera={"altitude_m": 2.0}), 1, 12, is_exact=True)
    assert Rig(high).run(pilot, 12, [learner]).ok
    knobs = learner.schedule.knobs
    furthest = [knobs.policy(point, {}) for point in (knobs.lowest - 1, knobs.highest + 1)]
    usual, *learnt = (
        task_score(policy, auv, 10)["speed_m_per_s"]
        for policy in (start, learner.result().policy, *furthest)
    )
    assert max(learnt) < 1.05 * usual


def test_with_four_axes_it_learns_to_steer_and_leaves_surge_and_heave_alone():
    start = plain_loops(safety={"countdown_s": 0.2})
    start.save("start.pfp")
    robot = emulate(start.spec.profile, 1, 10, is_exact=True)
    words = "--port", "emulated", "--camera", "emulated", "--policy", "start.pfp", "--learn"
    run_in_lockstep(robot, "auv6", *words, "--duration", 8, "--log", "a.pflog")
    learnt = Policy.load("start-learnt.pfp")
    (before,), (after,) = start.float_layers, learnt.float_layers
    is_changed = (after.weights != before.weights).any(1) | (after.bias != before.bias)
    assert is_changed.tolist() == [False, True, True, False] and learnt.spec.trims == (1,) * 4
    assert replay(Log("a.pflog")).mismatches == 0


def test_a_stored_trim_of_speed_drives_until_the_robot_is_calibrated_and_is_not_handed_on():
    stored = with_surge_trim(2.0)
    assert Pilot(stored, load_profile("auv")).steering.spec.trims == (2, 1)
    assert Pilot(stored, hidden_vehicle()).steering.spec.trims == (1, 1)
    assert Knobs(stored).policy(np.ones(2), {}).spec.trims == (1, 1)


def test_run_after_run_cannot_raise_a_trim_without_bound():
    policy = Policy.load(SAMPLES / "wall.pfp")
    for _ in range(3):
        knobs = Knobs(policy)
        policy = knobs.policy(knobs.highest, {})
    assert max(policy.spec.trim) == pytest.approx(1.75, abs=0.01)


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
        assert same.spec == start.spec
        assert (far.spec.trim != start.spec.trim) == bool(seed % 2 or robot == "epuck")
        assert np.allclose(same.outputs(states), start.outputs(states), atol=2e-3)
        assert (far.forward(states) == same.forward(states)).all() == bool(start.spec.actions)
