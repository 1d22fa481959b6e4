"""The laptop's side of flashing. It makes the same requests of a port, of ssh and of a folder."""

from collections.abc import Callable
from typing import Any

import msgpack

from ...controller.policy.policy import Policy
from ...controller.policy.store import Listing, StoredPolicy
from ...controller.util.printable import one_line
from ...firmware_bridge.errors import PilotfishError
from ...firmware_bridge.link import Port
from ...firmware_bridge.transfer.client import ChunkProgress, Client

Call = Callable[[bytes, ChunkProgress | None], bytes]
"""Takes a request to a `Receiver`, and brings back its answer."""

GREETING_WAIT_S = 5.0
MAX_ERROR_CHARACTERS = 2000


class Flasher:
    def __init__(self, call: Call) -> None:
        self._call = call

    @classmethod
    def on_port(cls, port: Port, wait_s: float = GREETING_WAIT_S) -> "Flasher":
        """Greets, and raises `NoAnswerError` unless `receive` answers within `wait_s`."""
        return cls(Client(port, wait_s).call)

    def flash(
        self, policy: Policy, name: str, progress: ChunkProgress | None = None
    ) -> StoredPolicy:
        """Returns only once the far store has read this very file back, as its active policy."""
        request = {"do": "flash", "name": one_line(name), "policy": policy.data}
        return _confirmed(self._ask(request, progress), policy.sha256)

    def roll_back(self, wanted: str | None = None) -> StoredPolicy:
        """To the policy before the active one, or to one given by its id or name."""
        stored = self._ask({"do": "roll back", "to": wanted and one_line(wanted)})
        return _confirmed(stored, stored["sha256"])

    def listing(self) -> Listing:
        listing: Listing = self._ask({"do": "list"})
        return listing

    def _ask(self, request: dict[str, Any], progress: ChunkProgress | None = None) -> Any:
        answer = msgpack.unpackb(self._call(msgpack.packb(request), progress))
        if "error" in answer:
            raise PilotfishError(one_line(answer["error"], MAX_ERROR_CHARACTERS))
        return answer["result"]


def _confirmed(stored: StoredPolicy, sha256: str) -> StoredPolicy:
    if stored["sha256"] != sha256 or stored["damaged"] or not stored["active"]:
        raise PilotfishError(
            f"The store did not read back {sha256} as its active policy. "
            "See what it holds with --list, check its disk, and flash again."
        )
    return stored
