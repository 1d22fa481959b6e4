"""From a 640 × 480 frame in hand to the command written, beside Canny, Hough and ONNX Runtime.

Both sides get the same frames at the same pace, run the same network, and write a
Maestro's bytes to a pseudo-terminal. Ours is the loop itself, with all its checks and limits.
"""

import math
import os
import time
from contextlib import closing
from functools import partial
from itertools import islice
from pathlib import Path

import cv2
import numpy as np

from pilotfish.controller import Pilot, Policy
from pilotfish.controller.interfaces import Feed, Reading
from pilotfish.controller.runtime.realtime import realtime
from pilotfish.controller.runtime.session import Session
from pilotfish.controller.runtime.supervisor import Plan
from pilotfish.controller.sensors.camera.files import Video
from pilotfish.firmware_bridge.ports.port import open_port
from pilotfish.tools.emulators.devices.maestro import MaestroDevice
from pilotfish.tools.emulators.endpoints import TerminalEndpoint
from pilotfish.tools.emulators.wire import LockstepClock, Wire
from tests.benchmarks.peers import onnx_runtime
from tests.benchmarks.readings import driving_pilot
from tests.benchmarks.recipe import canny_hough
from tests.benchmarks.timing import compare, interleave
from tests.support import SAMPLES

CLIPS, FRAMES, PAUSE_S = 4, 200, 0.005
PEER = "Canny, Hough and ONNX Runtime"


class Stopwatch(Feed):
    """A camera that notes when it hands a frame over, and a real port that notes the next write."""

    is_recording = True

    def __init__(self, frames, port, far_end):
        self._frames, self._port, self._far_end = frames, port, far_end
        self._in_hand_s = None
        self.times_s, self.ended = [], False

    def next_frame(self):
        self._far_end.read(0)
        time.sleep(PAUSE_S)
        frame = self._frames[len(self.times_s)].copy()  # As fresh in the cache as from a decoder.
        self.ended = len(self.times_s) == len(self._frames) - 1
        self._in_hand_s = time.perf_counter()
        return frame

    def write(self, data):
        if self._in_hand_s is not None:
            self._port.write(data)
            self.times_s.append(time.perf_counter() - self._in_hand_s)
            self._in_hand_s = None


def ours(policy, watch):
    """The emulated Maestro answers in simulated time, after each write has been timed."""
    clock = LockstepClock()
    wire = Wire(MaestroDevice(), clock, latency_s=0)
    emulated_write = wire.write
    wire.write = lambda data: (watch.write(data), emulated_write(data))
    watch.newest = lambda: Reading(watch.next_frame(), clock.now_s(), len(watch.times_s))
    profile = policy.spec.profile.replace(safety={"countdown_s": 0.2}, cable={"search_s": 30})
    ending = Session(Pilot(policy, profile), wire, clock, Plan(1000), watch).run()
    assert ending.reason == "recording_ended", ending


def theirs(policy, network, watch):
    state = np.zeros(policy.n_inputs, np.float32)
    while not watch.ended:
        if (line := canny_hough(watch.next_frame())) is not None:
            (x1, y1), (x2, y2) = line.tolist()
            state[:2] = math.atan2(x2 - x1, y1 - y2), x1 / 320 - 1
        surge, yaw = network(state).tolist()
        targets = (6000 + round(1600 * min(max(surge + side * yaw, -1), 1)) for side in (1, -1))
        watch.write(b"".join(bytes((0x84, n, t & 127, t >> 7)) for n, t in enumerate(targets)))


def quantiles_s(side, frames):
    with closing(TerminalEndpoint()) as far_end, closing(open_port(far_end.url)) as port:
        side(watch := Stopwatch(frames, port, far_end))
    return np.quantile(watch.times_s, [0.5, 0.99])


def race(kind, policy, clips):
    sides = {"ours": partial(ours, policy), PEER: partial(theirs, policy, onnx_runtime(policy))}
    rounds = []
    for frames in clips:
        turns = {name: partial(quantiles_s, side, frames) for name, side in sides.items()}
        with realtime():
            rounds.append(interleave(turns, 2))
    times = [np.concatenate([results[name] for results in rounds]).T for name in sides]
    for name, our_s, their_s in zip(("median", "p99"), *times, strict=True):
        compare(f"frame to command, {kind}, {name}", our_s, PEER, their_s, "ms", 2)


def main():
    cv2.setNumThreads(1)
    policy = Policy.load(SAMPLES / "cable.pfp")
    # Each seed has its own bottom, cable and water.
    race("rendered", policy, (driving_pilot(policy, FRAMES, seed)[1] for seed in range(CLIPS)))
    if folder := os.environ.get("PILOTFISH_DATA"):
        video = Video(next(Path(folder, "frames", "video").iterdir()))
        frames = [cv2.resize(frame, (640, 480)) for _, frame in islice(video, FRAMES)]
        race("real clip", policy, [frames] * CLIPS)


if __name__ == "__main__":
    main()
