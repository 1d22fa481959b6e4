"""Where a learning run's result goes: always to a new file."""

import os
from pathlib import Path
from typing import Any, NamedTuple

from .....firmware_bridge.errors import PilotfishError
from ....pilot import Pilot
from ....util.files import check_writable, free_name
from .learner import Learner

MARK = "-learnt"


class Saved(NamedTuple):
    text: str
    data: dict[str, Any]


class LearningRun:
    def __init__(
        self, pilot: Pilot, duration_s: float, output: Path | None, policy_path: Path | None
    ) -> None:
        """Refuses before the run what could not be saved after it."""
        if output is not None and os.path.lexists(output):
            raise PilotfishError(
                f"{output} exists, and a learnt policy never replaces a file. Give -o a new name."
            )
        stem = policy_path.stem.partition(MARK)[0] if policy_path else pilot.profile.task
        self._wanted = output or Path(f"{stem}{MARK}.pfp")
        check_writable(free_name(self._wanted))
        self.learner = Learner(pilot, duration_s)

    def save(self) -> Saved:
        """Call once the motors have stopped. A failure is told, and must not hide how they did."""
        result, path = self.learner.result(), None
        try:
            if result.policy is not None:
                result.policy.save(path := free_name(self._wanted))
            text = result.as_text(path)
        except PilotfishError as error:
            text, path = f"The learnt policy is NOT saved. {error}", None
        return Saved(text, {"learning": {"policy": path and str(path), **result.as_data()}})
