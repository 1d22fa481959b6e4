"""A store's index: which policies it holds, and which of them were active, in order."""

import json
import re
from typing import Any, NamedTuple

from ...firmware_bridge.errors import PilotfishError
from ..util.printable import one_line

FORMAT_VERSION = 1
SHA256 = re.compile("[0-9a-f]{64}")


class Entry(NamedTuple):
    """What is known of a policy without opening its file."""

    name: str = "(name lost)"
    robot: str = ""
    task: str = ""
    flashed_at: str = ""


class Index(NamedTuple):
    policies: dict[str, Entry]
    """By SHA-256, the latest flashed last."""
    history: list[str]
    """The last is active; a rollback goes to the one before."""

    def encode(self) -> bytes:
        policies = {sha256: entry._asdict() for sha256, entry in self.policies.items()}
        table = {"format": FORMAT_VERSION, "history": self.history, "policies": policies}
        return json.dumps(table, indent=1).encode()


def decode_index(data: bytes, source: str) -> Index | None:
    """None if it is damaged. A newer format is refused instead, so that nothing overwrites it."""
    try:
        table: Any = json.loads(data)
        if table["format"] > FORMAT_VERSION:
            raise PilotfishError(
                f"The store {source} has format {table['format']}, newer than the "
                f"{FORMAT_VERSION} that this pilotfish reads. Upgrade pilotfish."
            )
        policies = {
            sha256: Entry(*(one_line(entry[field]) for field in Entry._fields))
            for sha256, entry in table["policies"].items()
        }
        history = list(table["history"])
        whole = history and all(map(SHA256.fullmatch, policies)) and {*history} <= {*policies}
    except (ValueError, TypeError, LookupError, AttributeError, RecursionError):
        return None
    return Index(policies, history) if whole else None
