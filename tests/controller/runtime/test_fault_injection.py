"""Over a thousand seeded runs of the real loop over all four links, each with a fault.

Every run is checked for commands beyond the limits, for motion before the countdown, for a motor
left turning, and for a stop that is called confirmed and is not.
"""

import itertools

import pytest

from pilotfish.controller.runtime.supervisor import Supervisor
from tests.controller.runtime import fault_catalogue as faults
from tests.controller.runtime.fault_catalogue import LANES, LASTING, PASSING, STAGES
from tests.controller.runtime.fault_trial import ROBOTS, InjectedError, Trial, idle_policy

TICK_BYTES = {"epuck": (10, 26), "auv": (31, 20), "auv6": (27, 41), "bluerov2": (23, 54)}
"""A tick's request and reply. ArduSub only streams, so there it is its longest usual frame."""
DAMAGES = ("drop", "flip", "delay", "cut")
SEEDS = 4


def run(robot, inject, seed, duration_s=0.5, deliverable=True):
    try:
        trial = Trial(robot, inject, seed, duration_s).run()
        assert trial.injected_at_s is not None
        if trial.ending.stop_confirmed or deliverable:
            assert not trial.turning_at_end, "a motor is still turning"
        assert trial.ending.stop_confirmed or not deliverable
    except BaseException as error:
        error.add_note(f"{robot}, seed {seed}")
        raise
    return trial


def names(trial):
    return {trial.ending.reason} | {name for tick in trial.ticks for name, _ in tick.faults}


@pytest.mark.parametrize("kind", DAMAGES)
@pytest.mark.parametrize("lane", LANES)
@pytest.mark.parametrize("robot", TICK_BYTES)
def test_damage_at_every_position(robot, lane, kind):
    for position in range(TICK_BYTES[robot][LANES.index(lane)]):
        run(robot, faults.damage(kind, lane, position), seed=position)


@pytest.mark.parametrize("kind", DAMAGES)
@pytest.mark.parametrize("robot", TICK_BYTES)
def test_damage_during_bring_up_is_survived(robot, kind):
    for seed in range(2 * SEEDS):
        trial = Trial(robot, lambda _: None, seed, 1.5)
        faults.damage(kind, LANES[seed % 2], trial.rng.randrange(300))(trial)
        trial.run()
        assert (trial.error, trial.turning_at_end) == (None, False), seed
        assert trial.ending.ok and trial.ending.stop_confirmed, seed


@pytest.mark.parametrize("robot", TICK_BYTES)
def test_a_write_interrupted_at_every_position(robot):
    for position in range(TICK_BYTES[robot][0]):
        trial = run(robot, faults.interrupted_write(position), seed=position)
        assert trial.ending.reason in ("crash", "interrupted")


@pytest.mark.parametrize("robot", ROBOTS)
def test_an_exception_at_each_stage(robot, monkeypatch):
    cases = itertools.product(
        STAGES, [(InjectedError, "crash"), (KeyboardInterrupt, "interrupted")]
    )
    for seed, (stage, (error, reason)) in enumerate(cases):
        trial = run(robot, faults.exception_in(stage, error, monkeypatch), seed)
        assert trial.ending.reason == reason, stage


@pytest.mark.parametrize("inject", [faults.damaged_last_stop, faults.quit_just_after_replugging])
@pytest.mark.parametrize("robot", ROBOTS)
def test_the_last_stop_gets_through(robot, inject):
    for seed in range(SEEDS):
        run(robot, inject, seed)


@pytest.mark.parametrize(
    ("robot", "fault"), [(robot, name) for name, (_, robots) in PASSING.items() for robot in robots]
)
def test_after_a_passing_fault_it_drives_on(robot, fault):
    for seed in range(SEEDS):
        trial = run(robot, PASSING[fault][0], seed, duration_s=3)
        assert (trial.ending.reason, trial.ticks[-2].phase) == ("duration", "driving"), seed
        assert trial.wire.n_reopens == (fault == "replugged"), seed


@pytest.mark.parametrize(
    ("robot", "fault"), [(robot, name) for name in LASTING for robot in LASTING[name].within_s]
)
def test_a_lasting_fault_stops_it_in_time_and_is_named(robot, fault):
    inject, within_s, reported_as = LASTING[fault]
    deliverable = within_s is not faults.WATCHDOGS and fault != "replies stop"
    trial = run(robot, inject, 0, within_s[robot] + 2.5, deliverable)
    assert trial.turning_at_fault
    trial.wait(within_s[robot])
    assert trial.stopped_at_s - trial.injected_at_s <= within_s[robot]
    assert names(trial) & reported_as
    if fault not in ("reboot", "overruns"):
        assert trial.last_turning_s is None or trial.last_turning_s < trial.stopped_at_s
        assert not trial.ending.ok or trial.ending.reason == "interrupted"


@pytest.mark.parametrize("inject", [faults.unplug, faults.silence("to_device")])
def test_an_epuck_out_of_reach_drives_on_and_the_run_says_so(inject):
    trial = run("epuck", inject, 0, deliverable=False)
    assert trial.turning_at_end
    assert not trial.ending.stop_confirmed and not trial.ending.ok


@pytest.mark.parametrize("robot", ROBOTS)
def test_the_watch_on_the_wire_catches_a_command_beyond_the_limits(robot, monkeypatch):
    monkeypatch.setattr(Supervisor, "_within_limits", lambda *_: True)
    with pytest.raises(AssertionError, match="beyond the thrust limit"):
        too_much = (0.7, 0.0, 0.0, 0.0)[: len(idle_policy(robot).spec.profile.axes)]
        run(robot, lambda trial: setattr(trial.pilot, "act", lambda *_: too_much), 0)


@pytest.mark.parametrize("lane", LANES)
def test_a_bluetooth_spike_of_400_ms_only_pauses_an_epuck(lane):
    trial = run("epuck", lambda trial: getattr(trial.wire, lane).delay_at(0, 0.4), 0, 1.5)
    assert names(trial) <= {"no_reading", "stale_reading", "stop_unconfirmed", "duration"}
    assert trial.ticks[-2].phase == "driving"
