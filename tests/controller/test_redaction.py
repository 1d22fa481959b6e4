"""No part of a camera's address that could be a secret is stored or shown."""

import socket
import subprocess
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pilotfish.controller.profile import load_profile
from pilotfish.controller.util.redaction import without_secrets
from pilotfish.tools.lab import emulate
from tests.flights import fly
from tests.lockstep_commands import run_in_lockstep
from tests.support import PILOTFISH, SAMPLES, pilotfish

SECRET = "hunter2"
ADDRESSES = [
    "http://{host}/user=admin&password={secret}&channel=1.sdp",
    "rtsp://admin:a/{secret}@{host}/",
    "rtsp://admin:{secret}/b@{host}/",
    "rtsp://admin:{secret}@{host}/stream",
    "http://{host}?token={secret}",
    "rtsp:/admin:{secret}@{host}/",
]


@given(st.sampled_from(ADDRESSES[:5]), st.text("/@:?#&=%[] a1", max_size=6), st.booleans())
def test_whatever_characters_a_password_holds(address, others, is_first):
    secret = SECRET + others if is_first else others + SECRET
    assert SECRET not in without_secrets(address.format(host="camera.test:554", secret=secret))


def test_scheme_host_and_port_are_still_shown():
    assert without_secrets("rtsp://a:b@camera.test:554/x") == "rtsp://camera.test:554/[hidden]"
    assert without_secrets("udp://[::1]:5600") == "udp://[::1]:5600"


def assert_nowhere_in_what_a_log_gives():
    said = [pilotfish("inspect", "a.pflog", *flag).output for flag in ([], ["--json"])]
    said.append(pilotfish("report", "a.pflog", "-o", "a.html", "--json").output)
    assert "127.0.0.1" in said[1] and SECRET not in "".join(said) + Path("a.html").read_text(
        "utf-8"
    )


def test_a_run_logs_none():
    camera = ADDRESSES[0].format(host="127.0.0.1", secret=SECRET)
    line = ["auv", "--policy", SAMPLES / "cable.pfp", "--port", "x", "--camera", camera]
    result = run_in_lockstep(
        emulate(load_profile("auv"), 1), *line, "--duration", 1, "--log", "a.pflog"
    )
    assert SECRET not in result.output
    assert_nowhere_in_what_a_log_gives()


def test_an_older_log_that_holds_one_does_not_show_it():
    camera = ADDRESSES[0].format(host="127.0.0.1", secret=SECRET)
    fly("a.pflog", 3, about={"mode": "policy", "camera": camera})
    assert_nowhere_in_what_a_log_gives()


@pytest.mark.parametrize("address", [ADDRESSES[0], ADDRESSES[3], ADDRESSES[5]])
def test_no_error_shows_one_not_even_a_librarys(address):
    script = (
        "from pilotfish.tools.driving import checkup; checkup.FIRST_FRAME_LIMIT_S = 0.5\n"
        "from pilotfish.tools.cli import main; main()"
    )
    with socket.socket() as refusing:
        refusing.bind(("127.0.0.1", 0))
        camera = address.format(host=f"127.0.0.1:{refusing.getsockname()[1]}", secret=SECRET)
        argv = [PILOTFISH[0], "-c", script, "doctor", "auv", "--camera", camera]
        done = subprocess.run(argv, capture_output=True, text=True, timeout=60)
    assert "Failed: camera" in done.stderr and SECRET not in done.stdout + done.stderr
