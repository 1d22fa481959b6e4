"""Train, drive and score, through the commands that users type."""

import json
import os
import shlex
import signal
import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np
import pytest

from pilotfish.controller import Pilot, Policy
from pilotfish.controller.flightlog.reader import Log
from pilotfish.controller.policy.network import forward
from pilotfish.controller.profile import load_profile
from pilotfish.controller.profile.template import profile_text
from pilotfish.controller.sensors.camera.files import Video
from pilotfish.controller.tasks.cable.measurement import FOUND, XG
from pilotfish.tools.emulators.live import LiveRobot
from pilotfish.tools.emulators.lockstep import Rig
from pilotfish.tools.lab import emulate
from pilotfish.tools.training.request import Request
from pilotfish.tools.training.scoring import Trial, estimate, score, score_network
from pilotfish.tools.training.trainer import train
from tests.lockstep_commands import run_in_lockstep
from tests.pictures import cable_picture
from tests.support import PILOTFISH, SAMPLES, pilotfish, wait_for


@pytest.mark.parametrize(("robot", "least_m_per_s"), [("auv", 0.12), ("epuck", 0.08)])
def test_19_of_20_emulated_robots_follow_for_a_minute(robot, least_m_per_s):
    profile, failures = load_profile(robot), []
    for seed in range(20):
        rig = Rig(emulate(profile, seed, 60))
        ending = rig.run(Pilot.load(SAMPLES / f"{profile.task}.pfp", profile), 60)
        measures = rig.robot.measures()
        if rig.robot.failed or not ending.ok or measures["speed_m_per_s"] < least_m_per_s:
            failures.append((seed, ending.reason, measures))
    assert len(failures) <= 1, failures


def test_a_healthy_epuck_run_shows_no_fault_and_is_measured():
    robot = emulate(load_profile("epuck"), 0, 4)
    line = ["epuck", "--port", "wire", "--policy", SAMPLES / "wall.pfp", "--duration", 4]
    assert "Faults" not in run_in_lockstep(robot, *line).stdout
    assert robot.measures()["roughness"] > 0.01


class Pulses:
    """What the Maestro puts out after each tick of driving, beside what was seen."""

    def __init__(self, rig):
        self.rig, self.rows = rig, []

    def record(self, tick, reading):
        if tick.phase == "driving" and tick.measurement[FOUND]:
            self.rows.append((tick.measurement[XG], *self.rig.robot.outputs[:2]))

    def close(self, ending):
        assert set(self.rig.robot.outputs) == {1500}


@pytest.mark.parametrize("side", [1, -1])
def test_a_cable_to_starboard_makes_the_port_thruster_push_harder(side):
    rig, seeds = Rig(emulate(load_profile("auv"))), iter(range(999))
    rig.camera.film = lambda: cable_picture(0.5 * side, seed=next(seeds))
    rig.run(Pilot.load(SAMPLES / "cable.pfp"), 1.5, [pulses := Pulses(rig)])
    _, port_us, starboard_us = np.array(pulses.rows).T
    assert ((port_us - starboard_us) * side > 0).all()
    assert rig.robot.world.velocity[0, 2] * side > 0, "and the hull turns that way"


def test_the_real_clip_steers_a_maestro_toward_the_marker(shared_data):
    rig = Rig(emulate(load_profile("auv")))
    clip = iter(Video(shared_data / "frames" / "video" / "iitk_line.mp4"))
    rig.camera.film = lambda: next(clip)[1]
    pulses = Pulses(rig)
    assert rig.run(Pilot.load(SAMPLES / "cable.pfp"), 14, [pulses]).ok
    xg, port_us, starboard_us = np.array(pulses.rows).T
    to_starboard = xg > 0.25
    assert to_starboard.sum() > 30
    assert np.mean(port_us[to_starboard] > starboard_us[to_starboard]) > 0.9


