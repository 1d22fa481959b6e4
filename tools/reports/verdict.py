"""How a run ended, in the words that open its report."""

from typing import NamedTuple

from ...controller.flightlog.summary import losses
from .charts import clock
from .digest import Digest


class Verdict(NamedTuple):
    tone: str
    """good, warn or bad."""
    headline: str
    cause: str
    next_step: str
    warnings: list[str]


def verdict_of(digest: Digest) -> Verdict:
    log, ending = digest.log, digest.log.ending
    warnings = losses(log)
    when = "" if log.stopped_because else f" after {clock(digest.end_s)}"
    fault, count = digest.first_fault, digest.n_spans_under_way
    if fault and (count > 1 or ending is None or ending.reason != fault.name):
        first = f"{fault.name} at {clock(fault.from_s)}"
        warnings.insert(
            0,
            f"{count:,} faults on the way, the first {first}."
            if count > 1
            else f"One fault on the way: {first}.",
        )
    if ending is None:
        return Verdict(
            "bad",
            f"Cut off{when}",
            warnings.pop(),
            "Check the computer's power and memory, and the last seconds below.",
            warnings,
        )
    # A shadow run sends nothing, so it has no stop to confirm.
    is_unconfirmed = not ending.stop_confirmed and log.about.get("mode") != "shadow"
    if is_unconfirmed:
        warnings.insert(0, "The robot did not confirm the final stop.")
    if not ending.ok:
        return Verdict("bad", f"Stopped by a fault{when}", ending.cause, ending.next_step, warnings)
    if digest.measurer.started_at_s is None and not log.stopped_because:
        return Verdict("warn", "Ended before driving", ending.cause, ending.next_step, warnings)
    headline = "Stopped by the user" if ending.reason == "interrupted" else "Completed"
    tone = "bad" if is_unconfirmed else "warn" if warnings else "good"
    return Verdict(tone, headline + when, ending.cause, ending.next_step, warnings)
