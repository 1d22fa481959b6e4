"""What keeps the loop's thread on time, where the system allows it.

Python's threads take turns at one lock. An ordinary thread that lost its core while holding it
would keep the loop waiting behind every busy program, so all of them get realtime priority.
"""

import gc
import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

from ...firmware_bridge.clock import SPIN_S

HELPER_PRIORITY, LOOP_PRIORITY = 1, 2
"""The lowest there are: an autopilot and the drivers on the same computer still come first."""
SWITCH_INTERVAL_S = 0.0005
"""How long another thread, such as the log's, may keep the interpreter from the loop."""


@contextmanager
def realtime() -> Iterator[str]:
    """For every thread, old or new, until the end of the block. Yields what is in force."""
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


def put_this_thread_first() -> None:
    """Within `realtime`, once the other threads are started: they would inherit it."""
    if sys.platform == "linux" and os.sched_getparam(0).sched_priority == HELPER_PRIORITY:
        with suppress(OSError):  # With `ulimit -r 1`, the threads share one priority.
            os.sched_setparam(0, os.sched_param(LOOP_PRIORITY))


def _raise_priority(undo: ExitStack) -> str:
    if sys.platform != "linux":
        return "ordinary priority (realtime priority needs Linux)"
    if os.sched_getscheduler(0) & ~os.SCHED_RESET_ON_FORK != os.SCHED_OTHER:
        return "the priority that it was started with"
    if len(os.sched_getaffinity(0)) < 2:
        return "ordinary priority (on one core, a loop that hung would starve its guardian)"
    try:
        _schedule_all_threads(os.SCHED_FIFO, HELPER_PRIORITY)
    except OSError:
        return "ordinary priority (for realtime priority, set `ulimit -r` to 3)"
    undo.callback(_schedule_all_threads, os.SCHED_OTHER, 0)
    return "realtime priority"


def _schedule_all_threads(policy: int, priority: int) -> None:
    for thread_id in map(int, os.listdir("/proc/self/task")):
        with suppress(ProcessLookupError):
            os.sched_setscheduler(thread_id, policy, os.sched_param(priority))
