"""Real pseudo-terminals and loopback sockets."""

import contextlib
import errno
import os
import select
import socket
import time

import pytest
import serial

from pilotfish.firmware_bridge.errors import PortError
from pilotfish.firmware_bridge.ports import claim as port_claim
from pilotfish.firmware_bridge.ports import network as network_port
from pilotfish.firmware_bridge.ports import port as ports
from pilotfish.firmware_bridge.ports.network import parse_address
from pilotfish.firmware_bridge.ports.port import open_port

PATIENCE_S = 5


@pytest.fixture(autouse=True)
def _short_waits(monkeypatch, tmp_path):
    monkeypatch.setattr(port_claim, "BUSY_PATIENCE_S", 0.05)
    monkeypatch.setattr(port_claim, "CLAIMS_FOLDER", str(tmp_path))


@pytest.fixture
def held():
    with contextlib.ExitStack() as stack:
        yield lambda thing: stack.enter_context(contextlib.closing(thing))


@pytest.fixture
def terminal(held):
    """The robot's end, and the name of the host's."""
    master, slave = os.openpty()
    name = os.ttyname(slave)
    os.close(slave)
    return held(open(master, "r+b", buffering=0)), name


def server(held, kind):
    listener = held(socket.socket(type=kind))
    listener.settimeout(PATIENCE_S)
    listener.bind(("127.0.0.1", 0))
    if kind == socket.SOCK_STREAM:
        listener.listen()
    return listener, f"127.0.0.1:{listener.getsockname()[1]}"


def test_a_device_carries_every_byte_value_both_ways(terminal, held):
    robot, name = terminal
    port = held(open_port(name))
    assert port.read(0.01) == b""
    port.write(bytes(range(256)))
    assert robot.read(256) == bytes(range(256))
    os.write(port.fileno(), b"stop")
    assert robot.read(4) == b"stop"
    robot.write(bytes(range(256)))
    assert port.read(PATIENCE_S) == bytes(range(256))


def test_two_controllers_cannot_share_a_device_under_any_name(terminal, held, tmp_path):
    _, name = terminal
    (tmp_path / "by-id").symlink_to(name)
    first = open_port(name)
    os.utime(first.claim_path, (0, 0))
    with pytest.raises(PortError, match="busy"):
        open_port(str(tmp_path / "by-id"))
    assert os.stat(first.claim_path).st_mtime > 0
    guardians_copy = os.dup(first.fileno())
    first.close()
    held(open_port(name))
    os.close(guardians_copy)


def test_an_unplugged_device_raises_only_port_errors(terminal, held):
    robot, name = terminal
    port = held(open_port(name))
    robot.close()
    for call in (lambda: port.read(0.1), lambda: port.write(b"x")):
        with pytest.raises(PortError, match="unplugged"):
            call()
    port.close()
    assert port.fileno() is None
    with pytest.raises(PortError):
        port.write(b"x")


def test_a_full_device_fails_the_write_and_is_not_reset_by_reopening(terminal, held, monkeypatch):
    monkeypatch.setattr(ports, "WRITE_TIMEOUT_S", 0.05)
    port = held(open_port(terminal[1]))
    with pytest.raises(PortError, match="full"):
        port.write(bytes(1 << 20))
    monkeypatch.setattr(serial, "serial_for_url", None)
    port.reopen()
    assert port.fileno() is not None


def test_what_is_not_a_port_is_named(tmp_path):
    (tmp_path / "notes").write_text("kept")
    for url, words in [
        (str(tmp_path / "ttyACM9"), "does not exist.*outgoing COM port"),
        ("", "does not exist"),
        (str(tmp_path / "notes"), "not a serial port"),
        (str(tmp_path), "not a serial port"),
        ("serail://robot", "cannot be opened"),
        ("loop://?nonsense", "cannot be opened"),
        ("tcp://127.0.0.1", "Write tcp://HOST:PORT"),
        ("udp://127.0.0.1:99999", "Write tcp://HOST:PORT"),
        ("tcpin:127.0.0.1:5760", "Write tcp://HOST:PORT"),
    ]:
        with pytest.raises(PortError, match=words):
            open_port(url)
    assert (tmp_path / "notes").read_text() == "kept"


