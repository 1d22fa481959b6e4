"""Real processes in the surroundings that shells, services and small computers give them."""

import json
import os
import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np
import pytest

from pilotfish.tools.plots.video import write_video
from tests.pictures import cable_picture
from tests.support import PILOTFISH, SAMPLES

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="uses Linux's limits and devices")
POLICY = SAMPLES / "cable.pfp"


def in_shell(before, *arguments):
    """Returns the exit status, the output and the errors."""
    argv = ["sh", "-c", f'{before}; exec "$@"', "sh", *PILOTFISH, *arguments]
    done = subprocess.run(argv, capture_output=True, timeout=120)
    assert b"Traceback" not in done.stderr and b"Exception ignored" not in done.stderr
    return done.returncode, done.stdout, done.stderr.decode()


def test_no_library_starts_threads_that_the_loop_could_wait_on():
    script = (
        "from pilotfish.tools.cli import main; main(['doctor'], standalone_mode=False)\n"
        "import threadpoolctl; print({p['num_threads'] for p in threadpoolctl.threadpool_info()})"
    )
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "8"}
    output = subprocess.check_output([sys.executable, "-c", script], env=environment, text=True)
    assert output.splitlines()[-1] == "{1}"


def test_a_character_that_the_console_lacks_is_escaped():
    status, output, _ = in_shell("export PYTHONIOENCODING=cp1252", "flash", POLICY, "--to", "é 海")
    assert status == 0 and "é \\u6d77" in output.decode("cp1252")


@pytest.mark.parametrize("arguments", [["inspect", POLICY], ["inspect", POLICY, "--json"], ["-h"]])
def test_standard_output_on_a_full_disk_is_named(arguments):
    status, _, errors = in_shell("exec >/dev/full", *arguments)
    assert status == 1 and "No space left on device" in errors


def test_a_video_whose_name_is_not_utf_8_gives_a_result():
    frames = (cable_picture(0.1, seed=n) for n in range(3))
    write_video(Path("dive.mp4"), frames, 10)
    name = Path("dive.mp4").rename(os.fsdecode(b"plong\xe9e.mp4"))
    status, output, _ = in_shell(":", "detect", name, "--json", "--out", "drawn")
    assert status == 0 and [json.loads(line)["found"] for line in output.splitlines()] == [True] * 3
    assert len(list(Path("drawn").iterdir())) == 1


@pytest.mark.parametrize(("cap_mb", "status"), [(2500, 0), (1100, 1)])
def test_a_100_megapixel_picture_of_16_bits_is_read_or_refused(cap_mb, status):
    cv2.imwrite("huge.png", np.zeros((10_000, 10_000), np.uint16))
    got, _, errors = in_shell(f"ulimit -v {cap_mb * 1024}", "detect", "huge.png")
    assert got == status and ("too large for this computer's memory" in errors) == bool(status)
