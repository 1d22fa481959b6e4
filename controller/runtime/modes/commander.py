"""Something other than the policy that drives: a person at the keyboard, or a manoeuvre."""

from typing import Any, Protocol

from ....firmware_bridge.link import Telemetry
from ...interfaces import Command, Reading

FOLLOWING = "following"
"""What a commander is "doing" while it lets the policy drive."""


class GiveUp(Exception):
    """Raised by a commander, with the cause and the next step, to end the run as a failure."""


class Conclude(Exception):
    """Raised by a commander, with a planned ending or a fault and its detail, to end the run."""


class Commander(Protocol):
    """Its wishes pass through the same limits and safety rules as a policy's.

    It needs nothing to follow in sight, and may back away from an obstacle.
    """

    notes: dict[str, Any] | None
    """Plain data for the log, read after each call. Its "doing", if any, is shown as the status."""

    def command(
        self, reading: Reading, asked: Command, telemetry: Telemetry, driven_s: float
    ) -> Command | None:
        """Called on each tick that may drive; None ends the run.

        `asked` is the policy's command. `driven_s` counts from the end of the countdown. A slow
        camera gives the same reading twice: see its sequence number.
        """


class Shadow:
    """Drives nothing, so that the policy only computes."""

    notes: dict[str, Any] | None = None

    def command(
        self, reading: Reading, asked: Command, telemetry: Telemetry, driven_s: float
    ) -> Command:
        return (0.0,) * len(asked)
