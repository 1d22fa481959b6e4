"""How much of the gap to a policy trained on the true values do calibrate and train close?

The vehicle drives `run --identify`, and is fitted from that log alone. The e-puck does the two
guided procedures. Policies are scored on the hidden robot, over episodes that training never saw.
"""

import argparse
import tempfile
import time
from pathlib import Path

import cv2
import numpy as np

from pilotfish.calibration.dynamics.calibrate import LEAST_SPREAD, calibrate_dynamics
from pilotfish.calibration.dynamics.trials import read_trials
from pilotfish.calibration.infrared.calibrate import LEAST_GAIN_SPREAD
from pilotfish.calibration.wheels.calibrate import LEAST_SPEED_SPREAD
from pilotfish.controller.profile import load_profile
from pilotfish.tools.lab import lab_of
from pilotfish.tools.training.request import Request, no_progress
from tests.calibration.procedures import identify, measure_wheels, sweep_ir
from tests.hidden_robots import hidden_epuck, hidden_vehicle, task_score

POLICIES = ("default", "calibrated", "true")


def vehicle_profiles(seed, log_s):
    """The hidden robot, and the profile on which each policy trains."""
    default, hidden = load_profile("auv"), hidden_vehicle()
    with tempfile.TemporaryDirectory() as folder:
        log = Path(folder) / "identify.pflog"
        _, ending = identify(hidden, default, seed, log_s, log)
        assert ending.ok, ending
        fit = calibrate_dynamics(read_trials(log, default), default)
    assert fit.verdict != "poor", fit.reason
    print("  fitted:", fit.changes["vehicle"])
    # The true values get the narrowest spreads that a calibration can earn.
    spreads = default.vehicle.to_table() | {
        "mass_spread": LEAST_SPREAD,
        "drag_spread": LEAST_SPREAD,
    }
    true = hidden.replace(vehicle={key: spreads[key] for key in spreads if "spread" in key})
    return hidden, (default, default.replace(**fit.changes), true)


def epuck_profiles(seed, log_s):
    default, rng = load_profile("epuck"), np.random.default_rng(seed)
    sensors = {
        "offsets": rng.uniform(20, 260, 8).tolist(),
        "noise": np.exp(rng.uniform(np.log(0.4), np.log(21), 8)).tolist(),
    }
    hidden = hidden_epuck().replace(ir=sensors)
    calibrated = default.replace(**measure_wheels(hidden, default, seed).changes)
    fit = sweep_ir(hidden, calibrated, seed)
    assert fit.verdict != "poor", fit.reason
    calibrated = calibrated.replace(**fit.changes)
    print("  fitted:", calibrated.wheels.strength, fit.changes["ir"]["peak"], fit.verdict)
    true = hidden.replace(
        wheels={"speed_spread": LEAST_SPEED_SPREAD},
        ir={"gain_spread": LEAST_GAIN_SPREAD, "drift": default.ir.drift},
        safety=calibrated.safety,
    )
    return hidden, (default, calibrated, true)


def trained(profile, seed, effort):
    method = next(iter(lab_of(profile).methods.values()))
    return method(Request(profile, seed, effort=effort), no_progress)


def measure(make_profiles, settings):
    rows = []
    for seed in range(settings.seeds):
        started_s = time.process_time()
        hidden, profiles = make_profiles(seed, settings.log_s)
        policies = [trained(profile, seed, settings.effort) for profile in profiles]
        rows.append([task_score(policy, hidden, settings.episodes, seed) for policy in policies])
        scores = "  ".join(f"{n} {r['score']:.3f}" for n, r in zip(POLICIES, rows[-1], strict=True))
        print(f"seed {seed}: {scores}  ({time.process_time() - started_s:.0f} CPU s)", flush=True)
    for name, results in zip(POLICIES, zip(*rows, strict=True), strict=True):
        means = (f"{key} {np.mean([each[key] for each in results]):.3f}" for key in results[0])
        print(f"{name:11}", "  ".join(means))
    scores = np.array([[each["score"] for each in row] for row in rows])
    gained, gap = (scores[:, 1:] - scores[:, :1]).T
    draws = np.random.default_rng(0).integers(len(rows), size=(2000, len(rows)))
    low, high = np.percentile(gained[draws].sum(1) / gap[draws].sum(1), [2.5, 97.5])
    print(f"gap closed: {gained.sum() / gap.sum():.1%} (95%: {low:.1%} to {high:.1%}); target 90%")


def main(arguments=()):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--robot", choices=("auv", "epuck"), help="only this one")
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--log-s", type=float, default=300.0, help="length of the vehicle's log")
    parser.add_argument("--effort", type=float, default=1.0, help="multiplies training's length")
    parser.add_argument("--episodes", type=int, default=500, help="for each score")
    settings = parser.parse_args(arguments)
    cv2.setNumThreads(1)
    for name, make_profiles in ("auv", vehicle_profiles), ("epuck", epuck_profiles):
        if settings.robot in (None, name):
            print(f"{name}:")
            measure(make_profiles, settings)


if __name__ == "__main__":
    main(None)
