import json
import os
import subprocess
from pathlib import Path

import numpy as np
import pytest

from pilotfish.controller import Pilot, Policy
from pilotfish.controller.flightlog.blocks import scan
from pilotfish.controller.flightlog.learnt import pack_learnt
from pilotfish.controller.flightlog.reader import Log
from pilotfish.controller.flightlog.replay import replay
from pilotfish.controller.flightlog.writer import LogWriter
from pilotfish.controller.policy.network import Layer
from pilotfish.controller.policy.spec import PolicySpec
from pilotfish.controller.profile import load_profile
from pilotfish.controller.registry import task_named
from pilotfish.controller.state import make_state
from tests.flights import DONE, drive, fly, pilot_for, step
from tests.random_policies import random_policy
from tests.support import PILOTFISH, SAMPLES, pilotfish

EVERY_STATE = [
    (robot, state)
    for robot, task in (("auv", "cable"), ("epuck", "wall"))
    for state in task_named(task).states
]
INEXACT = (
    "sin",
    "cos",
    "tan",
    "tanh",
    "exp",
    "log",
    "log1p",
    "arctan",
    "arctan2",
    "hypot",
    "power",
)


def policy_with_state(robot, state, **design_options):
    spec = PolicySpec(load_profile(robot), state, **design_options)
    n_inputs = len(make_state(state, spec.profile).input_names)
    weights = np.random.default_rng(0).normal(0, 0.4, (spec.n_outputs, n_inputs))
    return Policy.from_float(spec, [Layer(weights, np.full(len(weights), 0.5), "tanh")], {})


def rough_ride(number):
    """A restart, a stop by safety, and ticks without a reading."""
    if number in (55, 56):
        return {"measurement": None, "sent": (0.0, 0.0)}
    return {"restarted": number == 23} | ({"sent": (0.0, 0.0)} if 50 <= number < 60 else {})


def record(path, pilot, ticks):
    writer = LogWriter(path, pilot, {}, wait=True)
    for tick in ticks:
        writer.record(tick, None)
    writer.close(DONE)


@pytest.mark.parametrize("task", ["cable", "wall"])
def test_a_run_of_the_real_loop_replays_without_this_cpus_vector_units(task):
    drive("a.pflog", Pilot.load(SAMPLES / f"{task}.pfp"), 4)
    vector_units = np.show_config(mode="dicts")["SIMD Extensions"].get("found", [])
    plain_cpu = os.environ | {"NPY_DISABLE_CPU_FEATURES": " ".join(vector_units)}
    said = subprocess.check_output([*PILOTFISH, "replay", "a.pflog"], env=plain_cpu, text=True)
    assert "Every state and every command matches" in said
    assert np.abs(Log("a.pflog").columns().sent).max() > 0.05


@pytest.mark.parametrize(("robot", "state"), EVERY_STATE)
def test_commands_are_exact_on_a_cpu_whose_float_functions_round_otherwise(
    robot, state, monkeypatch
):
    fly("a.pflog", 150, Pilot(policy_with_state(robot, state)), rough_ride)

    def nudged(function):
        def call(*arguments, out=None, **options):
            exact = function(*arguments, **options)
            result = np.where(np.isin(exact, (0, 1)), exact, np.nextafter(exact, np.inf))[()]
            if out is None:
                return result
            out[...] = result
            return out

        return call

    for name in INEXACT:
        monkeypatch.setattr(np, name, nudged(getattr(np, name)))
    outcome = replay(Log("a.pflog"))
    assert (outcome.compared, outcome.first) == (148, None)


def test_a_table_of_actions_at_a_slower_rate_replays():
    actions = ((0.5, 0.0), (0.0, 0.4), (0.0, -0.4))
    policy = policy_with_state("auv", "cable-paper/1", samples_per_action=3, actions=actions)
    fly("a.pflog", 80, Pilot(policy), rough_ride)
    assert replay(Log("a.pflog")).mismatches == 0


def test_a_command_wrong_in_its_last_bit_is_shown():
    pilot = pilot_for()

    def ticks():
        for number in range(40):
            tick = step(pilot, number)
            wrong = tick.asked[0], float(np.nextafter(tick.asked[1], 9))
            yield tick._replace(asked=wrong) if number in (25, 30) else tick

    record("a.pflog", pilot, ticks())
    assert "tick 25, 2.50 s, command" in pilotfish("replay", "a.pflog", status=1).stdout
    result = json.loads(pilotfish("replay", "a.pflog", "--json", status=1).stdout)
    assert (result["ticks"], result["mismatches"], result["first"]["tick"]) == (40, 2, 25)


@pytest.mark.parametrize(("error", "mismatches"), [(1, 0), (2, 1)])
def test_a_state_may_differ_in_its_last_bit_only(error, mismatches, monkeypatch):
    pilot = pilot_for()
    observe, errors = pilot.observe, iter(np.arange(40) == 12)
    monkeypatch.setattr(pilot, "observe", lambda m: observe(m) + np.int16(error * next(errors)))
    fly("a.pflog", 40, pilot)
    outcome = replay(Log("a.pflog"))
    assert outcome.mismatches == mismatches
    assert not mismatches or (outcome.first.tick, outcome.first.kind) == (12, "state")


def test_a_learning_run_replays_even_when_the_gap_swallowed_the_update():
    pilot = pilot_for()
    first = pilot.policy

    def ticks():
        for number in range(100):
            notes = {}
            tick = step(pilot, number, notes=notes)
            if number in (15, 44):
                pilot.policy = random_policy(number)
                notes["policy"] = pack_learnt(pilot.policy, first)
            yield tick

    record("a.pflog", pilot, ticks())
    assert (replay(Log("a.pflog")).compared, replay(Log("a.pflog")).mismatches) == (100, 0)
    data = bytearray(Path("a.pflog").read_bytes())
    with open("a.pflog", "rb") as file:
        packed = pack_learnt(pilot.policy, first)
        update = next(block for block in scan(file) if packed in block.packed_record)
    data[update.offset + 100] ^= 1
    Path("gap.pflog").write_bytes(data)
    outcome = replay(Log("gap.pflog"))
    assert outcome.mismatches == 0
    assert 90 <= outcome.compared <= outcome.ticks < 100


def test_another_policy_is_counted_and_the_same_one_agrees():
    fly("a.pflog", 80, script=rough_ride)
    random_policy(0).save("same.pfp")
    random_policy(1).save("other.pfp")
    policy_with_state("auv", "cable-paper/1").save("paper.pfp")

    def against(policy):
        return json.loads(pilotfish("replay", "a.pflog", "--policy", policy, "--json").stdout)

    assert against("same.pfp")["mismatches"] == 0
    for policy in ("other.pfp", "paper.pfp"):
        result = against(policy)
        assert 60 < result["mismatches"] <= result["compared"] == 78
        assert max(result["mean_difference"]) > 0.05
    assert "acted otherwise" in pilotfish("replay", "a.pflog", "--policy", "other.pfp").stdout


@pytest.mark.parametrize(
    ("changes", "message"),
    [({"robot": "epuck"}, "follows a wall"), ({"control": {"rate_hz": 20}}, "recorded at 10 Hz")],
)
def test_a_policy_that_could_not_have_driven_is_refused(changes, message):
    fly("a.pflog", 5)
    random_policy(**changes).save("other.pfp")
    assert message in pilotfish("replay", "a.pflog", "--policy", "other.pfp", status=1).stderr


def test_nothing_to_compare_is_not_a_pass():
    fly("a.pflog", 5, script=lambda _: {"measurement": None})
    assert "no tick with a measurement" in pilotfish("replay", "a.pflog", status=1).stderr
