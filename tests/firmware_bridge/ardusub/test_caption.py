"""The ground station is told what the run is doing, neither too often nor too late."""

from pilotfish.firmware_bridge.ardusub.wire import Axes

from .rig import AHEAD, Dive


def show(dive, *words):
    for each in words:
        dive.link.show(each)
        dive.tick(AHEAD)


def texts(dive):
    dive.idle(0.02)
    return [message.text.removeprefix("pilotfish: ") for message in dive.device.texts]


def test_one_state_is_said_at_once_and_then_every_ten_seconds():
    dive = Dive().under_way()
    show(dive, *(f"following, {tick // 50}" for tick in range(220)))
    assert texts(dive) == ["following, 0", "following, 2", "following, 4"]
    first = dive.device.texts[0]
    assert (first.get_srcSystem(), first.get_srcComponent()) == (1, 191)
    assert first.text.startswith("pilotfish: ")


def test_a_flickering_state_is_said_once_a_second_and_the_last_is_not_lost():
    dive = Dive().under_way()
    show(dive, *["following", "searching", "turning"] * 10)
    assert 3 <= len(texts(dive)) <= 4
    dive.link.show("ended, the cable is lost")
    dive.link.stop()
    dive.link.stop()
    assert texts(dive)[-1] == "ended, the cable is lost" != texts(dive)[-2]


def test_a_long_text_comes_whole_in_chunks():
    dive, words = Dive().under_way(), "ended, " + "\N{MICRO SIGN}" * 82
    show(dive, words)
    assert "".join(texts(dive)) == words.replace("\N{MICRO SIGN}", "?")
    assert [(m.id, m.chunk_seq) for m in dive.device.texts] == [(1, 0), (1, 1), (1, 2)]


def test_words_go_out_in_a_pause_and_feed_no_failsafe():
    dive = Dive(joystick=True, hand_back_button=0).under_way()
    dive.station.sticks = Axes(x=-600)
    show(dive, "following", *["paused"] * 12)
    assert texts(dive) == ["following", "paused"]
    dive.station.connected = False
    show(dive, *map(str, range(27)))
    assert not dive.autopilot.armed
