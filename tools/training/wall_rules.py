"""Hand-made wall followers, as networks: where the searches start."""

import numpy as np

from ...controller.design import Design
from ...controller.network import Layer
from ...controller.states import make_state
from ...controller.wheeled import ir_signal, sensors_facing

Unit = tuple[dict[str, float], float, tuple[float, float]]
"""A ReLU unit: its weights by input, its bias, and its pull on the outer and inner wheel."""

_TO_THE_WALL = {"side": -0.8, "lead": -0.5, "side_before": 0.3, "side_nearer": -0.2}
LADDER_UNITS: list[Unit] = [
    ({"side": 0.5, "lead": 0.8, "side_before": -0.2, "side_nearer": 0.1}, 0.0, (-1.0, 0.0)),
    (_TO_THE_WALL, -0.1, (0.0, -1.0)),
    (_TO_THE_WALL, -0.75, (0.0, 1.0)),
    ({"front": 0.5, "far_front": 0.5, "front_steady": 0.6, "far_lead": 0.3}, -0.5, (-2.0, 0.5)),
]
"""Steer away; steer toward the wall; but no more sharply than round a corner; turn from ahead."""


def layers_of(units: list[Unit], design: Design) -> list[Layer]:
    names = make_state(design.state, design.profile).input_names
    weights = np.array([[by_name.get(name, 0.0) for name in names] for by_name, _, _ in units])
    return [
        Layer(weights, np.array([bias for _, bias, _ in units]), "relu"),
        Layer(np.array([pull for _, _, pull in units]).T, np.ones(2), "linear"),
    ]


def reactive_layers(design: Design) -> list[Layer]:
    """The classical rule on raw readings: steer by the lead sensor's error, turn from the front."""
    profile = design.profile
    names = make_state(design.state, profile).input_names
    side, lead, front, far_front = sensors_facing(profile, (-90, -46, -17, 17))
    gap_m = np.array([np.mean(profile.course.start_gap_m)])
    level = 4 * float(ir_signal(gap_m, profile.ir)[0]) / profile.ir.peak
    turn = np.zeros(len(names))
    for sensor, weight in ((side, 0.3), (lead, 1.0), (front, 0.6), (far_front, 0.6)):
        if f"ir{sensor}" in names:
            turn[names.index(f"ir{sensor}")] += weight / level
    return [Layer(np.array([-turn, turn]), np.array([1 + 1.3, 1 - 1.3]), "linear")]
