"""How to tell a log from other files."""

import os

SUFFIX = ".pflog"
MAGIC = b"\x95\xadpilotfish-log\xcd\x00"
"""How every block starts, in every version. No UTF-8 text holds its last two bytes."""


def is_log(path: str | os.PathLike[str]) -> bool:
    """By its first bytes or, since those may be damaged, by its suffix."""
    if not os.path.isfile(path):
        return False
    try:
        with open(path, "rb") as file:
            return file.read(len(MAGIC)) == MAGIC or os.fspath(path).lower().endswith(SUFFIX)
    except OSError:
        return False
