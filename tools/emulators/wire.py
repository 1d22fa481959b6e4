"""Simulated time, and an in-memory port to an emulated device that can be made to fail."""

import math
import random
from collections import deque
from collections.abc import Callable

from ...firmware_bridge.errors import PortError
from ...firmware_bridge.link import Bytes
from .electronics import Device


class LockstepClock:
    """Time passes only while someone waits, in steps of at most `step_s`."""

    def __init__(self, step_s: float = 0.01) -> None:
        self.step_s = step_s
        self._now_s = 0.0
        self._steppers: list[Callable[[float], object]] = []

    def add_stepper(self, stepper: Callable[[float], object]) -> None:
        """It is called with the new time after each step. Steps vary in length."""
        self._steppers.append(stepper)

    def now_s(self) -> float:
        return self._now_s

    def sleep_until(self, deadline_s: float) -> None:
        while self._now_s < deadline_s:
            self._now_s = min(self._now_s + self.step_s, deadline_s)
            for stepper in self._steppers:
                stepper(self._now_s)


class Lane:
    """One direction of a wire. Bytes keep their order. Positions count from the next byte sent."""

    def __init__(self, latency_s: float, rng: random.Random) -> None:
        self.latency_s = latency_s
        self.drop_share = 0.0
        """Chance that a byte is lost. At 1 the lane is dead, and the port does not know."""
        self.flip_share = 0.0
        """Chance that a byte has one bit flipped."""
        self._rng = rng
        self._stalled_until_s = -math.inf
        self._in_flight: deque[tuple[float, bytes]] = deque()
        self._n_sent = 0
        self._planned: dict[int, str] = {}

    def drop_at(self, position: int) -> None:
        self._planned[self._n_sent + position] = "drop"

    def flip_at(self, position: int) -> None:
        self._planned[self._n_sent + position] = "flip"

    def cut_at(self, position: int) -> None:
        """Lose that byte and the rest of the write that holds it."""
        self._planned[self._n_sent + position] = "cut"

    def delay_at(self, position: int, delay_s: float) -> None:
        """Hold up that byte and all behind it."""
        self._planned[self._n_sent + position] = "delay"
        self._delay_s = delay_s

    def stall_until(self, time_s: float) -> None:
        """A latency spike: nothing arrives before then, and nothing is lost."""
        self._stalled_until_s = time_s

    @property
    def next_arrival_s(self) -> float:
        return max(self._in_flight[0][0], self._stalled_until_s) if self._in_flight else math.inf

    def put(self, data: bytes, now_s: float) -> None:
        due_s = now_s + self.latency_s
        if self._planned or self.drop_share or self.flip_share:
            self._put_damaged(data, due_s)
        elif data:
            self._in_flight.append((due_s, data))
        self._n_sent += len(data)

    def take(self) -> bytes:
        return self._in_flight.popleft()[1]

    def clear(self) -> None:
        self._in_flight.clear()

    def _put_damaged(self, data: bytes, due_s: float) -> None:
        pieces = [(due_s, bytearray())]
        cut = False
        for position, byte in enumerate(data, self._n_sent):
            fault = self._planned.pop(position, None)
            cut = cut or fault == "cut"
            if fault == "delay":
                pieces.append((due_s + self._delay_s, bytearray()))
            if fault == "flip" or self._rng.random() < self.flip_share:
                byte ^= 1 << self._rng.randrange(8)
            if not (cut or fault == "drop" or self._rng.random() < self.drop_share):
                pieces[-1][1].append(byte)
        self._in_flight.extend((time_s, bytes(piece)) for time_s, piece in pieces if piece)


class Wire:
    """A `Port` with a `Device` at its far end. A read that waits advances the clock."""

    claim_path, peer = "", None

    def __init__(
        self, device: Device, clock: LockstepClock, latency_s: float = 0.001, seed: int = 0
    ) -> None:
        """`latency_s` is one way."""
        self.device = device
        rng = random.Random(seed)
        self.to_device = Lane(latency_s, rng)
        self.to_host = Lane(latency_s, rng)
        self.on_write: Callable[[bytes], object] | None = None
        """Sees what the host writes, before any damage."""
        self.plugged = True
        self.n_reopens = 0
        self._open = True
        self._clock = clock
        clock.add_stepper(self._step)

    def unplug(self) -> None:
        """Bytes under way are lost. The port fails until it is replugged and reopened."""
        self.plugged = self._open = False
        self.to_device.clear()

    def replug(self) -> None:
        self.plugged = True

    def write(self, data: Bytes) -> None:
        self._require(self._open)
        data = bytes(data)
        if self.on_write:
            self.on_write(data)
        self.to_device.put(data, self._clock.now_s())

    def read(self, timeout_s: float) -> bytes:
        clock, inbound = self._clock, self.to_host
        deadline_s = clock.now_s() + timeout_s
        if self.to_device.next_arrival_s <= clock.now_s():
            self._step(clock.now_s())
        while self._open and clock.now_s() < min(deadline_s, inbound.next_arrival_s):
            arrival_s = min(inbound.next_arrival_s, self.to_device.next_arrival_s)
            if arrival_s <= clock.now_s():  # Written by a stepper, with no latency.
                self._step(clock.now_s())
            clock.sleep_until(min(deadline_s, arrival_s, clock.now_s() + clock.step_s))
        self._require(self._open)
        data = b""
        while inbound.next_arrival_s <= clock.now_s():
            data += inbound.take()
        return data

    def reopen(self) -> None:
        self._require(self.plugged)
        self.to_host.clear()
        self._open = True
        self.n_reopens += 1
        if self.device.resets_on_open:
            self.device.reboot(self._clock.now_s())

    def fileno(self) -> int | None:
        return None

    def close(self) -> None:
        """What was written still arrives, as on a real port."""
        self._open = False

    def _step(self, now_s: float) -> None:
        while self.to_device.next_arrival_s <= now_s:
            self.device.feed(self.to_device.take(), now_s)
        sent = self.device.advance(now_s)
        if sent and self._open:
            self.to_host.put(sent, now_s)

    @staticmethod
    def _require(working: bool) -> None:
        if not working:
            raise PortError("The emulated port was unplugged or closed. Plug it in again.")
