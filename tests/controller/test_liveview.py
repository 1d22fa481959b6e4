import base64
import json
import socket
import time
from http.client import HTTPConnection
from urllib.parse import urlsplit

import cv2
import numpy as np
import pytest

from pilotfish.controller import PilotfishError
from pilotfish.controller.interfaces import Reading
from pilotfish.controller.liveview import server as liveview_server
from pilotfish.controller.liveview.view import LiveView
from pilotfish.controller.util.loopback import STALLED_S
from tests import browser as browsers
from tests.browser import assert_sound, text_of
from tests.flights import DONE, HOSTILE, LEAK, pilot_for, reading_of, step
from tests.support import wait_for

browser = browsers.browser


@pytest.fixture
def watched(request, monkeypatch):
    monkeypatch.setattr(liveview_server, "MIN_REQUEST_GAP_S", 0.001)
    pilot = pilot_for(getattr(request, "param", "auv"), name=HOSTILE)
    view = LiveView(pilot, 0)
    yield pilot, view
    view._server.stop()


def ask(view, path="/now.json", method="GET", host=None):
    connection = HTTPConnection("127.0.0.1", urlsplit(view.url).port, timeout=20)
    try:
        connection.request(method, path, headers={} if host is None else {"Host": host})
        reply = connection.getresponse()
        return reply.status, reply.read()
    finally:
        connection.close()


def show(pilot, view, number, **changes):
    tick = step(pilot, number, **changes)
    view.record(tick, reading_of(pilot, tick, number))
    return tick


def test_it_gives_the_newest_tick_the_true_rate_and_faults_that_passed(watched):
    pilot, view = watched
    pilot.checks_use = False
    assert "t_s" not in json.loads(ask(view)[1])
    for number in range(0, 60, 2):
        tick = show(pilot, view, number, faults=(("overrun", "late"),) * (number in (8, 10)))
    now = json.loads(ask(view)[1])
    assert (now["sent"], now["faults"]) == (list(tick.sent), [])
    assert now["rate_hz"] == pytest.approx(5)
    assert now["past_faults"] == [[0.8, "The loop cannot keep its rate: late."]]
    picture = cv2.imdecode(np.frombuffer(base64.b64decode(now["jpeg"]), np.uint8), cv2.IMREAD_COLOR)
    assert np.ptp(picture, axis=2).max() > 40  # The frame is grey, and the line is not.


def test_it_answers_only_to_its_own_name_and_only_reads(watched):
    _, view = watched
    assert view._server.server_address[0] == "127.0.0.1"
    for host in ("localhost:9000", "127.0.0.1", "[::1]:8642"):
        assert ask(view, host=host)[0] == 200
    for host in ("", "rebound.example", "localhost.example", "127.0.0.1.example:80", "a@localhost"):
        assert ask(view, host=host)[0] == ask(view, "/", host=host)[0] == 403
    assert ask(view, method="POST")[0] == 501
    assert ask(view, "/../pilot.py")[0] == ask(view, "/liveview.py")[0] == 404


def test_a_taken_port_is_named_and_is_free_again_after_the_run(watched):
    pilot, view = watched
    port = urlsplit(view.url).port
    with pytest.raises(PilotfishError, match=f"port {port}"):
        LiveView(pilot, port)
    view.close(DONE)
    LiveView(pilot, port).close(DONE)


def test_a_stalled_browser_holds_up_neither_the_loop_nor_other_browsers(watched):
    pilot, view = watched
    noise = np.random.default_rng(0).integers(0, 256, (480, 640, 3), np.uint8)
    view.record(step(pilot, 0), Reading(noise, 0, 0))
    with socket.create_connection(("127.0.0.1", urlsplit(view.url).port)) as stalled:
        stalled.sendall(b"GET /now.json HTTP/1.1\r\nHost: localhost\r\n\r\n" * 200)
        time.sleep(0.3)  # Far more is now on its way than the socket's buffers hold.
        started_s = time.monotonic()
        show(pilot, view, 1)
        assert json.loads(ask(view)[1])["t_s"] == 0.1
        view.close(DONE)
        assert time.monotonic() - started_s < STALLED_S - 1


def is_dimmed(browser):
    style = "return getComputedStyle(document.querySelector('main')).opacity"
    return float(browser.execute_script(style)) < 0.5


def test_a_tab_left_open_dims_what_is_old_and_shows_the_next_run(watched, browser):
    pilot, view = watched
    numbers = iter(range(10**6))

    def shows(words, ticking_in=None, **changes):
        def tick():
            return ticking_in and show(pilot, ticking_in, next(numbers), **changes)

        wait_for(lambda: words in text_of(browser, "#banner"), 20, 0.03, meanwhile=tick)
        return browser.find_element("id", "banner").get_attribute("class")

    browser.get(view.url)
    assert "good" in shows("Driving", view, status="tracking") and not is_dimmed(browser)
    assert "bad" in shows("what is shown is old") and is_dimmed(browser)
    faults = ("link_silent", ""), ("stop_unconfirmed", "")
    assert "bad" in shows("may still be turning", view, phase="holding", faults=faults)
    assert "0.00" not in text_of(browser, "#command")
    view.close(DONE)
    assert "good" not in shows("No connection") and is_dimmed(browser)
    next_run = LiveView(pilot, urlsplit(view.url).port, is_shadow=True)
    try:
        assert "good" not in shows("Watching", next_run) and not is_dimmed(browser)
    finally:
        next_run.close(DONE)
    browser.get("about:blank")
    browser.get_log("browser")  # The failed requests.


@pytest.mark.parametrize("watched", ["auv", "epuck"], indirect=True)
def test_the_page_follows_a_run_in_chromium_and_names_stay_text(watched, browser, monkeypatch):
    pilot, view = watched

    def shows(selector, words, keep_ticking=lambda: None):
        deadline_s = time.monotonic() + 20
        while words not in text_of(browser, selector):
            assert time.monotonic() < deadline_s, text_of(browser, "body")
            keep_ticking()
            time.sleep(0.03)

    numbers = iter(range(10**6))
    browser.get(view.url)
    shows("#banner", "Starting")
    shows("#banner", "Driving", lambda: show(pilot, view, next(numbers), sent=(0.25, -0.5)))
    assert "-0.50" in text_of(browser, "#command")
    assert pilot.policy.input_names[-1] in text_of(browser, "#state")
    sight = "#frame:not([hidden])" if pilot.profile.task == "cable" else ".ring .signal"
    assert browser.find_elements("css selector", sight)
    shows("#banner", HOSTILE, lambda: show(pilot, view, next(numbers), faults=((HOSTILE, ""),)))
    assert HOSTILE in text_of(browser, "#robot")
    assert HOSTILE in text_of(browser, "#faults")
    # However busy the machine, the page gets to fetch the ending before the server goes.
    with monkeypatch.context() as patch:
        patch.setattr(view._server, "stop", lambda: shows("#banner", "leak sensor is wet"))
        view.close(LEAK)
    view._server.stop()
    assert_sound(browser)
