"""A progress bar for training, during which Ctrl-C, `kill` or a hang-up means "finish now"."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager

from rich import progress
from rich.console import Console

from ..training.request import Progress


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

    def on_interrupt(number: int, _: object) -> None:
        nonlocal keep_going
        if not keep_going and number == signal.SIGINT:  # A hang-up often comes twice.
            raise KeyboardInterrupt
        keep_going = False

    def report(share_done: float, note: str) -> bool:
        note = note if keep_going else "interrupted: keeping the best so far"
        bar.update(row, completed=share_done, description=note)
        return keep_going

    others = (getattr(signal, name, None) for name in ("SIGTERM", "SIGHUP"))
    # Under nohup a hang-up stays ignored.
    numbers = [n for n in others if n and signal.getsignal(n) is not signal.SIG_IGN]
    previous = {n: signal.signal(n, on_interrupt) for n in (signal.SIGINT, *numbers)}
    try:
        with bar:
            yield report
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)
