"""`run --learn`: the schedule, attached to a real pilot.

All its work is done after a tick's command has gone out. Each policy that it tries is a whole,
checked integer policy, which goes into the log before it drives, so the run replays exactly.
"""

from typing import Any

import numpy as np

from .....firmware_bridge.errors import PilotfishError
from ....flightlog.learnt import pack_learnt
from ....interfaces import Reading
from ....pilot import Pilot
from ....policy.fit import SAID_KEY
from ....policy.policy import Policy
from ....util.arrays import Floats
from ...tick import Ending, Tick
from .result import Measured, Result
from .schedule import LearningSchedule
from .score import Sensed

MAX_POLICY_BYTES = 32_768
"""A larger one would take too long to rebuild within a tick, and swell the log."""


class Learner:
    """A `TickListener` that changes its pilot's policy."""

    def __init__(self, pilot: Pilot, duration_s: float, seed: int = 0) -> None:
        given, spec = pilot.policy, pilot.steering.spec
        if len(given.data) > MAX_POLICY_BYTES:
            raise PilotfishError(
                f"{given.source} takes {len(given.data):,} bytes, and --learn can adjust at most "
                f"{MAX_POLICY_BYTES:,} within a tick. Use a smaller network."
            )
        self._pilot, self._given = pilot, given
        on_this_robot = Policy.from_float(spec, given.float_layers, {})
        self._start = given if spec.trim == given.spec.trim else on_this_robot
        self.schedule = LearningSchedule(on_this_robot, duration_s, 1, seed)
        self._next: Policy | None = None
        self._began_s: float | None = None
        self._driven_s = 0.0

    def record(self, tick: Tick, reading: Reading | None) -> None:
        if self._next is not None and tick.notes is self._pilot.notes:
            self._pilot.policy, self._next, self._pilot.notes = self._next, None, None
        if tick.phase != "driving" or tick.measurement is None or reading is None:
            return
        if self._began_s is None:
            self._began_s = tick.t_s
        self._driven_s = tick.t_s - self._began_s
        following = np.array([tick.status in ("tracking", "coasting")])
        sensed = Sensed(tick.measurement[None], np.array([tick.sent]), following)
        if self.schedule.note(sensed, self._driven_s):
            self._announce(self.schedule.points[0])

    def close(self, ending: Ending) -> None:
        self._pilot.policy, self._pilot.notes = self._start, None

    def _announce(self, point: Floats) -> None:
        """The next tick carries the policy into the log, and the one after drives with it."""
        policy = self.schedule.knobs.policy(point, {}) if point.any() else self._start
        if policy.data != self._pilot.policy.data:
            self._next, self._pilot.notes = policy, {"policy": pack_learnt(policy, self._given)}

    def result(self) -> Result:
        schedule = self.schedule
        point, checked = schedule.rule.average[0], bool(schedule.result_tally.count[0])
        result = Result(
            None,
            Measured.of(schedule.start_tally, schedule.window_s),
            Measured.of(
                schedule.result_tally if checked else schedule.probe_tally, schedule.window_s
            ),
            checked,
            int(schedule.fallbacks[0]),
            schedule.knobs.describe(point),
        )
        if not point.any():
            return result
        training: dict[str, Any] = {
            "method": "on-board",
            "from": self._given.sha256,
            "driven_s": round(self._driven_s, 1),
            **result.as_data(),
        }
        given = self._given.training
        inherited = {
            SAID_KEY: given.get(SAID_KEY),
            "score_before_learning": given.get("score") or given.get("score_before_learning"),
        }
        training |= {name: value for name, value in inherited.items() if value}
        return result._replace(policy=schedule.knobs.policy(point, training))
