"""The one judgement of a run, which the terminal, exit status, live view and report all show."""

from typing import NamedTuple

from ..faults import STOP_UNCONFIRMED, describe, gravest
from .endings import PLANNED_ENDINGS
from .tick import Ending, TaskResult, Tick

UNCONFIRMED_HEADLINE = "The motors may still be turning"
UNCONFIRMED_STOP = (
    "THE STOP COULD NOT BE CONFIRMED: the motors may still be turning. Go to the robot and cut "
    "its power."
)
_PHASES = {
    "waiting": "Waiting",
    "countdown": "Counting down",
    "holding": "Holding",
    "paused": "Paused",
}
_UNJUDGED = {
    TaskResult.NOT_STARTED: "Ended before driving",
    TaskResult.TOO_SHORT: "Too short to judge",
}


class Verdict(NamedTuple):
    tone: str
    """good, warn or bad. A run that ends bad has exit status 1."""
    headline: str
    cause: str
    next_step: str = ""

    @property
    def text(self) -> str:
        return " ".join(filter(None, (self.cause, self.next_step)))


def verdict_on_ending(ending: Ending) -> Verdict:
    if not ending.stop_confirmed:
        cause = f"{UNCONFIRMED_STOP} {ending.cause}"
        return Verdict("bad", UNCONFIRMED_HEADLINE, cause, ending.next_step)
    is_taken_over = ending.reason == "pilot_takeover"
    stop = "The pilot has the vehicle." if is_taken_over else "The stop is confirmed."
    headline = "Stopped by the user" if ending.reason == "interrupted" else "Completed"
    if ending.reason not in PLANNED_ENDINGS:
        headline = "Stopped by a fault"
    elif ending.task == TaskResult.FAILED:
        headline = "Did not do its task"
    elif ending.task in _UNJUDGED:
        headline = _UNJUDGED[TaskResult(ending.task)]
    is_flawless = ending.task not in _UNJUDGED and not ending.holds
    tone = "bad" if not ending.ok else "good" if is_flawless else "warn"
    return Verdict(tone, headline, f"{ending.cause} {stop}", ending.next_step)


def verdict_on_tick(tick: Tick, is_shadow: bool = False) -> Verdict:
    """Of a run that is still going."""
    faults = dict(tick.faults)
    is_unconfirmed = faults.pop(STOP_UNCONFIRMED, None) is not None
    cause = describe(*gravest(tuple(faults.items()))) if faults else ""
    if is_unconfirmed:
        return Verdict("bad", UNCONFIRMED_HEADLINE, f"{UNCONFIRMED_STOP} {cause}".strip())
    if tick.phase != "driving":
        waiting = f"It waits for {tick.waiting_for}." if tick.waiting_for else ""
        headline = _PHASES.get(tick.phase, "Stopping")
        is_bad = faults.keys() - {"paused"}
        return Verdict("bad" if is_bad else "warn", headline, cause or waiting)
    if is_shadow:
        return Verdict("warn", "Watching", f"No command is sent. The policy is {tick.status}.")
    is_well = (tick.status == "tracking" or "doing" in (tick.notes or ())) and not faults
    doing = f"It is {tick.words or tick.status}."
    return Verdict("good" if is_well else "warn", "Driving", cause or doing)


def in_brief(tick: Tick) -> str:
    """For a ground station: the gist, and after a comma what may change from tick to tick."""
    verdict = verdict_on_tick(tick)
    if tick.phase == "driving" and not tick.faults:
        return tick.words or tick.status
    return f"{verdict.headline.lower()}, {verdict.cause}"
