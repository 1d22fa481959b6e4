"""Checks on where a command will write, made before its work."""

import os
from pathlib import Path

import click

from ...controller.files import check_writable
from ...firmware_bridge.errors import PilotfishError

KIND_OF_SUFFIX = {
    ".pfp": "a policy",
    ".toml": "a profile",
    ".onnx": "an ONNX model",
    ".tlog": "a telemetry log",
    ".html": "a page",
    ".h": "a C header",
    **dict.fromkeys((".csv", ".xlsx", ".xls", ".ods"), "a table"),
    **dict.fromkeys((".png", ".jpg", ".jpeg"), "a picture"),
    **dict.fromkeys((".mp4", ".mov", ".mkv", ".avi"), "a video"),
}


def check_output(path: Path, usual_suffix: str, *inputs: str | Path) -> None:
    """A result may replace an earlier one, but not an input, nor a file of another kind."""
    check_writable(path)
    if not path.exists():
        return
    if any(os.path.exists(each) and path.samefile(each) for each in inputs):
        raise PilotfishError(f"{path} is the input itself. Give the output another name.")
    kind = KIND_OF_SUFFIX[usual_suffix]
    found = KIND_OF_SUFFIX.get(path.suffix.lower(), kind)
    if found != kind:
        raise PilotfishError(
            f"{path} exists and is named like {found}, but this writes {kind}. "
            f"Give the output another name, ending in {usual_suffix}."
        )


def check_picture(path: Path, flag: str) -> None:
    if path.suffix.lower() != ".png":
        raise click.UsageError(f"{flag} draws a PNG: give a name like {path.stem}.png.")
    check_writable(path)


def make_folder(folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise PilotfishError(
            f"Cannot make the folder {folder}: {error.strerror}. Give another --out."
        ) from error
