import json
import re
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pilotfish.controller import Pilot, Policy
from pilotfish.controller.flightlog import reader
from pilotfish.controller.profile import load_profile
from pilotfish.controller.runtime.endings import ending
from pilotfish.controller.sensors.range.response import ir_signal
from pilotfish.controller.tasks.cable.measurement import YG
from pilotfish.tools.reports.charts import clock
from pilotfish.tools.reports.digest import Digest
from pilotfish.tools.reports.signals import Envelope
from tests import browser as browsers
from tests.browser import assert_sound, text_of
from tests.flights import DONE, HOSTILE, LEAK, cable_seen, drive, fly, pilot_for
from tests.support import SAMPLES, pilotfish

browser = browsers.browser
HELD = {"phase": "holding", "faults": (("overrun", "12 late"),), "sent": (0.0, 0.0)}


def report(*logs):
    return json.loads(pilotfish("report", *logs, "-o", "page.html", "--json").stdout)


@pytest.mark.parametrize(("robot", "centred"), [("auv", 0), ("bluerov2", 1)])
def test_murky_water_does_not_put_a_tilted_camera_off_centre(robot, centred):
    near_stretch = cable_seen()
    near_stretch[YG] = -0.5
    pilot = Pilot(Policy.idle(load_profile(robot).basic()))
    fly("run.pflog", 10, pilot, lambda _: {"measurement": near_stretch})
    assert report("run.pflog")["runs"][0]["measures"]["centred_share"] == centred


@pytest.mark.parametrize(
    ("n_ticks", "changes", "end", "tone", "words"),
    [
        (20, {}, DONE, "good", "Completed after 2.0 s"),
        (20, {12: HELD}, DONE, "warn", "overrun at 1.2 s"),
        (20, {}, LEAK, "bad", "Surface and power down"),
        (20, {}, ending("duration"), "bad", "motors may still be turning"),
        (1, {0: {"phase": "waiting"}}, DONE, "warn", "Ended before driving"),
        (0, {}, LEAK, "bad", "aft probe"),
    ],
)
def test_the_verdict_comes_first(n_ticks, changes, end, tone, words):
    fly("a.pflog", n_ticks, script=changes.get, end=end)
    assert report("a.pflog")["runs"][0]["tone"] == tone
    page = Path("page.html").read_text("utf-8")
    assert page.index(words) < page.index("The task")


@pytest.mark.parametrize(("gain", "in_band"), [(1.0, 0), (4.0, 1)])
def test_in_band_allows_for_the_side_sensors_gain(gain, in_band):
    pilot = pilot_for("epuck", ir={"offsets": [0.0] * 8, "gains": [1, 1, gain, 1, 1, 1, 1, 1]})
    course = pilot.profile.course
    near_edge = ir_signal(np.array(course.band_m[0]), pilot.profile.ir) * course.reflectance
    fly("a.pflog", 20, pilot, lambda _: {"measurement": np.full(8, 3 * near_edge)})
    assert report("a.pflog")["runs"][0]["measures"]["in_band_share"] == in_band


@pytest.mark.parametrize("batch_ticks", [7, 10_000])
def test_cable_measures_of_a_known_run(batch_ticks, monkeypatch):
    monkeypatch.setattr(reader, "BATCH_TICKS", batch_ticks)

    def script(number):
        if number < 20:
            return {"phase": "countdown", "sent": (0.0, 0.0)}
        theta, found = (0.1 if number < 60 else -0.5), not 75 <= number < 95
        sent = 0.2, 0.1 * (number % 2)
        return {"measurement": cable_seen(theta, 0.2, found), "sent": sent}

    fly("a.pflog", 120, script=script)
    assert report("a.pflog")["runs"][0]["measures"] == pytest.approx(
        {
            "under_way_s": 10,
            "held_share": 0,
            "in_view_share": 0.8,
            "centred_share": 0.4,
            "angle_deg": np.degrees(0.3),
            "offset": 0.2,
            "sight_losses": 1,
            "surge": 0.2,
            "roughness": (0.2 + 99 * 0.1) / 100,
        }
    )


def test_wall_measures_need_a_calibrated_sensor_to_judge_the_band():
    def script(number):
        side = 1000.0 if number < 30 else 210.0  # 1.3 cm, then far outside the band.
        halt = {"faults": (("obstacle", ""),), "phase": "holding"} if number in (5, 6, 9) else {}
        return {"measurement": np.array([0, 0, side, 0, 0, 0, 0, 0]), "sent": (0.5, 0.5)} | halt

    fly("raw.pflog", 40, pilot_for("epuck"), script)
    fly("calibrated.pflog", 40, pilot_for("epuck", ir={"offsets": [200] * 8}), script)
    raw, calibrated = (run["measures"] for run in report("raw.pflog", "calibrated.pflog")["runs"])
    assert "in_band_share" not in raw
    assert calibrated["in_band_share"] == 0.75
    assert (raw["obstacle_halts"], raw["held_share"]) == (2, 3 / 40)
    assert raw["distance_m"] == pytest.approx(0.1288, rel=1e-3)


