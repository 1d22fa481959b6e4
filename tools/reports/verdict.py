"""How a run ended, in the words that open its report."""

from typing import NamedTuple

from ...controller.flightlog.summary import losses
from ...controller.runtime.tick import TaskResult
from ...controller.runtime.verdict import verdict_on_ending
from .charts import clock
from .digest import Digest


class ReportVerdict(NamedTuple):
    """The run's own verdict, with its time and with what only the whole log shows."""

    tone: str
    headline: str
    cause: str
    next_step: str
    warnings: list[str]


def verdict_of(digest: Digest) -> ReportVerdict:
    log, ending = digest.log, digest.log.ending
    lost = losses(log)
    if ending is None:
        when = "" if log.stopped_because else f" after {clock(digest.end_s)}"
        next_step = "Check the computer's power and memory, and the last seconds below."
        cause = lost.pop()
        return ReportVerdict("bad", f"Cut off{when}", cause, next_step, _on_the_way(digest) + lost)
    if digest.measurer.started_at_s is None and not log.stopped_because:
        ending = ending._replace(task=TaskResult.NOT_STARTED)  # 0.1.0 did not record it.
    tone, headline, cause, next_step = verdict_on_ending(ending)
    at_s = digest.end_s if ending.at_s is None and not log.stopped_because else ending.at_s
    if at_s is not None and ending.stop_confirmed and ending.task != TaskResult.NOT_STARTED:
        headline += f" after {clock(at_s)}"
    warnings = _on_the_way(digest) + lost
    tone = "warn" if warnings and tone == "good" else tone
    return ReportVerdict(tone, headline, cause, next_step, warnings)


def _on_the_way(digest: Digest) -> list[str]:
    sentences, ending = [], digest.log.ending
    if digest.unconfirmed_from_s is not None:
        sentences.append(
            f"From {clock(digest.unconfirmed_from_s)}, a stop went unconfirmed for "
            f"{clock(digest.unconfirmed_s)} in all, and the motors may have been turning."
        )
    fault, count = digest.first_fault, digest.n_spans_under_way
    if fault and (count > 1 or ending is None or ending.reason != fault.name):
        first = f"{fault.name} at {clock(fault.from_s)}"
        sentences.append(
            f"{count:,} faults on the way, the first {first}."
            if count > 1
            else f"One fault on the way: {first}."
        )
    return sentences
