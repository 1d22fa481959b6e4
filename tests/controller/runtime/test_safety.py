"""Each rule of the loop, in lockstep through the real protocols."""

import itertools
import tracemalloc

import pytest

from pilotfish.controller import Pilot, PilotfishError, Policy
from pilotfish.controller.faults import FAULTS
from pilotfish.controller.interfaces import LinkOptions
from pilotfish.controller.profile import load_profile
from pilotfish.controller.runtime.modes.commander import GiveUp
from pilotfish.controller.runtime.modes.keyboard import Keyboard
from pilotfish.controller.runtime.session import Session
from pilotfish.controller.runtime.statistics import RunStatistics
from pilotfish.controller.runtime.supervisor import Plan
from pilotfish.controller.tasks.cable.measurement import CONFIDENCE
from pilotfish.tools.emulators.lockstep import Rig
from pilotfish.tools.lab import emulate
from tests.pictures import cable_picture
from tests.support import ROOT, SAMPLES

EVENT_S = 6.0
"""After the countdown, from the first tick."""


class Bench:
    """A run in which `event` happens once while the robot drives, and `undo` some time later."""

    def __init__(self, robot, policy=None, **changes):
        self.profile = load_profile(robot).replace(**changes)
        policy = policy or Policy.load(SAMPLES / f"{self.profile.task}.pfp")
        self.pilot = Pilot(policy, self.profile)
        self.rig = Rig(emulate(self.profile, 1, 20))
        self.device, self.wire = self.rig.robot.device, self.rig.wire
        self.offset = 0.1
        if self.rig.camera:
            seeds = itertools.count()
            self.rig.camera.film = lambda: cable_picture(self.offset, seed=next(seeds))
        self.ticks, self.moving_s, self.closed_with = [], [], None

    def run(self, event=None, undo=None, after_s=1.0, duration_s=20, delay_s=0, **options):
        self._due = [(EVENT_S, event), (EVENT_S + after_s, undo)]
        rig, plan = self.rig, Plan(duration_s, delay_s)
        session = Session(self.pilot, rig.wire, rig.clock, plan, rig.camera, **options)
        ending = session.run(lambda checks: [self])
        assert ending == self.closed_with
        assert not ending.stop_confirmed or not any(rig.robot.command)
        return ending

    def record(self, tick, reading):
        self.ticks.append(tick)
        if any(tick.sent):
            self.moving_s.append(tick.t_s)
        if self._due and tick.t_s >= self._due[0][0] and (action := self._due.pop(0)[1]):
            action()

    def close(self, ending):
        self.closed_with = ending

    def phases(self):
        return [phase for phase, _ in itertools.groupby(tick.phase for tick in self.ticks)]

    def fix_ir(self, change):
        measure = self.rig.robot.world.measure

        def changed():
            values = measure().copy()
            change(values[0])
            return values

        self.rig.robot.world.measure = changed


def test_thrust_needs_the_delay_a_lock_and_the_countdown_and_lasts_the_duration():
    bench = Bench("auv")
    ending = bench.run(duration_s=4, delay_s=2)
    assert (ending.reason, ending.ok, ending.stop_confirmed) == ("duration", True, True)
    assert bench.phases() == ["waiting", "countdown", "driving", "stopped"]
    assert bench.moving_s[0] == pytest.approx(5.0) and len(bench.moving_s) == 40


def test_there_is_no_search_before_the_first_lock():
    bench = Bench("auv", safety={"lock_timeout_s": 8})
    bench.offset = None
    assert bench.run().reason == "no_lock"
    assert not bench.rig.robot.released


def test_a_flickering_lock_never_starts_the_vehicle():
    bench, frames = Bench("auv", safety={"lock_timeout_s": 8}), itertools.count()
    bench.rig.camera.film = lambda: cable_picture(0 if (n := next(frames)) % 2 else None, seed=n)
    assert bench.run().reason == "no_lock"
    assert not bench.moving_s


def test_a_doubtful_lock_never_starts_the_vehicle():
    bench = Bench("auv", safety={"lock_timeout_s": 4})
    measure = bench.pilot.measure

    def doubtful(frame):
        measurement = measure(frame)
        measurement[CONFIDENCE] = 0.55
        return measurement

    bench.pilot.measure = doubtful
    assert bench.run().reason == "no_lock"
    assert not bench.moving_s


def test_a_late_cable_starts_it_even_after_an_earlier_glimpse():
    bench, frames = Bench("auv"), itertools.count()
    bench.rig.camera.film = lambda: cable_picture(
        None if 5 < (n := next(frames)) < 150 else 0, seed=n
    )
    assert bench.run(duration_s=1).ok
    assert 18 <= bench.moving_s[0] < 19


