import json
import subprocess
from pathlib import Path

from pilotfish.controller import Policy
from pilotfish.controller.flightlog.reader import Log
from pilotfish.controller.policy.store import Store, default_store_folder
from pilotfish.controller.profile import load_profile
from pilotfish.tools.emulators.live import LiveRobot
from pilotfish.tools.lab import emulate
from tests.support import PILOTFISH, SAMPLES, pilotfish, wait_for


def test_a_flash_during_a_run_leaves_the_policy_in_motion():
    store, driving = Store(default_store_folder()), Policy.load(SAMPLES / "wall.pfp")
    store.flash(driving, "driving.pfp")
    Policy.idle(load_profile("epuck")).save("idle.pfp")
    with LiveRobot(emulate(load_profile("epuck"))) as live:
        command = [*PILOTFISH, "run", "epuck", *live.arguments, "--log", "run.pflog"]
        with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as run:
            try:
                wait_for(lambda: live.robot.released or run.poll() is not None)
                pilotfish("flash", "idle.pfp", "--to", store.folder)
                commands = set()  # The idle policy would give only zeros.
                wait_for(lambda: commands.add(live.robot.command) or len(commands) > 4)
            finally:
                run.terminate()
            assert b"driving.pfp" in run.communicate()[1]
    assert Log("run.pflog").policy.data == driving.data
    assert json.loads(pilotfish("replay", "run.pflog", "--json").stdout)["mismatches"] == 0
    flashed, driven = store.listing()["policies"]
    assert flashed["active"] and flashed["last_run"] is None and driven["last_run"]


def test_run_refuses_a_damaged_policy_before_it_opens_the_port():
    store = Store("store")
    stored = store.flash(Policy.load(SAMPLES / "wall.pfp"), "wall.pfp")
    Path(f"store/policies/{stored['sha256']}.pfp").write_bytes(b"")
    refusal = pilotfish("run", "epuck", "--store", "store", "--port", "no-such-port", status=1)
    assert f"pilotfish flash --rollback --to {store.folder}" in refusal.stderr
