"""A long e-puck `run` at 100 Hz with another core kept busy: late ticks, drift and memory.

Arguments: minutes, 30 unless given.
"""

import json
import subprocess
import sys
import tempfile
import time
from contextlib import chdir, suppress
from pathlib import Path

import numpy as np

from pilotfish.controller.flightlog.reader import Log
from pilotfish.controller.profile.template import profile_text
from tests.benchmarks.fast_epuck import RATE_HZ, drift_s_per_minute, fast_epuck, fast_policy
from tests.benchmarks.processes import (
    COMMAND,
    environment,
    in_background,
    keep_a_core_busy,
    memory_bytes,
)
from tests.benchmarks.timing import load

SAMPLE_EVERY_S = 5
SETTLED_S = 15


def watch(port, duration_s):
    """The run's summary, and its memory as time went by."""
    argv = [*COMMAND, "run", "fast.toml", "--policy", "fast.pfp", "--port", port, "--json"]
    argv += ["--duration", str(duration_s)]
    pipes, sizes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}, []
    with subprocess.Popen(argv, env=environment(), **pipes) as run:
        time.sleep(SETTLED_S)
        while run.poll() is None:
            with suppress(TypeError):  # It has just ended.
                sizes.append(memory_bytes(run.pid))
            with suppress(subprocess.TimeoutExpired):
                run.wait(SAMPLE_EVERY_S)
        return json.load(run.stdout), np.array(sizes) / 1e6


def main(minutes=30):
    policy = fast_policy()
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        policy.save("fast.pfp")
        Path("fast.toml").write_text(profile_text(policy.spec.profile))
        with fast_epuck() as port, in_background(keep_a_core_busy):
            summary, megabytes = watch(port, 60 * float(minutes))
            busy = load()
        log = Log(summary["log"])
        ticks = log.columns()
    late_ms = 1000 * ticks.late_s
    print(f"{ticks.t_s[-1]:.0f} s at {RATE_HZ} Hz, ended by {summary['reason']}; {busy}")
    print(dict(log.about["checks"])["timing"])
    print(
        f"{summary['ticks']:,} ticks, {summary['missed_ticks']} missed, "
        f"{np.sum(late_ms > 1)} over 1 ms late, {summary['log_dropped']} not logged; faults "
        f"{summary['fault_ticks']}"
    )
    print("late, ms: median {:.3f}, p99 {:.3f}, p99.9 {:.3f}, most {:.3f}".format(
        *np.quantile(late_ms, [0.5, 0.99, 0.999, 1])
    ))  # fmt: skip
    print(f"drift in a minute: {1000 * drift_s_per_minute(ticks.t_s + ticks.late_s):.4f} ms")
    eighths = [f"{part.max():.2f}" for part in np.array_split(megabytes, 8) if len(part)]
    print(f"memory from {SETTLED_S} s on, in eighths of the run: {', '.join(eighths)} MB")


if __name__ == "__main__":
    main(*sys.argv[1:])
