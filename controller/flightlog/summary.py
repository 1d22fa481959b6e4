"""A log in a few figures, as plain data."""

from collections import Counter
from typing import Any

from ..faults import without_pauses
from ..util.files import PathLike
from .blocks import FORMAT_VERSION
from .reader import Log


def summarise(path: PathLike) -> dict[str, Any]:
    """What `inspect LOG` shows. `sha256` is that of the policy the run started with."""
    log = Log(path)
    duration_s, fault_ticks, doing_ticks = 0.0, Counter[str](), Counter[str]()
    for batch in log.batches():
        duration_s = float(batch.t_s[-1]) + 1 / log.rate_hz
        fault_ticks.update(name for faults in batch.faults for name, _ in without_pauses(faults))
        doing_ticks.update(filter(None, batch.activities))
    doing_s = {name: round(count / log.rate_hz, 3) for name, count in doing_ticks.items()}
    return {
        "kind": "log",
        "format": FORMAT_VERSION,
        "robot": log.profile.name,
        "task": log.profile.task,
        "state": log.policy.spec.state,
        "axes": log.profile.axes,
        "sha256": log.policy.sha256,
        "about": log.about,
        "rate_hz": log.rate_hz,
        "ticks": log.n_ticks,
        "duration_s": round(duration_s, 3),
        "frames": len(log.frame_places),
        "ticks_with_fault": dict(fault_ticks),
        **({"doing_s": doing_s} if doing_s else {}),
        "ending": log.ending._asdict() if log.ending else None,
        "losses": losses(log),
    }


def losses(log: Log) -> list[str]:
    """After a pass: a sentence for each way in which the log is not the whole run."""
    sentences = []
    if log.stopped_because:
        sentences.append(f"Recording stopped early: {log.stopped_because}.")
    if log.dropped_ticks or log.dropped_frames:
        sentences.append(
            f"{log.dropped_ticks:,} ticks and {log.dropped_frames:,} frames were dropped "
            "while recording."
        )
    if log.damaged_bytes:
        sentences.append(f"{log.damaged_bytes:,} damaged or cut-off bytes were skipped.")
    if log.missing_ticks:
        sentences.append(f"{log.missing_ticks:,} ticks are missing between the others.")
    if log.ending is None:
        sentences.append("The log has no ending: the run was killed, lost power or is still going.")
    return sentences
