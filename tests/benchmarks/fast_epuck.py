"""An emulated e-puck in real time at 100 Hz, for the benchmarks of the loop."""

import os
from contextlib import suppress

import numpy as np

from pilotfish.controller import Policy
from pilotfish.tools.emulators.live import LiveRobot
from pilotfish.tools.lab import emulate
from tests.benchmarks.processes import in_background
from tests.support import SAMPLES

RATE_HZ = 100


def fast_policy():
    """The sample's weights, at this rate."""
    policy = Policy.load(SAMPLES / "wall.pfp")
    changes = {"control": {"rate_hz": RATE_HZ}, "safety": {"countdown_s": 0.2}}
    spec = policy.spec._replace(profile=policy.spec.profile.replace(**changes))
    return Policy.from_float(spec, policy.float_layers, {})


def serve(announce):
    with suppress(OSError):  # A real robot does not wait for the host's other work.
        os.sched_setscheduler(0, os.SCHED_FIFO, os.sched_param(1))
    with LiveRobot(emulate(fast_policy().spec.profile)) as live:
        announce(live.port)
        live.wait()


def fast_epuck():
    """A context that gives its port. It has a process of its own."""
    return in_background(serve)


def drift_s_per_minute(ticks_s):
    """From the usual length of a second's ticks, which a few late or missed ones do not move."""
    return 60 * (np.median(ticks_s[RATE_HZ:] - ticks_s[:-RATE_HZ]) - 1)
