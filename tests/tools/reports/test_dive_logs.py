"""What the commands make of the log of a dive."""

import csv
import json
from pathlib import Path

import numpy as np
import pytest

from pilotfish.controller import Pilot
from pilotfish.controller.runtime.endings import ending
from pilotfish.controller.tasks.cable.hover import measurement as field
from pilotfish.tools.tasks.cable.hover.measures import KNOWN_HEIGHT
from tests.flights import cable_seen, fly
from tests.hover_policies import plain_loops
from tests.support import SAMPLES, pilotfish

SPEED_M_PER_S, ALTITUDE_M = 0.3, 1.0


def dive_at(number):
    """2 s down without sight of anything, 8 s along the cable, a pause of 1 s, and 2 s up."""
    measurement, doing = np.zeros(len(field.HOVER_FIELDS), np.float32), "surfacing"
    if number < 20:
        doing = "descending"
    elif number < 100:
        doing, measurement[: len(cable_seen())] = "following", cable_seen()
        measurement[[field.HAS_MOTION, field.MOVED_AHEAD]] = 1, SPEED_M_PER_S / ALTITUDE_M / 10
    elif number < 110:
        return {"measurement": measurement, "phase": "paused", "faults": (("paused", ""),)}
    words = f"{doing}, 1.0 m up"
    return {"measurement": measurement, "notes": {"doing": doing}, "words": words}


@pytest.fixture(autouse=True)
def _log(_scratch_folder):
    end = ending("surfaced")._replace(stop_confirmed=True)
    fly("dive.pflog", 130, Pilot(plain_loops()), dive_at, end, {"mode": "dive"})


def test_it_is_described_replayed_and_exported():
    facts = json.loads(pilotfish("inspect", "dive.pflog", "--json").stdout)
    assert facts["doing_s"] == {"descending": 2, "following": 8, "paused": 1, "surfacing": 2}
    assert json.loads(pilotfish("replay", "dive.pflog", "--json").stdout)["mismatches"] == 0
    pilotfish("export", "dive.pflog", "-o", "dive.mp4")
    pilotfish("export", "dive.pflog", "-o", "dive.csv")
    rows = list(csv.DictReader(Path("dive.csv").read_text("utf-8").splitlines()))
    assert (rows[50]["doing"], rows[50]["words"]) == ("following", "following, 1.0 m up")
    assert rows[105]["phase"] == "paused" and {"sent_sway", "sent_heave"} <= rows[0].keys()


def test_the_altitude_is_shown_only_once_the_state_knows_its_scale():
    pilot, measurement = Pilot(plain_loops()), dive_at(50)["measurement"]
    for altimeter_m, is_shown in ((0, False), (1.2, True)):
        measurement[field.ALTIMETER] = altimeter_m
        for _ in range(20):
            pilot.observe(measurement)
        assert bool(KNOWN_HEIGHT.search(f"tracking, {pilot.steering.state.in_words()}")) == is_shown


def test_its_report_judges_only_the_following_and_takes_a_pause_for_no_fault():
    logs = "dive.pflog", SAMPLES / "cable-v1.pflog"
    run, _ = json.loads(pilotfish("report", *logs, "-o", "page.html", "--json").stdout)["runs"]
    assert (run["tone"], run["warnings"]) == ("good", []) and "surface" in run["cause"]
    measures = run["measures"]
    assert (measures["in_view_share"], measures["sight_losses"], measures["held_share"]) == (
        1,
        0,
        0,
    )
    assert measures["speed_m_per_s"] == pytest.approx(SPEED_M_PER_S, abs=0.05)
    assert measures["altitude_m"] == pytest.approx(ALTITUDE_M, abs=0.05)
    page = Path("page.html").read_text("utf-8")
    assert page.index("descending") < page.index("paused") < page.index("heave command")
