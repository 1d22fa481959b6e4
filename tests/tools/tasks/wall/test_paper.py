import csv
import json

from pilotfish.controller.policy.policy import Policy
from pilotfish.tools.tasks.wall.paper import trainer as actor_critic
from pilotfish.tools.tasks.wall.world.world import SCENARIOS, Scenario
from tests.support import pilotfish


def test_reproduce_writes_three_figures_with_their_numbers(tmp_path, monkeypatch):
    monkeypatch.setitem(SCENARIOS, "paper", Scenario(5.0, paper_reward=True))
    monkeypatch.setitem(SCENARIOS, "course", Scenario(2.0))
    monkeypatch.setattr(actor_critic, "RUNS_PER_POLICY", 2)
    result = pilotfish("reproduce", "wall", "--effort", 0.003, "--out", "out", "--json")
    numbers, tables = json.loads(result.stdout), {}
    for figure in ("learning", "track", "transforms"):
        assert (tmp_path / f"out/wall-{figure}.png").read_bytes().startswith(b"\x89PNG")
        text = (tmp_path / f"out/wall-{figure}.csv").read_text()
        tables[figure] = list(csv.DictReader(text.splitlines()))
    assert {len({row["learner"] for row in table}) for table in tables.values()} == {4}
    first = tables["transforms"][0]
    assert abs(float(first["none"]) - numbers[f"{first['learner']}: return"]) < 0.01
    assert abs(numbers["distances, realistic sensors: share of it under affine"] - 1) < 0.01
    assert Policy.load("out/wall-distances-realistic.pfp").spec.action_rate_hz == 1
