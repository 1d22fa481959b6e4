"""The exported header's commands drive the simulated robot, and are those of `Pilot`."""

import ctypes
from pathlib import Path

import numpy as np
import pytest

from pilotfish.controller import Pilot, Policy
from pilotfish.controller.bodies.underwater.dynamics import SURGE
from pilotfish.controller.policy.fixed_point import to_fixed
from pilotfish.controller.tasks.cable.hover.measurement import AUTOPILOT_CLIMBS
from pilotfish.tools.export.c_header import COMMAND_ONE
from pilotfish.tools.lab import usual_world
from pilotfish.tools.tasks.cable.world.world import CableWorld
from pilotfish.tools.tasks.wall.world.world import make_world
from tests.hover_policies import plain_loops
from tests.support import SAMPLES, pilotfish
from tests.tools.export import compiled

SLOW_LEFT = {"course": {"side": "left"}, "control": {"cruise_m_per_s": 0.06}}
TIGHT = {"limits": {"max_command": (0.45, 0.45)}}
CASES = {
    "left wall, slow": ("wall.pfp", SLOW_LEFT, (1.0, 1.0)),
    "wall, trim and limits": ("wall.pfp", SLOW_LEFT | TIGHT, (1.2, 1.1)),
    "cable": ("cable.pfp", {}, (1.0, 1.0)),
    "cable, slow, trim": ("cable.pfp", {"control": {"cruise_m_per_s": 0.15}}, (1.3, 0.9)),
    "bluerov2": ("bluerov2.pfp", {}, (1.0, 1.0)),
    "table of actions": ("states-v1/cable-paper.pfp", {}, (1.0, 1.0)),
}


def _argument(value):
    return value.ctypes if np.ndim(value) else int(value)


class Header:
    """Used as its comment says."""

    def __init__(self, policy):
        policy.save("p.pfp")
        pilotfish("export", "p.pfp", "-o", "policy.h")
        Path("policy.c").write_text('#define PILOTFISH_API\n#include "policy.h"\n')
        checked = "-fsanitize=undefined", "-fsanitize-undefined-trap-on-error"
        compiled.run(
            "gcc", *compiled.STRICT, *checked, "-shared", "-fPIC", "policy.c", "-o", "p.so"
        )
        self._library = ctypes.CDLL(str(Path("p.so").absolute()))
        self._out = np.zeros(policy.n_outputs, np.int16)

    def command(self, state, extras, last):
        command = np.round(np.multiply(last, COMMAND_ONE)).astype(np.int16)
        if state is not None:
            self._library.pilotfish_forward(state.ctypes, self._out.ctypes)
        self._library.pilotfish_command(self._out.ctypes, *map(_argument, extras), command.ctypes)
        return command / COMMAND_ONE


def variant(name):
    sample, changes, trim = CASES[name]
    policy = Policy.load(SAMPLES / sample)
    spec = policy.spec._replace(profile=policy.spec.profile.replace(**changes), trim=trim)
    return Policy.from_float(spec, policy.float_layers, {})


@pytest.mark.parametrize("name", CASES)
def test_it_drives_as_the_pilot_does(name):
    policy = variant(name)
    header, pilot, profile = Header(policy), Pilot(policy), policy.spec.profile
    is_cable = policy.task == "cable"
    world = CableWorld(profile, 1, (1,)) if is_cable else make_world(profile, "course", 1, (1,))
    sent, errors = (0.0, 0.0), []
    for step in range(round(30 * pilot.rate_hz)):
        measurement, is_due = world.measure()[0], pilot.steering.action_due
        wanted = pilot.act(measurement, step / pilot.rate_hz)
        state, extras = pilot.steering.state, ()
        if is_cable:
            theta = dict(zip(policy.input_names, pilot.state, strict=True))["theta"]
            extras = to_fixed(np.array([state.velocity[SURGE]]))[0], theta
        ours = header.command(np.ascontiguousarray(pilot.state) if is_due else None, extras, sent)
        sent = tuple(ours) if pilot.status in ("tracking", "coasting") else wanted
        errors.append(np.abs(np.subtract(sent, wanted)).max())
        pilot.note_sent(sent)
        world.step(np.array([sent], np.float32))
    assert 0 < max(errors) < 0.003
    if name != "table of actions":
        speed_m_per_s = world.measures()["speed_m_per_s"][0]
        assert not world.failed[0] and 0.5 < speed_m_per_s / profile.control.cruise_m_per_s < 1.5


def test_with_four_axes_it_keeps_the_bounds_of_the_state_as_the_pilot_does():
    """The network asks for too much surge and heave, and for a while the autopilot climbs."""
    loops = plain_loops()
    (layer,) = loops.float_layers
    eager = layer._replace(bias=layer.bias + np.float32([0.5, 0, 0, 0.5]))
    policy = Policy.from_float(loops.spec, [eager], {})
    header, pilot = Header(policy), Pilot(policy)
    world, sent, errors = usual_world(pilot.profile, 1, (1,)), (0.0,) * 4, []
    for step in range(200):
        measurement = world.measure()[0]
        measurement[AUTOPILOT_CLIMBS] = 150 < step < 170
        wanted = pilot.act(measurement, step / pilot.rate_hz)
        state = np.ascontiguousarray(pilot.state)
        ours = header.command(state, [state], sent)
        sent = tuple(ours) if pilot.status in ("tracking", "coasting") else wanted
        errors.append(np.abs(np.subtract(sent, wanted)).max())
        pilot.note_sent(sent)
        world.step(np.array([sent], np.float32))
    assert 0 < max(errors) < 0.001 and not world.failed[0]
    assert 0.2 < world.measures()["speed_m_per_s"][0] < 0.4


@pytest.mark.parametrize("name", ["wall, trim and limits", "cable, slow, trim"])
def test_no_input_takes_a_command_past_the_limits(name):
    policy, rng = variant(name), np.random.default_rng(0)
    header, limits = Header(policy), policy.spec.profile.limits
    for state in compiled.hard_inputs(policy, 2000):
        last = rng.uniform(-1, 1, 2) * limits.max_command
        extras = rng.choice([-32768, -900, 0, 900, 32767], 2) if policy.task == "cable" else ()
        command = header.command(np.ascontiguousarray(state), extras, last)
        assert (np.abs(command) <= limits.max_command).all()
        most_change = np.divide(limits.slew_per_s, policy.spec.sample_rate_hz) + 1 / COMMAND_ONE
        assert (np.abs(command - last) <= most_change).all()
