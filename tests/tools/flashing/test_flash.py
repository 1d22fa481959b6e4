"""`flash` and `receive` as users run them: to a folder, over a terminal and over pipes."""

import json
import os
import shlex
import signal
import subprocess
import threading
from contextlib import contextmanager
from pathlib import Path

import msgpack
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pilotfish.controller import PilotfishError
from pilotfish.controller.policy.store import Store
from pilotfish.controller.profile import load_profile
from pilotfish.firmware_bridge.ports.pipes import PipePort
from pilotfish.firmware_bridge.transfer.client import GREETING
from pilotfish.firmware_bridge.transfer.server import Server
from pilotfish.tools.emulators.devices.epuck import EpuckDevice
from pilotfish.tools.flashing.receiver import Receiver
from pilotfish.tools.flashing.sender import Flasher
from tests.random_policies import random_policy
from tests.support import PILOTFISH, pilotfish
from tests.tools.flashing.line import Line

A, B = random_policy(0), random_policy(1)


@pytest.fixture(autouse=True)
def _policies(_scratch_folder):
    A.save("a.pfp")
    B.save("b.pfp")


@contextmanager
def terminal():
    """The name of a pseudo-terminal, and a port on its other end."""
    tty = pytest.importorskip("tty")
    far, near = os.openpty()
    tty.setraw(near)
    try:
        yield os.ttyname(near), PipePort(far, far)
    finally:
        os.close(near)
        os.close(far)


@contextmanager
def running(serve):
    stop = threading.Event()
    thread = threading.Thread(target=serve, args=[stop])
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()


def a_day_of_flashing(store, *target):
    pilotfish("flash", "a.pfp", *target)
    assert B.sha256 in pilotfish("flash", "b.pfp", "--name", "récif [bold]", *target).stdout
    assert store.active().data == B.data
    store.note_run(B.sha256, "cable lost", False)
    assert json.loads(pilotfish("flash", "--rollback", "--json", *target).stdout)["name"] == "a.pfp"
    newer, older = pilotfish("flash", "--list", *target).stdout.splitlines()[2:]
    assert "récif [bold]" in newer and "FAULT: cable lost" in newer and older.startswith("active")
    random_policy(robot="epuck").save("wall.pfp")
    assert "follows a wall" in pilotfish("flash", "wall.pfp", *target, status=1).stderr
    assert store.active().data == A.data


def test_to_a_folder():
    a_day_of_flashing(Store("card"), "--to", "card")
    pilotfish("flash", "--activate", B.sha256[:8], "--to", "card")
    assert json.loads(pilotfish("inspect", "card", "--json").stdout)["sha256"] == B.sha256
    pilotfish("flash", "wall.pfp", "--to", "card", "--robot", "epuck")


def test_over_a_serial_port():
    store = Store("vehicle")
    with terminal() as (name, port), running(lambda stop: Receiver(store).serve(port, stop)):
        a_day_of_flashing(store, "--to", name)


def test_receive_serves_a_port_for_its_robot_until_interrupted():
    with terminal() as (name, port):
        command = [*PILOTFISH, "receive", "--port", name, "--robot", "auv"]
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as receive:
            try:
                sender = Flasher.on_port(port, wait_s=60)
                with pytest.raises(PilotfishError, match="follows a wall"):
                    sender.flash(random_policy(robot="epuck"), "wall")
                sender.flash(A, "a")
                assert "is busy" in pilotfish("receive", "--port", name, status=1).stderr
            finally:
                receive.terminate()
            assert "is now active" in receive.stderr.read()
    assert receive.returncode == -signal.SIGTERM
    assert Store("default-store").active().data == A.data


def test_a_flash_is_done_even_if_nobody_reads_what_receive_says():
    with terminal() as (name, port):
        command = [*PILOTFISH, "receive", "--port", name]
        output = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        with subprocess.Popen(command, **output) as receive:
            try:
                receive.stdout.readline()
                receive.stdout.close()  # As `| head -1` does.
                sender = Flasher.on_port(port, wait_s=60)
                for policy in (A, B):
                    sender.flash(policy, "a")
            finally:
                receive.terminate()
    assert Store("default-store").active().data == B.data


