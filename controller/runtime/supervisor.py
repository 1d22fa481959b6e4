"""Decides, tick by tick, whether the motors may turn. Stopped is the default.

| From      | To        | When                                                              |
| waiting   | countdown | No fault holds, the start delay is over, and any lock is there.   |
| countdown | waiting   | A fault comes, or the lock is lost.                               |
| countdown | driving   | `countdown_s` have passed, with a firm lock if the task needs one. |
| driving   | holding   | Any fault comes.                                                  |
| holding   | driving   | No fault has held for `resume_s`, and any lock is there again.    |
| any       | paused    | The operator takes over, on a link that can hand back.            |
| paused    | waiting   | The operator hands back. The pilot starts afresh.                 |
| any       | stopped   | A final fault, one that outlasts `patience_s`, or the run's end.  |
"""

import math
from typing import NamedTuple

from ..faults import END, RECONNECT, Faults, fault_named, gravest
from ..interfaces import Command
from ..profile import Profile
from ..registry import task_of
from ..util.arrays import Floats
from .endings import PLANNED_ENDINGS, Trouble, ending
from .task_judge import TaskJudge
from .tick import Ending, TaskResult

WAITING, COUNTDOWN, DRIVING, HOLDING, PAUSED, STOPPED = (
    "waiting",
    "countdown",
    "driving",
    "holding",
    "paused",
    "stopped",
)
MIN_SHARE_SEEN = 0.7
"""Of the frames in a countdown, for the lock to be steady."""
ROUNDING = 1e-5
HICCUP_S = 1.0
"""A hold shorter than this, which happens to meet the end of the run, is no failure."""
WORTH_WAITING_FOR = frozenset({"not_ready", "no_reading"})
"""Before the start these get the long wait of a lock: a person, or a video key frame, is due."""
OFF_TASK_STEP = "Look at the report, then check the motors' signs with `pilotfish doctor --pulse`."


class Plan(NamedTuple):
    duration_s: float
    """From the end of the countdown."""
    start_delay_s: float = 0.0
    follows: bool = True
    """False when a person or a manoeuvre drives, so that the task does not matter."""
    patience_s: float = math.inf
    """Once it drives, the longest wait for a fault to pass, if that is less than the profile's."""
    is_by_hand: bool = False


