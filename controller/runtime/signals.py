"""Turns a request to quit into one exception, and holds back any more until the stop is sent."""

import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

QUIT_SIGNALS = ("SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT", "SIGTSTP", "SIGBREAK")
CONSOLE_CLOSE_LIMIT_S = 4.0
"""Windows ends the process 5 s after its console closes."""


class QuitRequests:
    """The first one raises KeyboardInterrupt, unless the run is ending already."""

    def __init__(self) -> None:
        self.ending = False

    def __call__(self, *_: object) -> None:
        if not self.ending:
            self.ending = True
            raise KeyboardInterrupt


@contextmanager
def quit_requests() -> Iterator[QuitRequests]:
    requests = QuitRequests()
    on_main_thread = threading.current_thread() is threading.main_thread()
    numbers = [getattr(signal, name) for name in QUIT_SIGNALS if hasattr(signal, name)]
    previous = {number: signal.signal(number, requests) for number in numbers if on_main_thread}
    try:
        with _console_kept_open():
            yield requests
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)


def on_console_event(event: int, finished: threading.Event) -> bool:
    """Windows kills the process when this returns from a close, logoff or shutdown, so wait."""
    if event < 2:  # Ctrl-C and Ctrl-Break arrive as signals.
        return False
    signal.raise_signal(signal.SIGINT)
    finished.wait(CONSOLE_CLOSE_LIMIT_S)
    return True


@contextmanager
def _console_kept_open() -> Iterator[None]:
    if sys.platform == "win32":
        import ctypes

        finished = threading.Event()
        as_handler = ctypes.WINFUNCTYPE(ctypes.c_int, ctypes.c_uint)
        handler = as_handler(lambda event: on_console_event(event, finished))
        ctypes.windll.kernel32.SetConsoleCtrlHandler(handler, True)
        try:
            yield
        finally:
            finished.set()
            ctypes.windll.kernel32.SetConsoleCtrlHandler(handler, False)
    else:
        yield
