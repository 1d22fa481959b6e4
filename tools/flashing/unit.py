"""The systemd unit, filled in for this user and this installation."""

import getpass
import json
import re
import sys
from pathlib import Path

UNIT_FILE = Path(__file__).with_name("pilotfish-receive.service")


def systemd_unit(arguments: list[str]) -> str:
    """A unit that runs `pilotfish receive` with these arguments."""
    command = [sys.executable, "-m", "pilotfish.tools.cli", "receive", *arguments]
    values = {"User": getpass.getuser(), "ExecStart": " ".join(map(_quote, command))}
    return re.sub(
        r"(?m)^(User|ExecStart)=.*",
        lambda line: f"{line[1]}={values[line[1]]}",
        UNIT_FILE.read_text("utf-8"),
    )


def _quote(word: str) -> str:
    """systemd reads JSON's escapes within quotes, and expands % and $ even there."""
    if re.fullmatch(r"[\w./-]+", word):
        return word
    return json.dumps(word, ensure_ascii=False).replace("%", "%%").replace("$", "$$")
