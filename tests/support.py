"""What many tests share."""

import shutil
import sys
import time
from pathlib import Path

import pytest
from click.testing import CliRunner

from pilotfish.controller.interfaces import LinkOptions
from pilotfish.controller.registry import link_of
from pilotfish.tools.cli import main

ROOT = Path(__file__).parent.parent
SAMPLES = ROOT / "tests" / "samples"
PILOTFISH = [sys.executable, "-m", "pilotfish.tools.cli"]
"""The command as a real process."""


def pilotfish(*arguments, status=0, stdin=None):
    """Run the command in this process and check its exit status. A traceback fails the test."""
    result = CliRunner().invoke(main, list(map(str, arguments)), stdin, catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def require_program(name):
    return shutil.which(name) or pytest.skip(f"{name} is not installed")


def wait_for(condition, limit_s=60, every_s=0.01, meanwhile=lambda: None):
    """The limit only ends a hang: it is far above any time that a test relies on."""
    deadline_s = time.monotonic() + limit_s
    while not condition():
        assert time.monotonic() < deadline_s, "It never happened."
        meanwhile()
        time.sleep(every_s)


def make_drive(profile, port, clock, **options):
    return link_of(profile).open(profile, port, clock, LinkOptions(**options))
