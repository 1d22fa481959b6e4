"""A robot on a port: brought up, guarded, driven, recovered, and stopped on every way out."""

import math
from collections.abc import Sequence
from contextlib import suppress
from typing import Self

from ...firmware_bridge.clock import Clock
from ...firmware_bridge.errors import LinkError, PortError
from ...firmware_bridge.link import Check, Port, Telemetry
from ..faults import RECONNECT, STOP_UNCONFIRMED, Faults, fault_named
from ..interfaces import Command, Feed, LinkOptions
from ..profile import Profile
from ..registry import link_of, task_of
from .fitness import REPLY_SHARE_OF_PERIOD, check_guards, check_rate
from .guardian import AT_REST_S, BEAT_S, LATE_S, GuardedPort, Guardian, GuardianStopError
from .health import SensorWatch

RETRY_GAP_S = 0.1
"""Short, since an e-puck drives on until a stop gets through."""
STOP_ANSWER_S = 0.24
"""How long a sound link may take to show that a stop was obeyed."""


class Connection:
    """Also the loop's clock, so that the link is attended to between ticks."""

    def __init__(self, profile: Profile, port: Port, clock: Clock, options: LinkOptions) -> None:
        self.profile, self._clock, self._shadow = profile, clock, options.shadow
        self._port, self._stop = GuardedPort(port), task_of(profile).body.stop
        self.drive = link_of(profile).open(profile, self._port, clock, options)
        self.feeds = {
            each.name: Feed() for each in task_of(profile).sensors if not each.gives_frames
        }
        """Of the sensors whose readings come over the link."""
        self.telemetry = Telemetry(clock.now_s())
        self.stop_confirmed = False
        self.must_surface = False
        """Set before closing, so that nothing goes on holding the vehicle's depth."""
        self.parting_note = ""
        """What becomes of the robot once this is closed, if that needs saying."""
        self._period_s = 1 / profile.control.rate_hz
        self._outage: Faults = ()
        self._port_failed = False
        self._next_retry_s = 0.0
        self._standing_by_since_s = math.inf

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        try:
            self.stop()
            if not self.stop_confirmed:
                self._stop_once_more()
            if self.must_surface:
                self.parting_note = self.drive.link.let_surface()
        finally:
            if successor := self._successor():
                handover = self.drive.link.handover()
                self.parting_note = handover.note if handover else ""
            self._dismiss_guardian(successor)

    def connect(self) -> list[Check]:
        """Check everything that can be checked without moving. Raises `LinkError`."""
        descriptor, link = self._port.fileno(), self.drive.link
        if descriptor is not None and self._port.guardian is None:
            self._port.guardian = Guardian(descriptor, self.profile.safety.patience_s)
        self._guard(AT_REST_S if self.stop_confirmed else None)
        checks = link.connect()
        self._guard(AT_REST_S)
        if not self._outage:
            checks += check_rate(self.profile, getattr(link, "round_trip_s", None))
            checks += check_guards(self.profile, link.measured)
        if guardian := self._port.guardian:
            guardian.wait_until_ready()
        self.telemetry, self._outage = Telemetry(self._clock.now_s()), ()
        guarded = "stops the motors if this process is killed or freezes"
        unguarded = "NONE on this kind of port or system: a killed process cannot send a stop"
        return [*checks, Check("guardian", guarded if guardian else unguarded)]

    def send(self, command: Command | None) -> Command:
        """One tick's exchange; None stands by. Returns what the robot was sent, by anyone."""
        if self._shadow:
            self.send_outputs(None)
            return self.telemetry.pilot_command or self._stop
        self.send_outputs(None if command is None else self.drive.outputs(command))
        return self._stop if command is None or self._outage else command

    def send_outputs(self, outputs: Sequence[float] | None) -> None:
        since_s = min(self._standing_by_since_s, self._clock.now_s())
        self._standing_by_since_s = since_s if outputs is None else math.inf
        if self._outage:
            return
        self._guard(LATE_S)
        try:
            telemetry = self.drive.link.exchange(outputs, REPLY_SHARE_OF_PERIOD * self._period_s)
        except PortError as error:
            self._break(error)
            return
        self._guard()  # Again, since the operator may just have taken over.
        if self._port.guardian is not None and not self._port.guardian.alive:
            telemetry = telemetry._replace(faults=(*telemetry.faults, ("guardian_lost", "")))
        self.telemetry = telemetry
        for name, feed in self.feeds.items():
            if (value := telemetry.reading_of(name)) is not None:
                feed.take(value, self._clock.now_s())

    def show(self, words: str) -> None:
        """Tell the operator, where the link can."""
        self.drive.link.show(words)

    def watch_sensors(self, camera: Feed | None) -> list[SensorWatch]:
        """A new watch on each of the task's sensors. One that lacks its camera gets no readings."""
        return [
            SensorWatch(each, self.feeds.get(each.name) or camera or Feed(), self.profile)
            for each in task_of(self.profile).sensors
        ]

    def unconfirmed_stop(self, faults: Faults) -> Faults:
        """The fault of that name, while the motors should be stopped and may not be."""
        is_link_down = self._outage or any(
            fault_named(name).consequence is RECONNECT for name, _ in faults
        )
        # A robot that fell silent before the stop was sent gets no fresh time to answer it.
        waiting_since_s = min(self._standing_by_since_s, self.telemetry.heard_at_s)
        is_standing_by = self._standing_by_since_s < math.inf
        is_overdue = is_standing_by and self._clock.now_s() - waiting_since_s > STOP_ANSWER_S
        doubt = self.drive.link.stop_doubt() if is_link_down or is_overdue else None
        return ((STOP_UNCONFIRMED, doubt),) if doubt else ()

    def now_s(self) -> float:
        return self._clock.now_s()

    def sleep_until(self, deadline_s: float) -> None:
        """As a clock does, but the link goes on listening and the guardian gets its beats."""
        while self._port.guardian and deadline_s - self._clock.now_s() > BEAT_S:
            self._pass_time_until(self._clock.now_s() + BEAT_S)
        self._pass_time_until(deadline_s)

    def recover(self) -> None:
        """Try once to get back to stopped and aligned. Only a port that failed is reopened."""
        guardian = self._port.guardian
        if self._outage and self._clock.now_s() < self._next_retry_s:
            return
        if guardian is not None and guardian.is_stopping:
            return
        try:
            if self._port_failed:
                self._reopen()
            self.stop()
            self.connect()
        except LinkError as error:
            self._break(error)
            self._next_retry_s = self._clock.now_s() + RETRY_GAP_S

    def stop(self) -> None:
        self._guard()
        if guardian := self._port.guardian:
            guardian.note_stop()
        self.stop_confirmed = self.drive.link.stop()

    def _pass_time_until(self, deadline_s: float) -> None:
        self._guard()
        try:
            if not self._outage:
                self.drive.link.wait_until(deadline_s)
        except PortError as error:
            self._break(error)
        self._clock.sleep_until(deadline_s)
        self._guard()

    def _stop_once_more(self) -> None:
        """The last chance for a robot that was replugged, or whose stop the guardian cut into."""
        if self._port.guardian is not None and self._port.guardian.has_stopped:
            self.stop()
        try:
            self._port.read(0)
        except PortError:
            with suppress(PortError):
                self._reopen()
                self.stop()

    def _reopen(self) -> None:
        self._dismiss_guardian()  # Its copy of the port would keep the old one alive.
        self._port.reopen()
        self._port_failed = False

    def _break(self, error: LinkError) -> None:
        """An outage keeps its first cause: a port that was unplugged is not one set up wrongly."""
        is_late = isinstance(error, GuardianStopError)
        self._port_failed = isinstance(error, PortError) and not is_late
        name = "loop_late" if is_late else "port_failed" if self._port_failed else "link_silent"
        if name not in dict(self._outage):
            self._outage += ((name, str(error)),)
        self.telemetry = Telemetry(self.telemetry.heard_at_s, self._outage)

    def _guard(self, next_beat_within_s: float | None = None) -> None:
        """Beat, and bring the guardian's orders up to date."""
        if guardian := self._port.guardian:
            guardian.give_orders(self.drive.link.stop_bytes(), self._port.peer, self._successor())
            if next_beat_within_s is not None:
                guardian.expect_beat_within(next_beat_within_s)
            guardian.beat()

    def _successor(self) -> tuple[str, ...]:
        """The command line of the program that the guardian becomes, if any."""
        port = self._port
        handover = self.drive.link.handover() if port.guardian and not self._port_failed else None
        if handover is None:
            return ()
        return *handover.argv, str(port.fileno()), port.claim_path

    def _dismiss_guardian(self, successor: tuple[str, ...] = ()) -> None:
        if guardian := self._port.guardian:
            self._port.guardian = None
            guardian.dismiss(successor)
