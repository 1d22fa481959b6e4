"""The few ways in which a policy is changed on board. Each is a knob that an engineer would try."""

from typing import Any

import numpy as np

from ....policy.network import Architecture, Layer, flatten
from ....policy.policy import Policy
from ....policy.spec import TRIM_RANGE
from ....registry import task_of
from ....util.arrays import Floats, projection
from .score import Knob


class Knobs:
    """Turns points, (..., knobs) in probe steps, into changed copies of one policy."""

    def __init__(self, start: Policy) -> None:
        self.start = start
        self._architecture = Architecture.of(start.float_layers)
        self._weights = flatten(start.float_layers)
        self._n_weights = len(self._weights)
        self._score = task_of(start.spec.profile).learning_score()
        # The outputs of a network with a table of actions are no commands.
        self.by_name = dict(self._score.knobs)
        if start.spec.actions:
            self.by_name = {name: k for name, k in self.by_name.items() if k.kind == "trim"}
            self.by_name |= self._score.table_knobs
        knobs = self.by_name.values()
        # A trim that no knob turns is not handed on: an earlier release learnt one of speed.
        is_trimmed = np.any([knob.axis for knob in knobs if knob.kind == "trim"], axis=0)
        self._log_trim = np.log(start.spec.trims) * is_trimmed
        self._changes = np.array([knob.step * self._change(knob) for knob in knobs])
        trims = self._changes[:, self._n_weights :]
        taken = trims @ self._log_trim / np.maximum(np.square(trims).sum(-1), 1e-9)
        self.lowest = np.minimum([knob.lowest for knob in knobs] - taken, 0)
        self.highest = np.maximum([knob.highest for knob in knobs] - taken, 0)

    def layers(self, points: Floats) -> list[Layer]:
        weights = self._weights + points @ self._changes[:, : self._n_weights]
        return self._architecture.layers(weights.astype(np.float32))

    def trims(self, points: Floats) -> Floats:
        logs = self._log_trim + points @ self._changes[:, self._n_weights :]
        if self._score.trims_only_raise:
            logs -= logs.min(-1, keepdims=True)
        trims: Floats = np.exp(logs).clip(*TRIM_RANGE).astype(np.float32)
        return trims

    def policy(self, point: Floats, training: dict[str, Any]) -> Policy:
        spec = self.start.spec._replace(trim=tuple(self.trims(point).tolist()))
        return Policy.from_float(spec, self.layers(point), training)

    def describe(self, point: Floats) -> dict[str, float]:
        """How far each knob has been turned: an addend for a bias, and else a factor."""
        turned = {}
        for (name, knob), steps in zip(self.by_name.items(), point.tolist(), strict=True):
            change = steps * knob.step
            as_trim = float(np.exp(change * np.abs(knob.axis).sum()))
            turned[name] = round({"bias": change, "gain": 1 + change}.get(knob.kind, as_trim), 3)
        return turned

    def _change(self, knob: Knob) -> Floats:
        """Of the flat weights, followed by the logarithms of the trims."""
        change, axis = np.zeros(self._n_weights + len(self._log_trim)), np.array(knob.axis)
        last, given = (
            self._architecture.layers(change[: self._n_weights])[-1],
            self.start.float_layers[-1],
        )
        if knob.kind == "trim":
            change[self._n_weights :] = axis
        elif knob.kind == "bias":
            last.bias[:] = axis
        else:
            along = projection(knob.axis)
            last.weights[:], last.bias[:] = along @ given.weights, along @ given.bias
        return change
