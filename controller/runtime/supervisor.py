"""Decides, tick by tick, whether the motors may turn. Stopped is the default.

waiting -> countdown -> driving <-> holding, and from any of them to stopped
"""

import math
from typing import NamedTuple

from ..arrays import Floats
from ..measurement import CONFIDENCE
from ..pilot import STOP, Command
from ..profile import Profile
from ..tick import Ending
from .faults import END, FAULTS, RECONNECT, Faults, ending, gravest

WAITING, COUNTDOWN, DRIVING, HOLDING, STOPPED = (
    "waiting",
    "countdown",
    "driving",
    "holding",
    "stopped",
)
MIN_SHARE_SEEN = 0.7
"""Of the frames in a countdown, for the lock to be steady."""
MIN_STARTING_CONFIDENCE = 0.6
"""Below this, a line that a still camera keeps seeing is often a ripple or a tile joint."""
ROUNDING = 1e-5
HICCUP_S = 1.0
"""A hold shorter than this, which happens to meet the end of the run, is no failure."""
WORTH_WAITING_FOR = frozenset({"not_ready", "no_reading"})
"""Before the start these get the long wait of a lock: a person, or a video key frame, is due."""


class Plan(NamedTuple):
    duration_s: float
    """From the end of the countdown."""
    start_delay_s: float = 0.0
    follows: bool = True
    """False when a person or a manoeuvre drives, so that the cable or wall does not matter."""


class Supervisor:
    def __init__(self, profile: Profile, plan: Plan) -> None:
        self._profile, self._limits, self._plan = profile, profile.safety, plan
        self._period_s = 1 / profile.control.rate_hz
        self._needs_lock = plan.follows and profile.task == "cable"
        self.phase = WAITING
        self.may_drive = False
        """On the next tick, unless it brings a fault."""
        self.ending: Ending | None = None
        self.sent = STOP
        self.restart_due = False
        """The pilot should start afresh on the next tick."""
        self.reconnect_due = False
        self.started_at_s = math.inf
        self._steady_ticks = self._ticks_seen = 0
        self._trouble_since_s = self._trouble_at_s = self._blind_since_s = math.inf

    def permit(
        self, wish: Command, status: str, measurement: Floats | None, faults: Faults, t_s: float
    ) -> Command | None:
        """The command to send, or None to stand by."""
        if not self._plan.follows and sum(wish) <= 0:  # A person may back away.
            faults = tuple(fault for fault in faults if fault[0] != "obstacle")
        self.restart_due = False
        self.reconnect_due = any(FAULTS[name].consequence is RECONNECT for name, _ in faults)
        self.ending = self.ending or self._why_end(wish, status, faults, t_s)
        if self.may_drive and not faults and not self.ending:
            self.phase, self.sent = DRIVING, wish
            return wish
        if self.may_drive:
            self.phase = HOLDING
        self.may_drive, self.sent = False, STOP
        if self.ending:
            self.phase = STOPPED
        else:
            self._count_down(status, measurement, faults, t_s)
        return None

    def end(self, reason: str, detail: str = "") -> None:
        self.ending = self.ending or ending(reason, detail)

    def _why_end(self, wish: Command, status: str, faults: Faults, t_s: float) -> Ending | None:
        started = t_s >= self.started_at_s
        time_is_up = t_s - self.started_at_s > self._plan.duration_s - ROUNDING
        if troubles := tuple(f for f in faults if started or f[0] not in WORTH_WAITING_FOR):
            name, detail = gravest(troubles)
            consequence = FAULTS[name].consequence
            self._trouble_since_s, self._trouble_at_s = min(self._trouble_since_s, t_s), t_s
            waited_s = t_s - max(self._trouble_since_s, self._plan.start_delay_s)
            spoils_end = time_is_up and (consequence is RECONNECT or waited_s >= HICCUP_S)
            if consequence is END or spoils_end or waited_s >= self._limits.patience_s:
                return ending(name, detail)
        elif not started and t_s - self._trouble_at_s > self._limits.countdown_s:
            self._trouble_since_s = math.inf  # It has passed, and the wait is for something else.
        if time_is_up:
            return ending("duration")
        if self.may_drive and not faults and not self._within_limits(wish):
            return ending("bad_command", f"{wish} after {self.sent}")
        if started:
            return self._why_lost(status, t_s) if self._plan.follows else None
        waited_s = t_s - self._plan.start_delay_s - self._limits.countdown_s
        if waited_s > self._limits.lock_timeout_s:
            return ending(*gravest(faults)) if faults else ending("no_lock", f"{waited_s:.0f} s")
        return None

    def _why_lost(self, status: str, t_s: float) -> Ending | None:
        blind = status == "waiting" or self.phase == HOLDING
        self._blind_since_s = min(self._blind_since_s, t_s) if blind else math.inf
        gave_up = t_s - self._blind_since_s > 2 * self._limits.patience_s + self._limits.resume_s
        return ending(f"{self._profile.task}_lost") if status == "lost" or gave_up else None

    def _within_limits(self, wish: Command) -> bool:
        """A check on the pilot, which applies the limits. Not a number fails it too."""
        limits = self._profile.limits
        return all(
            abs(new) <= largest + ROUNDING and abs(new - old) <= slew * self._period_s + ROUNDING
            for new, old, largest, slew in zip(
                wish, self.sent, limits.max_command, limits.slew_per_s, strict=True
            )
        )

    def _count_down(
        self, status: str, measurement: Floats | None, faults: Faults, t_s: float
    ) -> None:
        started = self.phase == HOLDING
        seen = status == "tracking" or not self._needs_lock
        adrift = not seen and (status != "coasting" or not self._steady_ticks)
        if faults or adrift or t_s < self._plan.start_delay_s:
            self._steady_ticks = self._ticks_seen = 0
            self.phase = HOLDING if started else WAITING
            self.restart_due = not started and status == "lost"
            return
        self._steady_ticks += 1
        self._ticks_seen += seen and (started or not self._needs_lock or _is_firm(measurement))
        self.phase = HOLDING if started else COUNTDOWN
        needed_s = self._limits.resume_s if started else self._limits.countdown_s
        if self._steady_ticks * self._period_s < needed_s - ROUNDING or not seen:
            return
        if self._ticks_seen >= MIN_SHARE_SEEN * self._steady_ticks:
            self.may_drive, self._trouble_since_s = True, math.inf
            if not started:
                self.restart_due, self.started_at_s = True, t_s + self._period_s
        self._steady_ticks = self._ticks_seen = 0


def _is_firm(measurement: Floats | None) -> bool:
    return measurement is not None and measurement[CONFIDENCE] >= MIN_STARTING_CONFIDENCE
