import sys
from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from ...controller.flightlog.reader import Log
from ...controller.flightlog.replay import Comparison, Difference, replay
from ...controller.flightlog.summary import losses
from ...controller.policy.policy import Policy
from .options import PATH, json_option, print_json, tell


@click.command()
@click.argument("path", type=PATH, metavar="LOG")
@click.option("--policy", type=PATH, metavar="POLICY", help="Ask what this one would have done.")
@json_option
def command(path: Path, policy: Path | None, as_json: bool) -> None:
    """Recompute every state and command of a log, and fail if one differs.

    With --policy, show where that policy would have acted otherwise. It sees the logged
    measurements, so this says what it would have asked at each tick, not where it would have gone.
    """
    log = Log(path)
    other = Policy.load(policy) if policy else None
    with click.progressbar(
        length=path.stat().st_size, file=sys.stderr, hidden=not sys.stderr.isatty()
    ) as bar:
        outcome = replay(log, other, lambda: bar.update(log.bytes_read - bar.pos))
    for sentence in losses(log):
        tell(sentence)
    if as_json:
        print_json(_as_data(outcome) | {"losses": losses(log)})
    else:
        click.echo("\n".join(_describe(outcome, log, other)))
    if not outcome.compared:
        raise click.ClickException(f"{path} has no tick with a measurement that can be replayed.")
    if outcome.mismatches and other is None:
        raise click.ClickException(
            "The log does not replay. Use the version of pilotfish that recorded it; if this is "
            "that version, please report it with the log."
        )


def _as_data(outcome: Comparison) -> dict[str, Any]:
    return asdict(outcome) | {
        "first": outcome.first and outcome.first._asdict(),
        "stretches": [asdict(s) | {"widest": s.widest._asdict()} for s in outcome.stretches],
    }


def _describe(outcome: Comparison, log: Log, other: Policy | None) -> list[str]:
    lines = [f"{outcome.ticks:,} ticks, {outcome.compared:,} replayed from their measurements."]
    if outcome.skipped:
        lines.append(f"{outcome.skipped:,} lie between a gap and the next saved memory.")
    if outcome.first is None:
        same = "Every command" if other else "Every state and every command"
        return [*lines, f"{same} matches."] if outcome.compared else lines
    count = f"{outcome.mismatches:,} ticks ({outcome.mismatches / outcome.compared:.1%})"
    if other is None:
        return [*lines, f"{count} differ. The first: {_show(outcome.first, '{}')}"]
    means = zip(log.profile.axes, outcome.mean_difference, strict=True)
    return [
        *lines,
        f"{other.source} would have acted otherwise on {count}, from {outcome.first.t_s:.2f} s on.",
        f"Mean difference: {', '.join(f'{name} {mean:.3f}' for name, mean in means)}.",
        "Where they differ most:",
        *(f"  {_show(stretch.widest, '{:+.3f}')}" for stretch in outcome.stretches),
    ]


def _show(difference: Difference, number: str) -> str:
    values = zip(difference.names, difference.logged, difference.replayed, strict=True)
    changes = (f"{name} {number.format(old)} -> {number.format(new)}" for name, old, new in values)
    where = f"tick {difference.tick}, {difference.t_s:.2f} s"
    return f"{where}, {difference.kind} (logged -> replayed): {', '.join(changes)}"
