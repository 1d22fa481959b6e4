"""The procedures that move an e-puck, from the command line down to the emulated wheels."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pilotfish.calibration.wheels import calibrate as wheels
from pilotfish.controller.profile import load_profile
from pilotfish.tools.cli import calibrate as cli
from pilotfish.tools.cli import guided
from pilotfish.tools.emulators.lockstep import Rig
from pilotfish.tools.tasks.wall.workbench import Workbench
from tests.calibration.support import calibrate, own_profile, refusal
from tests.support import pilotfish

EPUCK = load_profile("epuck")


@pytest.fixture
def set_down(monkeypatch):
    def set_down(truth, facing_wall):
        rig = Rig(Workbench(truth, 0, facing_wall))
        monkeypatch.setattr(cli, "open_port", lambda *_: rig.wire)
        monkeypatch.setattr(cli, "RealClock", lambda: rig.clock)
        return rig

    return set_down


@pytest.mark.parametrize("strength", [(1, 1), (1, 0.8)])
def test_radius_and_axle_within_one_percent(set_down, monkeypatch, strength):
    truth = EPUCK.replace(wheels={"radius_m": 0.0213, "axle_m": 0.0511, "strength": strength})
    robot, questions = set_down(truth, False).robot, iter(("ahead_mm", "left_mm", "turned_deg"))

    def read_the_ruler(*_):
        reading = round(robot.ruler()[question := next(questions)])
        if question == "left_mm":
            robot.place(0)
        return reading

    monkeypatch.setattr(guided, "_ask", read_the_ruler)
    profile = own_profile("epuck")
    calibrate("wheels", "--port", "emulated", "--robot", profile, stdin="y\ny\n")
    fitted = load_profile(profile).wheels
    assert (fitted.radius_m, fitted.axle_m) == pytest.approx((0.0213, 0.0511), rel=0.01)
    assert fitted.strength == pytest.approx(strength, rel=0.01)
    assert not any(robot.outputs)


@given(st.floats(0.017, 0.025), st.floats(0.045, 0.06), st.floats(0.7, 1), st.booleans())
def test_exact_measurements_give_exact_wheels(radius_m, axle_m, weaker, is_left):
    radii_m = radius_m * np.array([weaker, 1] if is_left else [1, weaker])
    legs = wheels.straight_run(EPUCK), wheels.turn_on_the_spot(EPUCK)
    run_m, turn_m = (radii_m * leg.command * leg.duration_s * math.tau for leg in legs)
    headings = np.diff(run_m) / axle_m * (np.arange(2000) + 0.5) / 2000
    end_m = run_m.mean() * np.exp(1j * headings).mean()
    measured = wheels.HandMeasured(end_m.real, end_m.imag, np.diff(turn_m)[0] / axle_m)
    result = wheels.calibrate_planned_runs(measured, EPUCK).to_json()
    assert [*result["wheel_radii_m"], result["axle_m"]] == pytest.approx([*radii_m, axle_m], 1e-4)


def test_slips_of_the_user_are_refused():
    def why(ahead_mm, turned_deg):
        return refusal("wheels", "--ahead-mm", ahead_mm, "--left-mm=0", "--turned-deg", turned_deg)

    assert "millimetres" in why(38.6, 1080)
    assert "counting each full turn" in why(386, 720)
    pilotfish("calibrate", "wheels", "--ahead-mm", 386, status=2)


def test_the_guided_sweep_finds_each_sensor(set_down):
    sensors = {
        "gains": (1.2, 0.9, 1, 1.1, 0.8, 1, 1.05, 1),
        "offsets": (40, 200, 90, 30, 120, 250, 60, 150),
        "noise": (18, 1, 1, 2, 1, 1, 2, 5),
    }
    truth = EPUCK.replace(ir=sensors | {"spike": 0}, course={"reflectance": 0.5})
    rig = set_down(truth, True)
    result = calibrate("ir", "--port", "emulated", stdin="y\n")
    assert result["verdict"] == "good"
    assert result["gains"] == pytest.approx(sensors["gains"], rel=0.05)
    assert result["offsets"] == pytest.approx(sensors["offsets"], abs=3)
    assert result["noise"] == pytest.approx(sensors["noise"], rel=0.2, abs=0.5)
    assert result["peak"] == pytest.approx(truth.ir.peak / 2, rel=0.15)
    assert not rig.robot.failed


@pytest.mark.parametrize("kind", ["ir", "wheels"])
@pytest.mark.parametrize("answer", ["n\n", "\n", ""])
def test_nothing_moves_until_the_user_says_so(set_down, kind, answer):
    rig = set_down(EPUCK, True)
    refusal(kind, "--port", "emulated", stdin=answer)
    assert not rig.robot.released


def test_a_wall_in_the_way_stops_the_straight_run(set_down):
    rig = set_down(EPUCK, True)
    assert "obstacle" in refusal("wheels", "--port", "emulated", stdin="y\n")
    assert not any(rig.robot.outputs)
