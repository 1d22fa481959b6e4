from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pilotfish.calibration.thrusters.calibrate import calibrate_thrusters
from pilotfish.calibration.thrusters.table import BollardTest
from pilotfish.controller.bodies.underwater.mixing import Mixer, ThrustLookup
from pilotfish.controller.profile import load_profile
from pilotfish.tools.tasks.cable.world.world import CableWorld
from tests.calibration.support import calibrate, own_profile, refusal
from tests.support import pilotfish

KGF = 9.80665
T200 = "T200-Public-Performance-Data-10-20V-September-2019.xlsx"
PULSES = np.arange(1100, 1901, 25)


def thrust_n(pulse_us, full_n=30.0):
    beyond = np.maximum(np.abs(pulse_us - 1500) - 25, 0) / 375
    return full_n * beyond**1.5 * np.where(pulse_us < 1500, -0.8, 1)


def table(header, *columns):
    np.savetxt("thrust.csv", np.column_stack(columns), "%.4f", ",", header=header, comments="")
    return "thrust.csv"


@pytest.mark.parametrize(
    ("name", "flags", "forward_n", "reverse_n"),
    [
        (T200, ["--voltage", 10], 2.93 * KGF, 2.31 * KGF),
        (T200, ["--voltage", 15], (4.52 + 5.25) / 2 * KGF, (3.52 + 4.07) / 2 * KGF),
        ("vortex_T200_resaved.xlsx", ["--voltage", 20], 6.72 * KGF, 5.04 * KGF),
        ("vortex_T200-Thrusters-16V.csv", [], 5.25 * KGF, 4.07 * KGF),
        ("luisanch_xlsdata.xlsx", [], 5.25 * KGF, 4.07 * KGF),
        ("usc_t200_18v_data.csv", [], 59.0, 45.02),
        ("bluerobotics_thruster_equations.xlsx", [], 2.52 * KGF, 1.77 * KGF),
        ("vortexasv_ThrustMe_P1000_force_mapping.csv", [], 15.958 * KGF, 12.989 * KGF),
        ("thrustersim_motor_data.csv", ["--unit", "N"], 36.4, 28.5),
        ("mcgill_t100_characterization.csv", ["--unit", "N"], 24.64, 17.3),
        ("duke_16.csv", ["--full-scale-n", 33], 33, 33),
    ],
)
def test_real_tables(shared_data, name, flags, forward_n, reverse_n):
    path = shared_data / "thrusters" / name
    if flags:
        assert flags[0] in refusal("thrusters", path)
    result = calibrate("thrusters", path, *flags)
    assert result["max_forward_n"] == pytest.approx(forward_n, rel=0.005)
    assert result["max_reverse_n"] == pytest.approx(reverse_n, rel=0.005)
    assert result["verdict"] == "good"
    assert not result["written"]


def test_the_written_curve_follows_the_makers_figures(shared_data):
    robot = own_profile("auv")
    calibrate("thrusters", shared_data / "thrusters" / T200, "--voltage", 16, "--robot", robot)
    curve = ThrustLookup(load_profile(robot).thrust_curve)
    forces_kgf = [curve.force_n(pulse) / KGF for pulse in (1300, 1400, 1472, 1528, 1600, 1700)]
    assert forces_kgf == pytest.approx([-1.44, -0.48, 0, 0, 0.60, 1.82], abs=0.02)


@pytest.mark.parametrize(
    ("header", "columns", "flags"),
    [
        ("Thrust (lbf),Pulse", (thrust_n(PULSES) / 4.4482216, PULSES), []),
        ("pwm,force_n", (PULSES[::-1], np.abs(thrust_n(PULSES[::-1]))), []),
        ("pwm,force (N)", (PULSES, -thrust_n(PULSES)), []),
        ("throttle %,N", (PULSES / 4 - 375, thrust_n(PULSES)), ["--pulse-range", 1100, 1900]),
        (
            "pwm,left (N),right (N)",
            (PULSES, thrust_n(PULSES, 20), thrust_n(PULSES)),
            ["--force-column", "Right (N)"],
        ),
        (
            "pwm,thrust 12 V (N),thrust 16 V (N)",
            (PULSES, thrust_n(PULSES, 25), thrust_n(PULSES, 35)),
            ["--voltage", 14],
        ),
        (
            "voltage,pwm,thrust (N)",
            (
                np.repeat([12, 16], len(PULSES)),
                np.tile(PULSES, 2),
                np.append(thrust_n(PULSES), thrust_n(PULSES, 40)),
            ),
            ["--voltage", 12],
        ),
    ],
)
def test_other_layouts(header, columns, flags):
    path = table(header, *columns)
    if flags:
        assert flags[0] in refusal("thrusters", path)
    result = calibrate("thrusters", path, *flags)
    assert [result["max_forward_n"], result["max_reverse_n"]] == pytest.approx([30, 24], rel=1e-3)


