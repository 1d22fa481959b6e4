"""What candidate vehicles would have measured in the recorded trials."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...controller.bodies.underwater.dynamics import Dynamics, Hull
from ...controller.bodies.underwater.hover_dynamics import COMMAND_OF, HoverDynamics, HoverHull
from ...controller.profile import Profile
from ...controller.util.arrays import Floats, Ints
from .sea_trial import SeaTrial

STEP_S = 0.05
WINDOW_S = 10.0
RUN_UP_S = 14.0
"""Simulated before each window, so that its starting guess is forgotten."""
MAX_LEAD_S = 0.3
"""Speeds can seem to come before their commands, where the two were timed apart."""
SETTLING_S = 2.5
"""A trial's first speeds depend on commands from before it began, and are not used."""


class Samples(NamedTuple):
    """Every measured speed of every trial, in order of trial, axis and time."""

    t_s: Floats
    """With the trials laid end to end."""
    trial: Ints
    axis: Ints
    """0 for u, 1 for r, 2 for v."""
    value: Floats
    heading: Floats


class Predictor:
    """Simulates all windows of all trials side by side, which is faster than one after another."""

    def __init__(self, trials: Sequence[SeaTrial]) -> None:
        self._n_steps = round((RUN_UP_S + WINDOW_S + MAX_LEAD_S) / STEP_S)
        axes = range(trials[0].speeds.shape[1])
        commands, starts, samples, windows, offsets_s = [], [], [], [], []
        elapsed_s, n_windows = 0.0, 0
        for number, trial in enumerate(trials):
            trial = trial._replace(
                command_t_s=trial.command_t_s - trial.command_t_s[0],
                speed_t_s=trial.speed_t_s - trial.command_t_s[0],
            )
            duration_s = float(trial.command_t_s[-1])
            starts_s = np.arange(max(1, math.ceil((duration_s - RUN_UP_S) / WINDOW_S))) * WINDOW_S
            commands.append(_mean_commands(trial, starts_s, self._n_steps))
            starts.append(np.array([_speed_at(trial, axis, starts_s) for axis in axes]))
            for axis in axes:
                used = np.isfinite(trial.speeds[:, axis]) & (trial.speed_t_s >= SETTLING_S)
                t_s = trial.speed_t_s[used]
                labels = np.full(len(t_s), number), np.full(len(t_s), axis)
                values = trial.speeds[used, axis]
                samples.append((t_s + elapsed_s, *labels, values, _heading_at(trial, t_s)))
                window = ((t_s - RUN_UP_S) // WINDOW_S).clip(0, len(starts_s) - 1).astype(int)
                windows.append(window + n_windows)
                offsets_s.append(t_s - starts_s[window])
            elapsed_s, n_windows = elapsed_s + duration_s, n_windows + len(starts_s)
        self.samples = Samples(*map(np.concatenate, zip(*samples, strict=True)))
        self._commands = np.concatenate(commands, axis=-1)[:, :, None]
        self._starts = np.concatenate(starts, axis=-1)[:, None]
        self._window, self._offset_s = np.concatenate(windows), np.concatenate(offsets_s)

    def histories(self, candidates: Sequence[Profile]) -> Floats:
        """The speeds through the water: (steps, axes, candidates, windows)."""
        *arrays, lags_s = zip(*map(Dynamics.of, candidates), strict=True)
        stacked = [np.stack(values, -1)[..., None] for values in arrays]
        level, n_commands = Dynamics._make([*stacked, lags_s[0]]), self._commands.shape[1]
        hull = Hull(level)
        if n_commands > 2:
            hull = HoverHull(HoverDynamics.of(candidates[0])._replace(level=level))
        batch_shape = len(candidates), self._starts.shape[-1]
        velocity = np.zeros((max(n_commands, 3), *batch_shape))
        thrust, rows = np.zeros((n_commands, *batch_shape)), list(COMMAND_OF[: len(self._starts)])
        velocity[rows], thrust[:] = self._starts, self._commands[0]
        histories = np.empty((self._n_steps + 1, len(rows), *batch_shape))
        histories[0] = velocity[rows]
        for step, command in enumerate(self._commands, 1):
            hull.advance(velocity, thrust, command, STEP_S)
            histories[step] = velocity[rows]
        return histories

    def sampled(self, history: Floats, delay_s: float) -> Floats:
        """One candidate's history, (steps, axes, windows), as a late sensor would see it."""
        steps = ((self._offset_s - delay_s) / STEP_S).clip(0, self._n_steps - 1e-9)
        step = steps.astype(int)
        before, after = (history[step + ahead, self.samples.axis, self._window] for ahead in (0, 1))
        seen: Floats = before + (after - before) * (steps - step)
        return seen


def _mean_commands(trial: SeaTrial, starts_s: Floats, n_steps: int) -> Floats:
    """(steps, axes, windows). Averaging keeps each change at its time, between steps too."""
    edges_s = np.arange(n_steps + 1)[:, None] * STEP_S + starts_s
    t_s = np.append(trial.command_t_s, max(edges_s.max(), trial.command_t_s[-1]) + STEP_S)
    impulses = np.cumsum(trial.commands * np.diff(t_s)[:, None], axis=0)
    at_edges = [np.interp(edges_s, t_s, np.append(0, impulse)) for impulse in impulses.T]
    means: Floats = np.diff(np.stack(at_edges, 1), axis=0) / STEP_S
    return means


def _speed_at(trial: SeaTrial, axis: int, t_s: Floats) -> Floats:
    known = np.isfinite(trial.speeds[:, axis])
    if not known.any():
        return np.zeros(len(t_s))
    speeds: Floats = np.interp(t_s, trial.speed_t_s[known], trial.speeds[known, axis])
    return speeds


def _heading_at(trial: SeaTrial, t_s: Floats) -> Floats:
    grid_s = np.arange(0, trial.command_t_s[-1] + STEP_S, STEP_S)
    heading: Floats = np.interp(t_s, grid_s, np.cumsum(_speed_at(trial, 1, grid_s)) * STEP_S)
    return heading
