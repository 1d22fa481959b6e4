from pathlib import Path

import numpy as np
import pytest

from pilotfish.controller.links.ardusub.sticks import Sticks
from pilotfish.controller.profile import load_profile
from pilotfish.firmware_bridge.ardusub.wire import (
    DEPTH_HOLD,
    MANUAL,
    Axes,
    Sender,
    mavlink,
    sticks_message,
)
from pilotfish.tools.tasks.cable.world.world import CableWorld
from tests.calibration.hidden_vehicle import Hidden, record, save, steps, worst_errors
from tests.calibration.support import calibrate, own_profile, refusal
from tests.support import SAMPLES, pilotfish


def trial(hidden, seed, duration_s, noise=0.02):
    rng = np.random.default_rng(seed)
    return record(hidden, steps(rng, duration_s), rng, noise)


@pytest.mark.parametrize("seed", range(3))
def test_hidden_values_are_found_through_noise(seed):
    hidden = Hidden.drawn(np.random.default_rng(seed))
    result = calibrate("dynamics", save("trial.csv", trial(hidden, seed, 180)))
    assert max(worst_errors(result, hidden)) < 0.05
    assert result["delay_s"] == pytest.approx(hidden.delay_steps / 10, abs=0.05)
    assert result["verdict"] == "good"
    assert "port_thrust" not in result
    miss_kg = abs(result["surge_mass_kg"] - hidden.surge_mass_kg)
    assert miss_kg < 4 * result["uncertainty"]["surge_mass_kg"]


def test_a_weak_thruster_in_a_current_with_outliers_and_gaps():
    hidden = Hidden(120, 4, (30, 82), (8, 12), 3, port_thrust=0.6, current_m_per_s=(0.1, -0.1))
    rows = trial(hidden, 0, 150)
    rows[::37, 3] += 1.0
    rows[::11, 3:] = np.nan
    rows[:, 4] = np.degrees(rows[:, 4])
    rows = np.delete(rows, np.s_[700:760], axis=0)
    robot = own_profile("auv")
    path = save("trial.csv", rows, "T,Surge,Yaw,u (m/s),r (deg/s)")
    result = calibrate("dynamics", path, "--robot", robot)
    assert max(worst_errors(result, hidden)) < 0.05
    profile = load_profile(robot)
    assert profile.vehicle.port_thrust == pytest.approx(0.6, abs=0.02)
    delays_s = CableWorld(profile, 0, (20,)).delay_s
    assert np.abs(delays_s - 0.3).max() < 0.11


def test_doubt_sets_how_widely_training_draws():
    def speeds_drawn(duration_s, noise):
        path = save("trial.csv", trial(Hidden(), 1, duration_s, noise))
        calibrate("dynamics", path, "--robot", robot)
        world = CableWorld(load_profile(robot).replace(vehicle={"thrust_spread": 1}), 0, (200,))
        world.step(np.tile([1.0, 0.0], (200, 1)))
        return np.ptp(np.log(world.velocity[:, 0]))

    robot = own_profile("auv")
    assert speeds_drawn(45, 0.15) > 1.4 * speeds_drawn(90, 0.01)


def test_a_vehicle_that_the_commands_do_not_explain_is_not_written():
    rows = trial(Hidden(), 0, 60)
    rows[:, 3] = 0.5 + 0.3 * np.sin(rows[:, 0] * 1.3)
    robot = own_profile("auv")
    before = Path(robot).read_text()
    path = save("trial.csv", rows)
    result = pilotfish("calibrate", "dynamics", path, "--robot", robot, status=1)
    assert "Verdict: poor" in result.stdout
    assert Path(robot).read_text() == before


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda rows: rows[:150], "at least 30 s"),
        (lambda rows: rows * (1, 1, 0, 1, 1), "yaw command hardly changes"),
        (lambda rows: rows * (1, 1, 1, 0, 1), "surge speed hardly changes"),
        (lambda rows: rows * (1, 1, 1, 1, -1), "against its yaw command"),
        (lambda rows: rows * (1, 1, 1, 1, 57.3), "(deg/s)"),
        (lambda rows: rows * (1, 100, 100, 1, 1), "from -1 to 1"),
        (lambda rows: rows * (1000, 1, 1, 1, 1), "t (ms)"),
        (lambda rows: np.vstack([rows, rows]), "line 402: time goes backwards"),
    ],
)
def test_data_that_cannot_support_a_fit_are_refused(spoil, cause):
    assert cause in refusal("dynamics", save("trial.csv", spoil(trial(Hidden(), 0, 40))))


