"""Runs a log through the pilot again: to confirm it, or to ask what another policy would do."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from ...firmware_bridge.errors import PilotfishError
from ..interfaces import Command
from ..pilot import Pilot
from ..policy.fit import values_of, with_values
from ..policy.policy import Policy
from ..profile.schema import Decider
from ..runtime.tick import Tick
from ..util.arrays import Int16s
from .learnt import unpack_learnt
from .reader import Log, Memory

STATE_TOLERANCE = 1
"""numpy's float functions differ between CPUs, by enough to round an int16 the other way."""
MAX_STRETCHES = 10
STRETCH_S = 2.0


class Difference(NamedTuple):
    tick: int
    t_s: float
    kind: str
    """state or command."""
    names: tuple[str, ...]
    logged: tuple[float, ...]
    replayed: tuple[float, ...]

    @property
    def size(self) -> float:
        return max(abs(a - b) for a, b in zip(self.logged, self.replayed, strict=True))


@dataclass
class Stretch:
    """Commands that differ within a short time, of which only the widest is shown."""

    from_s: float
    to_s: float
    ticks: int
    widest: Difference


@dataclass
class Comparison:
    ticks: int = 0
    """All in the log. Those without a measurement have nothing to compare."""
    compared: int = 0
    skipped: int = 0
    """After a gap, until the next saved memory."""
    mismatches: int = 0
    first: Difference | None = None
    mean_difference: list[float] = field(default_factory=list)
    """Of each command, over the ticks compared."""
    stretches: list[Stretch] = field(default_factory=list)
    """Those with the widest differences, in order of time."""


def replay(
    log: Log, other: Policy | None = None, on_progress: Callable[[], None] | None = None
) -> Comparison:
    """`other` sees the same measurements and the same sent commands as the logged policy did."""
    outcome, totals = Comparison(), [0.0] * len(log.profile.axes)
    pilot = _pilot_for(log, other)
    for number, tick in _resumable_ticks(log, pilot, other is None, outcome, on_progress):
        if tick.restarted:
            pilot.reset()
        if tick.measurement is not None:
            outcome.compared += 1
            difference = _compare(pilot, number, tick, other is None)
            if difference is not None:
                _count(outcome, difference, totals)
        pilot.note_sent(tick.sent)
    outcome.ticks = log.n_ticks
    outcome.mean_difference = [total / max(outcome.compared, 1) for total in totals]
    outcome.stretches = _widest(outcome.stretches, MAX_STRETCHES)
    return outcome


def _pilot_for(log: Log, other: Policy | None) -> Pilot:
    """The log's profile is the one that was in force, whatever today's rules would make of it."""
    policy = other or log.policy
    spec = policy.spec_for(log.profile)
    profile = log.profile
    if other:
        profile = with_values(spec.profile, values_of(log.profile, Decider.LATEST))
    pilot = Pilot(policy, spec=spec._replace(profile=profile))
    if other is not None and pilot.rate_hz != log.rate_hz:
        raise PilotfishError(
            f"{other.source} runs at {pilot.rate_hz:g} Hz, but {log.path} was recorded at "
            f"{log.rate_hz:g} Hz. Train a policy for the log's rate."
        )
    return pilot


def _resumable_ticks(
    log: Log,
    pilot: Pilot,
    is_own: bool,
    outcome: Comparison,
    on_progress: Callable[[], None] | None,
) -> Iterator[tuple[int, Tick]]:
    """The ticks for which the pilot's memory is known, with that memory and policy in place."""
    logged, ours = log.policy.spec, pilot.policy.spec
    shares_memory = (ours.state, ours.samples_per_action) == (
        logged.state,
        logged.samples_per_action,
    )
    next_tick, in_force = 0, None

    def put_in_force(packed: bytes | None) -> None:
        nonlocal in_force
        if is_own and packed != in_force:
            in_force, source = packed, f"a learnt policy in {log.path}"
            pilot.policy = unpack_learnt(packed, log.policy, source) if packed else log.policy

    for event in log.events():
        if isinstance(event, Memory):
            if on_progress is not None:
                on_progress()
            # Restored each time, so that last-bit differences between CPUs cannot add up.
            if is_own or (shares_memory and (event.before_tick != next_tick or not next_tick)):
                pilot.restore_memory(event.arrays)
            put_in_force(event.policy)
            next_tick = event.before_tick
            continue
        number, tick = event
        if number != next_tick:
            outcome.skipped += 1
            continue
        next_tick += 1
        yield number, tick
        if tick.notes and "policy" in tick.notes:
            put_in_force(tick.notes["policy"])


def _compare(pilot: Pilot, number: int, tick: Tick, is_own: bool) -> Difference | None:
    assert tick.measurement is not None
    state = pilot.observe(tick.measurement)
    difference = None
    if tick.state is not None and _agree(state, tick.state):
        state = tick.state
    elif tick.state is not None and is_own:
        off = np.flatnonzero(np.abs(state.astype(np.int32) - tick.state) > STATE_TOLERANCE)
        names = tuple(pilot.steering.state.input_names[index] for index in off)
        logged, replayed = tuple(tick.state[off].tolist()), tuple(state[off].tolist())
        difference = Difference(number, tick.t_s, "state", names, logged, replayed)
        state = tick.state
    command: Command = pilot.command_from_state(state, tick.t_s)
    if difference is None and command != tick.asked:
        names = pilot.profile.axes
        return Difference(number, tick.t_s, "command", names, tick.asked, command)
    return difference


def _agree(state: Int16s, logged: Int16s) -> bool:
    return state.tobytes() == logged.tobytes() or (
        state.shape == logged.shape
        and int(np.abs(state.astype(np.int32) - logged).max()) <= STATE_TOLERANCE
    )


def _count(outcome: Comparison, difference: Difference, totals: list[float]) -> None:
    outcome.mismatches += 1
    outcome.first = outcome.first or difference
    if difference.kind != "command":
        return
    for axis in range(len(totals)):
        totals[axis] += abs(difference.logged[axis] - difference.replayed[axis])
    stretch = outcome.stretches[-1] if outcome.stretches else None
    if stretch is None or difference.t_s - stretch.from_s >= STRETCH_S:
        if len(outcome.stretches) >= 10 * MAX_STRETCHES:
            outcome.stretches = _widest(outcome.stretches, MAX_STRETCHES)
        outcome.stretches.append(Stretch(difference.t_s, difference.t_s, 1, difference))
        return
    stretch.to_s = difference.t_s
    stretch.ticks += 1
    if difference.size > stretch.widest.size:
        stretch.widest = difference


def _widest(stretches: list[Stretch], count: int) -> list[Stretch]:
    by_size = sorted(stretches, key=lambda stretch: -stretch.widest.size)
    return sorted(by_size[:count], key=lambda stretch: stretch.from_s)
