"""What an exported policy costs on an ATmega328P under simavr, and the environments' speed."""

import re
import tempfile
import time
from pathlib import Path

import gymnasium
import numpy as np

from pilotfish.controller import Policy
from pilotfish.tools.export.c_header import c_header
from pilotfish.tools.gym import ENVIRONMENTS
from tests.random_policies import random_policy
from tests.support import SAMPLES
from tests.tools.export import compiled

PROGRAM = '#include "policy.h"\nint main(void) { return %s; }\n'
# The caller's arrays are not counted, and nothing is known of them at compile time.
FORWARD = "pilotfish_forward((const int16_t *)GPIOR1, (int16_t *)GPIOR2), 0"
FLAGS = ["-DPILOTFISH_API=", "-Wno-int-to-pointer-cast", "-fstack-usage"]
FLAGS += ["-ffunction-sections", "-fdata-sections", "-Wl,-gc-sections"]  # As Arduino builds.
CLOCK_HZ = 16e6


def avr_costs(policy, folder):
    (folder / "policy.h").write_text(c_header(policy))
    _, cycles, _ = compiled.on_atmega328p(folder, compiled.hard_inputs(policy, 100))
    empty, tested, alone = (
        compiled.build_for_avr(folder, PROGRAM % call, *FLAGS)
        for call in ("0", "pilotfish_self_test()", FORWARD)
    )
    usage = re.findall(r":(\w+)\t(\d+)", (folder / "avr.su").read_text())
    stack = sum(int(size) for name, size in usage if not name.endswith(("main", "self_test")))
    return (
        f"flash {alone['flash_bytes'] - empty['flash_bytes']:,} bytes "
        f"({tested['flash_bytes'] - empty['flash_bytes']:,} with the self-test), static RAM "
        f"{tested['static_ram_bytes']}, stack {stack}, at most {cycles.max():,} cycles "
        f"({1e3 * cycles.max() / CLOCK_HZ:.2f} ms at 16 MHz)"
    )


def steps_per_s(env_id, n_envs, n_steps=300):
    """Episodes restart within the timing, as they do in training."""
    envs = gymnasium.make_vec(env_id, n_envs)
    envs.reset(seed=0)
    actions = np.random.default_rng(0).normal(0.3, 0.3, (n_steps, n_envs, 2))
    started_s = time.process_time()
    for action in actions:
        envs.step(action)
    return n_steps * n_envs / (time.process_time() - started_s)


def main():
    policies = {name: Policy.load(SAMPLES / f"{name}.pfp") for name in ("cable", "wall")}
    policies |= {"small": random_policy(), "large": random_policy(hidden=(64, 64))}
    for name, policy in policies.items():
        shape = "-".join(map(str, [policy.n_inputs, *(len(x.bias) for x in policy.layers)]))
        with tempfile.TemporaryDirectory() as scratch:
            print(f"ATmega328P, {name} ({shape}): {avr_costs(policy, Path(scratch))}")
    for env_id in ENVIRONMENTS:
        for n_envs in (1, 128, 2048):
            print(f"{env_id}, {n_envs} at once: {steps_per_s(env_id, n_envs):,.0f} steps a second")


if __name__ == "__main__":
    main()
