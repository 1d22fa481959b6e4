"""The vehicle's side of flashing: three requests on one store, and nothing else."""

import threading
from collections.abc import Callable
from typing import Any

import msgpack

from ...controller.policy.policy import Policy
from ...controller.policy.store import ID_LENGTH, Store
from ...controller.profile import Profile
from ...controller.util.printable import one_line
from ...firmware_bridge.errors import PilotfishError
from ...firmware_bridge.link import Port
from ...firmware_bridge.transfer.server import Server

POLL_S = 0.1


class Receiver:
    def __init__(
        self, store: Store, robot: Profile | None = None, tell: Callable[[str], None] | None = None
    ) -> None:
        """`tell` gets a line on each change and each refusal."""
        self._store = store
        self._robot = robot
        self._tell = tell or (lambda line: None)

    def serve(self, port: Port, stop: threading.Event | None = None) -> None:
        """Until `stop` is set, or the port fails with `PortError`."""
        server = Server(self.answer)
        while not (stop and stop.is_set()):
            # A frame a write, so that a slow line never outlasts the port's time limit.
            for reply in server.feed(port.read(POLL_S)):
                port.write(reply)

    def answer(self, request: bytes) -> bytes:
        try:
            answer = {"result": self._carry_out(request)}
        except PilotfishError as error:
            self._tell(f"Refused: {error}")
            answer = {"error": str(error)}
        return bytes(msgpack.packb(answer, unicode_errors="replace"))

    def _carry_out(self, request: bytes) -> Any:
        try:
            # These limits keep a malformed request from unpacking to more than its size.
            fields = msgpack.unpackb(request, max_array_len=0, max_map_len=8)
        except ValueError:
            fields = None
        match fields:
            case {"do": "list"}:
                return self._store.listing()
            case {"do": "flash", "name": str(name), "policy": bytes(data)}:
                active = self._store.flash(Policy(data, one_line(name)), name, self._robot)
            case {"do": "roll back", "to": str() | None as wanted}:
                active = self._store.roll_back(wanted, self._robot)
            case _:
                raise PilotfishError(
                    "The receiver does not know this request. Upgrade pilotfish on the vehicle."
                )
        self._tell(f"{active['name']} ({active['sha256'][:ID_LENGTH]}) is now active.")
        return active
