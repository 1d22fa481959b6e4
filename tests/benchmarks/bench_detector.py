"""The detector beside Canny and Hough: hits, false alarms and time, on the real frames.

Set PILOTFISH_DATA to the folder of real recordings. Arguments pick parts: accuracy, sources,
painted, bare, time.
"""

import functools
import itertools
import os
import sys
from pathlib import Path
from unittest.mock import patch

import cv2
import numpy as np

from pilotfish.controller.sensors.camera.files import Video
from pilotfish.controller.sensors.camera.geometry import pixels_of
from pilotfish.controller.sensors.camera.settings import Camera
from pilotfish.controller.tasks.cable.detector import search, trace
from pilotfish.controller.tasks.cable.detector.tracker import FIRM_AFTER_SIGHTINGS, CableTracker
from pilotfish.controller.tasks.cable.measurement import FOUND, X1
from pilotfish.tools.tasks.cable.seabed.render import Seabed
from tests.benchmarks.cable_frames import (
    VARIANTS,
    angle_error_deg,
    is_hit,
    painted_cables,
    real_frames,
)
from tests.benchmarks.recipe import canny_hough
from tests.benchmarks.timing import seconds

AS_DETECT = CableTracker(Camera(), prefer_ahead=False)
TRACKER = CableTracker(Camera())
REPEATS = 7


def detect(image):
    """Two points of the line in a frame judged on its own, or None."""
    AS_DETECT.reset()
    measurement = AS_DETECT.measure(image)
    if not measurement[FOUND]:
        return None
    return pixels_of(measurement[X1:].reshape(2, 2), *image.shape[1::-1])


def outcomes(frames, detector=detect):
    """For each frame: whether it shows a cable, a hit, and a false alarm."""
    rows = []
    for frame in frames:
        line, present = detector(frame.image), frame.line is not None
        rows.append((present, present and is_hit(line, frame), not present and line is not None))
    return np.array(rows)


def summary(rows):
    present, hits, alarms = rows.sum(0)
    return f"{hits:2}/{present:<2} hits, {alarms}/{len(rows) - present:<2} false alarms"


def print_accuracy(frames):
    print(f"{'':<28}{'pilotfish':<34}Canny and Hough")
    for name, vary in VARIANTS.items():
        varied = [vary(frame) for frame in frames]
        ours, theirs = summary(outcomes(varied)), summary(outcomes(varied, canny_hough))
        print(f"{name:<28}{ours:<34}{theirs}")


def print_sources(frames):
    """Each source is also scored with the four main settings chosen on the others alone."""
    tables = []
    grid = (12, 16, 20, 25, 32, 40), (0.4, 0.6, 0.8), (0.25, 0.33, 0.42), (0.15, 0.25, 0.4)
    for lock, power, chance, cost in itertools.product(*grid):
        weighing = {"CONTRAST_POWER": power, "CHANCE_EVIDENCE": chance, "WIDTH_COST": cost}
        with patch.object(search, "LOCK_SCORE", lock), patch.multiple(trace, **weighing):
            tables.append(outcomes(frames))
    tables, shipped = np.array(tables), outcomes(frames)
    recipe, held_out = outcomes(frames, canny_hough), np.zeros_like(shipped)
    print(f"\n{'':<28}{'as shipped':<34}{'left out of the tuning':<34}Canny and Hough")
    for source in sorted({frame.source for frame in frames}):
        own = np.array([frame.source == source for frame in frames])
        present, hits, alarms = tables[:, ~own].sum(1).T
        merits = hits / present - alarms / ((~own).sum() - present)
        # Settings that tie are put to a vote.
        held_out[own] = tables[merits == merits.max()][:, own].mean(0) > 0.5
        cells = "".join(f"{summary(rows[own]):<34}" for rows in (shipped, held_out, recipe))
        print(f"{source.split('/')[0]:<28}{cells}")
    print(f"{'all':<28}" + "".join(f"{summary(rows):<34}" for rows in (shipped, held_out, recipe)))


def painted_scores(frames, count, detector=detect):
    """The share of hits, and the median error in degrees, in which a miss counts as 90."""
    hits, errors = [], []
    for frame in painted_cables(frames, count):
        line = detector(frame.image)
        hits.append(is_hit(line, frame))
        errors.append(90 if line is None else angle_error_deg(line, frame.line))
    return np.mean(hits), np.median(errors)


def median_ms(work, images, prepare=lambda image: None):
    """The median over frames of each frame's best time, which a busy machine disturbs least."""
    times_s = np.empty((REPEATS, len(images)))
    for repeat, (index, image) in itertools.product(range(REPEATS), enumerate(images)):
        prepare(image)
        times_s[repeat, index] = seconds(functools.partial(work, image))
    return 1000 * np.median(times_s.min(0))


def print_times(frames, clip):
    def row(name, images, prepare):
        ours, theirs = median_ms(TRACKER.measure, images, prepare), median_ms(canny_hough, images)
        print(f"{name:<46}{ours:.2f} ms beside {theirs:.2f} ms: {ours / theirs:.2f} of its time")

    def lock_on(image):
        TRACKER.reset()
        for _ in range(FIRM_AFTER_SIGHTINGS):
            TRACKER.measure(image)

    print()
    images = [cv2.resize(frame.image, (640, 480)) for frame in frames]
    row("searching, real frames at 640 x 480", images, lambda image: TRACKER.reset())
    row("tracking, those with a cable", [one for one in images if detect(one) is not None], lock_on)
    x_m = np.arange(-2, 12, 0.05)
    seabed = Seabed(Camera(), np.c_[x_m, 0.3 * np.sin(x_m)], 0, width=640)
    dive = [seabed.render(x, 0.3 * np.sin(x), 0.2 * np.cos(x), 1, x) for x in x_m[40:166:2]]
    for name, sequence in (("a rendered dive", dive), ("the real clip, a plain pool", clip)):
        TRACKER.reset()
        row(f"tracking, {name}", sequence, lambda image: None)
    large = [cv2.resize(image, (1920, 1080)) for image in images[::2]]
    row("searching, real frames at 1920 x 1080", large, lambda image: TRACKER.reset())


def print_painted(frames):
    print()
    for name, detector in (("pilotfish", detect), ("Canny and Hough", canny_hough)):
        hits, error_deg = painted_scores(frames, 1000, detector)
        print(f"1,000 painted cables, {name}: {hits:.1%} hits, median error {error_deg:.2f} deg")


def print_bare():
    alarms = []
    for seed in range(60):
        camera = Camera(tilt_deg=90 if seed % 4 else 45)
        seabed = Seabed(camera, np.array([[100.0, 100], [101, 100]]), seed)
        alarms += [detect(seabed.render(x, 0, x, 1, x)) is not None for x in range(10)]
    print(f"\nRendered bottoms with no cable: {sum(alarms)}/{len(alarms)} false alarms")


def main(parts=()):
    cv2.setNumThreads(1)
    folder = Path(os.environ["PILOTFISH_DATA"], "frames")
    frames = real_frames(folder)
    printers = {
        "accuracy": lambda: print_accuracy(frames),
        "sources": lambda: print_sources(frames),
        "painted": lambda: print_painted(frames),
        "bare": print_bare,
        "time": lambda: print_times(
            frames, [image for _, image in Video(folder / "video" / "iitk_line.mp4")]
        ),
    }
    for part in parts or printers:
        printers[part]()


if __name__ == "__main__":
    main(sys.argv[1:])
