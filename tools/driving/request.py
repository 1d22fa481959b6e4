"""From what the user asked `run` for to a finished, logged run."""

import sys
import time
from collections.abc import Callable
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any, NamedTuple

from ...controller.flightlog.storage import check_new_log
from ...controller.flightlog.writer import DEFAULT_FRAMES_PER_S, LogWriter, default_log_path
from ...controller.interfaces import DiveOrders, Feed, LinkOptions
from ...controller.pilot import Pilot
from ...controller.profile import Profile
from ...controller.runtime.modes.commander import Commander
from ...controller.runtime.realtime import put_this_thread_first, realtime
from ...controller.runtime.session import Session
from ...controller.runtime.statistics import RunStatistics
from ...controller.runtime.status import StatusLine
from ...controller.runtime.supervisor import Plan
from ...controller.runtime.tick import Ending, TickListener
from ...controller.util.printable import one_line
from ...controller.util.redaction import without_secrets
from ...firmware_bridge.clock import Clock, RealClock
from ...firmware_bridge.errors import PilotfishError
from ...firmware_bridge.link import Check
from ...firmware_bridge.ports.port import open_port
from .detach import CHECKS_PASSED

MAX_NAME_CHARACTERS = 4096


class Outcome(NamedTuple):
    ending: Ending
    statistics: RunStatistics
    log: LogWriter | None


class RunRequest(NamedTuple):
    pilot: Pilot
    port: str
    plan: Plan
    camera: str | None = None
    mode: str = "policy"
    """Or shadow, manual, identify, learn or dive."""
    bench: bool = False
    arm: bool = False
    record: bool = True
    log: Path | None = None
    """None: a fresh name under logs/."""
    frames_per_s: float = DEFAULT_FRAMES_PER_S
    view_port: int | None = None
    learner: TickListener | None = None
    dive: DiveOrders | None = None

    def run(self, tell: Callable[[str], None], on_start: Callable[[], None]) -> Outcome:
        """Bad input is refused before the port opens. `on_start` follows the checks."""
        profile, clock = self.pilot.profile, RealClock()
        statistics = RunStatistics(self.pilot.rate_hz)
        listeners: list[TickListener] = [statistics]
        log, shadow = None, self.mode == "shadow"
        if self.record:
            check_new_log(self.log or default_log_path(profile.name))

        def remark() -> str | None:
            return log.problem if log else None

        def listen(checks: list[Check]) -> list[TickListener]:
            nonlocal log
            checks = [*checks, Check("timing", stack.enter_context(realtime()))]
            for stage, finding in checks:
                tell(f"{stage}: {finding}")
            if self.view_port is not None:
                from ...controller.liveview.view import LiveView

                listeners.append(view := LiveView(self.pilot, self.view_port, shadow))
                tell(f"Live view: {view.url}")
            if self.record:
                path = self.log or default_log_path(profile.name)
                log = LogWriter(path, self.pilot, self._about(checks), self.frames_per_s)
                listeners.append(log)
            on_start()
            tell(f"{CHECKS_PASSED} {self._what_comes_next()}")
            status = StatusLine(sys.stderr, profile.axes, remark, shadow)
            put_this_thread_first()
            return [status, *listeners, *filter(None, [self.learner])]

        with ExitStack() as stack:
            camera = self._camera(profile, clock, stack)
            commander = self._commander(profile, stack, tell)
            port = stack.enter_context(closing(open_port(self.port, profile.link.baud)))
            session = Session(
                self.pilot,
                port,
                clock,
                self.plan,
                camera,
                commander,
                LinkOptions(self.arm, shadow, tell=tell, is_dive=self.dive is not None),
            )
            ending = session.run(listen)
            return Outcome(ending, statistics, log)

    def _camera(self, profile: Profile, clock: Clock, stack: ExitStack) -> Feed | None:
        if self.camera is None:
            return None
        camera = stack.enter_context(
            closing(self.pilot.task.sensors[0].open(self.camera, profile, clock))
        )
        if camera.is_recording and not self.bench and self.mode != "shadow":
            raise PilotfishError(
                f"{self.camera} is a recording, so the vehicle would drive blind. Give a live "
                "camera; or, with the vehicle secured on a bench, add --bench."
            )
        return camera

    def _commander(
        self, profile: Profile, stack: ExitStack, tell: Callable[[str], None]
    ) -> Commander | None:
        if self.mode == "manual":
            from ...controller.runtime.modes.keyboard import Keyboard, terminal_keys

            keyboard = Keyboard(stack.enter_context(terminal_keys()), profile)
            tell(keyboard.help)
            return keyboard
        if self.dive is not None:
            return self.pilot.task.dive(self.pilot, self.dive)
        return self.pilot.task.identification(profile) if self.mode == "identify" else None

    def _what_comes_next(self) -> str:
        if self.mode == "shadow":
            return "Watching only: no command will be sent."
        profile, delay_s = self.pilot.profile, self.plan.start_delay_s
        steady = (
            "lock" if self.pilot.task.firm_lock and self.mode in ("policy", "learn") else "readings"
        )
        wait = f"{delay_s:g} s and then " if delay_s else ""
        return (
            f"Motors start after {wait}{profile.safety.countdown_s:g} s of steady {steady}, and "
            f"run for {'at most ' * bool(self.dive)}{self.plan.duration_s:g} s. Ctrl-C stops them."
        )

    def _about(self, checks: list[Check]) -> dict[str, Any]:
        return {
            "mode": self.mode,
            "policy": one_line(self.pilot.policy.source, MAX_NAME_CHARACTERS),
            "port": one_line(without_secrets(self.port), MAX_NAME_CHARACTERS),
            "camera": self.camera and one_line(without_secrets(self.camera), MAX_NAME_CHARACTERS),
            "started": time.strftime("%Y-%m-%dT%H:%M:%S%z"),
            "checks": checks,
        }
