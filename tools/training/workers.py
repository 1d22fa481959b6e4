"""Work spread over processes, with Ctrl-C left to the parent."""

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from contextlib import contextmanager
from functools import partial
from typing import Any

from threadpoolctl import threadpool_limits


@contextmanager
def worker_map(workers: int) -> Iterator[Callable[..., Iterator[Any]]]:
    """A `map` that runs in `workers` processes."""
    if workers < 2:
        yield map
        return
    # Spawning behaves alike on every system, and is safe beside the progress bar's thread.
    context = multiprocessing.get_context("spawn")
    with _interrupts_held():  # This starts the process that tracks the pool's locks.
        pool = ProcessPoolExecutor(workers, context, initializer=_start_worker)
    with pool:
        with _interrupts_held():
            for _ in range(workers):
                pool.submit(int)
        yield partial(_map_or_do_it_here, pool)


def _map_or_do_it_here(
    pool: ProcessPoolExecutor, work: Callable[[Any], Any], items: Sequence[Any]
) -> Iterator[Any]:
    """A signal to the whole group ends the workers, and the parent still has a policy to save."""
    try:
        return iter(list(pool.map(work, items)))
    except BrokenExecutor:
        return map(work, items)


@contextmanager
def _interrupts_held() -> Iterator[None]:
    """Processes started meanwhile inherit this, so neither Ctrl-C nor a hang-up can break them."""
    if sys.platform == "win32":
        yield
    else:
        before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT, signal.SIGHUP])
        try:
            yield
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _start_worker() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threadpool_limits(1)
    threading.Thread(target=_die_with_parent, daemon=True).start()


def _die_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