def test_aimed_at_an_epuck_it_only_greets_and_says_where_the_policy_belongs():
    epuck, heard = EpuckDevice(), bytearray()

    def play_epuck(stop):
        while not stop.is_set():
            heard.extend(data := port.read(0.02))
            epuck.feed(data, 0.0)
            port.write(epuck.advance(0.0))

    with terminal() as (name, port), running(play_epuck):
        message = pilotfish("flash", "a.pfp", "--to", name, "--wait", 1.5, status=1).stderr
    assert "harmless greeting" in message and "the computer that drives them" in message
    assert heard and not heard.replace(GREETING, b"")


@pytest.mark.parametrize(
    "target, cause",
    [
        ("/dev/ttyUSB-pilotfish-test", "does not exist"),
        ("COM199", "does not exist"),
        ("ttyUSB0", "neither a port"),
        ("pi@vehicle:store", "neither a port"),
        ("vehicle.local", "neither a port"),
        ("192.0.2.1", "neither a port"),
        ("b.pfp", "neither a port"),
        ("", "neither a port"),
        ("unmounted/store", "card is mounted"),
        ("udpin://127.0.0.1:0", "network port"),
        ("ssh:///store", "names no host"),
        ("ssh://127.0.0.1:store", "ssh address"),
    ],
)
def test_a_mistaken_target_is_named_and_makes_nothing(target, cause):
    assert cause in pilotfish("flash", "a.pfp", "--to", target, status=1).stderr
    assert sorted(os.listdir()) == ["a.pfp", "b.pfp"]


def test_receive_never_listens_on_the_network():
    assert "network port" in pilotfish("receive", "--port", "tcpin:127.0.0.1:0", status=1).stderr


def test_it_takes_exactly_one_request():
    pilotfish("flash", "--to", "card", status=2)
    pilotfish("flash", "a.pfp", "--rollback", "--to", "card", status=2)


@pytest.mark.parametrize("corrupt_share", [0, 0.001])
@pytest.mark.parametrize("hidden", [(8,), (64, 64)])
def test_a_flash_in_simulated_time(hidden, corrupt_share):
    policy, store, shown = random_policy(hidden=hidden), Store("vehicle"), []
    line = Line(Server(Receiver(store).answer), corrupt_share=corrupt_share)
    Flasher(line.client().call).flash(policy, "p", lambda done, total: shown.append(done / total))
    assert store.active().data == policy.data
    assert shown == sorted(shown) and shown[-1] == 1
    assert line.n_corrupted if corrupt_share else line.now_s() < 1.3 * len(policy.data) / 11520


def test_the_vehicle_checks_the_file_itself():
    store = Store("vehicle")
    request = msgpack.packb({"do": "flash", "name": "cut.pfp", "policy": A.data[:-9]})
    assert "cut.pfp is damaged" in msgpack.unpackb(Receiver(store).answer(request))["error"]
    assert not store.folder.exists()


def test_done_needs_the_hash_that_was_sent():
    receiver = Receiver(Store("vehicle"))
    sender = Flasher(lambda request, _: receiver.answer(request.replace(A.data, B.data)))
    with pytest.raises(PilotfishError, match="did not read back"):
        sender.flash(A, "a")


FIELDS = st.dictionaries(
    st.sampled_from(["do", "name", "policy", "to", "path"]),
    st.sampled_from(["flash", "roll back", "../x", None, 7, b"", [1]]),
)


@given(st.binary() | FIELDS.map(msgpack.packb))
def test_any_other_request_is_refused(request_bytes):
    receiver = Receiver(Store("vehicle"), load_profile("auv"))
    assert "error" in msgpack.unpackb(receiver.answer(request_bytes))
    assert not os.path.exists("vehicle")


def test_the_unit_starts_receive_alone_with_this_store():
    arguments = ["receive", "--port", "/dev/serial0", "--robot", "auv", "--systemd-unit"]
    unit = pilotfish(*arguments, "--store", 'my "100%" $store').stdout
    [start] = [line for line in unit.splitlines() if line.startswith("Exec")]
    words = shlex.split(start.removeprefix("ExecStart="))
    store = str(Path('my "100%%" $$store').absolute())
    assert words[:6] == [*PILOTFISH, "receive", "--store", store]
    assert "WantedBy=multi-user.target" in unit
