"""What the population search is given for the cable: networks, first guesses and worlds."""

from functools import partial

import numpy as np

from ....controller.bodies.underwater.dynamics import YAW, Dynamics
from ....controller.policy.network import Architecture
from ....controller.policy.spec import PolicySpec
from ....controller.profile import Profile, load_profile
from ....controller.state import make_state
from ....controller.tasks.cable.rewards import working_speed_m_per_s
from ....controller.tasks.cable.states import OBSERVER, PAPER, PID
from ....controller.util.arrays import Floats
from ...training.search import Recipe, Stage
from .world.scenarios import Scenario
from .world.world import CableWorld

POPULATION = 32
PRACTICE = Scenario(duration_s=20.0, anywhere_share=0.06, hardness=0.3, flawed=True)
"""Short episodes, and harder than `survey`: the rare losses must be common enough to learn from."""
SCHEDULE = ((30, 160), (14, 384))
"""Generations, and episodes in each."""
MIRRORED_PAIRS = 2

STEERING_GUESS = {
    OBSERVER: {"theta": 2.4, "offset": 2.0, "offset_rate": 1.0, "yaw_rate": -1.0, "bend": 0.6},
    PAPER: {"theta": 0.6, "xg": 0.3, "theta_rate": 0.2, "xg_rate": 0.15},
    PID: {"theta": 1.2, "xg": 0.8, "theta_rate": 0.5, "xg_rate": 0.5},
}
"""A rough PD controller for the reference vehicle, where each search starts."""
BRAKING_GUESS = {"theta_by_offset_rate": -1.0, "theta_by_bend": -0.7}
"""Slow down while sliding out of a bend."""
UNKNOWN_STATE_GUESS = 0.5
"""For a state with no guess of its own: turn toward every input that tells port from starboard."""


def network_recipe(profile: Profile, state: str) -> Recipe:
    """One tanh layer that treats port and starboard alike, which halves what must be learned.

    Its units come in pairs, each seeing the mirror image of what the other sees. A pair's sum
    sets surge and its difference yaw. One more unit sees only what a mirror does not change.
    """
    names = make_state(state, profile).input_names
    mirror = make_state(state, profile).mirror_signs
    architecture = Architecture((len(names), 2 * MIRRORED_PAIRS + 1, 2), ("tanh", "linear"))
    # Layers that hold each weight's place in the flat vector.
    hidden, output = architecture.layers(np.arange(architecture.n_parameters, dtype=float))
    surge, surge_scale = _cruising_surge(profile)
    steering = _steering_guess(profile, state, names)
    spread = 0.1 * np.abs(steering).max()
    initial, directions = np.zeros(architecture.n_parameters), []

    def add(places: Floats, signs: Floats | float, start: float, step_size: float) -> None:
        direction = np.zeros(architecture.n_parameters)
        direction[np.asarray(places, int)] = signs
        initial[:] += start * direction
        directions.append(step_size * direction)

    for pair in range(MIRRORED_PAIRS):
        units = slice(2 * pair, 2 * pair + 2)
        for index, sign in enumerate(mirror):
            add(hidden.weights[units, index], np.array([1, sign]), steering[index] / 2, spread)
        # Off zero, a pair's sum grows with the size of the error: the second starts as a brake.
        add(hidden.bias[units], 1.0, 0.7 * pair, 0.15)
        add(output.weights[0, units], 1.0, 0.0, 0.3 * surge_scale)
        add(output.weights[1, units], np.array([1, -1]), 1.0 - pair, 0.15)
    for index in np.flatnonzero(mirror > 0).tolist():
        add(hidden.weights[-1, index], 1.0, BRAKING_GUESS.get(names[index], 0.0), 0.3)
    add(output.weights[0, -1], 1.0, 1.5 * surge_scale, 0.2 * surge_scale)
    add(output.bias[0], 1.0, surge, 0.3 * surge_scale)
    return _recipe(PolicySpec(profile, state), architecture, initial, np.array(directions))


def pid_recipe(profile: Profile, state: str) -> Recipe:
    """Constant surge, and yaw linear in the state."""
    names = make_state(state, profile).input_names
    architecture = Architecture((len(names), 2), ("linear",))
    initial, step_size = np.zeros((2, architecture.n_parameters))
    (start,), (step,) = architecture.layers(initial), architecture.layers(step_size)
    start.bias[0], surge_scale = _cruising_surge(profile)
    start.weights[1] = _steering_guess(profile, state, names)
    step.bias[0] = 0.2 * surge_scale
    step.weights[1] = 0.15 * start.weights.max() * (make_state(state, profile).mirror_signs < 0)
    return _recipe(PolicySpec(profile, state), architecture, initial, step_size)


def _recipe(spec: PolicySpec, architecture: Architecture, initial: Floats, step: Floats) -> Recipe:
    make_world = partial(CableWorld, spec.profile, scenario=PRACTICE)
    stages = [Stage(make_world, generations, episodes) for generations, episodes in SCHEDULE]
    return Recipe(spec, architecture, initial, step, POPULATION, stages)


def _cruising_surge(profile: Profile) -> tuple[float, float]:
    """The surge to start from, and the size of the changes to it that are worth trying."""
    surge = Dynamics.of(profile).surge_to_hold(working_speed_m_per_s(profile))
    # At a low cruise the state caps the speed. Asking for more leaves thrust for a draggier hull.
    return max(1.15 * surge, 0.45), max(surge, 0.3)


def _steering_guess(profile: Profile, state: str, names: tuple[str, ...]) -> Floats:
    """Scaled so that this vehicle turns about as briskly as the reference one does."""

    def turned_in_a_second(of: Profile) -> float:
        dynamics = Dynamics.of(of)
        return float(dynamics.force[1] / (2 * dynamics.mass[YAW] + dynamics.linear_drag[YAW]))

    scale = turned_in_a_second(load_profile("auv")) / turned_in_a_second(profile)
    scale /= 1 + 2 * max(0.0, profile.vehicle.delay_s[1] + 1 / profile.control.rate_hz - 0.3)
    if state not in STEERING_GUESS:
        return UNKNOWN_STATE_GUESS * min(scale, 3) * (make_state(state, profile).mirror_signs < 0)
    return np.array([STEERING_GUESS[state].get(name, 0.0) * min(scale, 3) for name in names])
