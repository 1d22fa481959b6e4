"""What the run is doing, as a text for the ground station."""

import math

from .channel import Channel
from .wire import Message, mavlink

PREFIX = "pilotfish: "
CHANGE_GAP_S, REPEAT_GAP_S = 1.0, 10.0
CHUNK_BYTES, MAX_BYTES = 50, 149
SEVERITY = mavlink.MAV_SEVERITY_INFO
"""QGroundControl lists it. Graver ones it reads aloud, which would bury the vehicle's warnings."""


class Caption:
    def __init__(self, channel: Channel) -> None:
        self._channel = channel
        self.words = ""
        """The newest. What stands before the first comma is the state."""
        self._sent, self._text_id = "", 0
        self._sent_at_s = self._flushed_at_s = -math.inf

    def send_due(self) -> None:
        gap_s = CHANGE_GAP_S if self._is_new_state else REPEAT_GAP_S
        if self.words and self._channel.clock.now_s() - self._sent_at_s >= gap_s:
            self._send()

    def flush(self) -> None:
        """At a stop, which may be the last. Those of a reconnection come in quick succession."""
        now_s = self._channel.clock.now_s()
        is_due = self._is_new_state or now_s - self._flushed_at_s >= CHANGE_GAP_S
        if self.words and self.words != self._sent and is_due:
            self._flushed_at_s = now_s
            self._send()

    @property
    def _is_new_state(self) -> bool:
        return self.words.partition(",")[0] != self._sent.partition(",")[0]

    def _send(self) -> None:
        self._text_id = self._text_id % 0xFFFF + 1
        self._channel.send_as_component(*_text_messages(PREFIX + self.words, self._text_id))
        self._sent, self._sent_at_s = self.words, self._channel.clock.now_s()


def _text_messages(text: str, text_id: int) -> list[Message]:
    """A long text goes in chunks under one id, and the first that is not full ends it."""
    data = text.encode("ascii", "replace")[:MAX_BYTES]
    if len(data) <= CHUNK_BYTES:
        return [mavlink.MAVLink_statustext_message(SEVERITY, data)]
    return [
        mavlink.MAVLink_statustext_message(SEVERITY, data[at : at + CHUNK_BYTES], text_id, number)
        for number, at in enumerate(range(0, len(data) + 1, CHUNK_BYTES))
    ]
