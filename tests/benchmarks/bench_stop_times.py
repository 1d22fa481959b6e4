"""How long the motors keep turning after each fault, in simulated time, as a Markdown table."""

import math

from tests.controller.runtime.fault_catalogue import LASTING, WATCHDOGS
from tests.controller.runtime.fault_trial import LATENCY_S, ROBOTS, Trial

SEEDS = (0, 1, 4, 6, 9, 10)
"""Those with a battery reading and no joystick, whose rest would pass for a stop."""
STEP_S = 0.005


def seconds_to_stop(robot, fault, seed):
    trial = Trial(robot, fault.inject, seed, fault.within_s[robot] + 1)
    trial.clock.step_s = STEP_S
    trial.run().wait(fault.within_s[robot])
    return trial.stopped_at_s - trial.injected_at_s


def cell(robot, fault):
    if robot in fault.within_s:
        worst_s = max(seconds_to_stop(robot, fault, seed) for seed in SEEDS)
        return f"{math.ceil(worst_s * 100 - 1e-6) / 100:.2f} s"
    return "never" if fault.within_s is WATCHDOGS else "-"


def main():
    print(f"Worst of {len(SEEDS)} runs on the emulators, {LATENCY_S * 1000:g} ms each way.\n")
    print(f"| Fault | {' | '.join(ROBOTS)} |\n|{'---|' * (len(ROBOTS) + 1)}")
    for name, fault in LASTING.items():
        print(f"| {name} | {' | '.join(cell(robot, fault) for robot in ROBOTS)} |", flush=True)


if __name__ == "__main__":
    main()
