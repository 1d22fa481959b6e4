"""Fits a network to what a driver did.

The closest fit is seldom the best driver. A person answers what they saw a moment ago, and a
network that sees its own last command learns to repeat it. So several networks are fitted, each
under other assumptions, and a trial in simulation chooses among them.
"""

from collections.abc import Sequence
from functools import partial
from itertools import product

import numpy as np

from ...controller.flightlog.reader import Log
from ...controller.interfaces import Body
from ...controller.policy.fit import why_unable
from ...controller.policy.network import Architecture, Layer, forward
from ...controller.policy.policy import Policy
from ...controller.policy.spec import PolicySpec
from ...controller.profile import Profile
from ...controller.registry import task_of
from ...controller.state import default_state, make_state
from ...controller.util.arrays import Floats, Ints, projection
from ...controller.util.files import PathLike
from ...firmware_bridge.errors import PilotfishError
from ..lab import lab_of, usual_world
from .backprop import Adam, activations, gradient
from .demonstrations import Demonstration, read_demonstration
from .request import Progress, Request, training_seed
from .rollout import roll_out

HIDDEN_UNITS = 6
STEPS, BATCH, LEARNING_RATE = 1500, 96, 0.02
REACTIONS_S = (0.0, 0.2, 0.4)
WEIGHT_DECAYS = (1e-4, 3e-3)
FINALISTS = 3
FIRMNESS = (1.0, 1.5, 2.2, 3.2)
"""A fit steers too softly, since the driver also acted on what the robot cannot sense."""
TRIAL_EPISODES = 24


def imitate(paths: Sequence[PathLike], request: Request, progress: Progress) -> Policy:
    logs = [Log(path) for path in paths]
    spec = _spec_for(logs, request)
    shown, rng = read_demonstration(logs, spec), np.random.default_rng(request.seed)
    shown_s = len(shown.states) / spec.sample_rate_hz
    state = make_state(spec.state, spec.profile)
    body = task_of(spec.profile).body
    if any(each.is_mirrored for each in state.inputs):
        shown = _with_mirror_image(shown, state.mirror_signs, body)
    reactions = sorted({round(seconds * spec.sample_rate_hz) for seconds in REACTIONS_S})
    kept = (
        (True, not i.echoes_command, not (i.echoes_command or i.follows_command))
        for i in state.inputs
    )
    masks = sorted(set(zip(*kept, strict=True)))
    reaction, mask, decay = map(
        np.array, zip(*product(reactions, masks, WEIGHT_DECAYS), strict=True)
    )
    layers = _fit(shown, reaction, mask, decay, max(1, round(STEPS * request.effort)), rng)
    progress(0.5, "trying the fits")

    finalists = np.argsort(-_trial(spec, layers, rng))[:FINALISTS]
    fit, firmness = map(np.array, zip(*product(finalists, FIRMNESS), strict=True))
    firmer = _steering_times(firmness, _picked(layers, fit), body)
    winner = int(_trial(spec, firmer, rng).argmax())
    best = fit[winner]

    wanted = shown.outputs[:, reaction[best]]
    error = np.square(forward(_picked(layers, best), shown.states) - wanted).mean(0).sum()
    training = {
        "logs": len(logs),
        "shown_s": round(shown_s, 1),
        "reaction_s": round(int(reaction[best]) / spec.sample_rate_hz, 2),
        "firmness": float(firmness[winner]),
        "explained_share": round(float(1 - error / max(wanted.var(0).sum(), 1e-9)), 3),
    }
    return Policy.from_float(spec, _picked(firmer, winner), training)


def _trial(spec: PolicySpec, layers: Sequence[Layer], rng: np.random.Generator) -> Floats:
    """Each candidate's fitness."""
    seed = training_seed(rng)
    world = usual_world(spec.profile, seed, (len(layers[0].bias), TRIAL_EPISODES))
    roll_out(world, spec, partial(forward, layers))
    fitness: Floats = world.fitness().mean(-1)
    return fitness


