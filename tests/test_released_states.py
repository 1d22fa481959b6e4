"""A policy and a log of each state, as 0.1.0 (commit 6f6a0dc) wrote them. They are never remade."""

import gymnasium
import numpy as np
import pytest

from pilotfish.controller import Pilot, Policy
from pilotfish.controller.flightlog.reader import Log
from pilotfish.controller.registry import task_named
from pilotfish.controller.tasks.cable.states import plain as cable_plain
from pilotfish.controller.tasks.wall.states import plain as wall_plain
from tests.support import SAMPLES, pilotfish

FOLDER = SAMPLES / "states-v1"
NAMES = sorted(path.stem for path in FOLDER.glob("*.pfp"))


def largest_differences(name):
    """Of state and command, over the whole log, with none of its saved memories to lean on."""
    pilot = Pilot(Policy.load(FOLDER / f"{name}.pfp"))
    states, commands = [], []
    for tick in Log(FOLDER / f"{name}.pflog").ticks():
        if tick.restarted:
            pilot.reset()
        if tick.measurement is not None:
            states.append(pilot.observe(tick.measurement).astype(int) - tick.state)
            commands.append(np.subtract(pilot.command_from_state(tick.state, tick.t_s), tick.asked))
        pilot.note_sent(tick.sent)
    assert len(states) > 100
    return np.abs(states).max(), np.abs(commands).max()


def test_every_state_has_its_sample():
    sampled = {Policy.load(FOLDER / f"{name}.pfp").spec.state for name in NAMES}
    assert sampled == {*task_named("cable").states, *task_named("wall").states}


@pytest.mark.parametrize("name", NAMES)
def test_its_log_replays_and_its_policy_drives_as_it_did(name):
    assert "every command matches" in pilotfish("replay", FOLDER / f"{name}.pflog").stdout
    state_counts, command_share = largest_differences(name)
    assert state_counts <= 1 and command_share < 1e-5


@pytest.mark.parametrize(
    ("name", "module", "constant"),
    [("cable-pid", cable_plain, "RATE_FILTER_S"), ("wall-raw", wall_plain, "FULL_SCALE")],
)
def test_a_changed_state_is_noticed(name, module, constant, monkeypatch):
    monkeypatch.setattr(module, constant, 1.1 * getattr(module, constant))
    assert largest_differences(name)[0] > 1


def test_every_name_in_the_user_docs_of_0_1_0_is_there():
    pilot, log = Pilot.load(SAMPLES / "wall.pfp", robot="epuck"), Log(SAMPLES / "wall-v1.pflog")
    shown = {
        pilot: "step measure act reset status rate_hz note_sent save_memory restore_memory",
        log: "about profile policy batches columns ending",
        log.policy: "load forward n_inputs n_outputs",
        gymnasium.make("pilotfish.tools.gym:pilotfish/Cable-v0").unwrapped: "input_names",
        gymnasium.make("pilotfish/Wall-v0", robot=log.profile).unwrapped: "input_names",
    }
    assert [
        n for owner, names in shown.items() for n in names.split() if not hasattr(owner, n)
    ] == []
    assert len(pilot.step(reading=[50] * 8, t=0)) == log.columns().sent.shape[1] == 2
