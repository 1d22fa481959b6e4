"""How straight and level real ArduSub flies in its own simulator, and a whole dive on it.

    python -m tests.benchmarks.bench_firmware_flight PORT SECOND_PORT POLICY SITE:DELAY_S:SEED ...

Start the simulator as for bench_firmware. Each run is at that site of `pilotfish emulate`, with the
video that late, over a round trip of 30 ms. A pilot's joystick rests beside all but the dives,
which must come first. It is not part of `make bench`.
"""

import functools
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from pilotfish.controller.profile import load_profile
from pilotfish.controller.profile.template import profile_text
from tests.benchmarks.bench_firmware import DelayedLink, Operator
from tests.support import PILOTFISH

ROUND_TRIP_S, DURATION_S, DISTANCE_M = 0.03, 60, 12


@functools.cache
def pilot_at_depth(port):
    """The simulator opens its second port only once its first is in use."""
    Operator(port).descend(12)


def fly(autopilot, second_port, policy, site, delay_s, seed, folder):
    truth = load_profile("bluerov2").replace(vehicle={"delay_s": (float(delay_s),) * 2})
    # Frames are late by whole ticks, so a finer tick gives the delay that was asked for.
    (path := Path(folder, "truth.toml")).write_text(
        profile_text(truth.replace(control={"rate_hz": 20}))
    )
    emulate = [*PILOTFISH, "emulate", path, "--autopilot", autopilot, "--site", site, "--json"]
    quiet = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL, "text": True}
    with subprocess.Popen([*emulate, "--seed", seed], **quiet) as emulator:
        served = json.loads(emulator.stdout.readline())
        if "dive" not in site:
            pilot_at_depth(second_port)
        link = DelayedLink(served["port"], ROUND_TRIP_S)
        run = [*PILOTFISH, "run", "bluerov2", "--policy", policy, "--arm", "--json"]
        run += [
            "--port",
            link.url,
            "--camera",
            served["camera"],
            "--log",
            f"{folder}/{time.time()}.pflog",
        ]
        run += (
            ["--dive", "--distance", DISTANCE_M] if "dive" in site else ["--duration", DURATION_S]
        )
        done = subprocess.run(list(map(str, run)), capture_output=True, text=True)
        emulator.terminate()
        scores = {
            name: round(v, 3) for name, v in json.loads(emulator.stdout.readline() or "{}").items()
        }
    cause = json.loads(done.stdout)["cause"] if done.stdout else done.stderr.splitlines()[-1]
    print(f"{site}, video {delay_s} s late: {cause} {scores}", flush=True)


def main(autopilot, second_port, policy, *runs):
    with tempfile.TemporaryDirectory() as folder:
        for site, delay_s, seed in (run.split(":") for run in runs):
            fly(autopilot, second_port, policy, site, delay_s, seed, folder)


if __name__ == "__main__":
    main(*sys.argv[1:])
