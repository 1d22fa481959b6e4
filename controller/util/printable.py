"""Users' text, made safe to show."""

import os
import shlex
import subprocess

MAX_TEXT_CHARACTERS = 200


def one_line(text: object, max_characters: int = MAX_TEXT_CHARACTERS) -> str:
    """With nothing in it that a terminal would obey."""
    return "".join(c if c.isprintable() else "?" for c in str(text)[:max_characters])


def command_line(*arguments: object) -> str:
    """A pilotfish command to paste, quoted for this system's shell."""
    words = ["pilotfish", *map(str, arguments)]
    return shlex.join(words) if os.name == "posix" else subprocess.list2cmdline(words)
