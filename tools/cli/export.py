from pathlib import Path

import click

from ...controller.flightlog.reader import is_log
from ...controller.policy.policy import Policy
from ...controller.util.files import write_atomically
from ...firmware_bridge.errors import PilotfishError
from .. import own_files
from .options import PATH, insist_option, tell
from .outputs import check_output, force_option

FORMAT_OF_SUFFIX = {".h": "c", ".onnx": "onnx", ".csv": "csv", ".mp4": "video"}
KIND_OF_FORMAT = {
    "c": own_files.C_HEADER,
    "onnx": own_files.ONNX_MODEL,
    "csv": own_files.LOG_TABLE,
    "video": own_files.VIDEO,
}
LOG_FORMATS = ("csv", "video")


@click.command()
@click.argument("source", metavar="POLICY|LOG", type=PATH)
@click.option(
    "--format",
    "kind",
    type=click.Choice(list(FORMAT_OF_SUFFIX.values()), case_sensitive=False),
    help="c or onnx for a policy; csv or video for a log. [default: by the output's suffix]",
)
@click.option("-o", "--output", required=True, type=PATH, help="The file to write.")
@click.option("--prefix", metavar="NAME", help="Starts every C name. [default: pilotfish]")
@force_option
@insist_option
def command(
    source: Path, kind: str | None, output: Path, prefix: str | None, force: bool, insist: bool
) -> None:
    """Write a policy as C or ONNX, or a log as CSV or video.

    \b
      c      one C99 header: the integer network, bit for bit, and its commands
      onnx   the float network, with input [batch, n]
      csv    one row for each tick
      video  the logged frames, with the overlay
    """
    kind = kind or FORMAT_OF_SUFFIX.get(output.suffix.lower())
    if kind is None:
        raise click.UsageError(
            f"Give --format, or end the output in {', '.join(FORMAT_OF_SUFFIX)}."
        )
    if prefix is not None and kind != "c":
        raise click.UsageError("--prefix is for --format c.")
    check_output(output, KIND_OF_FORMAT[kind], force, [source])
    if kind in LOG_FORMATS:
        from ..reports.log_export import export_csv, export_video

        for remark in (export_csv if kind == "csv" else export_video)(source, output):
            tell(remark)
    elif is_log(source):
        raise PilotfishError(f"{source} is a log, not a policy. Use --format csv or video.")
    elif kind == "c":
        from ..export.c_header import DEFAULT_PREFIX, c_header

        policy = Policy.load(source)
        if not insist:
            policy.require_able()
        header = c_header(policy, DEFAULT_PREFIX if prefix is None else prefix)
        write_atomically(output, header.encode())
    else:
        from ..export.onnx_writer import onnx_model

        write_atomically(output, onnx_model(Policy.load(source)))
    tell(f"Wrote {output}.")