def test_a_lost_cable_ends_in_a_bounded_search():
    bench = Bench("auv")
    ending = bench.run(lambda: setattr(bench, "offset", None))
    assert ending.reason == "cable_lost" and not ending.ok
    bound_s = bench.profile.cable.coast_s + bench.profile.cable.search_s
    assert EVENT_S < bench.moving_s[-1] <= EVENT_S + bound_s + 0.1


def test_a_camera_stall_stops_it_and_a_steady_picture_resumes_it():
    bench = Bench("auv")
    camera = bench.rig.camera
    stall, resume = (lambda on=on: setattr(camera, "stalled", on) for on in (True, False))
    assert bench.run(stall, resume, after_s=2, duration_s=8).ok
    assert bench.phases() == ["countdown", "driving", "holding", "driving", "stopped"]
    assert not [t_s for t_s in bench.moving_s if EVENT_S + 0.75 < t_s < EVENT_S + 2.35]


def still_picture(bench):
    bench.rig.camera.film = lambda: cable_picture(0.1)


def same_ir(bench):
    bench.fix_ir(lambda values: values.fill(400))


def beyond_full_scale(bench):
    exchange = bench.wire.read

    def read(timeout_s):
        reply = exchange(timeout_s)
        return (
            reply[:15] + b"\x7f" + reply[16:]
            if reply[4:8] == reply[:4] and len(reply) in (24, 26)
            else reply
        )

    bench.wire.read = read


def slow_thinking(bench):
    clock, take = bench.rig.clock, bench.rig.camera.film
    bench.rig.camera.film = lambda: (take(), clock.sleep_until(clock.now_s() + 0.2))[0]


@pytest.mark.parametrize(
    ("robot", "cause", "reason", "within_s"),
    [
        ("auv", lambda b: setattr(b.rig.camera, "stalled", True), "stale_reading", 0.7),
        ("auv", still_picture, "camera_frozen", 1.2),
        ("auv", slow_thinking, "overrun", 2),
        ("auv-arduino", lambda b: setattr(b.device, "leak", True), "leak", 0.2),
        ("auv-arduino", lambda b: setattr(b.device, "kill_switch", True), "kill_switch", 0.2),
        ("auv-arduino", lambda b: setattr(b.device, "battery_v", 11), "low_battery", 1.3),
        ("epuck", lambda b: b.fix_ir(lambda ir: ir.put(0, 3500 + ir[4] % 9)), "obstacle", 0.1),
        ("epuck", beyond_full_scale, "ir_implausible", 0.1),
        ("epuck", same_ir, "ir_stuck", 0.7),
        ("epuck", lambda b: b.fix_ir(lambda ir: ir.put(3, 800)), "ir_stuck", 4.5),
    ],
)
def test_a_lasting_fault_stops_the_motors_for_good_and_is_named(robot, cause, reason, within_s):
    bench = Bench(robot, safety={"patience_s": 2})
    ending = bench.run(lambda: cause(bench))
    assert (ending.reason, ending.ok, ending.stop_confirmed) == (reason, False, True)
    assert ending.cause and ending.next_step
    assert EVENT_S <= bench.moving_s[-1] <= EVENT_S + within_s


def test_a_short_sag_is_no_low_battery():
    bench = Bench("auv-arduino")
    sag, recover = (lambda v=v: setattr(bench.device, "battery_v", v) for v in (11, 15))
    assert bench.run(sag, recover, after_s=0.5, duration_s=6).ok


@pytest.mark.parametrize("robot", ["auv", "epuck"])
def test_it_reconnects_from_a_stop_after_a_replug(robot):
    bench = Bench(robot)
    assert bench.run(bench.wire.unplug, bench.wire.replug, after_s=0.3, duration_s=12).ok
    assert bench.phases()[-4:] == ["driving", "holding", "driving", "stopped"]


def test_the_board_never_drives_again_after_a_replug_that_could_hide_a_kill():
    bench = Bench("auv-arduino")
    ending = bench.run(bench.wire.unplug, bench.wire.replug, after_s=0.3, duration_s=12)
    assert (ending.reason, ending.stop_confirmed) == ("kill_forgotten", True)
    assert bench.moving_s[-1] < EVENT_S + 0.2


def test_an_undeliverable_stop_is_admitted():
    bench = Bench("epuck", safety={"patience_s": 1})
    ending = bench.run(bench.wire.unplug)
    assert (ending.reason, ending.stop_confirmed) == ("port_failed", False)


