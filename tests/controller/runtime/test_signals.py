"""Real processes, real ports and real signals."""

import json
import os
import re
import signal
import subprocess
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path

import pytest

from pilotfish.controller.flightlog.reader import Log
from pilotfish.controller.runtime.signals import on_console_event, quit_requests
from tests.controller.runtime.live_runs import driving, live_robot
from tests.support import wait_for

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="uses Linux's signals and /proc")


@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGHUP", "SIGTSTP"])
def test_a_request_to_quit_ends_in_a_confirmed_stop(name):
    with driving() as (robot, run):
        run.send_signal(getattr(signal, name))
        summary = json.loads(run.communicate(timeout=30)[0])
        assert run.returncode == 0 and robot.command == (0, 0)
    assert (summary["reason"], summary["stop_confirmed"]) == ("interrupted", True)
    log = Log(summary["log"])
    assert len(log.columns().t_s) and log.ending.reason == "interrupted"


def test_a_second_controller_is_refused_and_the_first_loads_no_laptop_code():
    with driving() as (_, run):
        libraries = Path(f"/proc/{run.pid}/maps").read_text()
        second = subprocess.run(run.args, capture_output=True, text=True, timeout=30)
        assert second.returncode == 1 and re.search("busy|in use|another", second.stderr)
        assert run.poll() is None
    assert "numpy" in libraries and not re.search("/(cv2|scipy|matplotlib)/", libraries)


def test_a_detached_run_reports_its_checks_then_runs_once_by_itself():
    with live_robot() as (live, argv):
        options = ["--detach", "--start-delay", "1.5", "--duration", "0.5", "--log", "dive.pflog"]
        started = subprocess.run([*argv, *options], capture_output=True, text=True, timeout=30)
        assert started.returncode == 0 and "Checks passed" in started.stderr
        (output,) = Path().glob("*.txt")  # Beside the log.
        try:
            wait_for(lambda: "reached its duration" in output.read_text())
        finally:
            with suppress(ProcessLookupError):
                os.kill(int(started.stdout.split()[-1]), signal.SIGTERM)
        assert live.robot.released and live.robot.command == (0, 0)
    columns = Log("dive.pflog").columns()
    assert columns.t_s[columns.sent.any(1)].min() >= 1.7 - 1e-6
    failed = subprocess.run([*argv, "--detach"], capture_output=True, text=True, timeout=30)
    assert failed.returncode == 1 and "nothing is running" in failed.stderr


def test_manual_driving_from_a_real_terminal():
    keyboard, terminal = os.openpty()
    with (
        live_robot() as (live, argv),
        subprocess.Popen([*argv, "--manual"], stdin=terminal, stderr=terminal) as run,
    ):
        try:
            wait_for(lambda: os.write(keyboard, b"s") and live.robot.command[0] < 0, every_s=0.1)
            wait_for(lambda: live.robot.command == (0, 0))
            wait_for(lambda: os.write(keyboard, b"x") and run.poll() is not None, every_s=0.1)
            assert run.returncode == 0
            assert b"driving" in os.read(keyboard, 65536), "the live status line"
        finally:
            run.kill()
            os.close(keyboard)
            os.close(terminal)


def test_closing_a_windows_console_interrupts_the_loop_and_waits_for_the_stop():
    finished = threading.Event()
    closing = threading.Thread(target=on_console_event, args=(2, finished))
    with quit_requests():
        with pytest.raises(KeyboardInterrupt):
            closing.start()
            for _ in range(1000):
                time.sleep(0.01)
        signal.raise_signal(signal.SIGINT)  # A second request must not cut the stop short.
        assert closing.is_alive()
    finished.set()
    closing.join()
