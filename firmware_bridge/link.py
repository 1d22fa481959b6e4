"""What the loop needs from a port, and from the protocol spoken over it."""

from collections.abc import Collection, Sequence
from typing import NamedTuple, Protocol

Bytes = bytes | memoryview
Peer = tuple[str | int, ...]
"""A socket's address."""
NO_ANSWER_TO_STOP = "the link brings no answer to it"


class Port(Protocol):
    """A byte stream. Every call has a time limit and raises only `PortError`."""

    @property
    def claim_path(self) -> str:
        """A file that is touched whenever another pilotfish wants this port."""

    @property
    def peer(self) -> Peer | None:
        """Where a write on the descriptor must be addressed, if it is an unconnected socket."""

    def write(self, data: Bytes) -> None:
        """A port with a descriptor hands `data` over uncopied, so the guardian can wipe it."""

    def read(self, timeout_s: float) -> bytes:
        """All that has arrived, waiting up to `timeout_s` for a first byte."""

    def reopen(self) -> None:
        """Open it again after a `PortError`."""

    def fileno(self) -> int | None:
        """The descriptor on which the guardian can write a stop, where there is one."""

    def close(self) -> None: ...


class Check(NamedTuple):
    """One thing that bring-up found in order, such as ("firmware", "e-puck2")."""

    stage: str
    finding: str


class Telemetry(NamedTuple):
    """What the robot says of itself. None: this robot does not say."""

    heard_at_s: float
    """Clock time of the last valid message."""
    faults: tuple[tuple[str, str], ...] = ()
    """(name, detail) of each condition that holds now. The table of faults gives the
    consequence, and a name that is not in it ends the run."""
    proximity: tuple[int, ...] | None = None
    """IR readings that answer this very exchange."""
    battery_v: float | None = None
    depth_m: float | None = None
    yaw_rate_rad_per_s: float | None = None
    pilot_command: tuple[float, ...] | None = None
    """The operator's sticks, as a command."""
    other: dict[str, tuple[float, ...]] | None = None
    """New readings, by the names of sensors that have no field above."""

    def reading_of(self, sensor: str) -> object:
        return getattr(self, sensor) if sensor in self._fields else (self.other or {}).get(sensor)


class Handover(NamedTuple):
    """A program that looks after the robot once the loop is gone, until a person has it."""

    argv: tuple[str, ...]
    """The port's descriptor and its claim path are added to these."""
    note: str


class Link(Protocol):
    """One robot protocol. `outputs` are in its own terms: pulses, steps a second or axes."""

    @property
    def measured(self) -> Collection[str]:
        """Which of `battery_v` and `depth_m` this robot reports. Known once connected."""

    def connect(self) -> list[Check]:
        """From any state to stopped, aligned and checked; again after a link fault.

        Moves nothing. Raises `LinkError`.
        """

    def exchange(self, outputs: Sequence[float] | None, timeout_s: float) -> Telemetry:
        """Send one tick's outputs (None: stand by, driving nothing) and take what came back.

        Waits at most `timeout_s`. Silence is no error: it shows in `heard_at_s`.
        """

    def wait_until(self, deadline_s: float) -> None:
        """Pass the time between ticks, attending to whatever cannot wait for the next."""

    def show(self, words: str) -> None:
        """Tell an operator what the run is doing. Before the first comma stands the state.

        It may be called on every tick, and never waits or raises. A stop sends what is left.
        """

    def handover(self) -> Handover | None:
        """What should follow the stop, if the run were to end now."""

    def stop(self) -> bool:
        """Stop the motors, even after a half-sent frame. True if the robot confirmed it.

        Takes bounded time and never raises.
        """

    def stop_doubt(self) -> str | None:
        """Why the motors may still be acting on our commands. None if the robot showed a stop."""

    def stop_bytes(self) -> bytes:
        """What another process must write to stop the motors now; empty once a person has them."""

    def let_surface(self) -> str:
        """After the last stop: end whatever holds the vehicle down. Returns a note for the user."""