class Supervisor:
    def __init__(self, profile: Profile, plan: Plan) -> None:
        self._profile, self._limits, self._plan = profile, profile.safety, plan
        self._period_s = 1 / profile.control.rate_hz
        self._task = task_of(profile)
        self._needs_lock = plan.follows and bool(self._task.firm_lock)
        self.phase = WAITING
        self.may_drive = False
        """On the next tick, unless it brings a fault."""
        self.waiting_for = ""
        """What the countdown lacks, apart from any fault."""
        self.ending: Ending | None = None
        self.sent = self._task.body.stop
        self.restart_due = False
        """The pilot should start afresh on the next tick."""
        self.reconnect_due = False
        self.started_at_s = math.inf
        self._t_s = 0.0
        self._waiting_since_s: float | None = plan.start_delay_s
        """When the wait for a start began, or for one after a pause. None once it drives."""
        self._paused_s = 0.0
        """From each takeover to the next start. It does not count toward the duration."""
        self._steady_ticks = self._ticks_seen = self._holds = 0
        self._weak_lock = ""
        """Why the last whole countdown did not start the run, if one did not."""
        self._blind_since_s = math.inf
        self._trouble = Trouble()
        self._judge = TaskJudge(profile)

    @property
    def has_started(self) -> bool:
        return self._t_s >= self.started_at_s - ROUNDING

    def permit(
        self, setpoint: Command, status: str, measurement: Floats | None, faults: Faults, t_s: float
    ) -> Command | None:
        """The command to send, or None to stand by."""
        if not self._plan.follows and self._task.body.forwardness(setpoint) <= 0:
            faults = tuple(fault for fault in faults if not fault_named(fault[0]).allows_retreat)
        if self._plan.is_by_hand:
            faults = tuple(each for each in faults if not fault_named(each[0]).is_left_to_a_driver)
        if self.has_started and self._waiting_since_s is not None:
            self._paused_s += t_s - self._t_s
        self._t_s, self.restart_due, self.waiting_for = t_s, False, ""
        self.reconnect_due = any(fault_named(name).consequence is RECONNECT for name, _ in faults)
        pauses = [fault for fault in faults if fault_named(fault[0]).is_pause]
        self._watch_faults(tuple(fault for fault in faults if fault not in pauses))
        if pauses:
            self._pause(pauses[0][1])
        self._watch_task(setpoint, status, faults)
        if self.may_drive and not faults and not self.ending:
            self.phase, self.sent = DRIVING, setpoint
            if measurement is not None:
                self._judge.note(status, measurement, setpoint)
            return setpoint
        if self.may_drive:
            self.phase = HOLDING
            self._holds += not self.ending
        self.may_drive, self.sent = False, self._task.body.stop
        if self.ending:
            self.phase = STOPPED
        elif not pauses:
            self._count_down(status, measurement, faults)
        return None

    def end(self, reason: str, detail: str = "") -> None:
        """Only the first call counts. A planned ending amid a fault is that fault's."""
        if self.ending:
            return
        trouble = self._trouble
        is_lasting = self.has_started and self._t_s - trouble.since_s >= HICCUP_S
        if reason not in PLANNED_ENDINGS:
            end = trouble.ending(reason, detail, self._t_s)
        elif trouble.latest and (self.reconnect_due or is_lasting):
            end = trouble.ending(*trouble.latest, self._t_s)
        else:
            end = self._judged(ending(reason, detail))
        if end.reason == "no_lock":
            end = end._replace(next_step=self._task.no_lock_step or end.next_step)
        self.ending = end._replace(holds=self._holds)

    def _pause(self, detail: str) -> None:
        if not self._plan.follows:  # A manoeuvre or a dive no longer knows where it is.
            self.end("pilot_takeover", detail)
        self.phase, self.may_drive, self._waiting_since_s = PAUSED, False, self._t_s
        self._steady_ticks = self._ticks_seen = 0
        self._blind_since_s = math.inf

    def _watch_faults(self, faults: Faults) -> None:
        started, trouble, t_s = self.has_started, self._trouble, self._t_s
        trouble.note(tuple(f for f in faults if started or f[0] not in WORTH_WAITING_FOR), t_s)
        if trouble.latest:
            waited_s = t_s - max(trouble.since_s, self._plan.start_delay_s)
            is_final = fault_named(trouble.latest[0]).consequence is END
            patience_s = min(
                self._limits.patience_s, self._plan.patience_s if started else math.inf
            )
            if is_final or waited_s >= patience_s:
                self.end(*trouble.latest)
        elif not started and t_s - trouble.latest_at_s > self._limits.countdown_s:
            self._trouble = Trouble()  # It has passed, and the wait is for something else.

    def _watch_task(self, setpoint: Command, status: str, faults: Faults) -> None:
        limits, t_s = self._limits, self._t_s
        if t_s - self.started_at_s - self._paused_s > self._plan.duration_s - ROUNDING:
            self.end("duration")
        if self.may_drive and not faults and not self._within_limits(setpoint):
            self.end("bad_command", f"{setpoint} after {self.sent}")
        since_s = self._waiting_since_s
        if (
            since_s is not None
            and (waited_s := t_s - since_s - limits.countdown_s) > limits.lock_timeout_s
        ):
            found = f"the {self._profile.task} was not seen for long enough in {waited_s:.0f} s"
            self.end(*(gravest(faults) if faults else ("no_lock", self._weak_lock or found)))
        if since_s is None and self._plan.follows:
            blind = status == "waiting" or self.phase == HOLDING
            self._blind_since_s = min(self._blind_since_s, t_s) if blind else math.inf
            gave_up = t_s - self._blind_since_s > 2 * limits.patience_s + limits.resume_s
            if status == "lost" or gave_up:
                self.end(f"{self._profile.task}_lost")

    def _judged(self, planned: Ending) -> Ending:
        """A planned ending is a success only if the robot did what it was there for."""
        if not self.has_started:
            is_called_off = planned.reason == "interrupted"
            return planned._replace(ok=is_called_off, task=TaskResult.NOT_STARTED.value)
        elapsed_s = self._t_s - self.started_at_s - self._paused_s + ROUNDING
        if not self._plan.follows:
            return planned
        if self._judge.is_too_short(elapsed_s):
            return planned._replace(task=TaskResult.TOO_SHORT.value)
        if shortfall := self._judge.shortfall(elapsed_s):
            cause = f"{planned.cause.rstrip('.')}, but the robot did not do its task: {shortfall}."
            failed = TaskResult.FAILED.value
            return planned._replace(cause=cause, next_step=OFF_TASK_STEP, ok=False, task=failed)
        return planned._replace(task=TaskResult.DONE.value)

    def _within_limits(self, setpoint: Command) -> bool:
        """A check on the pilot, which applies the limits. Not a number fails it too."""
        limits = self._profile.limits
        return all(
            abs(new) <= largest + ROUNDING and abs(new - old) <= slew * self._period_s + ROUNDING
            for new, old, largest, slew in zip(
                setpoint, self.sent, limits.max_command, limits.slew_per_s, strict=True
            )
        )

    def _count_down(self, status: str, measurement: Floats | None, faults: Faults) -> None:
        started, t_s = self.phase == HOLDING, self._t_s
        seen = status == "tracking" or not self._needs_lock
        adrift = not seen and (status != "coasting" or not self._steady_ticks)
        delay_s = self._plan.start_delay_s - t_s
        if faults or adrift or delay_s > 0:
            self._steady_ticks = self._ticks_seen = 0
            self.phase = HOLDING if started else WAITING
            self.restart_due = not started and status == "lost"
            if not faults:
                self.waiting_for = (
                    "the start delay to pass" if delay_s > 0 else f"a {self._profile.task} in view"
                )
            return
        self._steady_ticks += 1
        is_firm = measurement is not None and self._task.is_firm(measurement)
        self._ticks_seen += seen and (started or not self._needs_lock or is_firm)
        self.phase = HOLDING if started else COUNTDOWN
        needed_s = self._limits.resume_s if started else self._limits.countdown_s
        self.waiting_for = f"{needed_s:g} s of steady readings"
        if self._weak_lock:
            self.waiting_for = f"a firmer lock: {self._weak_lock}"
        if self._steady_ticks * self._period_s < needed_s - ROUNDING or not seen:
            return
        share_seen = self._ticks_seen / self._steady_ticks
        if share_seen >= MIN_SHARE_SEEN:
            self.may_drive, self._trouble, self._weak_lock = True, Trouble(), ""
            if not started:
                self.restart_due, self._waiting_since_s = True, None
                self.started_at_s = min(self.started_at_s, t_s + self._period_s)
        else:
            how = "was seen" if started else f"had {self._task.firm_lock}"
            shares = f"{share_seen:.0%} of frames, not {MIN_SHARE_SEEN:.0%}"
            self._weak_lock = f"the {self._profile.task} {how} in {shares}"
        self._steady_ticks = self._ticks_seen = 0