def test_tables_that_cannot_give_a_curve_are_refused():
    robot, force_n = own_profile("auv"), thrust_n(PULSES)
    before = Path(robot).read_text()

    def why(header, *columns, flags=()):
        return refusal("thrusters", table(header, *columns), "--robot", robot, *flags)

    assert "both ways" in why("pwm,force (N)", PULSES[16:], force_n[16:])
    assert "tare" in why("pwm,force (N)", PULSES, force_n + 8)
    assert "says N" in why("pwm,force (N)", PULSES, force_n, flags=["--unit", "kgf"])
    assert "nothing of 24 V" in why("pwm,force 12V (N)", PULSES, force_n, flags=["--voltage", 24])
    scattered_n = force_n + 8 * (-1) ** np.arange(len(PULSES))
    assert "nothing is written" in why("pwm,force (N)", PULSES, scattered_n)
    assert Path(robot).read_text() == before


def test_training_and_the_loop_use_the_new_curve():
    robot = own_profile("auv")

    def first_speed():
        world = CableWorld(load_profile(robot), 0, (1,))
        world.step(np.array([[1.0, 0.0]]))
        return float(world.velocity[0, 0])

    before = first_speed()
    path = table("pwm,force (N)", PULSES, thrust_n(PULSES))
    assert "120 -> 60" in pilotfish("calibrate", "thrusters", path, "--robot", robot).stdout
    assert first_speed() == pytest.approx(before / 2, rel=0.01)
    pulses_us = np.array(Mixer(load_profile(robot)).pulses_us((0.5, 0)))
    assert thrust_n(pulses_us).sum() == pytest.approx(30, rel=0.01)


def test_with_four_axes_the_full_forces_of_sway_and_heave_follow_the_curve():
    path = table("pwm,force (N)", PULSES, thrust_n(PULSES))
    calibrate("thrusters", path, "--robot", own_profile("auv6"))
    hover = load_profile("mine.toml").hover
    weakest_n = 0.8 * 30
    assert hover.max_sway_n == pytest.approx(4 * weakest_n * 0.5**0.5, rel=0.01)
    assert hover.max_heave_n == pytest.approx(2 * weakest_n, rel=0.01)
    by_autopilot = calibrate("thrusters", path, "--robot", "bluerov2")
    assert by_autopilot["max_sway_n"] == by_autopilot["max_surge_n"]


def test_a_dry_run_draws_and_writes_nothing_else():
    robot = own_profile("bluerov2")
    before = Path(robot).read_text()
    path = table("pwm,force (N)", PULSES, thrust_n(PULSES))
    result = calibrate("thrusters", path, "--robot", robot, "--dry-run", "--plot", "fit.png")
    at_full_stick_n = thrust_n(np.array([1700, 1300])) @ (1, -1) * 2**0.5
    assert result["max_surge_n"] == pytest.approx(at_full_stick_n, rel=0.01)
    assert Path(robot).read_text() == before
    assert Path("fit.png").read_bytes().startswith(b"\x89PNG")
    assert "ir or wheels" in refusal("thrusters", path, "--robot", "epuck")


@settings(max_examples=20)
@given(st.integers(0, 2**32), st.floats(5, 500))
def test_a_noisy_table_gives_a_rising_curve_that_rests_at_neutral(seed, full_n):
    noise_n = np.random.default_rng(seed).normal(0, 0.01 * full_n, len(PULSES))
    test = BollardTest("test", None, PULSES * 1.0, thrust_n(PULSES, full_n) + noise_n, ())
    curve = calibrate_thrusters([test], None, load_profile("auv")).changes["thrust_curve"]
    assert (np.diff(curve["force_n"]) >= 0).all()
    assert np.interp(1500, curve["pulse_us"], curve["force_n"]) == 0
    fitted_n = np.interp(PULSES, curve["pulse_us"], curve["force_n"])
    assert np.abs(fitted_n - thrust_n(PULSES, full_n)).max() < 0.05 * full_n
