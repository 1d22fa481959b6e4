"""What the tests of the links share."""


class Babbler:
    """A device that answers anything with the same bytes."""

    outputs = ()
    resets_on_open = False

    def __init__(self, says):
        self._says = says
        self._outbox = b""

    def feed(self, data, now_s):
        self._outbox += self._says

    def advance(self, now_s):
        sent, self._outbox = self._outbox, b""
        return sent


def wait(clock, duration_s):
    clock.sleep_until(clock.now_s() + duration_s)


def fault_names(telemetry):
    return [name for name, _ in telemetry.faults]


def record_writes(wire):
    written = []
    wire.on_write = written.append
    return written