def test_a_latency_spike_neither_ends_the_run_nor_reopens_the_port():
    bench = Bench("epuck")
    spike = lambda: bench.wire.to_host.stall_until(bench.rig.clock.now_s() + 0.4)  # noqa: E731
    assert bench.run(spike, duration_s=8).ok
    assert bench.wire.n_reopens == 0 and bench.moving_s[-1] > 8


def test_a_slow_link_is_refused_with_a_rate_that_it_holds():
    bench = Bench("epuck")
    bench.wire.to_host.latency_s = bench.wire.to_device.latency_s = 0.0425
    with pytest.raises(PilotfishError, match=r"85\.0 ms.*pilotfish train epuck --rate 8 "):
        bench.run()
    assert not bench.rig.robot.released


@pytest.mark.parametrize("error", [ZeroDivisionError, MemoryError, SystemExit])
def test_an_exception_stops_the_motors_and_is_not_swallowed(error):
    def fail():
        raise error

    bench = Bench("epuck")
    with pytest.raises(error):
        bench.run(fail)
    assert bench.moving_s and bench.device.outputs == (0, 0)
    assert bench.closed_with.reason == "crash" and bench.closed_with.stop_confirmed


@pytest.mark.parametrize("command", [(float("nan"), 0), (0.0, 1.01), (-1, 0)])
def test_a_pilot_that_breaks_the_limits_is_not_obeyed(command):
    bench = Bench("auv")
    ending = bench.run(lambda: setattr(bench.pilot, "act", lambda *_: command))
    assert ending.reason == "bad_command" and bench.moving_s[-1] == EVENT_S


def test_a_shadow_run_computes_but_moves_nothing():
    bench = Bench("auv")
    assert bench.run(duration_s=2, options=LinkOptions(shadow=True)).ok
    assert bench.ticks[-2].asked != (0, 0) and not bench.rig.robot.released


def test_keys_drive_within_the_limits_and_only_while_they_come():
    bench = Bench("auv", limits={"max_command": [0.2, 1]})
    bench.offset = None
    keys = iter(["wwww", "", *"WWWWW", *["\x1b[C"] * 5, *[""] * 10, "x"])
    ending = bench.run(commander=Keyboard(keys.__next__, bench.profile))
    sent = [tick.sent for tick in bench.ticks if tick.phase == "driving"]
    assert ending.reason == "finished"
    assert sent[:2] == [(0, 0)] * 2, "keys typed during the countdown do not count"
    assert sent[6] == pytest.approx((0.2, 0)) and sent[11] == pytest.approx((0, 0.3))
    assert set(sent[15:]) == {(0, 0)}


def test_a_commander_may_back_away_from_an_obstacle_but_not_drive_into_it():
    class Script:
        notes = None

        def command(self, reading, asked, telemetry, driven_s):
            if driven_s > 2:
                raise GiveUp("It is blocked.", "Move it.")
            return (-0.2, -0.2) if driven_s < 1 else (0.2, 0.2)

    bench = Bench("epuck")
    bench.fix_ir(lambda ir: ir.put(0, 3500 + ir[4] % 9))
    ending = bench.run(commander=Script())
    assert ending.reason == "gave_up" and "Move it" in ending.cause
    assert bench.moving_s and all(sum(tick.sent) <= 0 for tick in bench.ticks)


def test_at_100_hz_for_a_minute_it_neither_drifts_nor_grows():
    profile = load_profile("epuck").replace(control={"rate_hz": 100})
    rig, statistics, marks = Rig(emulate(profile)), RunStatistics(100), {}

    class Marker:
        def record(self, tick, reading):
            if statistics.ticks == 5000:
                tracemalloc.start()
            if statistics.ticks in (1, 5200, 6100):
                marks[statistics.ticks] = rig.clock.now_s(), tracemalloc.get_traced_memory()[0]

        def close(self, ending):
            tracemalloc.stop()

    class Still:
        notes = None

        def command(self, *_):
            return 0.0, 0.0

    assert rig.run(Pilot(Policy.idle(profile)), 60, [statistics, Marker()], Still()).ok
    assert marks[6100][0] - marks[1][0] == pytest.approx(60.99, abs=1e-6)
    assert marks[6100][1] - marks[5200][1] < 8 * 900, "less than one pointer a tick"
    assert statistics.missed_ticks == 0


def test_the_docs_list_every_fault():
    page = (ROOT / "docs" / "safety.md").read_text()
    assert [name for name in FAULTS if f"`{name}`" not in page] == []