def test_a_forbidden_device_names_the_group(monkeypatch):
    def refuse(*arguments, **settings):
        raise serial.SerialException(errno.EACCES, "could not open port")

    monkeypatch.setattr(serial, "serial_for_url", refuse)
    with pytest.raises(PortError, match="dialout"):
        open_port("robot")


def test_a_pyserial_url_without_a_descriptor(held):
    port = held(open_port("loop://"))
    port.write(b"echo")
    assert (port.read(PATIENCE_S), port.read(0.005), port.fileno()) == (b"echo", b"", None)


@pytest.mark.parametrize(
    ("url", "meaning"),
    [
        ("udp://rov:14550", ("send", "rov", 14550)),
        ("udpout:rov:14550", ("send", "rov", 14550)),
        ("udp:0.0.0.0:14550", ("listen", "0.0.0.0", 14550)),
        ("UDPIN://:14550", ("listen", "0.0.0.0", 14550)),
        ("tcp:127.0.0.1:5777", ("tcp", "127.0.0.1", 5777)),
        ("socket://[::1]:5777/", ("tcp", "::1", 5777)),
    ],
)
def test_spellings_of_addresses(url, meaning):
    assert parse_address(url) == meaning


def test_tcp_is_exclusive_notices_the_end_and_reopens(held):
    listener, address = server(held, socket.SOCK_STREAM)
    port = held(open_port(f"socket://{address}"))
    with pytest.raises(PortError, match="busy"):
        open_port(f"tcp:{address}")
    for _ in range(2):
        with listener.accept()[0] as robot:
            os.write(port.fileno(), b"stop")
            assert robot.recv(9) == b"stop"
            robot.sendall(b"last words")
        assert port.read(PATIENCE_S) == b"last words"
        with pytest.raises(PortError, match="closed"):
            port.read(PATIENCE_S)
        port.reopen()


def test_closing_a_socket_does_not_sleep(held, monkeypatch):
    port = open_port(f"socket://{server(held, socket.SOCK_STREAM)[1]}")
    monkeypatch.setattr(time, "sleep", None)
    port.close()
    assert port.fileno() is None


def test_tcp_with_nobody_listening(held):
    unheard = held(socket.socket())
    unheard.bind(("127.0.0.1", 0))
    with pytest.raises(PortError, match="Nothing listens"):
        open_port(f"tcp://127.0.0.1:{unheard.getsockname()[1]}")


def test_udp_sends_first_and_takes_a_missing_server_as_silence(held):
    robot, address = server(held, socket.SOCK_DGRAM)
    port = held(open_port(f"udp://{address}"))
    os.write(port.fileno(), b"hello")
    data, host = robot.recvfrom(9)
    robot.sendto(data.upper(), host)
    assert port.read(PATIENCE_S) == b"HELLO"
    robot.close()
    port.write(b"anyone")
    port.write(b"there")
    assert port.read(0.01) == b""


def test_a_udp_listener_shares_with_no_ground_station_and_answers_its_peer(held):
    ground_station, address = server(held, socket.SOCK_DGRAM)
    host = ground_station.getsockname()
    with pytest.raises(PortError, match="endpoint of its own"):
        open_port(f"udpin://{address}")
    ground_station.close()
    port = held(open_port(f"udpin://{address}"))
    port.write(b"to nobody")
    robot, _ = server(held, socket.SOCK_DGRAM)
    robot.sendto(b"heartbeat", host)
    assert port.read(PATIENCE_S) == b"heartbeat"
    port.write(b"stop")
    assert robot.recv(99) == b"stop"
    assert not select.select([robot], [], [], 0)[0]


def test_a_udp_listener_follows_its_sender_to_a_new_port_only_once_the_old_one_is_silent(
    held, monkeypatch
):
    probe, address = server(held, socket.SOCK_DGRAM)
    host = probe.getsockname()
    probe.close()
    port = held(open_port(f"udpin://{address}"))
    old, new = (server(held, socket.SOCK_DGRAM)[0] for _ in range(2))
    for sender, gone_s, heard, answered in (
        (old, 99, b"a", old),
        (new, 99, b"", old),
        (new, 0, b"a", new),
    ):
        monkeypatch.setattr(network_port, "PEER_GONE_S", gone_s)
        sender.sendto(b"a", host)
        assert port.read(PATIENCE_S if heard else 0.1) == heard
        port.write(b"stop")
        assert answered.recv(99) == b"stop"
        assert port.peer == answered.getsockname(), "which is where the guardian sends"
