"""What the population search is given with four axes: plain loops, alone or with a network."""

from functools import partial

import numpy as np

from .....controller.bodies.underwater.dynamics import SWAY, YAW
from .....controller.bodies.underwater.hover_dynamics import HoverDynamics
from .....controller.policy.network import Architecture
from .....controller.policy.spec import PolicySpec
from .....controller.profile import Profile
from .....controller.tasks.cable.hover.task import HOVER
from .....controller.tasks.cable.hover.velocity import SETTLING_S
from .....controller.tasks.cable.rewards import LANE_ALTITUDES, working_speed_m_per_s
from .....controller.tasks.cable.states.line import BEND_LENGTH_M
from .....controller.util.arrays import Floats
from ....training.search import Recipe, Stage
from .scenarios import HILLS, HoverScenario
from .world import HoverWorld

POPULATION = 24
GENERATIONS, EPISODES = 30, 128
PRACTICE = HoverScenario(
    HILLS.cable._replace(duration_s=20.0, hardness=0.3, flawed=True),
    gyro_share=0.5,
    featureless_share=0.1,
    slow_link_share=0.4,
    quick_camera_share=0.25,
)
TURN_PER_RAD, TURN_PER_LANE, SLIP_PER_M = 0.8, 0.1, 0.7
"""The first guess, in rad/s and m/s: turn along the cable, and slide onto it."""
PASSING_WEIGHT = 0.4
"""Small enough that a tanh unit passes a loop's command on almost unchanged."""
FREE_PAIRS = 1

Gains = dict[str, dict[str, tuple[float, float]]]
"""For each axis, the weight of each input that it uses, and the size of a change worth trying."""


def loops_recipe(profile: Profile) -> Recipe:
    """One linear layer: a classical controller, whose gains the search tunes."""
    spec = PolicySpec(profile, HOVER)
    architecture = Architecture((len(spec.inputs), spec.n_outputs), ("linear",))
    initial, step_size = np.zeros((2, architecture.n_parameters))
    (start,), (step,) = architecture.layers(initial), architecture.layers(step_size)
    start.weights[:], step.weights[:] = _loop_weights(spec)
    step.bias[0] = 0.03
    return _recipe(spec, architecture, initial, step_size)


def network_recipe(profile: Profile) -> Recipe:
    """Each loop through a tanh unit of its own, and mirrored pairs of units that see everything."""
    spec = PolicySpec(profile, HOVER)
    n_inputs, n_axes = len(spec.inputs), spec.n_outputs
    architecture = Architecture((n_inputs, n_axes + 2 * FREE_PAIRS, n_axes), ("tanh", "linear"))
    initial, step_size = np.zeros((2, architecture.n_parameters))
    (hidden, output), (hidden_step, output_step) = map(architecture.layers, (initial, step_size))
    hidden.weights[:n_axes], hidden_step.weights[:n_axes] = PASSING_WEIGHT * _loop_weights(spec)
    output.weights[:, :n_axes] = np.eye(n_axes) / PASSING_WEIGHT
    output_step.bias[0] = 0.03
    directions = list(np.diag(step_size)[step_size > 0])

    def add(places: Floats, signs: Floats | float, start: float, size: float) -> None:
        direction = np.zeros(architecture.n_parameters)
        direction[np.asarray(places, int)] = signs
        initial[:] += start * direction
        directions.append(size * direction)

    hidden, output = architecture.layers(np.arange(architecture.n_parameters, dtype=float))
    for first in range(n_axes, n_axes + 2 * FREE_PAIRS, 2):
        pair = slice(first, first + 2)
        for index, each in enumerate(spec.inputs):
            if not each.echoes_command and each.name not in ("altitude", "may_heave", "yaw_rate"):
                start = 1.0 if each.name in ("theta", "offset") else 0.0
                add(
                    hidden.weights[pair, index],
                    np.array([1, -1 if each.is_mirrored else 1]),
                    start,
                    0.4,
                )
        add(hidden.bias[pair], 1.0, 0.0, 0.3)
        for axis, mirror in enumerate((1, -1, -1)):
            add(output.weights[axis, pair], np.array([1, mirror]), 0.0, 0.04)
    return _recipe(spec, architecture, initial, np.array(directions))


def _recipe(spec: PolicySpec, architecture: Architecture, initial: Floats, step: Floats) -> Recipe:
    stage = Stage(partial(HoverWorld, spec.profile, scenario=PRACTICE), GENERATIONS, EPISODES)
    return Recipe(spec, architecture, initial, step, POPULATION, [stage])


def _loop_weights(spec: PolicySpec) -> Floats:
    """(2, axes, inputs): the first guess, and the step of the search."""
    weights = np.zeros((2, spec.n_outputs, len(spec.inputs)))
    for axis, gains in _first_guess(spec.profile).items():
        for name, values in gains.items():
            weights[:, spec.profile.axes.index(axis), spec.input_names.index(name)] = values
    return weights


def _first_guess(profile: Profile) -> Gains:
    level, sway_force, _, yaw_is_rate = HoverDynamics.of(profile)
    # What the state's own loops would add to a command, for a unit more of each speed.
    per_speed = level.linear_drag + level.mass / SETTLING_S
    yaw, sway = float(per_speed[YAW] / level.force[1]), float(per_speed[SWAY] / sway_force)
    speed, lane_m = working_speed_m_per_s(profile), LANE_ALTITUDES * profile.camera.altitude_m
    return {
        "surge": {"most_surge": (1, 0), "astray": (0, 0.1)},
        "yaw": {
            # A second loop on the rate, around an autopilot's own, rings on real firmware.
            "steady_yaw": (0.3, 0) if yaw_is_rate else (1, 0.2),
            "yaw_rate": (0, 0 if yaw_is_rate else 0.15 * yaw),
            "theta": (TURN_PER_RAD * yaw, 0.2 * yaw),
            "offset": (TURN_PER_LANE * yaw, 0.08 * yaw),
            "offset_rate": (0, 0.08 * yaw),
            "theta_drift": (0, 0.2 * yaw),
            "bend": (0.5 * speed / BEND_LENGTH_M * yaw, 0.05 * yaw),
        },
        "sway": {
            "steady_sway": (1, 0.15),
            "offset": (SLIP_PER_M * lane_m * sway, 0.25 * lane_m * sway),
            "offset_rate": (0, 0.15 * lane_m * sway),
            "theta": (speed * sway, 0.3 * speed * sway),
            "bend": (0, 0.03 * sway),
            "slip": (0, 0.15 * sway),
        },
        "heave": {"steady_heave": (1, 0), "too_high": (0, 0.2), "sinking": (0, 0.15)},
    }
