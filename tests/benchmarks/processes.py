"""Commands as real processes, and their memory as Linux reports it."""

import multiprocessing
import os
import re
import sys
from contextlib import contextmanager
from pathlib import Path

COMMAND = [str(Path(sys.executable).with_name("pilotfish"))]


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
