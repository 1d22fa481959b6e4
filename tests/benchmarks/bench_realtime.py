"""What each realtime setting is worth: how late a bare 100 Hz schedule wakes with it."""

import gc
import os
import threading
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from unittest.mock import patch

import numpy as np

import pilotfish.tools.cli.run  # noqa: F401 (all that a run loads, for the collector to meet)
from pilotfish.controller.runtime import realtime as settings
from pilotfish.controller.runtime.realtime import realtime
from pilotfish.controller.runtime.schedule import Schedule
from pilotfish.firmware_bridge import clock
from tests.benchmarks.processes import in_background, keep_a_core_busy
from tests.benchmarks.timing import cpu_seconds, figure, interleave

ROUNDS, TICKS, RATE_HZ = 8, 50, 100
USUAL_SWITCH_INTERVAL_S = 0.005


@contextmanager
def pinned():
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, [max(cores)])
    yield
    os.sched_setaffinity(0, cores)


@contextmanager
def no_timer_slack():
    slack = Path("/proc/self/timerslack_ns")
    slack.write_text("1")
    yield
    slack.write_text("0")  # Back to the default.


@contextmanager
def busy_thread():
    done = threading.Event()
    thread = threading.Thread(target=lambda: [None for _ in iter(done.is_set, True) if False])
    thread.start()
    yield
    done.set()
    thread.join()


no_spin = partial(patch.object, clock, "SPIN_S", 0)
usual_switching = partial(patch.object, settings, "SWITCH_INTERVAL_S", USUAL_SWITCH_INTERVAL_S)
CASES = {
    "nothing": [no_spin],
    "no timer slack": [no_spin, no_timer_slack],
    "spin": [],
    "priority": [no_spin, realtime],
    "priority and spin": [realtime],
    "priority, spin and a pinned core": [realtime, pinned],
    "priority and spin, a busy thread": [realtime, busy_thread],
    "the same, usual switch interval": [usual_switching, realtime, busy_thread],
}


def late_s(contexts):
    with ExitStack() as stack:
        for context in contexts:
            stack.enter_context(context())
        schedule = Schedule(clock.RealClock(), RATE_HZ)
        slots = [schedule.wait() for _ in range(1 + TICKS)][1:]
    return [slot.late_s + slot.missed_ticks / RATE_HZ for slot in slots]


def main():
    with realtime() as in_force:
        frozen_s = cpu_seconds(gc.collect)
    print(f"Here: {in_force}")
    print(f"A full collection: {cpu_seconds(gc.collect) * 1e3:.2f} ms, or {frozen_s * 1e3:.2f} ms")
    for n_busy in (0, 2 * os.cpu_count()):
        print(f"With {n_busy} busy processes, late by µs (median, p99):")
        with ExitStack() as stack:
            for _ in range(n_busy):
                stack.enter_context(in_background(keep_a_core_busy))
            jobs = {name: partial(late_s, contexts) for name, contexts in CASES.items()}
            for name, times_s in interleave(jobs, ROUNDS).items():
                median, p99 = map(figure, 1e6 * np.quantile(times_s, [0.5, 0.99]))
                print(f"  {name}: {median}, {p99}", flush=True)


if __name__ == "__main__":
    main()
