"""Every command of docs/a-day.md, in order and shortened.

`emulate` and `doctor` meet in real time, on a real port. The runs meet the same emulated vehicle in
simulated time.
"""

import json
import re
import shlex
import subprocess
from contextlib import contextmanager
from pathlib import Path

from pilotfish.controller import Policy
from pilotfish.controller.policy.store import Store
from pilotfish.controller.profile import load_profile
from pilotfish.tools.lab import emulate
from tests.lockstep_commands import run_in_lockstep
from tests.support import PILOTFISH, ROOT, pilotfish

SHORTER = {
    "--identify": ["--duration", 36, "--log-frames", 0],
    "--learn": ["--duration", 5],
    "run": ["--duration", 3],
    "train": ["--effort", 0.06, "--workers", 1],
    "evaluate": ["--episodes", 20],
}


@contextmanager
def serving(words):
    with subprocess.Popen([*PILOTFISH, *words, "--json"], stdout=subprocess.PIPE) as process:
        try:
            served = json.loads(process.stdout.readline())
            yield {"PORT": served["port"], "CAMERA": served["camera"]}
        finally:
            process.terminate()


def test_the_day_goes_as_the_page_says():
    page = (ROOT / "docs" / "a-day.md").read_text("utf-8").replace("\\\n", " ")
    Path("real.toml").write_text(re.search(r"(?s)```toml\n(.*?)```", page)[1])
    emulating, *commands = map(shlex.split, re.findall(r"(?m)^    pilotfish (.*)", page))
    assert emulating[0] == "emulate"
    for words in commands:
        words += next((extra for key, extra in SHORTER.items() if key in words), [])
        if words[0] == "run":
            robot = emulate(load_profile("real.toml"), duration_s=60, is_exact=True)
            run_in_lockstep(robot, *words[1:])
            assert "--identify" in words or not robot.failed
        elif words[0] == "doctor":
            with serving(emulating) as names:
                pilotfish(*(names.get(word, word) for word in words))
        else:
            pilotfish(*words)

    measured = load_profile("mine.toml").vehicle
    assert measured.port_thrust < 0.8 * measured.starboard_thrust
    assert Policy.load("learnt.pfp").training["from"] == Policy.load("mine.pfp").sha256
    assert Store(Path("store")).active().data == Path("mine.pfp").read_bytes()
    assert all(Path(name).stat().st_size for name in re.findall(r"\w+\.(?:png|html)", page))
