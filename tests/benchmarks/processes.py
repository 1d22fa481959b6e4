"""Commands as real processes, and their memory as Linux reports it."""

import multiprocessing
import os
import re
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

COMMAND = [str(Path(sys.executable).with_name("pilotfish"))]
MEASURED = """
import resource, subprocess, sys, time
started_s = time.perf_counter()
done = subprocess.run(sys.argv[1:], capture_output=True, text=True)
wall_s, used = time.perf_counter() - started_s, resource.getrusage(resource.RUSAGE_CHILDREN)
print(wall_s, used.ru_utime + used.ru_stime, used.ru_maxrss * 1024)
sys.exit(done.stderr if done.returncode else 0)
"""
"""From a small parent, since a child's peak memory starts at its parent's."""


class Cost(NamedTuple):
    wall_s: float
    cpu_s: float
    peak_bytes: float

    def __str__(self):
        return f"{self.wall_s:.2f} s ({self.cpu_s:.2f} s of CPU), {self.peak_bytes / 1e6:.0f} MB"


def command_cost(*arguments):
    argv = [sys.executable, "-c", MEASURED, *COMMAND, *arguments]
    return Cost(*map(float, subprocess.check_output(argv, env=environment()).split()))


def environment():
    """Bytecode is cached, as in any install. No side pays for starting BLAS threads."""
    variables = os.environ | {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}
    variables.pop("PYTHONDONTWRITEBYTECODE", None)
    return variables


@contextmanager
def in_background(work):
    """Runs `work(announce)` in another process until the block ends. Gives what it announces."""
    context = multiprocessing.get_context("spawn")
    ours, theirs = context.Pipe()
    process = context.Process(target=work, args=[theirs.send], daemon=True)
    process.start()
    theirs.close()
    try:
        yield ours.recv()
    finally:
        process.kill()
        process.join()


def keep_a_core_busy(announce):
    announce(None)
    while True:
        pass


def with_children(process_id):
    children = Path(f"/proc/{process_id}/task/{process_id}/children").read_text()
    return [process_id, *map(int, children.split())]


def memory_bytes(process_id, field="VmRSS"):
    """Resident now, or with "VmHWM" at its peak. Shared pages count in full."""
    status = Path(f"/proc/{process_id}/status").read_text()
    return 1024 * int(re.search(rf"{field}:\s*(\d+)", status)[1])
