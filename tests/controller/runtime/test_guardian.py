"""The guardian of a real process that is killed, frozen or only late."""

import json
import os
import signal
import sys
import time

import pytest

from tests.controller.runtime.live_runs import children_of, driving
from tests.support import PILOTFISH, wait_for

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="uses Linux's signals and /proc")

FREEZE_AT_THE_WRITE = """
import os, signal
from pilotfish.firmware_bridge.ports import {module} as ports
from pilotfish.controller import Pilot
moves, note, write = [], Pilot.note_sent, ports.{port}.write

def note_moves(self, sent):
    moves.extend([sent] * any(sent))
    note(self, sent)

def freeze_then_write(self, data):
    if len(moves) == 10:
        moves.append(None)
        os.kill(os.getpid(), signal.SIGSTOP)
        write(self, data)
        print("written", flush=True)
        os.kill(os.getpid(), signal.SIGSTOP)
    else:
        write(self, data)

Pilot.note_sent, ports.{port}.write = note_moves, freeze_then_write
from pilotfish.tools.cli import main; main()
"""
"""It freezes after every check, with a command in hand, and again once that has been written."""


@pytest.mark.parametrize(
    ("name", "kill", "use_socket"),
    [
        ("SIGKILL", os.kill, False),
        ("SIGKILL", os.killpg, True),
        ("SIGSTOP", os.kill, True),
        ("SIGSTOP", os.killpg, False),
    ],
)
def test_the_guardian_stops_a_robot_with_no_watchdog_for_good(name, kill, use_socket):
    with driving(use_socket=use_socket, patience_s=0.5) as (robot, run):
        kill(run.pid, getattr(signal, name))
        errors = run.communicate(timeout=30)[1]
        assert run.returncode == -signal.SIGKILL, "past its patience, a frozen loop is killed"
        wait_for(lambda: robot.command == (0, 0))
    assert "guardian sent a stop" in errors


def test_a_loop_that_hangs_is_killed_and_stopped():
    hang = (
        "import time; from pilotfish.controller import Pilot\n"
        "note = Pilot.note_sent\n"
        "Pilot.note_sent = lambda self, sent: time.sleep(99) if any(sent) else note(self, sent)\n"
        "from pilotfish.tools.cli import main; main()"
    )
    with driving(prefix=[sys.executable, "-c", hang], patience_s=0.5) as (robot, run):
        run.communicate(timeout=30)
        assert run.returncode == -signal.SIGKILL
        wait_for(lambda: robot.command == (0, 0))


def test_it_does_not_drive_on_without_its_guardian():
    with driving() as (robot, run):
        (guardian,) = children_of(run)
        os.kill(guardian, signal.SIGKILL)
        assert json.loads(run.communicate(timeout=30)[0])["reason"] == "guardian_lost"
        assert run.returncode == 1 and robot.command == (0, 0)


@pytest.mark.parametrize("closed", ["<&-", ">&-", "<&- >&- 2>&-"])
def test_it_works_whatever_the_state_of_the_standard_streams(closed):
    shell = ["sh", "-c", f'exec "$@" {closed}', "sh", *PILOTFISH]
    with driving(prefix=shell) as (robot, run):
        run.kill()
        wait_for(lambda: robot.command == (0, 0))


@pytest.mark.parametrize("robot_name", ["epuck", "auv-arduino"])
def test_a_loop_that_was_only_late_goes_on_from_the_guardians_stop(robot_name):
    with driving(robot_name, patience_s=60) as (robot, run):
        run.send_signal(signal.SIGSTOP)
        assert any("guardian sent a stop" in line for line in run.stderr)
        wait_for(lambda: robot.command == (0, 0))
        run.send_signal(signal.SIGCONT)
        wait_for(lambda: robot.command != (0, 0))
        run.terminate()
        summary = json.loads(run.communicate(timeout=30)[0])
    assert (summary["reason"], summary["stop_confirmed"]) == ("interrupted", True)
    assert "loop_late" in summary["fault_ticks"] and summary["holds"]


@pytest.mark.parametrize(("module", "port"), [("port", "SerialPort"), ("network", "NetworkPort")])
def test_a_loop_frozen_between_its_check_and_its_write_moves_nothing_on_waking(module, port):
    python = [sys.executable, "-c", FREEZE_AT_THE_WRITE.format(module=module, port=port)]
    with driving(use_socket=port != "SerialPort", prefix=python, patience_s=60) as (robot, run):
        assert any("guardian sent a stop" in line for line in run.stderr)
        wait_for(lambda: robot.command == (0, 0))
        run.send_signal(signal.SIGCONT)
        assert run.stdout.readline() == "written\n"
        time.sleep(0.2)  # For the bytes to arrive, and too soon for the guardian's next stop.
        assert robot.command == (0, 0)
