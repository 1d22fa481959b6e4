"""Side-by-side timing: contenders take turns, so that a change in the machine's load meets all."""

import os
import time
from typing import NamedTuple

import numpy as np

UNITS = {"µs": 1e-6, "ms": 1e-3, "s": 1.0, "MB": 1e6}


def interleave(contenders, rounds):
    """Each contender's results, a row for each round. The order of turns rotates."""
    names, results = list(contenders), {name: [] for name in contenders}
    for number in range(rounds):
        first = number % len(names)
        for name in names[first:] + names[:first]:
            results[name].append(contenders[name]())
    return {name: np.array(rows) for name, rows in results.items()}


def seconds(job, calls=1, clock=time.perf_counter):
    """For one call, out of `calls` in a tight loop."""
    started_s = clock()
    for _ in range(calls):
        job()
    return (clock() - started_s) / calls


def cpu_seconds(job, calls=1):
    return seconds(job, calls, time.process_time)


def paced_seconds(job, inputs, rate_hz):
    """For `job(x)` on each input, with a sleep between the calls that lets the caches cool."""
    times_s, now_s = [], time.perf_counter
    for x in inputs:
        time.sleep(1 / rate_hz - now_s() % (1 / rate_hz))
        now_s()  # The clock's own code is cold too.
        started_s = now_s()
        job(x)
        times_s.append(now_s() - started_s)
    return times_s


class Spread(NamedTuple):
    median: float
    least: float
    most: float

    @classmethod
    def of(cls, values):
        return cls(float(np.median(values)), float(np.min(values)), float(np.max(values)))

    def text(self, unit="×"):
        median, least, most = (figure(value / UNITS.get(unit, 1)) for value in self)
        return f"{median}{'' if unit == '×' else ' '}{unit} ({least} to {most})"


def figure(value):
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def verdict(holds):
    return "met" if holds else "MISSED"


def compare(measure, ours, peer, theirs, unit, at_least=None, within=None):
    """Prints both medians, and the spread of the rounds' own ratios. Less is better for both.

    The target is theirs over ours `at_least` some ratio, or ours over theirs `within` one.
    """
    ratio = Spread.of(np.divide(ours, theirs) if within else np.divide(theirs, ours))
    our_figure, their_figure = (figure(np.median(side) / UNITS[unit]) for side in (ours, theirs))
    line = f"{measure}: {our_figure} {unit}; {peer} {their_figure} {unit}; {ratio.text()}"
    if within:
        line += f" of theirs; target within {within:g}×: {verdict(ratio.median <= within)}"
    elif at_least:
        line += f"; target {at_least:g}×: {verdict(ratio.median >= at_least)}"
    print(line, flush=True)


def load():
    return f"load {os.getloadavg()[0]:.1f} on {os.cpu_count()} cores"
