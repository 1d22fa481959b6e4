"""Writes calibrated values into a user's profile, and leaves the rest of the file as it is."""

import re
from collections.abc import MutableMapping
from typing import Any, NamedTuple

import tomlkit
from tomlkit.items import Array, Item

from ..controller.profile import Profile, ProfileError, load_profile, parse_profile
from ..controller.profile.reader import MAX_PROFILE_BYTES
from ..controller.profile.schema import fold_keys
from ..controller.util.files import PathLike, read_limited, write_atomically

ITEMS_PER_LINE = 8
Changes = dict[str, dict[str, Any]]


class Change(NamedTuple):
    key: str
    old: Any
    new: Any


def changed(profile: Profile, changes: Changes) -> Profile:
    try:
        return profile.replace(**changes)
    except ProfileError as error:
        raise ProfileError(
            f"The result does not fit into a profile: {error} Check the measurements' units."
        ) from None


def changes_to(profile: Profile, changes: Changes) -> list[Change]:
    """Those that differ from the profile."""
    before, after = profile.to_table(), changed(profile, changes).to_table()
    return [
        Change(f"{section}.{key}", before[section][key], after[section][key])
        for section, values in changes.items()
        for key in values
        if before[section][key] != after[section][key]
    ]


def write_changes(path: PathLike, changes: Changes) -> list[Change]:
    profile = load_profile(path)
    differences = changes_to(profile, changes)
    if not differences:
        return []
    original = read_limited(path, MAX_PROFILE_BYTES, "profile").decode("utf-8-sig")
    document = tomlkit.parse(original.replace("\r\n", "\n"))
    for change in differences:
        section, key = change.key.split(".")
        table = document.setdefault(_spelling(document, section), tomlkit.table())
        key = _spelling(table, key)
        table[key] = _item(change.new, table.get(key))
    text = tomlkit.dumps(document)
    if "\r\n" in original:
        text = text.replace("\n", "\r\n")
    if parse_profile(text, f"{path}, as it would be written") != profile.replace(**changes):
        raise ProfileError(
            f"{path} is laid out in a way that cannot be edited safely. "
            "Calibrate with --dry-run, and copy the values in."
        )
    write_atomically(path, text.encode())
    return differences


def _spelling(table: MutableMapping[str, Any], name: str) -> str:
    """The user's own spelling of a key, such as Rate-Hz."""
    spelling: str = fold_keys({key: key for key in table}).get(name, name)
    return spelling


def _item(value: Any, old: Any) -> Item:
    comments = re.findall(r"#.*", old.as_string()) if isinstance(old, Array) else []
    if not isinstance(value, list) or (len(value) <= ITEMS_PER_LINE and not comments):
        item: Item = tomlkit.item(value)
        return item
    rows = (
        ", ".join(map(repr, value[start : start + ITEMS_PER_LINE])) + ","
        for start in range(0, len(value), ITEMS_PER_LINE)
    )
    return tomlkit.array("[\n" + "".join(f"    {line}\n" for line in (*comments, *rows)) + "]")
