import json

import numpy as np

from pilotfish.controller.policy.policy import Policy
from tests.support import pilotfish


def test_reproduce_writes_four_figures_with_their_numbers(tmp_path, monkeypatch):
    for name, small in {"RUNS": 4, "ATTEMPTS": 1, "ATTEMPT_S": 2.0, "LAP_S": 5.0}.items():
        monkeypatch.setattr(f"pilotfish.tools.tasks.cable.paper.figures.{name}", small)
    result = pilotfish("reproduce", "cable", "--effort", 0.002, "--out", "new/out", "--json")
    out, tables = tmp_path / "new" / "out", {}
    for figure in ("learning", "actions", "track", "centring"):
        assert (out / f"cable-{figure}.png").read_bytes().startswith(b"\x89PNG")
        tables[figure] = np.loadtxt(out / f"cable-{figure}.csv", delimiter=",", skiprows=1)
    printed = json.loads(result.stdout)["as printed, sampling: return"]
    assert len(tables["learning"]) == 4 and np.isclose(tables["learning"][:, 1].mean(), printed)
    assert abs(tables["centring"][0, 2]) > 15, "The detector should see the cable askew."
    assert len(Policy.load(out / "cable-olpomdp.pfp").spec.actions) == 5


def test_a_file_in_place_of_the_folder_is_refused(tmp_path):
    (tmp_path / "taken").touch()
    assert "taken" in pilotfish("reproduce", "cable", "--out", "taken", status=1).stderr
