"""From a built-in name or a TOML file to a profile."""

import os
import re
import tomllib
from pathlib import Path
from typing import Any

from ..errors import ProfileError
from ..util.files import PathLike, read_limited
from .robot import FORMAT_VERSION, Profile, make_profile
from .schema import UnknownKeyError, fold_keys

MAX_PROFILE_BYTES = 256 * 1024
MAX_KEY_PARTS = 16
"""In a dotted key. The parser's time and memory grow with the square of that."""
_KEY_PART = r"""[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+"""
BUILT_IN_ROBOTS = ("auv", "auv-arduino", "auv6", "bluerov2", "epuck")


def is_built_in(robot: PathLike) -> bool:
    return os.fspath(robot).lower() in BUILT_IN_ROBOTS


def load_profile(robot: PathLike, dropped: list[str] | None = None) -> Profile:
    """`robot` is a built-in name or a file's path. For `dropped`, see `make_profile`."""
    path = Path(robot)
    if is_built_in(robot):
        path = Path(__file__).with_name("robots") / f"{os.fspath(robot).lower()}.toml"
    elif not os.path.exists(path):
        raise ProfileError(
            f"{robot} is neither a file nor a built-in robot ({', '.join(BUILT_IN_ROBOTS)}). "
            "Check the name, or make a profile with `pilotfish init`."
        )
    try:
        text = read_limited(path, MAX_PROFILE_BYTES, "profile").decode("utf-8-sig")
    except UnicodeDecodeError:
        raise ProfileError(
            f"{robot} is not UTF-8 text. If it is a profile, save it as UTF-8. If not, give a "
            f"profile or a built-in robot ({', '.join(BUILT_IN_ROBOTS)}) in its place."
        ) from None
    return parse_profile(text, os.fspath(robot), dropped)


def parse_profile(text: str, source: str, dropped: list[str] | None = None) -> Profile:
    if re.search(rf"(?:\.{_KEY_PART}){{{MAX_KEY_PARTS}}}", text):
        raise ProfileError(
            f"{source} has a dotted key of over {MAX_KEY_PARTS} parts, and a profile's have two at "
            "most. Check that it is the right file."
        )
    try:
        table = tomllib.loads(text)
    except RecursionError:
        raise ProfileError(f"{source} nests far deeper than a profile does.") from None
    except ValueError as error:
        raise ProfileError(
            f"{source} is not valid TOML: {error}. Write `key = value`, with text in straight "
            "quotes, true and false in lower case, and a point in decimals (0.3)."
        ) from None
    return profile_from_table(table, source, dropped=dropped)


def profile_from_table(
    table: dict[str, Any], source: str, is_stored: bool = False, dropped: list[str] | None = None
) -> Profile:
    """`source` names where the table came from, in errors. A stored one has no typing mistakes."""
    try:
        table = fold_keys(table)
        version = table.get("format")
        if isinstance(version, int) and version > FORMAT_VERSION:
            raise ProfileError(
                f"its format is {version}, and this pilotfish reads up to {FORMAT_VERSION}. "
                "Upgrade pilotfish."
            )
        profile = make_profile(table, dropped)
    except ProfileError as error:
        if is_stored and isinstance(error, UnknownKeyError):
            name = str(error).partition(" ")[0]
            raise ProfileError(
                f"{source} has the key {name}, so a newer pilotfish wrote it. Upgrade pilotfish."
            ) from None
        raise ProfileError(f"{source}: {error}") from None
    return profile
