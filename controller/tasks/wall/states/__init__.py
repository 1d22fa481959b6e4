"""The states for wall following. The first is the default."""

from ....state import State
from .ladder import LadderState
from .plain import PaperState, RanksState, RawState

LADDER, PAPER, RANKS, RAW = "wall-ladder/1", "wall-paper/1", "wall-ranks/1", "wall-raw/1"
STATES: dict[str, type[State]] = {
    LADDER: LadderState,
    PAPER: PaperState,
    RANKS: RanksState,
    RAW: RawState,
}
