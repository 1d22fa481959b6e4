"""How right `calibrate dynamics` is on hidden vehicles, and how long each kind takes."""

import tempfile
from contextlib import chdir

import numpy as np

from pilotfish.controller.profile import load_profile
from pilotfish.controller.sensors.camera.motion import MotionEstimator
from pilotfish.tools.tasks.cable.seabed.render import Seabed
from tests.benchmarks.timing import cpu_seconds
from tests.calibration import test_camera, test_ir, test_thrusters
from tests.calibration.hidden_vehicle import Hidden, record, save, steps, worst_errors
from tests.calibration.support import calibrate

VEHICLES = 20


def accuracy():
    errors = []
    for seed in range(VEHICLES):
        rng = np.random.default_rng(100 + seed)
        hidden = Hidden.drawn(rng)
        result = calibrate("dynamics", save("trial.csv", record(hidden, steps(rng, 300), rng)))
        errors.append([*worst_errors(result, hidden), result["delay_s"] - hidden.delay_steps / 10])
    mass, drag, delay_s = np.abs(errors).max(0)
    print(f"worst of {VEHICLES} vehicles: mass {mass:.1%}, drag {drag:.1%}, delay {delay_s:.3f} s")


def inputs(scale):
    rng, pulses_us = np.random.default_rng(0), np.linspace(1100, 1900, 200 * scale)
    thrust = test_thrusters.table("pwm,force (N)", pulses_us, test_thrusters.thrust_n(pulses_us))
    trial = save("trial.csv", record(Hidden(), steps(rng, 300 * scale), rng))
    return {
        f"camera, {16 * scale} pictures": ["camera", *["photos"] * 2 * scale, "--board", "7x5"],
        f"thrusters, {200 * scale} rows": ["thrusters", thrust],
        f"ir, {200 * scale} rows": ["ir", test_ir.approach(3000, rows=200 * scale)],
        f"dynamics, {5 * scale} minutes": ["dynamics", trial],
    }


def timings():
    test_camera.save(test_camera.poses(0.5))
    for arguments in inputs(1).values():
        calibrate(*arguments)  # Loads the libraries.
    for scale in 1, 10:
        for name, arguments in inputs(scale).items():
            print(f"{name}: {cpu_seconds(lambda given=arguments: calibrate(*given)):.2f} CPU s")
    camera = load_profile("auv").camera
    seabed = Seabed(camera, np.array([[-5.0, 0], [0, 0], [5, 0]]), 0, width=640)
    frames = iter([seabed.render(0.03 * step, 0, 0, 1, step / 10) for step in range(50)])
    estimator = MotionEstimator(camera)
    each_s = cpu_seconds(lambda: estimator.update(next(frames)), 50)
    print(f"image motion, 640 x 480: {each_s * 1e3:.1f} CPU ms a frame")


def main():
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        accuracy()
        timings()


if __name__ == "__main__":
    main()
