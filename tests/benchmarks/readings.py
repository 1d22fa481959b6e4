"""Policies and readings as a pilot meets them under way."""

import numpy as np

from pilotfish.controller import Pilot, Policy
from pilotfish.controller.policy.network import Layer
from pilotfish.tools.tasks.cable.seabed.render import Seabed
from pilotfish.tools.training.scoring import Trial

SETTLING_S = 6


def widened(policy, width=64):
    """The same behaviour from two hidden layers of this width, most of whose units are idle."""
    hidden, last = policy.float_layers
    spare = width - len(hidden.bias)
    first = Layer(
        np.pad(hidden.weights, ((0, spare), (0, 0))),
        np.pad(hidden.bias, (0, spare)),
        hidden.activation,
    )
    weights = np.pad(last.weights, ((0, 0), (0, spare)))
    # The ReLU passes the outputs of a tanh, once they are lifted by one.
    lift = Layer(np.eye(width), np.ones(width), "relu")
    layers = [first, lift, Layer(weights, last.bias - weights.sum(1), last.activation)]
    states = np.random.default_rng(0).normal(size=(200, policy.n_inputs))
    return Policy.from_float(policy.spec, layers, {}, states)


def driving_pilot(policy, n_readings, seed=0):
    """A pilot that is past its start, and the readings that it meets next."""
    pilot, readings = Pilot(policy), []
    world = Trial(seed=seed).world(pilot.profile, 1)
    seabed = policy.task == "cable" and Seabed(
        pilot.profile.camera, world.outline(0)[0], seed, width=640
    )
    n_settling = round(SETTLING_S * pilot.rate_hz)
    for tick in range(-n_settling, n_readings):
        if tick == 0:
            start = pilot.save_memory()
        t_s = tick / pilot.rate_hz
        if seabed:
            reading = seabed.render(*world.pose()[0], world.altitude_m[0], t_s + SETTLING_S)
        else:
            reading = tuple(map(int, world.measure()[0]))
        world.step(np.array([pilot.step(reading, t_s)], np.float32))
        if tick >= 0:
            readings.append(reading)
    pilot.restore_memory(start)
    return pilot, readings
