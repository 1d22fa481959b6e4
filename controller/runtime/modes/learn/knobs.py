"""The few ways in which a policy is changed on board. Each is a knob that an engineer would try."""

from typing import Any, NamedTuple

import numpy as np

from ....policy.network import Architecture, Layer, flatten
from ....policy.policy import Policy
from ....policy.spec import TRIM_RANGE
from ....util.arrays import Floats


class Knob(NamedTuple):
    kind: str
    """A trim scales a command on its way to the motors. In the network's last layer, a bias adds
    to that command and a gain scales it."""
    axis: tuple[float, float]
    """How much of each of the two commands."""
    step: float
    """Of one probe. Trims count in natural logarithms."""
    lowest: float
    highest: float
    """How many steps learning may go: a trim from 1, the others from the starting weights."""


KNOBS = {
    "cable": {
        # Never below 1: a following current or a low altitude would pass for too much thrust.
        "surge_trim": Knob("trim", (1, 0), 0.15, 0, 7),
        "yaw_bias": Knob("bias", (0, 1), 0.03, -8, 8),
        "yaw_gain": Knob("gain", (0, 1), 0.15, -3, 6),
    },
    "wall": {
        "wheel_balance": Knob("trim", (1, -1), 0.04, -7, 7),
        "turn_gain": Knob("gain", (1, -1), 0.05, -4, 4),
    },
}


class Knobs:
    """Turns points, (..., knobs) in probe steps, into changed copies of one policy."""

    def __init__(self, start: Policy) -> None:
        self.start = start
        self._architecture = Architecture.of(start.float_layers)
        self._weights = flatten(start.float_layers)
        self._log_trim = np.log(start.spec.trim)
        # The outputs of a network with a table of actions are no commands.
        self.by_name = {
            name: knob
            for name, knob in KNOBS[start.task].items()
            if knob.kind == "trim" or not start.spec.actions
        }
        knobs = self.by_name.values()
        self._changes = np.array([knob.step * self._change(knob) for knob in knobs])
        trims = self._changes[:, -2:]
        taken = trims @ self._log_trim / np.maximum(np.square(trims).sum(-1), 1e-9)
        self.lowest = np.minimum([knob.lowest for knob in knobs] - taken, 0)
        self.highest = np.maximum([knob.highest for knob in knobs] - taken, 0)

    def layers(self, points: Floats) -> list[Layer]:
        weights = self._weights + points @ self._changes[:, :-2]
        return self._architecture.layers(weights.astype(np.float32))

    def trims(self, points: Floats) -> Floats:
        logs = self._log_trim + points @ self._changes[:, -2:]
        if self.start.task == "wall":  # A wheel grows weaker, never stronger.
            logs -= logs.min(-1, keepdims=True)
        trims: Floats = np.exp(logs).clip(*TRIM_RANGE).astype(np.float32)
        return trims

    def policy(self, point: Floats, training: dict[str, Any]) -> Policy:
        first, second = self.trims(point).tolist()
        spec = self.start.spec._replace(trim=(first, second))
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
        """Of the flat weights, followed by the logarithms of the two trims."""
        change, axis = np.zeros(len(self._weights) + 2), np.array(knob.axis)
        last, given = self._architecture.layers(change[:-2])[-1], self.start.float_layers[-1]
        if knob.kind == "trim":
            change[-2:] = axis
        elif knob.kind == "bias":
            last.bias[:] = axis
        else:
            along = np.outer(axis, axis) / (axis @ axis)
            last.weights[:], last.bias[:] = along @ given.weights, along @ given.bias
        return change
