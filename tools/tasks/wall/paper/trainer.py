"""The wall paper's training: an actor and a critic with 20 hidden units, acting once a second.

    error = reward + gamma V(next state) - V(state)
    V(state) <- V(state) + alpha error

The paper states this for a table. A network obeys it by a gradient step that is sized to move
V(state) by just that much. The paper leaves the actor's rule open: here its output moves, in the
same manner, by the exploration noise times the error. That is the gradient of a Gaussian policy.

Independent runs lie on the first axis, and samples on the last.
"""

from collections.abc import Sequence
from functools import partial

import numpy as np

from .....controller.policy.network import Architecture, Layer, flatten, forward
from .....controller.policy.policy import Policy
from .....controller.policy.spec import PolicySpec
from .....controller.profile import Profile
from .....controller.steering import Steering
from .....controller.tasks.wall.states import PAPER
from .....controller.util.arrays import Floats
from .....firmware_bridge.errors import PilotfishError
from ....training.backprop import activations, gradient
from ....training.request import FIRST_TRAINING_SEED, Progress, Request, no_progress, training_seed
from ....training.rollout import roll_out
from ..world.world import SCENARIOS, WallWorld

CRITIC_RATE = 0.7
ACTOR_RATE = 0.007
DISCOUNT = 0.9
STEPS = 100_000
EPISODE_STEPS = 200
ROBOTS = 100
"""This many of a run's episodes are played at once."""
HIDDEN_UNITS = 20
INITIAL_WEIGHT = 0.3
NOISE = (0.4, 0.05)
"""The standard deviation of the commands' noise, at the start and at the end."""
RADII_PER_S = 0.6
"""The paper gives no speed. At the e-puck's full speed, one blind second would be 13 cm."""
RUNS_PER_POLICY = 4
TRIAL_EPISODES = 64


class Approximator:
    """A network whose outputs can be told how far to move. Parameters change in place."""

    def __init__(self, architecture: Architecture, parameters: Floats) -> None:
        self.architecture, self.parameters = architecture, parameters
        self.layers: Sequence[Layer] = architecture.layers(parameters)

    def __call__(self, states: Floats) -> Floats:
        return activations(self.layers, states)[-1]

    def shift(self, states: Floats, change: Floats) -> None:
        """Move the outputs at each state by `change`, to first order. Samples add up."""
        values = activations(self.layers, states)
        self.parameters += gradient(self.layers, values, change / self._reach(values))

    def _reach(self, values: Sequence[Floats]) -> Floats:
        """The squared length of each output's gradient at each sample, for one tanh layer.

        An output's own squashing is left out, so that a saturated one is not flung about.
        """
        inputs, hidden, _ = values
        through = np.square(self.layers[1].weights) @ np.square(1 - np.square(hidden))
        direct = 1 + np.square(hidden).sum(-2, keepdims=True)
        reach: Floats = direct + through * (1 + np.square(inputs).sum(-2, keepdims=True))
        return reach


class ActorCritic:
    def __init__(self, actor: Approximator, critic: Approximator) -> None:
        self.actor, self.critic = actor, critic

    def learn(self, states: Floats, noise: Floats, rewards: Floats, next_states: Floats) -> Floats:
        """`noise` is the command less the actor's output. Returns the TD errors."""
        error = rewards[..., None, :] + DISCOUNT * self.critic(next_states) - self.critic(states)
        # Steps as long as the critic's would overshoot if they added up, so they are averaged.
        self.critic.shift(states, CRITIC_RATE * error / states.shape[-1])
        self.actor.shift(states, ACTOR_RATE * noise * error)
        return error[..., 0, :]


def paper_spec(profile: Profile, state: str = PAPER) -> PolicySpec:
    speed = min(profile.control.cruise_m_per_s, RADII_PER_S * profile.wheels.body_radius_m)
    profile = profile.replace(control={"cruise_m_per_s": speed})
    return PolicySpec(profile, state, samples_per_action=round(profile.control.rate_hz))


def new_learner(spec: PolicySpec, runs: int, rng: np.random.Generator) -> ActorCritic:
    n_inputs = len(spec.input_names)

    def network(n_outputs: int, activation: str) -> Approximator:
        architecture = Architecture((n_inputs, HIDDEN_UNITS, n_outputs), ("tanh", activation))
        weights = rng.uniform(-INITIAL_WEIGHT, INITIAL_WEIGHT, (runs, architecture.n_parameters))
        return Approximator(architecture, weights.astype(np.float32))

    return ActorCritic(network(2, "tanh"), network(1, "linear"))


def practise(
    spec: PolicySpec,
    learner: ActorCritic,
    steps: int,
    rng: np.random.Generator,
    progress: Progress = no_progress,
) -> Floats:
    """Returns each step's mean reward over the robots: (steps / ROBOTS, runs)."""
    shape, updates = (len(learner.actor.parameters), ROBOTS), max(1, steps // ROBOTS)
    rewards = []
    for update in range(updates):
        if update % EPISODE_STEPS == 0:
            world, steering = _world(spec, rng, shape), Steering(spec, shape)
            states = steering.observe(world.measure()).swapaxes(-1, -2)
        means = learner.actor(states)
        spread = np.interp(update, (0, updates), NOISE)
        commands = (means + rng.normal(0, spread, means.shape)).clip(-1, 1).astype(np.float32)
        for _ in range(spec.samples_per_action):
            world.step(steering.drive(commands.swapaxes(-1, -2)))
            features = steering.observe(world.measure())
        reward, next_states = world.reward(), features.swapaxes(-1, -2)
        learner.learn(states, commands - means, reward, next_states)
        states = next_states
        rewards.append(reward.mean(-1))
        if not progress((update + 1) / updates, f"reward {np.mean(rewards[-50:]):.2f}"):
            break
    return np.array(rewards)


def best_policy(spec: PolicySpec, actor: Approximator, rng: np.random.Generator) -> Policy:
    """The run that earns most in the first part of fresh episodes, without exploration noise."""
    world = _world(spec, rng, (len(actor.parameters), TRIAL_EPISODES))
    world.n_steps //= 3
    roll_out(world, spec, partial(forward, actor.layers))
    layers = actor.architecture.layers(
        actor.parameters[world.measures()["return"].mean(-1).argmax()]
    )
    return Policy.from_float(spec, layers, {"runs": len(actor.parameters)})


def train_actor_critic(request: Request, progress: Progress) -> Policy:
    rng, start = np.random.default_rng(request.seed), request.start
    spec = paper_spec(request.profile, request.state or (start.spec.state if start else PAPER))
    learner = new_learner(spec, RUNS_PER_POLICY, rng)
    if start is not None:
        same_network = Architecture.of(start.float_layers) == learner.actor.architecture
        if not same_network or start.spec.state != spec.state:
            raise PilotfishError(
                f"{start.source} has another network or state than this method's, so it cannot "
                "carry on from it. Leave out --from, or use the default method."
            )
        learner.actor.parameters[:] = flatten(start.float_layers)
    practise(spec, learner, round(STEPS * request.effort), rng, progress)
    return best_policy(spec, learner.actor, rng)


def _world(spec: PolicySpec, rng: np.random.Generator, shape: tuple[int, int]) -> WallWorld:
    seed = training_seed(rng)
    return WallWorld(spec.profile, SCENARIOS["paper"], seed, shape, "none", FIRST_TRAINING_SEED)