def _picked(layers: Sequence[Layer], which: Ints | int) -> list[Layer]:
    return [Layer(weights[which], bias[which], kind) for weights, bias, kind in layers]


def _steering_times(factors: Floats, layers: Sequence[Layer], body: Body) -> list[Layer]:
    change = np.eye(len(body.axes)) + (factors - 1)[:, None, None] * _sideways(body)
    *hidden, (weights, bias, kind) = layers
    change = change.astype(np.float32)
    return [*hidden, Layer(change @ weights, (change @ bias[..., None])[..., 0], kind)]


def _sideways(body: Body) -> Floats:
    """Keeps the part of a command that steers left or right."""
    return np.asarray(sum(map(projection, body.handed)))


def _spec_for(logs: Sequence[Log], request: Request) -> PolicySpec:
    """With only the axes that the robot, the state asked for and every log have."""
    for log in logs:
        if log.profile.task != request.profile.task or log.profile.axes == request.profile.axes:
            log.policy.spec_for(request.profile)
        elif problem := why_unable(log.profile.basic(), request.profile):
            raise PilotfishError(f"The policy in {log.path} {problem}. Give this robot's logs.")
    simplest = min(logs, key=lambda log: len(log.profile.axes))
    profile = request.profile.for_axes(simplest.profile.axes)
    if request.state and request.state not in task_of(profile).states:
        raise PilotfishError(
            f"{simplest.path} holds only {' and '.join(profile.axes)}, but the state "
            f"{request.state} steers more. Leave out --state, or that log."
        )
    return PolicySpec(profile, request.state or _usual_state(logs, profile))


def _usual_state(logs: Sequence[Log], profile: Profile) -> str:
    """A policy's own, or the task's choice for a person."""
    own = [log.policy.spec.state for log in logs if log.profile.axes == profile.axes]
    if not own or any(log.about.get("mode") in ("manual", "shadow") for log in logs):
        return lab_of(profile).state_for_people or default_state(profile)
    return own[0]


def _with_mirror_image(shown: Demonstration, signs: Floats, body: Body) -> Demonstration:
    """A current from port then teaches about one from starboard too."""
    mirror = (np.eye(len(body.axes)) - 2 * _sideways(body)).astype(np.float32)
    mirrored = shown.states * signs.astype(np.float32), shown.outputs @ mirror
    return Demonstration(*map(np.concatenate, zip(shown, mirrored, strict=True)))


def _fit(
    shown: Demonstration,
    reaction: Ints,
    mask: Floats,
    decay: Floats,
    steps: int,
    rng: np.random.Generator,
) -> list[Layer]:
    """Least squares, for all candidates at once, in units of each input's and output's spread."""
    states, outputs = shown
    in_mean, out_mean = states.mean(0), outputs[:, 0].mean(0)
    # Floors, so that what hardly varied in the logs does not get a huge weight.
    in_scale = (mask / np.maximum(states.std(0), 0.1)).astype(np.float32)
    out_scale = np.maximum(outputs[:, 0].std(0), 0.02)
    architecture = Architecture(
        (states.shape[1], HIDDEN_UNITS, outputs.shape[-1]), ("tanh", "linear")
    )
    parameters = rng.normal(0, 0.1, (len(reaction), architecture.n_parameters)).astype(np.float32)
    layers, optimiser = architecture.layers(parameters), Adam(parameters)
    for step in range(steps):
        rows = rng.integers(len(states), size=BATCH)
        values = activations(layers, (states[rows] - in_mean).T * in_scale[..., None])
        wanted = ((outputs[rows][:, reaction] - out_mean) / out_scale).transpose(1, 2, 0)
        slope = gradient(layers, values, (wanted - values[-1]) / BATCH)
        optimiser.climb(slope - decay[:, None] * parameters, LEARNING_RATE * (1 - step / steps))
    hidden, last = layers
    weights = hidden.weights * in_scale[:, None]
    return [
        Layer(weights, hidden.bias - weights @ in_mean, "tanh"),
        Layer(last.weights * out_scale[:, None], last.bias * out_scale + out_mean, "linear"),
    ]
