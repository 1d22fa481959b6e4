"""Image motion and apparent thickness over rendered hills. Takes a number of seeds, then parts."""

import os
import sys
import time
from pathlib import Path

import cv2
import numpy as np
from threadpoolctl import threadpool_limits

from pilotfish.controller.profile import load_profile
from pilotfish.controller.sensors.camera.motion import Motion, MotionEstimator
from pilotfish.controller.tasks.cable.detector.tracker import CableTracker
from pilotfish.controller.tasks.cable.hover.thickness import ThicknessGauge
from tests.controller.sensors import flights

CAMERAS = {name: load_profile(name).camera for name in ("auv6", "bluerov2")}
FLIGHTS = {
    "0.5 m/s, 60 s": (flights.cruise(60), 0),
    "rocking 2°, 30 s": (flights.cruise(30), 2),
    "0.7 m/s at 0.6 m, 15 s": (flights.cruise(15, 0.7, 0.6), 0),
    "wandering, 20 s": (flights.wander(20), 0),
    "hovering, 10 s": (flights.hover(10), 0),
}
CABLES = ((0.02, 0.4), (0.02, 1), (0.02, 2), (0.05, 1), (0.05, 2), (0.1, 0.4), (0.1, 1))
"""Diameters and altitudes in metres."""
DOWN, CLIMB = Motion._fields.index("down_m"), Motion._fields.index("log_climb")
FIRST_SEED = 10
"""The settings were chosen on lower ones."""


def rms(values, axis=None):
    return np.sqrt(np.nanmean(np.square(values), axis))


def row(values):
    return " ".join(f"{value:6.2f}" for value in values)


def timed(job, times_s, *arguments):
    started_s = time.process_time()
    result = job(*arguments)
    times_s.append(time.process_time() - started_s)
    return result


def motion(camera, seeds):
    print("  in thousandths:", *Motion._fields)
    for name, (path, rocking_deg) in FLIGHTS.items():
        errors, times_s = [], []
        for seed in seeds:
            hills, estimator = flights.drawn_hills(seed), MotionEstimator(camera)
            frames = flights.film(camera, hills, path, seed, rocking_deg, growth_share=0.25)
            missing = [np.nan] * len(Motion._fields)
            found = [timed(estimator.update, times_s, frame) or missing for frame in frames]
            errors.append(found[1:] - flights.true_motions(camera, hills, path))
        errors = np.array(errors)
        drift = np.nancumsum(errors[..., CLIMB], axis=1)
        print(
            f"  {name}: found {np.isfinite(errors).mean():.1%}, {np.mean(times_s) * 1e3:.1f} ms;",
            f"height drifts {rms(drift):.1%} rms, and ends at % {row(100 * drift[:, -1])}",
        )
        print("    bias, rms of flights", row(1e3 * rms(np.nanmean(errors, 1), 0)))
        print("    noise               ", row(1e3 * rms(np.nanstd(errors, 1), 0)), flush=True)


def ranges(camera, seeds):
    """From each second of a descent, with an exact gauge."""
    path, errors, found = flights.descent(), [], []
    for seed in seeds:
        hills = flights.drawn_hills(seed)
        measured = flights.measured_motions(camera, flights.film(camera, hills, path, seed))
        true, down_m = (
            rows[:, DOWN].reshape(3, -1, flights.RATE_HZ)
            for rows in (flights.true_motions(camera, hills, path), measured)
        )
        errors.append(true.sum(-1) / down_m.sum(-1) - 1)
        found.append(np.isfinite(down_m).mean((1, 2)))
    for index, band in enumerate(("4 to 3", "3 to 2", "2 to 1")):
        share, wrong = np.mean(found, 0)[index], np.array(errors)[:, index]
        print(
            f"  {band} m: found {share:.0%}, range {np.nanmean(wrong):+.1%}, rms {rms(wrong):.1%}"
        )
    path, false = flights.cruise(5, altitude_m=20), []
    for seed in seeds:
        frames = flights.film(camera, flights.drawn_hills(seed), path, seed)
        false += np.isfinite(flights.measured_motions(camera, frames)[:, 0]).tolist()
    print(f"  open water: a motion in {sum(false)} of {len(false)} frames")


def thickness(camera, seeds):
    gauge, times_s = ThicknessGauge(camera), []
    for diameter_m, altitude_m in CABLES:
        path, errors = flights.cruise(12, altitude_m=altitude_m)[::2], []
        path[:, 1:3] *= altitude_m / 2, 3
        for seed in seeds:
            hills, tracker = flights.drawn_hills(seed), CableTracker(camera)
            frames = flights.film(camera, hills, path, seed, diameter_m=diameter_m)
            ratios = [
                timed(gauge.measure, times_s, frame, tracker.measure(frame), *slopes) or np.nan
                for frame, slopes in zip(frames, flights.true_slopes(hills, path), strict=True)
            ]
            errors.append(ratios * path[:, 3] / diameter_m - 1)
        line = f"  {100 * diameter_m:g} cm at {altitude_m} m: told {np.isfinite(errors).mean():.0%}"
        if told := [each for each in errors if np.isfinite(each).any()]:
            line += (
                f", noise {rms(np.nanstd(told, 1)):.1%}, bias % {row(100 * np.nanmean(told, 1))}"
            )
        print(line, flush=True)
    print(f"  thickness: {np.median(times_s) * 1e3:.2f} ms")


def clips(camera, _):
    """Real clips have no truth. Played forward and then backward, the height should come back."""
    folder = os.environ.get("PILOTFISH_DATA")
    for file in sorted(Path(folder).rglob("*.mp4")) if folder else ():
        video, frames = cv2.VideoCapture(str(file)), []
        while (frame := video.read()[1]) is not None:
            frames.append(cv2.resize(frame, (400, 300), interpolation=cv2.INTER_AREA))
        frames = frames[:: max(round(video.get(cv2.CAP_PROP_FPS) / flights.RATE_HZ), 1)]
        climbs = flights.measured_motions(camera, frames + frames[-2::-1])[:, CLIMB]
        print(f"  {file.name}: found {np.isfinite(climbs).mean():.0%}, {np.nansum(climbs):+.2f}")


def main(seeds=6, *names):
    cv2.setNumThreads(1)
    threadpool_limits(1)
    parts = {"motion": motion, "range": ranges, "thickness": thickness, "clips": clips}
    for name, camera in CAMERAS.items():
        print(name)
        for part in names or parts:
            parts[part](camera, range(FIRST_SEED, FIRST_SEED + int(seeds)))


if __name__ == "__main__":
    main(*sys.argv[1:])
