"""Whether healthy runs finish on a busy machine: [RUNS] [DURATION_S].

Real `run` and `emulate` processes, three pairs at a time, beside six processes that never rest.
The emulators have ordinary priority, so the robots are starved too.
"""

import contextlib
import itertools
import json
import os
import shlex
import signal
import subprocess
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

from pilotfish.controller import Pilot
from pilotfish.controller.profile import load_profile
from pilotfish.tools.emulators.lockstep import Rig
from pilotfish.tools.lab import emulate
from tests.benchmarks.bench_guardian import seconds_to_stop
from tests.benchmarks.processes import in_background, keep_a_core_busy
from tests.support import PILOTFISH, SAMPLES

POLICIES = {"epuck": "wall", "auv": "cable", "auv-arduino": "cable", "bluerov2": "bluerov2"}
AT_ONCE, BUSY_PROCESSES, FREEZES = 3, 6, 3


def policy_of(robot):
    return str(SAMPLES / f"{POLICIES[robot]}.pfp")


def healthy_seeds(robot, duration_s):
    """Those whose run succeeds in simulated time, so that only the load is on trial."""
    profile = load_profile(robot)
    for seed in itertools.count():
        rig = Rig(emulate(profile, seed))
        if rig.run(Pilot.load(policy_of(robot), profile), duration_s).ok:
            yield seed
        else:
            print(f"{robot}, seed {seed}: left out, since it fails without any load")


def one_run(robot, seed, duration_s):
    emulating = [*PILOTFISH, "emulate", robot, "--seed", str(seed), "--json"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL, "text": True}
    with subprocess.Popen(emulating, **pipes) as emulator:
        try:
            _, *line = shlex.split(json.loads(emulator.stdout.readline())["run"])
            options = "--policy", policy_of(robot), "--duration", str(duration_s), "--json"
            log = "--log", f"{robot}-{seed}.pflog"
            done = subprocess.run([*PILOTFISH, *line, *options, *log], capture_output=True)
        finally:
            emulator.terminate()
    summary = json.loads(done.stdout or "{}")
    if not summary.get("ok"):
        print(f"{robot}, seed {seed}: {done.stderr.decode().splitlines()[-1]}", flush=True)
    return summary | {"is_realtime": b"timing: realtime priority" in done.stderr}


def main(n_runs=50, duration_s=20):
    seeds = {robot: healthy_seeds(robot, float(duration_s)) for robot in POLICIES}
    robots = itertools.islice(itertools.cycle(POLICIES), int(n_runs))
    jobs = [(robot, next(seeds[robot]), duration_s) for robot in robots]
    with contextlib.ExitStack() as stack:
        stack.enter_context(contextlib.chdir(stack.enter_context(tempfile.TemporaryDirectory())))
        for _ in range(BUSY_PROCESSES):
            stack.enter_context(in_background(keep_a_core_busy))
        with ThreadPoolExecutor(AT_ONCE) as pool:
            runs = list(pool.map(lambda job: one_run(*job), jobs))
        print(f"Endings: {dict(Counter(run.get('reason', 'refused') for run in runs))}")
        for name in ("ok", "is_realtime", "holds"):
            print(f"{name}: {sum(bool(run.get(name)) for run in runs)} of {len(runs)} runs")
        runs = [run for run in runs if "reason" in run]
        print(
            f"Ticks with faults: {dict(sum((Counter(r['fault_ticks']) for r in runs), Counter()))}"
        )
        for name in ("think_ms", "late_ms"):
            print(f"Most {name}: {max(run[name]['max'] for run in runs):.1f}", flush=True)

        with ThreadPoolExecutor(AT_ONCE - 1) as pool:
            for robot in ("auv", "auv-arduino"):
                pool.submit(one_run, robot, next(seeds[robot]), 120)
            for robot in POLICIES:
                times_s = [seconds_to_stop(robot, signal.SIGSTOP, os.kill) for _ in range(FREEZES)]
                print(f"SIGSTOP to a stopped {robot}: at most {max(times_s):.2f} s", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
