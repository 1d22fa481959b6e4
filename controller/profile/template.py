"""A profile written out in full, with each key's comment."""

import json
import textwrap
from collections.abc import Iterator
from typing import Any

from .robot import Profile
from .schema import Section

LINE_WIDTH = 100


def profile_text(profile: Profile) -> str:
    heading = "# A pilotfish robot profile. Give its path wherever a command takes ROBOT."
    return "\n".join([heading, "", *_lines(profile, "")]) + "\n"


def toml_value(value: Any) -> str:
    """JSON spells numbers, booleans, text and lists as TOML does, except for DEL."""
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")


def _lines(section: Section, prefix: str) -> Iterator[str]:
    inner_tables = []
    for name, key in section.KEYS.items():
        value = getattr(section, name)
        choices = f" One of: {', '.join(key.choices)}." if key.choices else ""
        comment = [f"# {line}" for line in textwrap.wrap(key.comment + choices, LINE_WIDTH - 2)]
        if isinstance(value, Section):
            inner_tables += ["", *comment, f"[{prefix}{name}]"]
            inner_tables += _lines(value, f"{prefix}{name}.")
        elif isinstance(value, tuple) and value and isinstance(value[0], Section):
            for index, item in enumerate(value):
                lines = [*comment, f"[[{prefix}{name}]]", *_lines(item, f"{prefix}{name}.")]
                inner_tables += ["", *(line for line in lines if not index or line[:1] != "#")]
        else:
            yield from (*comment, f"{name} = {toml_value(value)}")
    yield from inner_tables
