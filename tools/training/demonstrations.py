"""What a driver saw and did, read from logs."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...controller.flightlog.columns import Columns
from ...controller.flightlog.reader import Log
from ...controller.policy.fit import values_of
from ...controller.policy.spec import PolicySpec
from ...controller.profile.schema import Decider
from ...controller.registry import task_of
from ...controller.state import Status, make_state
from ...controller.util.arrays import Bools, Floats
from ...firmware_bridge.errors import PilotfishError

MAX_TICKS = 500_000
"""Of all logs together: 7 hours at 20 Hz."""
MIN_FOLLOWING_S = 20.0
MAX_REACTION_S = 0.8
PAUSE_S = 1.5
"""A driver who gives no command for this long is resting, not steering."""
MOVING_COMMAND = 0.02


class Demonstration(NamedTuple):
    """One row for each tick on which the driver was following."""

    states: Floats
    outputs: Floats
    """(ticks, reactions, axes): what a network would have to give, 0, 1, 2... ticks later."""


def read_demonstration(logs: Sequence[Log], spec: PolicySpec) -> Demonstration:
    """The states are computed afresh, so the logs may come from any policy and calibration."""
    parts, n_ticks = [], 0
    for log in logs:
        _check_suits(log, spec)
        log.read_through()
        if (n_ticks := n_ticks + log.n_ticks) > MAX_TICKS:
            raise PilotfishError(
                f"The logs hold over {MAX_TICKS:,} ticks, the most that --imitate takes. A few "
                "minutes of good driving are enough: give fewer or shorter logs."
            )
    for log in logs:
        parts.append(_following(log.columns(), spec))
        if not len(parts[-1].states):
            raise PilotfishError(
                f"In {log.path} nobody follows the {spec.profile.task}, as far as the state "
                f"{spec.state} can tell. Leave it out. Note that --shadow sees a person's "
                "commands only through ArduSub: on other robots, record with --manual."
            )
    whole = Demonstration(*map(np.concatenate, zip(*parts, strict=True)))
    if (following_s := len(whole.states) / spec.sample_rate_hz) < MIN_FOLLOWING_S:
        raise PilotfishError(
            f"The logs show {following_s:.0f} s of following the {spec.profile.task}, and at "
            f"least {MIN_FOLLOWING_S:.0f} s are needed. Record a few minutes, turning both ways."
        )
    return whole


def _check_suits(log: Log, spec: PolicySpec) -> None:
    if log.about.get("mode") == "identify":
        raise PilotfishError(
            f"{log.path} holds the manoeuvre of `run --identify`, which follows nothing. Give it "
            "to `pilotfish calibrate dynamics`."
        )
    if log.rate_hz != spec.sample_rate_hz:
        raise PilotfishError(
            f"{log.path} was recorded at {log.rate_hz:g} Hz, but this policy is to run at "
            f"{spec.sample_rate_hz:g} Hz. Give logs of one rate, and add --rate {log.rate_hz:g}."
        )
    wanted = values_of(spec.profile, Decider.LATEST)
    for name, logged in values_of(log.profile, Decider.LATEST).items():
        if logged != wanted[name]:
            raise PilotfishError(
                f"{log.path} was recorded with {name} = {logged}, but this policy is for "
                f"{wanted[name]}. Add --{name.rpartition('.')[2]} {logged}."
            )


def _following(ticks: Columns, spec: PolicySpec) -> Demonstration:
    state = make_state(spec.state, spec.profile)
    states = np.zeros((len(ticks.t_s), len(state.input_names)), np.float32)
    tracking = np.zeros(len(states), bool)
    # A log with more axes than the policy holds the policy's commands and fields first.
    sent = ticks.sent[:, : len(spec.profile.axes)].astype(np.float32)
    n_fields = len(task_of(spec.profile).measurement_names(spec.profile))
    restarted = ticks.restarted | (np.diff(ticks.number, prepend=-2) > 1)
    last_sent = np.vstack([np.zeros_like(sent, shape=(1, sent.shape[1])), sent])
    for index, measured in enumerate(ticks.measured):
        # A person carries on where a policy would have given up.
        if restarted[index] or state.status == Status.LOST:
            state.reset()
        if measured:
            states[index] = state.update(ticks.measurement[index, :n_fields], last_sent[index])
            tracking[index] = state.status == Status.TRACKING

    outputs = state.unguide(sent)
    span = round(MAX_REACTION_S * spec.sample_rate_hz) + 1
    resting = _in_stretch(np.abs(sent).max(-1) < MOVING_COMMAND, PAUSE_S * spec.sample_rate_hz)
    driven = (ticks.phase == "driving") & ~resting & ~restarted & np.isfinite(sent).all(-1)
    driven &= ticks.is_at_task
    later = np.flatnonzero(tracking[: max(0, len(states) - span)])[:, None] + np.arange(span)
    later = later[driven[later].all(-1)]
    return Demonstration(states[later[:, 0]], outputs[later].astype(np.float32))


def _in_stretch(marks: Bools, least_length: float) -> Bools:
    """Those marks that lie in an unbroken stretch of at least this length."""
    stretch = np.cumsum(~marks)
    long_enough: Bools = np.bincount(stretch, marks)[stretch] >= least_length
    return marks & long_enough
