"""How a run ends: as planned, or by the first cause of a stretch of faults."""

import math

from ..faults import END, RECONNECT, Faults, describe, fault_named, gravest
from .tick import Ending

PLANNED_ENDINGS = {
    "duration": "The run reached its duration.",
    "finished": "The manoeuvre is finished.",
    "surfaced": "The dive ended at the surface.",
    "recording_ended": "The recording ended.",
    "interrupted": "The run was stopped by the user.",
}


class Trouble:
    """One stretch of faults, kept so that an ending names its cause and not its last symptom."""

    def __init__(self) -> None:
        self.since_s = self.latest_at_s = math.inf
        self.latest: tuple[str, str] | None = None
        """The gravest fault of the newest tick."""
        self._first_on_link: tuple[str, str, float] | None = None
        """Name, detail and time. What else goes wrong after a link has failed follows from that."""

    def note(self, faults: Faults, t_s: float) -> None:
        self.latest = gravest(faults) if faults else None
        if not faults:
            return
        self.since_s, self.latest_at_s = min(self.since_s, t_s), t_s
        on_link = tuple(f for f in faults if fault_named(f[0]).consequence is RECONNECT)
        if on_link and self._first_on_link is None:
            self._first_on_link = (*gravest(on_link), t_s)

    def ending(self, name: str, detail: str, t_s: float) -> Ending:
        """For a run that `name` ends now."""
        is_final = fault_named(name).consequence is END
        last = ending(name, detail)._replace(at_s=t_s if is_final else min(self.since_s, t_s))
        if self._first_on_link is None:
            return last
        first_name, first_detail, first_s = self._first_on_link
        cause = describe(first_name, first_detail, first_s)
        if is_final:  # Its own next step may be urgent, as for a leak.
            return last._replace(cause=f"{cause} Then: {last.cause}", at_s=first_s)
        if name != first_name and fault_named(name).consequence is RECONNECT:
            cause += f" Then: {describe(name, detail if name == 'failsafe' else '')}"
        return ending(first_name)._replace(cause=cause, at_s=first_s)


def ending(reason: str, detail: str = "") -> Ending:
    """Whoever stops the motors fills in `stop_confirmed`."""
    if reason in PLANNED_ENDINGS:
        return Ending(
            reason, f"{PLANNED_ENDINGS[reason]} {detail}".strip(), "", ok=True, stop_confirmed=False
        )
    next_step = fault_named(reason).next_step
    return Ending(reason, describe(reason, detail), next_step, ok=False, stop_confirmed=False)
