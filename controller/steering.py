"""From measurement to limited command, for one robot or a batch. `Pilot` and trainers share it."""

from collections.abc import Callable

import numpy as np

from .policy.spec import PolicySpec
from .registry import task_of
from .state import make_state
from .util.arrays import Bools, Floats, Shape, feature_array

Decide = Callable[[Floats], Floats]
"""A network: (*batch, inputs) to (*batch, outputs)."""


class Steering:
    def __init__(self, spec: PolicySpec, batch_shape: Shape = ()) -> None:
        self.spec = spec
        self.state = make_state(spec.state, spec.profile, batch_shape)
        self.period_s = 1 / spec.sample_rate_hz
        remember, n_axes = self.state.remember, len(spec.profile.axes)
        self._keeps_curve = task_of(spec.profile).body.keeps_curve
        self.command: Floats = remember("command", feature_array(batch_shape, n_axes))
        """The last command. Changed in place: copy it to keep it."""
        self._setpoint: Floats = remember("wish", feature_array(batch_shape, n_axes))
        self._phase = remember("phase", np.zeros((), np.int64))
        self._actions = np.array(spec.actions, np.float32)
        self._max_command = np.array(spec.profile.limits.max_command, np.float32)
        self._min_command = -self._max_command
        self._nonzero_limit = np.maximum(self._max_command, 1e-6)
        self._slew_per_s = np.array(spec.profile.limits.slew_per_s, np.float32)
        self.set_trim(spec.trim)

    def set_trim(self, trim: Floats | tuple[float, ...]) -> None:
        """For all robots, or (*batch, axes)."""
        factors = np.asarray(trim, np.float32)
        self._trim: Floats | None = factors if (factors != 1).any() else None

    def step(self, measurement: Floats, decide: Decide, elapsed_s: float | None = None) -> Floats:
        features = self.observe(measurement)
        return self.drive(decide(features) if self.action_due else None, elapsed_s)

    def observe(self, measurement: Floats) -> Floats:
        untrimmed = self.command if self._trim is None else self.command / self._trim
        return self.state.update(measurement, untrimmed)

    @property
    def action_due(self) -> bool:
        return int(self._phase) == 0

    def drive(self, outputs: Floats | None, elapsed_s: float | None = None) -> Floats:
        """Turn the network's outputs into the command. None holds the previous action."""
        if self.spec.samples_per_action > 1:
            self._phase[...] = (self._phase + 1) % self.spec.samples_per_action
        if outputs is not None:
            self._setpoint[...] = (
                self._actions[outputs.argmax(-1)] if self.spec.actions else outputs
            )
        setpoint = self._setpoint.copy(order="K")
        np.minimum(np.maximum(setpoint, -1, out=setpoint), 1, out=setpoint)
        setpoint = self.state.guide(setpoint)
        if self._trim is not None:
            setpoint = setpoint * self._trim
            if self._keeps_curve:
                setpoint /= np.maximum(
                    (np.abs(setpoint) / self._nonzero_limit).max(-1, keepdims=True), 1
                )
        return self.limit(setpoint, elapsed_s)

    def limit(self, setpoint: Floats, elapsed_s: float | None = None) -> Floats:
        """Move the command as near to `setpoint` as the thrust and slew limits allow."""
        command = self.command
        max_change = self._slew_per_s * (self.period_s if elapsed_s is None else elapsed_s)
        lowest = command - max_change
        command += max_change
        np.maximum(np.minimum(command, setpoint, out=command), lowest, out=command)
        np.minimum(command, self._max_command, out=command)
        return np.maximum(command, self._min_command, out=command)

    def reset(self, which: Bools | None = None) -> None:
        self.state.reset(which)
