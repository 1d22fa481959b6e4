"""A package from outside brings a task with three axes and two sensors, a link and an emulator."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import msgpack
import numpy as np
import pytest

from pilotfish.controller import Pilot, PilotfishError, Policy
from pilotfish.controller.flightlog.reader import Log
from pilotfish.controller.policy.file import seal
from pilotfish.controller.profile import load_profile
from pilotfish.tools.emulators.live import LiveRobot
from pilotfish.tools.gym import TaskEnv
from pilotfish.tools.lab import emulate
from tests.controller.policy.test_policy import body_of
from tests.controller.runtime.test_safety import EVENT_S, Bench
from tests.lockstep_commands import run_in_lockstep
from tests.support import PILOTFISH, pilotfish, wait_for
from tests.tools.export.test_c_commands import Header


@pytest.fixture(scope="module")
def policy(plugin, tmp_path_factory):
    path = tmp_path_factory.mktemp("trained") / "sled.pfp"
    pilotfish("train", plugin, "-o", path, "--workers", 2)
    return path


def test_it_is_flashed_driven_logged_replayed_and_reported(plugin, policy):
    pilotfish("init", plugin, "-o", "mine.toml")
    assert "beacon_range_m" in Path("mine.toml").read_text()
    pilotfish("flash", policy, "--to", "store", "--robot", "mine.toml")
    robot = emulate(load_profile("mine.toml"), 1)
    line = "mine.toml", "--store", "store", "--port", "x", "--duration", 10, "--log", "a.pflog"
    assert run_in_lockstep(robot, *line).stdout.startswith("Completed")
    assert robot.measures()["gap_m"] < 0.2 and abs(robot.device.readings[2]) < 0.2

    log = Log("a.pflog")
    assert log.measurement_names == ("ahead_m", "right_m", "heading_rad")
    assert (np.abs(log.columns().sent).max(0) > [0.2, 0.05, 0.05]).all()
    assert "every command matches" in pilotfish("replay", "a.pflog").stdout
    pilotfish("report", "a.pflog", "-o", "a.html")
    assert all(name in Path("a.html").read_text("utf-8") for name in ("turn command", "right_m"))
    pilotfish("export", "a.pflog", "-o", "a.csv")
    assert "sent_ahead,sent_right,sent_turn" in Path("a.csv").read_text()
    assert "clockwise from north. [rad]" in pilotfish("inspect", policy).stdout


def readings(bench, values):
    bench.rig.robot.world.measure = lambda: np.array([values])


@pytest.mark.parametrize(
    ("cause", "reason", "is_confirmed"),
    [
        (lambda bench: readings(bench, (0.1, 0, 9.0)), "compass_wild", True),
        (lambda bench: readings(bench, (5.0, 0, 0)), "beacon_lost", True),
        (lambda bench: setattr(bench.pilot, "act", lambda *_: (0, 0, 0.6)), "bad_command", True),
        (lambda bench: bench.wire.unplug(), "port_failed", False),
    ],
)
def test_the_safety_rules_hold(plugin, policy, cause, reason, is_confirmed):
    bench = Bench(plugin, Policy.load(policy), safety={"patience_s": 1})
    ending = bench.run(lambda: cause(bench))
    assert (ending.reason, ending.stop_confirmed) == (reason, is_confirmed)
    assert bench.moving_s[0] >= 0.5 and bench.moving_s[-1] <= EVENT_S + 0.25
    assert "reports" not in ending.cause, "its own faults are known by their declarations"


@pytest.mark.skipif(sys.platform == "win32", reason="no guardian")
def test_the_guardian_stops_it_on_a_real_port(plugin, policy):
    with LiveRobot(emulate(load_profile(plugin))) as live:
        argv = [*PILOTFISH, "run", plugin, "--policy", policy, *live.arguments]
        with subprocess.Popen(argv, stderr=subprocess.DEVNULL) as run:
            wait_for(lambda: any(live.robot.command) or run.poll() is not None)
            os.kill(run.pid, signal.SIGKILL)
        assert run.returncode == -signal.SIGKILL
        wait_for(lambda: not any(live.robot.command))


def test_a_pilot_takes_the_second_sensor_by_its_name(policy):
    pilot = Pilot.load(policy)
    command = dict(zip(pilot.axes, pilot.step((0.2, -0.2), 0, heading_rad=0.3), strict=True))
    assert command["ahead"] > 0 > max(command["right"], command["turn"])
    with pytest.raises(PilotfishError, match="takes heading_rad, but was given nothing"):
        pilot.step((0.2, -0.2), 0.1)


def test_it_is_exported_imported_drawn_and_learnt_on_with_no_code_of_its_own(plugin, policy):
    pilot, header = Pilot.load(policy), Header(Policy.load(policy))
    wanted = pilot.step((0.05, -0.05), 0, heading_rad=0.05)
    assert header.command(pilot.state, (), (0, 0, 0)) == pytest.approx(wanted, abs=0.001)
    pilotfish("export", policy, "-o", "p.onnx")
    imported = pilotfish("import", "p.onnx", "--robot", plugin, "-o", "back.pfp", "--json")
    assert json.loads(imported.stdout)["ok"]
    pilotfish("evaluate", "back.pfp", "--tracks", "tracks.png")
    environment = TaskEnv("beacon", plugin)
    environment.reset(seed=0)
    assert environment.step(np.zeros(3))[0].shape == environment.action_space.shape == (3,)


@pytest.mark.parametrize("name", ["sled.task:TASK", "sled.task", "os", "../wall"])
def test_a_policy_cannot_name_code_to_load(policy, name):
    body = body_of(Path(policy).read_bytes())
    body["profile"]["task"] = name
    with pytest.raises(PilotfishError, match="must be one of cable, wall, beacon"):
        Policy(seal(1, msgpack.packb(body)))


@pytest.mark.parametrize(
    ("place", "cause"),
    [
        ("nowhere:TASK", "No module named 'nowhere'"),
        ("json:TASK", "no attribute 'TASK'"),
        ("json:loads", "must be an instance of a Task"),
    ],
)
def test_a_broken_entry_point_is_named(tmp_path, monkeypatch, place, cause):
    (info := tmp_path / "site" / "broken-1.dist-info").mkdir(parents=True)
    (info / "METADATA").write_text("Name: broken\nVersion: 1\n")
    (info / "entry_points.txt").write_text(f"[pilotfish.tasks]\nbroken = {place}\n")
    (tmp_path / "a.toml").write_text('task = "broken"\n[link]\nkind = "epuck"\n')
    monkeypatch.syspath_prepend(info.parent)
    with pytest.raises(PilotfishError, match=f"plugin's {place} .*{cause}"):
        load_profile(tmp_path / "a.toml")
