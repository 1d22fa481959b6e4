"""The loop's period at 100 Hz beside Donkeycar's vehicle loop.

Both drive an emulated e-puck over a pseudo-terminal with the same `Pilot` and link, at the same
priority. Ours is a whole `run`, with guardian and log. Each tick is timed as its pilot starts.
"""

import io
import logging
import tempfile
import time
from contextlib import chdir, closing, redirect_stderr, redirect_stdout
from functools import partial

import numpy as np

from pilotfish.controller import Pilot
from pilotfish.controller.runtime.realtime import realtime
from pilotfish.controller.runtime.supervisor import Plan
from pilotfish.firmware_bridge.clock import RealClock
from pilotfish.firmware_bridge.ports.port import open_port
from pilotfish.tools.driving.request import RunRequest
from tests.benchmarks.fast_epuck import RATE_HZ, drift_s_per_minute, fast_epuck, fast_policy
from tests.benchmarks.timing import Spread, compare, interleave, verdict
from tests.support import make_drive

ROUNDS, DURATION_S = 5, 6
MAX_DRIFT_S_PER_MINUTE = 0.001


class TimedPilot(Pilot):
    def __init__(self, policy):
        super().__init__(policy)
        self.ticks_s = []

    def measure(self, reading):
        self.ticks_s.append(time.perf_counter())
        return super().measure(reading)


def ours(pilot, url):
    with open("status.txt", "w") as status, redirect_stderr(status):
        ending = RunRequest(pilot, url, Plan(DURATION_S)).run(status.write, lambda: None).ending
    assert ending.ok, ending


class Part:
    def __init__(self, run):
        self.run = run


def donkeycar(pilot, url):
    with redirect_stdout(io.StringIO()):  # Its banner.
        from donkeycar.vehicle import Vehicle
    logging.disable(logging.INFO)
    with closing(open_port(url)) as port, realtime():
        drive, vehicle = make_drive(pilot.profile, port, RealClock()), Vehicle()
        drive.link.connect()

        def think(proximity):
            return pilot.step(proximity, time.perf_counter()) if proximity else (0, 0)

        def exchange(*command):
            return drive.link.exchange(drive.outputs(command), 0.8 / RATE_HZ).proximity

        vehicle.add(Part(think), inputs=["proximity"], outputs=["left", "right"])
        vehicle.add(Part(exchange), inputs=["left", "right"], outputs=["proximity"])
        vehicle.start(RATE_HZ, DURATION_S * RATE_HZ)
        drive.link.stop()


def errors_s(loop):
    """The period's error at the median and at p99, and the drift in a minute."""
    pilot = TimedPilot(fast_policy())
    with fast_epuck() as url:
        loop(pilot, url)
    errors = np.abs(np.diff(pilot.ticks_s) - 1 / RATE_HZ)
    return *np.quantile(errors, [0.5, 0.99]), drift_s_per_minute(np.array(pilot.ticks_s))


def main():
    loops = {loop: partial(errors_s, loop) for loop in (ours, donkeycar)}
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        our, their = (rows.T for rows in interleave(loops, ROUNDS).values())
    compare("error of the period, median", our[0], "Donkeycar", their[0], "µs", 3)
    compare("error of the period, p99", our[1], "Donkeycar", their[1], "µs")
    drift = Spread.of(our[2])
    print(
        f"drift in a minute: {drift.text('ms')}; Donkeycar {Spread.of(their[2]).text('ms')}; "
        f"target none, taken as under 1 ms: {verdict(abs(drift.median) < MAX_DRIFT_S_PER_MINUTE)}"
    )


if __name__ == "__main__":
    main()
