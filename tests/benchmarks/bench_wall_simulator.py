"""Simulated wall steps a second on one core, policy included, and the time of `Pilot.step`."""

from functools import partial

import numpy as np
from threadpoolctl import threadpool_limits

from pilotfish.controller import Pilot, Policy
from pilotfish.controller.design import Design
from pilotfish.controller.network import Architecture, flatten, forward
from pilotfish.controller.profile import load_profile
from pilotfish.controller.states.wall import LADDER, PAPER, RANKS, RAW
from pilotfish.tools.training.rollout import roll_out
from pilotfish.tools.training.wall_rules import reactive_layers, starting_layers
from pilotfish.tools.worlds.wall import Scenario, WallWorld, make_world
from tests.benchmarks.timing import Spread, cpu_seconds, load, verdict
from tests.support import SAMPLES

BATCH = (32, 128)
REPEATS = 3


def millions_a_second(design, layers):
    """The world's making is included, but not its stock of arenas, which training keeps."""
    population = np.tile(flatten(layers), (BATCH[0], 1)).astype(np.float32)
    decide = partial(forward, Architecture.of(layers).layers(population))
    make = partial(WallWorld, design.profile, Scenario(20.0), 0, BATCH, arena_seed=0)
    steps = np.prod(BATCH) * make().n_steps
    return steps / cpu_seconds(lambda: roll_out(make(), design, decide)) / 1e6


def pilot_step_us(policy):
    pilot, world = Pilot(policy), make_world(policy.design.profile, "course", 0, (1,))
    readings = []
    for step in range(1000):
        readings.append(world.measure()[0].tolist())
        world.step(np.float32([pilot.step(readings[-1], step / 20)]))
    pilot.reset()
    ticks = enumerate(readings)
    return 1e3 * cpu_seconds(lambda: [pilot.step(reading, step / 20) for step, reading in ticks])


def main():
    epuck, rng = load_profile("epuck"), np.random.default_rng(0)
    default = Policy.load(SAMPLES / "wall.pfp")
    cases = {RAW: (reactive_layers(Design(epuck, RAW)), 3), LADDER: (default.float_layers, 1)}
    cases |= {name: (starting_layers(Design(epuck, name), rng), None) for name in (PAPER, RANKS)}
    print(load())
    with threadpool_limits(1):
        for name, (layers, target) in cases.items():
            rates = [millions_a_second(Design(epuck, name), layers) for _ in range(REPEATS)]
            rate = Spread.of(rates)
            aim = f"; target {target}: {verdict(rate.median >= target)}" if target else ""
            print(f"{name}: {rate.text('million steps a second')}{aim}", flush=True)
        ring = epuck.replace(ir={"angles_deg": np.arange(-180, 180, 15).tolist()})
        wide = Policy.from_float(Design(ring, LADDER), default.float_layers, {})
        print(f"Pilot.step: {pilot_step_us(default):.0f} µs; 24 sensors {pilot_step_us(wide):.0f}")


if __name__ == "__main__":
    main()