def test_a_recording_moves_motors_only_with_bench():
    profile = load_profile("auv").replace(safety={"countdown_s": 0.2}, link={"arming_hold_s": 0})
    Path("quick.toml").write_text(profile_text(profile))
    Path("frames").mkdir()
    for index in range(12):
        cv2.imwrite(f"frames/{index}.png", cable_picture(0.5))
    with LiveRobot(emulate(profile)) as live:
        run = ["run", "quick.toml", "--policy", SAMPLES / "cable.pfp", "--port", live.port]
        assert "--bench" in pilotfish(*run, "--camera", "frames", status=1).stderr
        assert not live.robot.released
        bench = [*PILOTFISH, *run, "--camera", "frames", "--bench"]
        done = subprocess.run(bench, capture_output=True, text=True, timeout=60)
    assert done.returncode == 0, done.stderr
    assert "The recording ended. The stop is confirmed." in done.stdout and live.robot.released


@pytest.mark.parametrize("robot", ["auv6", "epuck"])
def test_demo_trains_flashes_drives_and_draws(robot):
    argv = [*PILOTFISH, "demo", robot, "--out", "out", "--duration", "3", "--effort", "0.25"]
    done = subprocess.run(argv, capture_output=True, text=True, timeout=250)
    assert done.returncode == 0, done.stdout + done.stderr
    policy, picture, page, log = (
        next(Path("out").glob(f"*.{suffix}")) for suffix in ("pfp", "png", "html", "pflog")
    )
    assert Log(log).policy.data == policy.read_bytes()
    assert cv2.imread(str(picture)).std() > 10 and page.stat().st_size > 5000
    assert json.loads(pilotfish("replay", log, "--json").stdout)["mismatches"] == 0


@pytest.mark.parametrize("robot", ["epuck", "auv-arduino", "bluerov2"])
def test_doctor_passes_on_what_emulate_prints(robot):
    with subprocess.Popen([*PILOTFISH, "emulate", robot], stdout=subprocess.PIPE, text=True) as rig:
        try:
            program, command, *arguments = shlex.split(rig.stdout.readline())
            assert (program, command) == ("pilotfish", "run")
            argv = [
                *PILOTFISH,
                "doctor",
                *(word for word in arguments if word != "--arm"),
                "--json",
            ]
            checked = subprocess.run(argv, capture_output=True, text=True, timeout=90)
        finally:
            rig.terminate()
        assert rig.wait(30) == 0
    assert checked.returncode == 0, checked.stdout + checked.stderr
    passed = {c["stage"] for c in json.loads(checked.stdout)["checks"] if c["verdict"] == "ok"}
    assert {"port", "link", "firmware", "rate"} <= passed


def test_doctor_moves_nothing_unless_asked_and_then_each_motor_in_turn():
    with LiveRobot(emulate(load_profile("epuck"))) as live:
        argv = [*PILOTFISH, "doctor", "epuck", "--port", live.port]
        assert subprocess.run(argv, capture_output=True, timeout=60).returncode == 0
        assert not live.robot.released
        commands = {}
        with subprocess.Popen([*argv, "--pulse"], stdout=subprocess.DEVNULL) as doctor:
            wait_for(lambda: commands.update({live.robot.command: 1}) or doctor.poll() is not None)
        assert doctor.returncode == 0 and live.robot.command == (0, 0)
    assert list(commands) == [(0, 0), (0.15, 0), (0, 0.15)]


def test_doctor_names_the_failing_stages():
    Path("bad.pfp").write_bytes(b"junk")
    result = pilotfish(
        "doctor",
        "auv",
        "--port",
        "nowhere",
        "--camera",
        "none.mp4",
        "--policy",
        "bad.pfp",
        status=1,
    )
    assert "Failed: policy, camera, port." in result.stderr


