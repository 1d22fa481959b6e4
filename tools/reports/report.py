"""One self-contained HTML page from one or more logs."""

import base64
from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path
from typing import Any, NamedTuple

import jinja2

from ...controller.faults import FAULTS
from ...controller.flightlog.frames import shrink, to_jpeg
from ...controller.registry import task_of
from ...controller.util.files import PathLike, check_writable, write_atomically
from ...firmware_bridge.errors import PilotfishError
from . import charts
from .digest import AFTER_S, BEFORE_S, Digest
from .measures import Measure, Tally
from .pictures import picture_of, telling_frames
from .verdict import ReportVerdict, verdict_of

MAX_LOGS = 20
MAX_PICTURES = 100
PICTURE_SIDE_PX = 420
PERSON_MODES = ("shadow", "manual")
POLICY_MODES = ("policy", "learn", "dive")
DRIVERS = {
    "policy": "a policy",
    "learn": "a learning policy",
    "shadow": "a person (shadow)",
    "manual": "a person (keyboard)",
    "dive": "a policy, on a dive",
    "identify": "a test manoeuvre",
}


class Figure(NamedTuple):
    caption: str
    is_fault: bool
    jpeg_base64: str = ""
    svg: str = ""


class MeasureColumn(NamedTuple):
    title: str
    driver: str
    measures: dict[str, float]
    is_pooled: bool = False


class Run(NamedTuple):
    """All that the page shows of one log."""

    name: str
    driver: str
    digest: Digest
    verdict: ReportVerdict
    whole: charts.Panel | None
    close_ups: dict[str, charts.Panel]
    pictures: list[Figure]
    facts: dict[str, str]


def write_report(log_paths: Sequence[PathLike], out_path: PathLike) -> dict[str, Any]:
    """Returns the verdicts and the measures as plain data."""
    if not 1 <= len(log_paths) <= MAX_LOGS:
        raise PilotfishError(
            f"A report takes 1 to {MAX_LOGS} logs, and got {len(log_paths)}. Split them up."
        )
    check_writable(out_path)
    digests = [Digest(path) for path in log_paths]
    ranges = charts.common_ranges([(digest, digest.whole) for digest in digests if digest.whole])
    names = [Path(path).name for path in log_paths]
    if len(set(names)) < len(names):
        names = [str(path) for path in log_paths]
    runs = [
        _run(name, digest, ranges, len(digests))
        for name, digest in zip(names, digests, strict=True)
    ]
    known = {name: each for digest in digests for name, each in digest.measurer.known.items()}
    own = [
        MeasureColumn(run.name, run.driver, run.digest.measurer.tally.values(known)) for run in runs
    ]
    pooled = _people_against_policies(digests, known)
    page = _template().render(
        runs=runs,
        has_dive=any(digest.log.about.get("mode") == "dive" for digest in digests),
        columns=pooled + own,
        measures={k: v for k, v in known.items() if any(k in c.measures for c in own)},
        shared_style=files("pilotfish.controller.liveview").joinpath("page.css").read_text("utf-8"),
    )
    write_atomically(out_path, page.encode("utf-8", "replace"))
    return {
        "report": str(out_path),
        "runs": [
            {"log": run.digest.log.path, "driver": run.driver}
            | run.verdict._asdict()
            | {"measures": column.measures}
            for run, column in zip(runs, own, strict=True)
        ],
        "pooled": {column.title: column.measures for column in pooled},
    }


def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["clock"] = charts.clock
    environment.globals.update(WIDTH=charts.WIDTH, HEIGHT=charts.HEIGHT, FAULTS=FAULTS)
    return environment.get_template("report.html")


def _run(name: str, digest: Digest, ranges: charts.Ranges, n_logs: int) -> Run:
    close_ups = {}
    if digest.end_s > 2 * (BEFORE_S + AFTER_S):
        fault = digest.first_fault
        if fault and digest.round_first_fault and fault.from_s < digest.end_s - BEFORE_S:
            close_ups["Round the first fault"] = charts.draw_panel(digest, digest.round_first_fault)
        if digest.round_end:
            title = f"The last {BEFORE_S + AFTER_S:g} seconds"
            close_ups[title] = charts.draw_panel(digest, digest.round_end)
    mode = str(digest.log.about.get("mode", "policy"))
    return Run(
        name,
        DRIVERS.get(mode, mode),
        digest,
        verdict_of(digest),
        charts.draw_panel(digest, digest.whole, ranges) if digest.whole else None,
        close_ups,
        _pictures(digest, MAX_PICTURES // n_logs),
        _facts(digest),
    )


def _pictures(digest: Digest, most: int) -> list[Figure]:
    def caption(t_s: float) -> tuple[str, bool]:
        inside_s = t_s + digest.period_s / 2
        faults = [span.name for span in digest.spans if span.from_s <= inside_s < span.to_s]
        return " · ".join([charts.clock(t_s), *faults]), bool(faults)

    profile = digest.log.profile
    pictures = [
        Figure(*caption(t_s), svg=svg)
        for t_s, values in sorted(digest.readings_at.items())
        if (svg := task_of(profile).sensors[0].draw_svg(values, profile))
    ]
    for frame in digest.log.frames(telling_frames(digest, most)):
        jpeg = to_jpeg(shrink(picture_of(frame, profile), PICTURE_SIDE_PX))
        pictures.append(Figure(*caption(frame.t_s), base64.b64encode(jpeg).decode()))
    return pictures


def _facts(digest: Digest) -> dict[str, str]:
    log = digest.log
    about = {str(name).replace("_", " "): _as_text(value) for name, value in log.about.items()}
    return {name: text for name, text in about.items() if text} | {
        "robot": f"{log.profile.name} ({log.profile.link.kind})",
        "policy's state": f"{log.policy.spec.state} at {log.rate_hz:g} Hz",
        "policy's SHA-256": log.policy.sha256,
        "log": f"{log.path}: {log.n_ticks:,} ticks, {len(log.frame_places):,} frames",
    }


def _as_text(value: Any, separator: str = "\n") -> str:
    if isinstance(value, dict):
        value = tuple(value.items())
    if isinstance(value, tuple):
        return separator.join(_as_text(item, ": ") for item in value)
    return "" if value is None else str(value)


def _people_against_policies(
    digests: list[Digest], known: dict[str, Measure]
) -> list[MeasureColumn]:
    """Each side's runs as one, where there are both sides and more than a run of each."""
    if len(digests) <= 2 or len({digest.log.profile.task for digest in digests}) > 1:
        return []
    columns = []
    for title, modes in (("Person", PERSON_MODES), ("Policy", POLICY_MODES)):
        side = [d.measurer.tally for d in digests if d.log.about.get("mode", "policy") in modes]
        if not side:
            return []
        count = "1 run" if len(side) == 1 else f"{len(side)} runs together"
        columns.append(MeasureColumn(title, count, Tally(side).values(known), is_pooled=True))
    return columns
