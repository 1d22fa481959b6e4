"""Commands as real processes, on a usual input and on one ten times the size or more.

`calibrate`, `flash` over a line, `run` and logs of many hours have benchmarks of their own.
Arguments: the commands to time, all unless given.
"""

import itertools
import os
import sys
import tempfile
from contextlib import chdir
from pathlib import Path

import cv2

from pilotfish.controller import Pilot, Policy
from pilotfish.tools.export.onnx_writer import onnx_model
from pilotfish.tools.plots.video import write_video
from tests.benchmarks.bench_logs import write_long_log
from tests.benchmarks.processes import command_cost
from tests.benchmarks.readings import driving_pilot, widened
from tests.support import SAMPLES

# A command line, and the usual and the large input to put into it.
CASES = (
    ("--help",),
    ("init auv -o robot.toml",),
    ("doctor epuck --policy wall.pfp",),
    ("inspect {}.pfp", "cable", "wide"),
    ("flash {}.pfp --to store", "cable", "wide"),
    ("export {}.pfp --format c -o policy.h", "cable", "wide"),
    ("export {}.pfp --format onnx -o policy.onnx", "cable", "wide"),
    ("import {}.onnx --robot auv -o imported.pfp", "cable", "wide"),
    ("evaluate {}.pfp", "cable", "wide"),
    ("evaluate cable.pfp --episodes {}", 2000, 20000),
    ("evaluate wall.pfp --episodes {}", 200, 2000),
    ("train auv -o trained.pfp --effort {}", 0.1, 1),
    ("detect {}.jpg", "vga", "4k"),
    ("detect {}-pictures", 300, 3000),
    ("detect {}-frames.mp4", 300, 3000),
    ("inspect {}-minutes.pflog", 1, 10),
    ("replay {}-minutes.pflog", 1, 10),
    ("report {}-minutes.pflog -o report.html", 1, 10),
    ("export {}-minutes.pflog -o log.csv", 1, 10),
)


def write_inputs():
    cable, wall = (Policy.load(SAMPLES / f"{task}.pfp") for task in ("cable", "wall"))
    for name, policy in {"cable": cable, "wide": widened(cable), "wall": wall}.items():
        policy.save(f"{name}.pfp")
        Path(f"{name}.onnx").write_bytes(onnx_model(policy))
    frames = driving_pilot(cable, 100)[1]
    cv2.imwrite("vga.jpg", frames[0])
    cv2.imwrite("4k.jpg", cv2.resize(frames[0], (3840, 2160)))
    for count in (300, 3000):
        os.mkdir(f"{count}-pictures")
        for number in range(count):
            os.link("vga.jpg", f"{count}-pictures/{number}.jpg")
        there_and_back = itertools.cycle(frames + frames[::-1])
        write_video(f"{count}-frames.mp4", itertools.islice(there_and_back, count), 10)
    for minutes in (1, 10):
        write_long_log(Pilot(cable), frames, Path(f"{minutes}-minutes.pflog"), minutes / 60)


def main(*names):
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        write_inputs()
        for line, *sizes in CASES:
            if names and line.split()[0] not in names:
                continue
            for size in sizes or [None]:
                words = line.format(size)
                print(f"{words}: {command_cost(*words.split())}", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
