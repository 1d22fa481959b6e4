"""What the loop needs from a port, and from the protocol spoken over it."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol


class Port(Protocol):
    """A byte stream. Every call has a time limit and raises only `PortError`."""

    claim_path: str
    """A file that is touched whenever another pilotfish wants this port."""

    def write(self, data: bytes) -> None: ...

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
    """(name, detail) of each condition that holds now; the safety table gives the consequence."""
    proximity: tuple[int, ...] | None = None
    """IR readings that answer this very exchange."""
    battery_v: float | None = None
    depth_m: float | None = None
    yaw_rate_rad_per_s: float | None = None
    pilot_command: tuple[float, float] | None = None
    """A person's surge and yaw sticks, in [-1, 1]."""


class Handover(NamedTuple):
    """A program that looks after the robot once the loop is gone, until a person has it."""

    argv: tuple[str, ...]
    """The port's descriptor and its claim path are added to these."""
    note: str


class Link(Protocol):
    """One robot protocol. `outputs` are in its own terms: pulses, steps a second or axes."""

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

    def handover(self) -> Handover | None:
        """What should follow the stop, if the run were to end now."""

    def stop(self) -> bool:
        """Stop the motors, even after a half-sent frame. True if the robot confirmed it.

        Takes bounded time and never raises.
        """

    def stop_bytes(self) -> bytes:
        """What another process must write to stop the motors now; empty once a pilot has them."""
