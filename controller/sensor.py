"""A reading with its age, and where readings come from."""

from typing import Any, NamedTuple, Protocol


class Reading(NamedTuple):
    value: Any
    """A frame, or the IR readings."""
    arrived_at_s: float
    sequence: int


class Sensor(Protocol):
    @property
    def is_recording(self) -> bool: ...

    @property
    def ended(self) -> bool:
        """Whether a recording has played to its end."""

    @property
    def problem(self) -> str | None:
        """Why no readings are coming, if that is known."""

    def newest(self) -> Reading | None:
        """Never blocks. None until the first reading arrives."""
