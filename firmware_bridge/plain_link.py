"""What the links to robots with no pilot of their own have in common."""

import math
from collections.abc import Callable

from .clock import Clock
from .errors import LinkError
from .link import NO_ANSWER_TO_STOP, Check, Port

Fault = tuple[str, str]
ROUND_TRIP_PROBES = 8


class PlainLink:
    measured: tuple[str, ...] = ()

    def __init__(self, port: Port, clock: Clock) -> None:
        self._port = port
        self._clock = clock
        self._heard_at_s = -math.inf
        self._is_at_rest = False
        """The robot has shown that it is stopped, and has been sent no motion since."""
        self.round_trip_s: float | None = None
        """How long an exchange takes, measured by the first `connect`."""

    def wait_until(self, deadline_s: float) -> None:
        self._clock.sleep_until(deadline_s)

    def show(self, words: str) -> None:
        """There is no ground station to show them."""

    def handover(self) -> None:
        """There is no pilot to hand over to."""

    def let_surface(self) -> str:
        """A stop cuts every thruster, so nothing holds the vehicle down."""
        return ""

    def stop_doubt(self) -> str | None:
        return None if self._is_at_rest else NO_ANSWER_TO_STOP

    def _read_until(self, deadline_s: float) -> bytes:
        return self._port.read(max(deadline_s - self._clock.now_s(), 0.0))

    def _measure_round_trip(self, probe: Callable[[], object]) -> Check:
        if self.round_trip_s is None:
            times_s = []
            for _ in range(ROUND_TRIP_PROBES):
                start_s = self._clock.now_s()
                probe()
                times_s.append(self._clock.now_s() - start_s)
            # The slowest two are spikes, which a run survives.
            self.round_trip_s = sorted(times_s)[-3]
        return Check("link", f"round trip {self.round_trip_s * 1000:.1f} ms")


def no_answer(robot: str, received: bytes, if_silent: str, if_noisy: str) -> LinkError:
    if received:
        return LinkError(
            f"Bytes but no frames: what came ({received[:24]!r}) is not {robot}'s answer. "
            + if_noisy
        )
    return LinkError(f"No bytes came from {robot}. {if_silent}")
