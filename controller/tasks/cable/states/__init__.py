"""The states for following a cable. The first is the default."""

from ....state import State
from .observer import ObserverState
from .plain import PaperState, PidState

OBSERVER, PAPER, PID = "cable-observer/1", "cable-paper/1", "cable-pid/1"
STATES: dict[str, type[State]] = {OBSERVER: ObserverState, PAPER: PaperState, PID: PidState}
