"""Hand-made wall followers, as networks: where the searches start."""

import numpy as np

from ....controller.policy.network import Layer
from ....controller.policy.spec import PolicySpec
from ....controller.sensors.range.response import ir_signal
from ....controller.tasks.wall.sensing import FRONT_DEG, LEAD_DEG, SIDE_DEG, sensors_facing
from ....controller.tasks.wall.states import LADDER
from ....controller.tasks.wall.states.plain import FULL_SCALE
from .ppo import random_layers

HIDDEN_UNITS = 24
Unit = tuple[dict[str, float], float, tuple[float, float]]
"""A ReLU unit: its weights by input, its bias, and its pull on the outer and inner wheel."""

_TO_THE_WALL = {"side": -0.8, "lead": -0.5, "side_slow": 0.3, "side_nearer": -0.2}
LADDER_UNITS: list[Unit] = [
    ({"side": 0.5, "lead": 0.8, "side_slow": -0.2, "side_nearer": 0.1}, 0.0, (-1.0, 0.0)),
    (_TO_THE_WALL, -0.1, (0.0, -1.0)),
    (_TO_THE_WALL, -0.75, (0.0, 1.0)),
    ({"front": 0.5, "far_front": 0.5, "front_steady": 0.6, "far_lead": 0.3}, -0.5, (-2.0, 0.5)),
]
"""Steer away; steer toward the wall; but no more sharply than round a corner; turn from ahead."""


def starting_layers(spec: PolicySpec, rng: np.random.Generator) -> list[Layer]:
    """The state's hand-made rule, if it has one, beside random units that do not pull yet."""
    names = spec.input_names
    hidden, output = random_layers((len(names), HIDDEN_UNITS, 2), rng)
    output.bias[:] = 1 if spec.state == LADDER else 0.5
    for index, (by_name, bias, pull) in enumerate(LADDER_UNITS * (spec.state == LADDER)):
        hidden.weights[index] = [by_name.get(name, 0.0) for name in names]
        hidden.bias[index], output.weights[:, index] = bias, pull
    return [hidden, output]


def reactive_layers(spec: PolicySpec) -> list[Layer]:
    """The classical rule on raw readings: steer by the lead sensor's error, turn from the front."""
    profile = spec.profile
    names = spec.input_names
    side, lead, front, far_front = sensors_facing(
        profile, (SIDE_DEG, LEAD_DEG, FRONT_DEG, -FRONT_DEG)
    )
    gap_m = np.array([np.mean(profile.course.start_gap_m)])
    level = FULL_SCALE * float(ir_signal(gap_m, profile.ir)[0]) / profile.ir.peak
    turn = np.zeros(len(names))
    for sensor, weight in ((side, 0.5), (lead, 1.2), (front, 0.5), (far_front, 0.5)):
        if f"ir{sensor}" in names:
            turn[names.index(f"ir{sensor}")] += weight / level
    return [Layer(np.array([-turn, turn]), np.array([2.5, -0.3]), "linear")]
