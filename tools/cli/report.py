from pathlib import Path

import click

from ..own_files import REPORT
from .options import PATH, json_option, print_json, tell
from .outputs import check_output, force_option


@click.command()
@click.argument("logs", nargs=-1, required=True, type=PATH, metavar="LOG...")
@click.option(
    "-o",
    "--output",
    "--out",
    "out",
    type=PATH,
    metavar="FILE",
    help="The page to write. By default the first log's name with .html, beside it.",
)
@force_option
@json_option
def command(logs: tuple[Path, ...], out: Path | None, force: bool, as_json: bool) -> None:
    """Turn logs into one HTML page that opens offline.

    It starts with why each run ended. Several logs appear side by side, and a person's runs
    (run --shadow or --manual) are set against a policy's on the same measures.
    """
    from ..reports.report import write_report

    others = f"-and-{len(logs) - 1}-more" if len(logs) > 1 else ""
    out = out or logs[0].parent / f"{logs[0].stem}{others}.html"
    check_output(out, REPORT, force)
    result = write_report(logs, out)
    if as_json:
        print_json(result)
        return
    for run in result["runs"]:
        tell(" ".join([f"{run['log']}: {run['headline']}.", run["cause"], *run["warnings"]]))
    click.echo(out)
