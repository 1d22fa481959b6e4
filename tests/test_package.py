"""The product as it is installed, outside the checkout."""

import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from pilotfish.tools.cli import COMMANDS, EXTRA_OF_MODULE
from tests.support import ROOT, SAMPLES, pilotfish

FOLDERS = ("firmware_bridge", "controller", "calibration", "tools")
POSIX_ONLY = ("fcntl", "termios", "tty", "pty", "resource", "pwd", "grp")


def run_without(modules, *arguments):
    """The command, in a process to which `modules` do not exist."""
    script = (
        f"import sys; sys.modules.update(dict.fromkeys({list(modules)}))\n"
        "from pilotfish.tools.cli import main; main()"
    )
    argv = [sys.executable, "-c", script, *map(str, arguments)]
    return subprocess.run(argv, capture_output=True, text=True, timeout=120)


def test_the_wheel_holds_every_source_and_data_file():
    pytest.importorskip("build")
    litter = shutil.ignore_patterns("__pycache__")
    for folder in FOLDERS:
        shutil.copytree(ROOT / folder, f"source/{folder}", ignore=litter)
    expected = {
        f"pilotfish/{path.relative_to('source').as_posix()}"
        for path in Path("source").rglob("*")
        if path.is_file()
    }
    for name in ("setup.cfg", "pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, "source")
    build = [sys.executable, "-m", "build", "--wheel", "--no-isolation", "-o", ".", "source"]
    subprocess.run(build, check=True, capture_output=True)
    with zipfile.ZipFile(next(Path().glob("*.whl"))) as wheel:
        assert {name for name in wheel.namelist() if ".dist-info" not in name} == expected


@pytest.mark.parametrize("name", COMMANDS)
def test_every_command_has_help_and_docs(name):
    assert name in pilotfish("--help").stdout
    assert f"{name} [OPTIONS]" in pilotfish(name, "--help").stdout
    assert f"pilotfish {name}" in (ROOT / "docs" / "commands.md").read_text()


@pytest.mark.parametrize(
    "line",
    ["run --help", "doctor epuck", "receive --help", "init auv", f"inspect {SAMPLES}/wall.pfp"],
)
def test_the_vehicles_commands_need_only_the_base_install(line):
    done = run_without(EXTRA_OF_MODULE, *line.split(maxsplit=1))
    assert done.returncode == 0, done.stderr


def test_a_missing_extra_names_the_install_line():
    done = run_without(EXTRA_OF_MODULE, "train", "auv", "-o", "p.pfp")
    assert done.returncode == 1 and 'pip install ".[desktop]"' in done.stderr
    assert "Traceback" not in done.stderr


def test_no_command_imports_a_posix_only_module():
    # The first pass loads the libraries, which pick their own back ends by platform.
    load = "import pilotfish.tools.cli as c; got = [c.main.get_command(0, n) for n in c.COMMANDS]"
    script = (
        f"import sys; {load}\n"
        "for n in [n for n in sys.modules if n.startswith('pilotfish.')]: del sys.modules[n]\n"
        f"sys.modules.update(dict.fromkeys({POSIX_ONLY})); sys.platform = 'win32'\n"
        f"{load}; print(len(got))"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.stdout.strip() == str(len(COMMANDS)), done.stderr
