"""Readings as a pilot meets them under way, recorded in closed loop."""

import numpy as np

from pilotfish.controller import Pilot
from pilotfish.tools.emulators.seabed import Seabed
from pilotfish.tools.training.scoring import Trial

SETTLING_S = 6


def driving_pilot(policy, n_readings, seed=0, width=640):
    """A pilot that is past its start, and the readings that it meets next."""
    pilot, readings = Pilot(policy), []
    world = Trial(seed=seed).world(pilot.profile, 1)
    seabed = policy.task == "cable" and Seabed(
        pilot.profile.camera, world.outline(0)[0], seed, width=width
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
