"""Driving by hand from the terminal. The robot moves only while keys keep coming."""

import math
import os
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from ....firmware_bridge.errors import PilotfishError
from ....firmware_bridge.link import Telemetry
from ...interfaces import Command, Reading
from ...profile import Profile
from ...registry import task_of

HELP = "Hold a key: W ahead, S astern, A and D turn, Q and E ahead and turn. Space stops, X ends."
KEY_LASTS_S = 0.3
"""A terminal reports no releases, only the repeats of a key that is held."""
MANUAL_SHARE = 0.3
_AHEAD_AND_RIGHT = {
    "w": (1.0, 0.0),
    "s": (-1.0, 0.0),
    "a": (0.0, -1.0),
    "d": (0.0, 1.0),
    "q": (1.0, -0.5),
    "e": (1.0, 0.5),
}
_ARROWS = {"A": "w", "B": "s", "C": "d", "D": "a", "H": "w", "P": "s", "M": "d", "K": "a"}
_ARROW_CODE = re.compile("(?:\x1b[\\[O][0-9;]*|[\xe0\x00])(.)")


class Keyboard:
    """A `Commander`. `typed` gives the keys pressed since it was last called."""

    notes: dict[str, Any] | None = None

    def __init__(self, typed: Callable[[], str], profile: Profile) -> None:
        body = task_of(profile).body
        self._typed, self._stop = typed, body.stop
        self.help = f"{HELP} {body.own_keys_help}".strip()
        weights = list(zip(body.ahead, body.rightward, strict=True))
        self._commands = {
            key: tuple(ahead * forward + right * turn for forward, turn in weights)
            for key, (ahead, right) in _AHEAD_AND_RIGHT.items()
        } | dict(body.own_keys)
        self._fresh_s = max(KEY_LASTS_S, 1.5 / profile.control.rate_hz)
        self._key, self._pressed_s, self._polled_s = "", 0.0, -math.inf

    def command(
        self, reading: Reading, asked: Command, telemetry: Telemetry, driven_s: float
    ) -> Command | None:
        keys = _ARROW_CODE.sub(lambda code: _ARROWS.get(code[1], " "), self._typed()).lower()
        if "x" in keys:
            return None
        # Keys that piled up during a countdown or a fault are not a setpoint to move now.
        if keys and driven_s - self._polled_s < self._fresh_s:
            self._key, self._pressed_s = keys[-1], driven_s
        self._polled_s = driven_s
        if driven_s - self._pressed_s >= KEY_LASTS_S or self._key not in self._commands:
            return self._stop
        return tuple(MANUAL_SHARE * share for share in self._commands[self._key])


@contextmanager
def terminal_keys() -> Iterator[Callable[[], str]]:
    if not sys.stdin.isatty():
        raise PilotfishError("--manual reads a keyboard, but this is no terminal. Try `ssh -t`.")
    if sys.platform == "win32":
        import msvcrt

        yield lambda: "".join(msvcrt.getwch() for _ in iter(msvcrt.kbhit, False))
    else:
        import select
        import termios
        import tty

        descriptor = sys.stdin.fileno()
        before = termios.tcgetattr(descriptor)

        def typed() -> str:
            waiting = select.select([descriptor], [], [], 0)[0]
            return os.read(descriptor, 4096).decode("latin-1") if waiting else ""

        tty.setcbreak(descriptor)
        try:
            yield typed
        finally:
            with suppress(termios.error):  # The terminal has gone.
                termios.tcsetattr(descriptor, termios.TCSAFLUSH, before)
