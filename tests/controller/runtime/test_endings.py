"""A run gives up only for a good reason, and no way out hides an unconfirmed stop."""

import os
from pathlib import Path
from unittest import mock

import pytest

from pilotfish.controller import PilotfishError
from pilotfish.controller.runtime.endings import ending
from pilotfish.controller.runtime.verdict import UNCONFIRMED_STOP, verdict_on_ending
from tests.controller.runtime.test_safety import Bench
from tests.lockstep_commands import run_in_lockstep
from tests.support import SAMPLES, pilotfish


def stall_camera(bench, is_stalled):
    camera, record = bench.rig.camera, bench.record
    camera.stalled = is_stalled(0)

    def record_and_stall(tick, reading):
        record(tick, reading)
        camera.stalled = is_stalled(tick.t_s)

    bench.record = record_and_stall


def test_a_slow_first_frame_and_passed_hiccups_do_not_use_up_the_patience_for_the_next():
    bench = Bench("auv", safety={"patience_s": 1, "countdown_s": 0.5})
    bench.offset = None
    stall_camera(bench, lambda t_s: t_s < 1.5 or 2 < t_s < 2.9 or 4 < t_s < 4.9)
    assert bench.run(lambda: setattr(bench, "offset", 0.1), duration_s=0.5).ok


@pytest.mark.parametrize(("from_s", "reason"), [(2.1, "duration"), (1.0, "stale_reading")])
def test_only_a_lasting_hold_at_the_last_tick_fails_the_run(from_s, reason):
    bench = Bench("auv", safety={"countdown_s": 0.5})
    stall_camera(bench, lambda t_s: t_s > from_s)
    assert bench.run(duration_s=2.5).reason == reason
    assert bench.ticks[-1].faults


def test_the_rate_offered_for_a_slow_link_has_room_to_spare():
    bench = Bench("epuck")
    bench.wire.to_host.latency_s = bench.wire.to_device.latency_s = 0.0265
    with pytest.raises(PilotfishError, match="--rate 10 "):
        bench.run()


def test_a_crash_says_when_the_stop_is_unconfirmed():
    bench = Bench("epuck")
    with pytest.raises(ZeroDivisionError) as crash:
        bench.run(lambda: (bench.wire.unplug(), 1 / 0))
    assert crash.value.__notes__ == [UNCONFIRMED_STOP]


def test_a_takeover_does_not_hide_an_unconfirmed_stop():
    assert verdict_on_ending(ending("pilot_takeover")).text.startswith(UNCONFIRMED_STOP)


def test_a_closed_pipe_does_not_hide_an_unconfirmed_stop():
    arguments = "epuck", "--policy", SAMPLES / "wall.pfp", "--port", "x", "--duration", 0.1
    with (
        mock.patch("pilotfish.firmware_bridge.epuck.EpuckLink.stop", return_value=False),
        mock.patch("pilotfish.tools.cli.run._summarise", side_effect=BrokenPipeError),
    ):
        result = run_in_lockstep(Bench("epuck").rig.robot, *arguments, "--no-log", status=1)
    assert UNCONFIRMED_STOP in result.stderr


@pytest.mark.parametrize("ctrl_c", [False, True])
def test_doctor_says_when_a_pulse_could_not_be_stopped(ctrl_c):
    bench = Bench("epuck")
    write = bench.wire.write

    def write_until_it_moves(data):
        if any(bench.device.outputs):
            bench.wire.write = write
            bench.wire.unplug()
            if ctrl_c:
                raise KeyboardInterrupt
        write(data)

    bench.wire.write = write_until_it_moves
    with mock.patch.multiple(
        "pilotfish.tools.cli.doctor",
        RealClock=lambda: bench.rig.clock,
        open_port=lambda *_: bench.wire,
    ):
        result = pilotfish("doctor", "epuck", "--port", "x", "--pulse", status=1)
    assert any(bench.device.outputs) and UNCONFIRMED_STOP in result.stderr
    assert "firmware" in result.stdout, "the stages that passed are still listed"


def test_a_log_that_cannot_be_made_is_refused_before_the_port_opens(monkeypatch):
    arguments = "run", "epuck", "--policy", SAMPLES / "wall.pfp", "--port", "nowhere"
    Path("file").touch()
    assert "writable" in pilotfish(*arguments, "--log", "file/a.pflog", status=1).stderr
    monkeypatch.setattr(os, "access", lambda path, mode: mode != os.W_OK)
    assert "writable" in pilotfish(*arguments, status=1).stderr
