"""One policy step beside ONNX Runtime and Stable-Baselines3, paced and in a tight loop.

On every side a step is the same network on one ready state vector: `Policy.forward`, a bound
`InferenceSession`, and `predict`. `Pilot.step` does much more, and is timed beside them.
"""

import itertools
from functools import partial

import cv2
import numpy as np

from pilotfish.controller import Pilot, Policy
from pilotfish.controller.policy.fixed_point import ONE, to_fixed
from tests.benchmarks.peers import onnx_runtime, stable_baselines
from tests.benchmarks.readings import driving_pilot, widened
from tests.benchmarks.timing import Spread, compare, cpu_seconds, interleave, paced_seconds
from tests.hover_policies import plain_loops
from tests.support import SAMPLES

ROUNDS, PACED_CALLS, TIGHT_CALLS, RATE_HZ = 15, 20, 300, 100
OURS, ONNX, SB3 = "Policy.forward", "ONNX Runtime", "Stable-Baselines3"


def contenders(policy):
    """Each one's step and its states, having checked that all three agree."""
    fixed = to_fixed(np.random.default_rng(0).normal(0, 0.3, (PACED_CALLS, policy.n_inputs)))
    floats = (fixed / ONE).astype(np.float32)
    onnx = onnx_runtime(policy)
    predict = partial(stable_baselines(policy).predict, deterministic=True)
    for state, outputs in zip(floats, policy.outputs(fixed), strict=True):
        assert np.allclose(onnx(state), outputs, atol=0.02)
        assert np.allclose(predict(state)[0], outputs.clip(-1, 1), atol=0.02)
    return {
        OURS: (policy.forward, list(fixed)),
        ONNX: (onnx, list(floats)),
        SB3: (predict, list(floats)),
    }


def paced(step, states):
    return np.median(paced_seconds(step, states, RATE_HZ))


def tight(step, states):
    return cpu_seconds(partial(step, states[0]), TIGHT_CALLS)


def race(name, policy, has_targets):
    sides = contenders(policy)
    shape = "-".join(map(str, [policy.n_inputs, *(len(layer.bias) for layer in policy.layers)]))
    for pace, time_it, targets in (("at 100 Hz", paced, (2, 5)), ("tight loop", tight, (1, 20))):
        times = interleave({side: partial(time_it, *job) for side, job in sides.items()}, ROUNDS)
        for peer, target in zip((ONNX, SB3), targets, strict=True):
            measure = f"policy step, {name} ({shape}), {pace}"
            compare(measure, times[OURS], peer, times[peer], "µs", has_targets and target)


def whole_step(policy, n_readings=100, size=None, has_four_axes=False):
    """`Pilot.step` along a real track, which each round goes over again."""
    pilot, readings = driving_pilot(policy, n_readings)
    gauge = {"depth_m": 2.0} if has_four_axes else {}
    if has_four_axes:  # It has the same camera.
        pilot = Pilot(plain_loops("auv6"))
        pilot.checks_use = False
    if size:
        readings = [cv2.resize(frame, size) for frame in readings]
    start, times = pilot.save_memory(), itertools.count(1000, 1 / pilot.rate_hz)

    def step(reading):
        pilot.step(reading, next(times), **gauge)

    def one_round():
        pilot.restore_memory(start)
        paced_s = paced(step, readings)
        pilot.restore_memory(start)
        return paced_s, cpu_seconds(lambda: list(map(step, readings))) / len(readings)

    paced_s, tight_s = np.transpose([one_round() for _ in range(3)])
    return f"{Spread.of(paced_s).text('µs')} at 100 Hz, {Spread.of(tight_s).text('µs')} tight"


def main():
    cv2.setNumThreads(1)
    cable, wall = (Policy.load(SAMPLES / f"{task}.pfp") for task in ("cable", "wall"))
    race("cable", cable, True)
    race("wall", wall, True)
    race("wide", widened(cable), False)
    ring = {"angles_deg": list(range(-180, 180, 15))}
    spec = wall.spec._replace(profile=wall.spec.profile.replace(ir=ring))
    for name, policy, settings in (
        ("8 IR sensors", wall, {}),
        ("24 IR sensors", Policy.from_float(spec, wall.float_layers, {}), {}),
        ("8 IR sensors, 64-wide network", widened(wall), {}),
        ("640 × 480 frames", cable, {}),
        ("4K frames", cable, {"n_readings": 20, "size": (3840, 2160)}),
        ("640 × 480 frames, four axes", cable, {"has_four_axes": True}),
        ("4K, four axes", cable, {"n_readings": 20, "size": (3840, 2160), "has_four_axes": True}),
    ):
        print(f"Pilot.step, {name}: {whole_step(policy, **settings)}", flush=True)


if __name__ == "__main__":
    main()
