import json

import numpy as np
import pytest

from pilotfish.controller.policy.network import flatten
from pilotfish.controller.policy.policy import Policy
from pilotfish.controller.profile import load_profile
from pilotfish.controller.registry import task_of
from pilotfish.controller.state import Input
from pilotfish.controller.tasks.cable.measurement import THETA, YG
from pilotfish.controller.tasks.cable.states import STATES
from pilotfish.controller.tasks.cable.states.base import CableState
from pilotfish.tools.tasks.cable.failure_map import Grid, lost_shares
from pilotfish.tools.tasks.cable.lab import LAB
from pilotfish.tools.tasks.cable.paper import trainer as olpomdp
from pilotfish.tools.tasks.cable.paper.trainer import BASELINE_RATE, Olpomdp
from pilotfish.tools.tasks.cable.world.scenarios import Scenario
from pilotfish.tools.tasks.cable.world.world import CableWorld
from pilotfish.tools.training.request import Request, no_progress
from pilotfish.tools.training.rollout import roll_out
from pilotfish.tools.training.scoring import Trial, score
from tests.bluerov2_models import MODELS, as_published
from tests.support import SAMPLES, pilotfish

AUV = load_profile("auv")
FAST = AUV.replace(control={"cruise_m_per_s": 1.5})


def trained(method, profile=AUV, effort=0.01, **request):
    return LAB.methods[method](Request(profile, effort=effort, **request), no_progress)


def means(policy, scenario="survey", episodes=400):
    measures = score(policy, trial=Trial(scenario, episodes))
    return {name: values.mean() for name, values in measures.items()}


def test_the_default_policy_holds_its_cruise_and_its_cable():
    measures = score(Policy.load(SAMPLES / "cable.pfp"))
    assert measures["lost"].mean() <= 0.01
    assert measures["speed_m_per_s"].mean() == pytest.approx(0.3, abs=0.02)
    # The fastest run has the lightest drag, the strongest thrust, and the current behind it.
    assert measures["speed_m_per_s"].max() < 0.6


def test_the_default_policy_reaches_a_cable_that_starts_anywhere_in_the_frame():
    policy = Policy.load(SAMPLES / "cable.pfp")
    pool = AUV.replace(cable={"max_current_m_per_s": 0})
    world = CableWorld(pool, 0, (500,), Scenario(duration_s=15, anywhere_share=1))
    roll_out(world, policy.spec, policy.decide)
    assert world.failed.mean() < 0.05
    assert np.quantile(np.abs(world.exact_measurement()[:, 2]), 0.9) < 0.3


@pytest.mark.parametrize("model", MODELS)
def test_one_bluerov2_policy_holds_the_cable_on_every_published_model(model):
    policy = Policy.load(SAMPLES / "bluerov2.pfp")
    world = LAB.make_world(as_published(policy.spec.profile, model), "survey", 0, (300,))
    roll_out(world, policy.spec, policy.decide)
    assert world.failed.mean() <= 0.02 and world.measures()["speed_m_per_s"].mean() > 0.15


def test_a_short_search_already_beats_a_pid_given_the_same_effort():
    network, pid = (means(trained(method, FAST, 0.08)) for method in ("search", "pid"))
    assert network["speed_m_per_s"] > max(0.7, pid["speed_m_per_s"])
    assert network["lost"] < 0.04


def test_a_pid_has_constant_surge_and_no_hidden_layer():
    (layer,) = trained("pid").float_layers
    assert not layer.weights[0].any() and layer.bias[0] > 0


def test_a_search_can_use_the_papers_state_and_carry_on_from_its_result():
    first = trained("search", state="cable-paper/1")
    second = trained("search", start=first)
    assert second.spec.state == "cable-paper/1" and second.n_inputs == 6
    assert 0 < np.abs(flatten(second.float_layers) - flatten(first.float_layers)).max() < 0.5


def test_the_two_olpomdp_methods_differ_and_have_the_papers_network():
    printed, baseline = (trained(name, effort=0.001) for name in ("olpomdp-printed", "olpomdp"))
    assert [layer.weights.shape for layer in printed.layers] == [(3, 6), (5, 3)]
    assert printed.spec.actions == baseline.spec.actions and printed.data != baseline.data
    rng = np.random.default_rng(0)
    _, network = olpomdp.starting_point(Request(AUV, start=baseline), 1, rng)
    assert np.array_equal(network.parameters[0], flatten(baseline.float_layers))


def test_olpomdp_learns_and_a_supply_policy_gives_it_a_head_start():
    rng = np.random.default_rng(0)

    def history(start, episodes):
        spec, network = olpomdp.starting_point(Request(FAST, start=start), 100, rng)
        return olpomdp.practise(spec, Olpomdp(network, BASELINE_RATE, rng), episodes, rng)

    alone, supplied = history(None, 40), history(Policy.load(SAMPLES / "cable.pfp"), 2)
    assert alone.lost[-5:].mean() < alone.lost[:5].mean() - 0.1
    assert supplied.centred.mean() > alone.centred[-5:].mean() + 0.2


def test_a_policy_that_stands_still_or_loses_the_cable_fails_the_task():
    def why_failed(lost, speed):
        return task_of(AUV).why_failed(AUV, {"lost": lost, "speed_m_per_s": speed})

    assert why_failed(0.01, 0.3) is None
    assert "loses" in why_failed(0.5, 0.3) and "m/s" in why_failed(0.0, 0.02)


def test_losses_grow_with_current_and_delay():
    grid = Grid((0.0, 0.6), (0.2,), (0.1, 1.5))
    (calm, swept), (late, _) = lost_shares(Policy.load(SAMPLES / "cable.pfp"), None, grid, 0)[
        ..., 0
    ]
    assert calm == 0 and swept > 0.3 and late > 0.1


def test_evaluate_draws_the_failure_map_for_a_cable_only(tmp_path, monkeypatch):
    monkeypatch.setattr("pilotfish.tools.tasks.cable.failure_map.EPISODES_PER_CELL", 2)
    flags = "--episodes", 2, "--failure-map", "map.png"
    result = pilotfish("evaluate", SAMPLES / "cable.pfp", "--json", *flags)
    assert json.loads(result.stdout)["episodes"] == 2
    assert (tmp_path / "map.png").read_bytes().startswith(b"\x89PNG")
    assert "has no" in pilotfish("evaluate", SAMPLES / "wall.pfp", *flags, status=2).stderr


@pytest.mark.parametrize("method", ["search", "pid"])
def test_a_state_added_by_the_docs_recipe_trains_and_steers_by_its_own_inputs(method, monkeypatch):
    class Mine(CableState):
        inputs = (Input("my_theta", "The angle.", is_mirrored=True), Input("my_yg", "The place."))

        def estimate(self, measurement, last_command):
            return {"my_theta": measurement[THETA], "my_yg": measurement[YG]}

    monkeypatch.setitem(STATES, "cable-mine/1", Mine)
    request = Request(AUV, state="cable-mine/1", effort=0.02, workers=1)
    policy = LAB.methods[method](request, no_progress)
    to_starboard = np.array([0.3 * (name == "my_theta") for name in policy.input_names])
    (_, turn), (_, mirrored_turn) = policy.decide(np.array([to_starboard, -to_starboard]))
    assert turn > 0.02 and mirrored_turn == pytest.approx(-turn, abs=0.005)
