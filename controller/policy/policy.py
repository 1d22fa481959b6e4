"""A trained policy: its spec, its integer network, and the float weights it came from."""

import os
from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from ...firmware_bridge.errors import PilotfishError
from ..profile import Profile
from ..registry import task_of
from ..state import default_state
from ..util.arrays import Floats, Int16s
from ..util.files import PathLike, read_limited, write_atomically
from . import fit
from .file import MAX_POLICY_BYTES, Contents, decode, encode
from .fixed_point import IntLayer, IntNetwork, integer_forward, quantise, to_fixed
from .network import Layer
from .spec import NO_TRIM, PolicySpec

MAX_COMMAND_OUTPUT = 7.99
"""Commands are cut off at 1, so range beyond this would only cost resolution."""


class Policy(IntNetwork):
    """Made only from a file's bytes, so every policy in use has passed the file's checks."""

    def __init__(self, data: bytes, source: str = "the policy") -> None:
        """`source` names where the bytes came from, in errors."""
        contents = decode(data, source)
        super().__init__(contents.layers)
        self.data = data
        self.source = source
        self.spec: PolicySpec = contents.spec
        self.layers: Sequence[IntLayer] = contents.layers
        self.float_layers: Sequence[Layer] = contents.float_layers
        self.training: dict[str, Any] = contents.training
        self.known_inputs, self.known_outputs = contents.known_inputs, contents.known_outputs
        self._output_step = np.float32(2.0 ** -self.layers[-1].output_bits)

    @classmethod
    def load(cls, path: PathLike) -> Self:
        return cls(read_limited(path, MAX_POLICY_BYTES, "policy file"), os.fspath(path))

    @classmethod
    def from_float(
        cls,
        spec: PolicySpec,
        layers: Sequence[Layer],
        training: dict[str, Any],
        sample_states: Floats | None = None,
    ) -> Self:
        """Quantise a trained network. `training` is plain data on how it was made."""
        int_layers = quantise(layers, sample_states, np.inf if spec.actions else MAX_COMMAND_OUTPUT)
        inputs = _known_inputs(int_layers[0])
        outputs = integer_forward(int_layers, inputs)
        return cls(encode(Contents(spec, int_layers, layers, training, inputs, outputs)))

    @classmethod
    def idle(cls, profile: Profile) -> Self:
        """One whose network gives zeros, for runs in which something else drives."""
        spec = PolicySpec(profile, default_state(profile))
        weights = np.zeros((spec.n_outputs, len(spec.input_names)))
        layer = Layer(weights, np.zeros(spec.n_outputs), "linear")
        return cls.from_float(spec, [layer], {"method": "idle"})

    def with_training(self, training: dict[str, Any]) -> Self:
        """The same network with another record of how it was made."""
        return type(self)(encode(decode(self.data, self.source)._replace(training=training)))

    def save(self, path: PathLike) -> None:
        write_atomically(path, self.data)

    @property
    def sha256(self) -> str:
        import hashlib

        return hashlib.sha256(self.data).hexdigest()

    @property
    def task(self) -> str:
        return self.spec.profile.task

    @property
    def input_names(self) -> tuple[str, ...]:
        return self.spec.input_names

    def outputs(self, state: Int16s) -> Floats:
        """The integer network's outputs, scaled so that 1 is a full command."""
        return self.forward(state) * self._output_step

    def decide(self, features: Floats) -> Floats:
        return self.outputs(to_fixed(features))

    @property
    def why_failed(self) -> str | None:
        """Why its recorded score shows that it cannot do its task. None if it can, or has none."""
        score = self.training.get("score") or self.training.get("score_before_learning")
        try:
            return (
                task_of(self.spec.profile).why_failed(self.spec.profile, score) if score else None
            )
        except (LookupError, TypeError, ValueError):
            return "its record of its score is damaged"

    def require_able(self, how_to_insist: str = "add --insist") -> None:
        if why_failed := self.why_failed:
            raise PilotfishError(
                f"{self.source} failed its task in simulation: {why_failed}. Train a better one. "
                f"To use it all the same, with the robot secured, {how_to_insist}."
            )

    def require_fit(self, robot: Profile | None) -> None:
        """Refuses a robot with a setting that this policy cannot honour."""
        self.spec_for(robot)
        if robot and (problem := fit.why_unfit(self.spec.profile, self.training, robot)):
            raise PilotfishError(f"{self.source} {problem}.")

    def spec_for(self, robot: Profile | None) -> PolicySpec:
        """This policy on `robot`. Refuses only a robot that it cannot drive at all."""
        if robot is None:
            return self.spec
        trained = self.spec.profile
        if problem := fit.why_unable(trained, robot):
            raise PilotfishError(
                f"{self.source} {problem}. Train a policy with this robot's profile."
            )
        # A trim makes up for a wrong profile, so a profile that has changed since voids it.
        body = task_of(robot).body.model_section
        return self.spec._replace(
            profile=fit.merged(trained, self.training, robot),
            trim=self.spec.trim if getattr(robot, body) == getattr(trained, body) else NO_TRIM,
        )


def _known_inputs(first: IntLayer) -> Int16s:
    """Zero, the inputs that push the first sum furthest, and a spread of ordinary ones."""
    extreme = np.where(first.weights[0] < 0, -32768, 32767)
    spread = np.random.default_rng(0).normal(size=(5, len(extreme)))
    spread *= np.array([[100], [400], [1000], [2000], [4000]])
    return np.vstack([0 * extreme, extreme, -1 - extreme, spread]).astype(np.int16)
