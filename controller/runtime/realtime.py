"""What keeps the loop's thread on time, where the system allows it."""

import gc
import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from ...firmware_bridge.clock import SPIN_S

PRIORITY = 1
"""The lowest there is: an autopilot and the drivers on the same computer still come first."""
SWITCH_INTERVAL_S = 0.0005
"""How long another thread, such as the log's, may keep the interpreter from the loop."""


@contextmanager
def realtime() -> Iterator[str]:
    """For the calling thread, until the end of the block. Yields what is in force, in words."""
    with ExitStack() as undo:
        priority = _raise_priority(undo)
        undo.callback(sys.setswitchinterval, sys.getswitchinterval())
        sys.setswitchinterval(SWITCH_INTERVAL_S)
        # The collector stays on, so nothing can leak, but passes over all that start-up made.
        undo.callback(gc.unfreeze)
        gc.freeze()
        yield (
            f"{priority}; a {SPIN_S * 1000:g} ms spin before each tick; short garbage "
            "collections; no core pinning"
        )


def _raise_priority(undo: ExitStack) -> str:
    if sys.platform != "linux":
        return "ordinary priority (realtime priority needs Linux)"
    # Threads and processes started from here on, the guardian among them, get ordinary priority.
    not_inherited = os.SCHED_RESET_ON_FORK
    if os.sched_getscheduler(0) & ~not_inherited != os.SCHED_OTHER:
        return "the priority that it was started with"
    if len(os.sched_getaffinity(0)) < 2:
        return "ordinary priority (on one core, a loop that hung would starve its guardian)"
    try:
        os.sched_setscheduler(0, os.SCHED_FIFO | not_inherited, os.sched_param(PRIORITY))
    except OSError:
        return "ordinary priority (for realtime priority, `ulimit -r` must be 1 or more)"
    undo.callback(os.sched_setscheduler, 0, os.SCHED_OTHER | not_inherited, os.sched_param(0))
    return "realtime priority"
