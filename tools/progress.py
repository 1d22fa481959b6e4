"""A progress bar for training, during which Ctrl-C means "finish now"."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager

from rich import progress
from rich.console import Console

from .training.task import Progress


@contextmanager
def training_progress(title: str) -> Iterator[Progress]:
    bar = progress.Progress(
        progress.TextColumn(title, markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeElapsedColumn(),
        progress.TextColumn("{task.description}", markup=False),
        console=Console(stderr=True),
        refresh_per_second=4,
    )
    row = bar.add_task("", total=1.0)
    keep_going = True

    def on_interrupt(*_: object) -> None:
        nonlocal keep_going
        if not keep_going:
            raise KeyboardInterrupt
        keep_going = False

    def report(share_done: float, note: str) -> bool:
        note = note if keep_going else "interrupted: keeping the best so far"
        bar.update(row, completed=share_done, description=note)
        return keep_going

    previous = signal.signal(signal.SIGINT, on_interrupt)
    try:
        with bar:
            yield report
    finally:
        signal.signal(signal.SIGINT, previous)
