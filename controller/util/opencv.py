"""OpenCV's quirks, for all who read or write pictures."""

import os
from pathlib import Path
from typing import cast

import cv2


def silence_opencv() -> None:
    """Its warnings would repeat ours, garble the status line, and print a URL's password."""
    os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")
    if "OPENCV_LOG_LEVEL" not in os.environ:
        getattr(cv2.utils, "logging", cv2).setLogLevel(0)  # It moved in OpenCV 4.13.


def name_for_opencv(name: str | Path) -> str:
    """OpenCV crashes on text that is not valid UTF-8. Despite its stubs, it takes such bytes."""
    try:
        return os.fspath(name).encode().decode()
    except UnicodeEncodeError:
        return cast(str, os.fsencode(name))
