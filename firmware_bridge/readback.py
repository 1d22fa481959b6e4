"""Driving over a protocol with no checksum and no framing.

One damaged byte can command any speed, so every request reads back what the robot understood.
Replies can only be told apart by counting bytes, so a request waits for the reply before it.
"""

from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Sequence
from typing import NamedTuple

from .clock import Clock
from .errors import LinkError, PortError
from .link import Port, Telemetry
from .plain_link import Fault, PlainLink

STOP_TRIES = 4
QUIET_S = 0.03
PROBE_TIMEOUT_S = 2.0


class SentRequest(NamedTuple):
    data: bytes
    reply_bytes: int
    expected: tuple[bytes, ...]
    """What a right read-back may be."""
    moves: bool


class GarbledError(LinkError):
    """A reply during bring-up was wrong or missing."""


class ReadbackLink(PlainLink, ABC):
    def __init__(self, port: Port, clock: Clock, patience_s: float) -> None:
        """A reply still missing after `patience_s` is taken as lost rather than late."""
        super().__init__(port, clock)
        self._patience_s = patience_s
        self._pending: deque[tuple[SentRequest, float]] = deque()
        self._inbox = b""
        self._fault: Fault | None = None
        self._aligned = False

    @abstractmethod
    def stop_bytes(self) -> bytes: ...

    @abstractmethod
    def _request(self, outputs: Sequence[float] | None) -> SentRequest: ...

    @abstractmethod
    def _sent(self, request: SentRequest) -> None:
        """Not every request that is made is sent: this one was."""

    @abstractmethod
    def _judge(self, request: SentRequest, received: bytes) -> Fault | None:
        """What is wrong with a reply, or with as much of it as has come."""

    @abstractmethod
    def _telemetry(self, reply: bytes | None) -> Telemetry: ...

    @abstractmethod
    def _try_stop(self) -> bool:
        """Send one stop, and wait a short time for proof of it."""

    def exchange(self, outputs: Sequence[float] | None, timeout_s: float) -> Telemetry:
        if not self._aligned and not self._fault:
            self._fail(("link_garbled", "it must be resynchronised before it can drive"))
        reply = self._ask(self._request(outputs), self._clock.now_s() + timeout_s)
        telemetry = self._telemetry(reply)
        if self._fault:
            return telemetry._replace(faults=(self._fault, *telemetry.faults))
        return telemetry

    def stop(self) -> bool:
        try:
            return any(self._stop_once() for _ in range(STOP_TRIES))
        except PortError:
            return False

    def _stop_once(self) -> bool:
        self._aligned = self._is_at_rest = False
        self._pending.clear()
        self._inbox = b""
        self._port.read(0)
        self._aligned = self._is_at_rest = self._try_stop()
        return self._aligned

    def _ask(self, request: SentRequest, deadline_s: float) -> bytes | None:
        """The reply to this very request, if it comes in time and is right."""
        if not self._pending and not self._fault and (unasked := self._port.read(0)):
            self._fault = self._judge_unasked(unasked)
        if self._fault:
            self._port.write(self.stop_bytes())
            return None
        # Halting never queues behind a late reply.
        if self._pending and (request.moves or not self._pending[-1][0].moves):
            self._collect(deadline_s)
            # Asked this late, the next reply would be late too, and so would several after it.
            is_too_late = deadline_s - self._clock.now_s() < (self.round_trip_s or 0)
            if self._pending or self._fault or is_too_late:
                return None
        self._aligned = False  # In case the write is interrupted.
        self._is_at_rest &= not request.moves
        self._pending.append((request, self._clock.now_s()))
        self._port.write(request.data)
        self._aligned = True
        self._sent(request)
        return self._collect(deadline_s)

    def _collect(self, deadline_s: float) -> bytes | None:
        """Take the replies that are owed. The last one, if all came."""
        reply = None
        while self._pending:
            expired = self._clock.now_s() >= deadline_s
            request, sent_s = self._pending[0]
            if len(self._inbox) < request.reply_bytes:
                self._inbox += self._read_until(deadline_s)
            if fault := self._judge(request, self._inbox):
                self._fail(fault)
                return None
            if len(self._inbox) >= request.reply_bytes:
                reply = self._inbox[: request.reply_bytes]
                self._inbox = self._inbox[request.reply_bytes :]
                self._pending.popleft()
                self._is_at_rest |= not (request.moves or self._pending)
                self._heard_at_s = self._clock.now_s()
            elif expired:
                if self._clock.now_s() - sent_s > self._patience_s:
                    self._fail(("link_garbled", "a reply was lost"))
                return None
        if self._inbox:
            self._fail(self._judge_unasked(self._inbox))
            return None
        return reply

    def _judge_unasked(self, received: bytes) -> Fault:
        return "link_garbled", "bytes came that were not asked for"

    def _fail(self, fault: Fault) -> None:
        """The fault holds until `connect`. The motors may be at any speed: stop them now."""
        self._fault, self._is_at_rest = fault, False
        self._pending.clear()
        self._inbox = b""
        self._port.write(self.stop_bytes())

    def _probe(self) -> bytes:
        """One whole exchange with the motors stopped."""
        timeout_s = PROBE_TIMEOUT_S if self.round_trip_s is None else self._patience_s
        reply = self._ask(self._request(None), self._clock.now_s() + timeout_s)
        if reply is None:
            raise GarbledError(
                f"The link is unreliable: {self._fault[1] if self._fault else 'a reply was lost'}. "
                "Check the wiring or the range, and that no other program reads the port."
            )
        return reply

    def _drain(self, quiet_s: float = QUIET_S) -> None:
        """Discard input until the line is quiet, or plainly never will be."""
        deadline_s = self._clock.now_s() + 1 + quiet_s
        while self._port.read(quiet_s) and self._clock.now_s() < deadline_s:
            pass