def test_measures_from_the_log_come_near_the_emulators_truth():
    rig = drive("a.pflog", Pilot.load(SAMPLES / "cable.pfp"), 10)
    measures, truth = report("a.pflog")["runs"][0]["measures"], rig.robot.measures()
    assert measures["centred_share"] == pytest.approx(truth["centred"], abs=0.2)
    assert measures["in_view_share"] > 0.9


def test_a_persons_runs_are_set_against_a_policys():
    runs = [("shadow", 30, 0.5), ("manual", 10, 0.0), ("policy", 20, 0.0), ("identify", 20, 0.5)]
    for mode, n_ticks, theta in runs:
        changes = {"measurement": cable_seen(theta), "sent": (theta, 0.0)}
        fly(f"{mode}.pflog", n_ticks, script=lambda _, c=changes: c, about={"mode": mode})
    pooled = report(*(f"{mode}.pflog" for mode, _, _ in runs))["pooled"]
    assert (pooled["Person"]["centred_share"], pooled["Policy"]["centred_share"]) == (0.25, 1)
    assert pooled["Person"]["surge"] == 0.375


@given(st.integers(1, 50_000), st.floats(0, 1), st.integers(500, 9000))
def test_thinning_keeps_a_one_tick_spike_at_its_time(n_ticks, where, batch_ticks):
    spike = min(int(where * n_ticks), n_ticks - 1)
    t_s, values = np.arange(n_ticks) / 20, 1.0 * (np.arange(n_ticks) == spike)[:, None]
    envelope = Envelope(0.0, 0.05, 1)
    for start in range(0, n_ticks, batch_ticks):
        envelope.add(t_s[start : start + batch_ticks], values[start : start + batch_ticks])
    [found] = np.flatnonzero(envelope.high == 1)
    in_bin = np.abs(t_s + 0.025 - (found + 0.5) * envelope.bin_s) < envelope.bin_s / 2
    assert envelope.mean[found, 0] == pytest.approx(1 / in_bin.sum())
    assert found * envelope.bin_s - 1e-6 <= t_s[spike] < (found + 1) * envelope.bin_s


def test_a_long_run_gets_close_ups_and_a_bounded_list_of_faults(monkeypatch):
    monkeypatch.setattr(reader, "BATCH_TICKS", 30)

    def script(number):
        slow = {"think_s": 0.05} if number == 100 else {}
        return slow | (HELD if number >= 200 and number % 10 < 3 else {})

    fly("a.pflog", 700, script=script)
    digest = Digest("a.pflog")
    assert (digest.n_spans, len(digest.spans)) == (50, 30)
    assert (digest.spans[0].from_s, digest.spans[-1].to_s) == pytest.approx((20, 69.3))
    for close_up, reach_s in ((digest.round_first_fault, (10, 25)), (digest.round_end, (55, 70))):
        assert (close_up.start_s, close_up.end_s) == pytest.approx(reach_s, abs=0.11)
    assert digest.timings_s()["thinking"] == pytest.approx((2e-4, 2e-4, 0.05), rel=0.02)


def test_times_read_as_a_clock_does():
    assert [clock(t_s) for t_s in (4.26, 59.99, 3725)] == ["4.3 s", "1:00.0", "1:02:05.0"]


def test_too_many_logs_are_refused_at_once():
    assert "1 to 20 logs" in pilotfish("report", *["a.pflog"] * 21, status=1).stderr


@pytest.mark.parametrize("logs", [["<i>.pflog"], ["<i>.pflog", "wall.pflog", "<i>.pflog"]])
def test_the_page_works_offline_in_chromium_and_names_stay_text(browser, logs):
    def script(number):
        return {"faults": ((HOSTILE, HOSTILE),), "phase": "holding"} if 9 < number < 15 else {}

    end = LEAK._replace(cause=HOSTILE, next_step=HOSTILE)
    fly("<i>.pflog", 40, pilot_for(name=HOSTILE), script, end, {HOSTILE: HOSTILE, "mode": HOSTILE})
    fly("wall.pflog", 40, pilot_for("epuck"))
    report(*logs)
    assert not re.search(r"""(src|href)="(?!data:)|url\(""", Path("page.html").read_text("utf-8"))
    browser.get(Path("page.html").resolve().as_uri())
    assert_sound(browser)
    for section in ("#verdict", "#faults", "#about"):
        assert HOSTILE in text_of(browser, section)

    def count(selector):
        return len(browser.find_elements("css selector", selector))

    assert count("script, i, [onerror]") == 0
    assert count("#verdict article") == len(logs)
    assert count("#pictures img") and count("#time .band.fault") and count("#timing .line1")
    assert bool(count("#pictures .ring")) == ("wall.pflog" in logs)
