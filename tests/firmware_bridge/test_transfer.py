import itertools
import random
import zlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pilotfish.firmware_bridge.errors import LinkError
from pilotfish.firmware_bridge.transfer import server as transfer_server
from pilotfish.firmware_bridge.transfer.client import (
    GREETING,
    MAX_MESSAGE_BYTES,
    FrameKind,
    make_frame,
)
from pilotfish.firmware_bridge.transfer.server import Server
from tests.tools.flashing.line import Line


def reversing(**line):
    requests = []
    return Line(Server(lambda data: requests.append(data) or data[::-1]), **line), requests


def incompressible(size):
    return random.Random(size).randbytes(size)


@pytest.mark.parametrize("size", [0, 1, 117, 118, 4000, 40_000])
@pytest.mark.parametrize("baud, latency_s", [(115_200, 0.008), (115_200, 0.04), (9600, 0.008)])
def test_a_clean_line_is_kept_busy(size, baud, latency_s):
    line = Line(Server(lambda request: b"%d" % len(request)), baud, latency_s)
    assert line.client().call(incompressible(size)) == b"%d" % size
    assert line.now_s() <= 1.2 * (size + 250) * 10 / baud + 8 * latency_s


@pytest.mark.parametrize("corrupt_share, seeds", [(0.001, 30), (0.01, 3)])
def test_a_corrupting_line_delivers_both_ways_exactly_once(corrupt_share, seeds):
    for seed in range(seeds):
        line, requests = reversing(corrupt_share=corrupt_share, seed=seed)
        request = incompressible(6000 + seed)
        assert line.client().call(request) == request[::-1]
        assert requests == [request] and line.n_corrupted > 0


def test_any_two_writes_can_be_lost():
    request = incompressible(300)
    for lost in itertools.combinations(range(20), 2):
        line, requests = reversing()
        count = itertools.count()
        line.tamper = lambda data, lost=lost, count=count: b"" if next(count) in lost else data
        assert line.client().call(request) == request[::-1]
        assert requests == [request]


def test_boot_text_between_and_within_frames_is_tolerated():
    line, _ = reversing()
    rng = random.Random(0)

    def print_on_console(data):
        at = rng.randrange(len(data)) if rng.random() < 0.2 else 0
        return data[:at] + b"[    2.71] usb 1-1: new device\r\n\xff\0" + data[at:]

    line.tamper = print_on_console
    assert line.client().call(incompressible(3000)) == incompressible(3000)[::-1]


def test_a_line_that_dies_is_given_up_and_the_next_client_starts_afresh():
    line, requests = reversing()
    line.tamper = lambda data: data if len(line.sent) < 10 else b""
    with pytest.raises(LinkError, match="Nothing got through"):
        line.client().call(incompressible(5000))
    assert line.now_s() < 22 and not requests
    assert Line(line.server).client().call(b"ab") == b"ba"


def test_a_server_that_restarts_midway_is_noticed():
    line, _ = reversing()

    def restart(done, total):
        line.server = Server(bytes)

    with pytest.raises(LinkError, match="restarted"):
        line.client().call(incompressible(5000), restart)


def test_oversized_input_is_refused_before_any_of_it_is_sent(monkeypatch):
    monkeypatch.setattr(transfer_server, "MAX_MESSAGE_BYTES", 1000)
    line, _ = reversing()
    with pytest.raises(LinkError, match="over its limit"):
        line.client().call(incompressible(1001))
    assert len(line.sent) == 2


def test_input_that_unpacks_past_the_limit_is_refused():
    line, requests = reversing()
    with pytest.raises(LinkError, match="unpacks to over"):
        line.client().call(bytes(MAX_MESSAGE_BYTES + 1))
    assert not requests


def test_another_version_is_named_after_the_greeting_alone(monkeypatch):
    monkeypatch.setattr(transfer_server, "PROTOCOL_VERSION", 2)
    line, _ = reversing()
    with pytest.raises(LinkError, match="version 2"):
        line.client()
    assert line.sent == [GREETING]


def test_a_greeting_that_trickles_in_is_answered_once():
    server = Server(bytes)
    assert sum(len(server.feed(bytes([byte]))) for byte in GREETING + bytes(20)) == 1


def test_the_server_says_nothing_to_noise_or_to_its_own_echo():
    server = Server(bytes)
    replies = server.feed(GREETING + make_frame(FrameKind.PROBE, 1) + make_frame(FrameKind.END, 2))
    assert len(replies) == 3
    assert server.feed(b"".join(replies) + incompressible(100_000)) == []


FRAMES = st.builds(
    make_frame,
    st.integers(0, 6),
    st.just(0),
    st.sampled_from([0, 1, 9, 200, 2**32 - 1]),
    st.binary(max_size=200) | st.just(zlib.compress(b"x")),
)


@given(st.lists(FRAMES | st.binary(), max_size=20))
def test_the_server_works_after_any_frames(pieces):
    line, _ = reversing()
    for piece in pieces:
        line.server.feed(piece)
    assert line.client().call(b"ab") == b"ba"