def test_training_repeats_itself_whatever_the_number_of_workers():
    hashes = [
        train(Request(load_profile("auv"), seed, effort=0.01, workers=workers)).policy.sha256
        for seed, workers in ((3, 1), (3, 2), (4, 1))
    ]
    assert hashes[0] == hashes[1] != hashes[2]


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
@pytest.mark.parametrize(
    ("name", "kill"), [("SIGINT", "killpg"), ("SIGTERM", "kill"), ("SIGHUP", "killpg")]
)
def test_a_request_to_quit_keeps_the_best_so_far(name, kill):
    argv = [*PILOTFISH, "train", "auv", "-o", "early.pfp", "--effort", "100", "--workers", "2"]
    with subprocess.Popen(argv, process_group=0, stderr=subprocess.PIPE, text=True) as training:
        try:
            children = Path(f"/proc/{training.pid}/task/{training.pid}/children")
            wait_for(lambda: len(children.read_text().split()) >= 2)
            getattr(os, kill)(training.pid, getattr(signal, name))
            errors = training.communicate(timeout=60)[1]
        finally:
            training.kill()
    assert "Traceback" not in errors and "keeping the best" in errors
    assert 1 <= Policy.load("early.pfp").training["generations"] < 100


def test_a_policy_that_cannot_do_the_task_fails_and_spares_the_old_file():
    hopeless = load_profile("auv").replace(limits={"max_command": [1, 0]})
    Path("hopeless.toml").write_text(profile_text(hopeless))
    Path("p.pfp").write_bytes(precious := (SAMPLES / "cable.pfp").read_bytes())
    train = ["train", "hopeless.toml", "-o", "p.pfp", "--effort", "0.01", "--workers", "1"]
    assert "cannot do its task" in pilotfish(*train, status=1).stderr
    assert Path("p.pfp").read_bytes() == precious and Policy.load("p.failed.pfp")


@pytest.mark.parametrize("task", ["cable", "wall"])
def test_quantising_costs_under_one_percent(task):
    policy, trial = Policy.load(SAMPLES / f"{task}.pfp"), Trial(episodes=400)
    exact = score_network(policy.spec, lambda state: forward(policy.float_layers, state), trial)
    assert score(policy, None, trial)["speed_m_per_s"].mean() > 0.99 * exact["speed_m_per_s"].mean()


def test_evaluate_compares_policies_and_reports_retention():
    Policy.idle(load_profile("epuck")).save("idle.pfp")
    arguments = ["evaluate", SAMPLES / "wall.pfp", "idle.pfp", "--episodes", "20"]
    result = pilotfish(*arguments, "--transform", "sqrt", "--json", "--tracks", "tracks.png")
    trained, idle = map(json.loads, result.stdout.splitlines())
    assert trained["speed_m_per_s"]["low"] > idle["speed_m_per_s"]["high"]
    assert trained["retention"]["mean"] > 0.95 and cv2.imread("tracks.png").std() > 10
    assert "sqrt" in pilotfish(*arguments, "--transform", "root", status=1).stderr


def test_intervals_match_the_textbook():
    assert estimate(np.zeros(200)) == pytest.approx((0, 0, 0.0188), abs=1e-4)
    assert estimate(np.array([2.0, 4, 6])) == pytest.approx((4, 1.737, 6.263), abs=1e-3)


def test_inspect_gives_the_files_hash():
    facts = json.loads(pilotfish("inspect", SAMPLES / "cable.pfp", "--json").stdout)
    assert facts["sha256"] == Policy.load(SAMPLES / "cable.pfp").sha256
    assert facts["sha256"] in pilotfish("inspect", SAMPLES / "cable.pfp").stdout


@pytest.mark.parametrize(
    "line",
    [
        "run auv --port x",
        "run epuck --port x --camera 0",
        "run epuck --port x --duration nan",
        "run epuck --port x --shadow --manual",
        "run epuck --port x --arm",
        "train auv -o p --cruise -1",
        "train auv -o p --side left",
        "doctor --port x",
    ],
)
def test_wrong_usage_exits_with_2(line):
    assert "Error: " in pilotfish(*line.split(), status=2).stderr