def test_logs_without_speeds_are_refused(shared_data):
    assert "--identify" in refusal("dynamics", SAMPLES / "cable-v1.pflog")
    assert "wheels" in refusal("dynamics", SAMPLES / "wall-v1.pflog")
    assert "s of unbroken driving" in refusal("dynamics", shared_data / "ardusub/real/small.tlog")


def write_tlog(mode, sticks, speeds):
    """At 10 Hz and a pilot's gain of 0.25. `speeds` are u, which may be None, and r."""
    station, autopilot, heading = Sender(255, 190), Sender(1, 1), 0.0
    with open("dive.tlog", "wb") as file:
        for tick, ((x, r), (u, turn)) in enumerate(zip(sticks, speeds, strict=True)):
            frames = [
                autopilot.pack(mavlink.MAVLink_heartbeat_message(12, 3, 209, mode, 4, 3)),
                autopilot.pack(mavlink.MAVLink_named_value_float_message(0, b"PilotGain", 0.25)),
                station.pack(sticks_message(1, Axes(x=x, r=r))),
                autopilot.pack(mavlink.MAVLink_attitude_message(0, 0, 0, heading, 0, 0, turn)),
            ]
            if u is not None:
                velocity = u * np.cos(heading), u * np.sin(heading), 0
                position = mavlink.MAVLink_local_position_ned_message(0, 0, 0, 0, *velocity)
                frames.append(autopilot.pack(position))
            file.writelines((10**15 + tick * 10**5).to_bytes(8) + frame for frame in frames)
            heading += turn / 10
    return "dive.tlog"


def test_a_tlog_in_depth_hold_gives_the_rate_loop_and_leaves_surge_alone():
    rng, robot = np.random.default_rng(0), own_profile("bluerov2")
    sticks = (steps(rng, 60, (0, 0), (-1, 1)) * 1000).astype(int).tolist()
    profile = load_profile(robot)
    to_command, turn, speeds = Sticks(profile), 0.0, []
    for _, r in sticks:
        speeds.append((None, turn + rng.normal(0, 0.005)))
        turn += (0.9 * to_command.command(0, r / 10)[1] - turn) * 0.25
    result = calibrate("dynamics", write_tlog(DEPTH_HOLD, sticks, speeds), "--robot", robot)
    assert result["max_yaw_rate_rad_s"] == pytest.approx(0.9, rel=0.05)
    vehicle = load_profile(robot).vehicle
    for key in "surge_mass_kg", "surge_drag", "delay_s", "drag_spread":
        assert getattr(vehicle, key) == getattr(profile.vehicle, key)


def test_a_tlog_in_manual_mode_with_a_position_source_gives_the_hull():
    robot, rng = own_profile("bluerov2"), np.random.default_rng(0)
    text = Path(robot).read_text()
    profile = load_profile(robot)
    sticks = (steps(rng, 90, (-1, 1), (-0.7, 0.7)) * 1000).astype(int)
    force = Sticks(profile).command
    sides = np.array([[force((x + s * r) / 10, 0)[0] for s in (1, -1)] for x, r in sticks])
    # The hidden vehicle's full commands are 120 N and 20 N m.
    full = profile.vehicle.max_surge_n / 120, profile.vehicle.max_yaw_nm / 20
    hidden = Hidden(60, 2, (10, 60), (1.5, 4))
    rows = record(hidden, sides @ [[0.5, 0.5], [0.5, -0.5]] * full, rng, 0.003)
    same_sway = {"sway_mass_kg": 100, "sway_drag": [25, 80]}
    for key, value in same_sway.items():
        text = text.replace(f"{key} = ", f"{key} = {value}  # ")
    Path(robot).write_text(text)
    path = write_tlog(MANUAL, sticks.tolist(), rows[:, 3:].tolist())
    result = calibrate("dynamics", path, "--robot", robot)
    assert max(worst_errors(result, hidden)) < 0.05
    assert load_profile(robot).vehicle.yaw_demand == "rate"
    assert "init bluerov2" in refusal("dynamics", path, "--robot", "auv")
