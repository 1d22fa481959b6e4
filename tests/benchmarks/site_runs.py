"""Whole runs at rendered sites: the real loop, link and emulator, in simulated time."""

import functools
from concurrent.futures import ProcessPoolExecutor

import cv2
from threadpoolctl import threadpool_limits

from pilotfish.controller import Pilot
from pilotfish.controller.interfaces import DiveOrders
from pilotfish.tools.emulators.lockstep import Rig
from pilotfish.tools.tasks.cable.hover.emulated import HoveringVehicle

FLOATING_S = 200.0
SURFACE_M = 0.3


class Phases:
    """Keeps the time at which a dive entered each phase."""

    def __init__(self):
        self.entered = []

    def record(self, tick, reading):
        doing = (tick.notes or {}).get("doing")
        if doing and (not self.entered or self.entered[-1][1] != doing):
            self.entered.append((round(tick.t_s), doing))

    def close(self, ending):
        pass


def run_at(policy, profile, kind, seed, duration_s=60.0, hull=None, listener=None):
    """The emulator's measures, with the ending. `hull` is the true robot, if not `profile`."""
    cv2.setNumThreads(1)
    threadpool_limits(1)
    rig = Rig(HoveringVehicle(hull or profile, seed, duration_s, kind))
    dive = DiveOrders(duration_s) if kind.start else None
    phases = Phases()
    listeners = [phases, *([listener(rig)] if listener else [])]
    ending = rig.run(Pilot(policy, profile), duration_s, listeners, dive=dive)
    result = rig.robot.measures() | {"seed": seed, "ending": ending, "phases": phases.entered}
    if dive:
        world, until_s = rig.robot.world, rig.clock.now_s() + FLOATING_S
        while world.true_pose[3] > SURFACE_M and rig.clock.now_s() < until_s:
            rig.clock.sleep_until(rig.clock.now_s() + 1)
        result |= {name: float(values[0]) for name, values in world.measures().items()}
        result["surfaced"] = world.true_pose[3] <= SURFACE_M
    return result


def in_parallel(jobs):
    """Each job's result as it comes, in order."""
    with ProcessPoolExecutor(2) as pool:
        yield from pool.map(functools.partial.__call__, jobs)
