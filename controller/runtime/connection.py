"""A robot on a port: brought up, guarded, driven, recovered, and stopped on every way out."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Self

from ...firmware_bridge.clock import Clock
from ...firmware_bridge.errors import LinkError, PortError
from ...firmware_bridge.link import Check, Port, Telemetry
from ..drive import make_drive
from ..pilot import STOP, Command
from ..profile import BUILT_IN_ROBOTS, Profile
from ..sensor import Reading
from .faults import Faults
from .guardian import Guardian

REPLY_SHARE_OF_PERIOD = 0.8
RETRY_GAP_S = 0.1
"""Short, since an e-puck drives on until a stop gets through."""
MOVING_LEASE_S = 0.15
"""How far past its next tick the loop may hang, with motors turning, before its heartbeat ends."""
STOPPED_LEASE_S = 60.0
OFFERED_RATES_HZ = (100, 50, 20, 15, 10, 8, 5, 4, 3, 2, 1)


class Connection:
    """Also the loop's clock, and the sensor of a robot whose readings come over its link."""

    is_recording = ended = False

    def __init__(
        self, profile: Profile, port: Port, clock: Clock, arm: bool = False, shadow: bool = False
    ) -> None:
        self.profile, self._port, self._clock, self._shadow = profile, port, clock, shadow
        self.drive = make_drive(profile, port, clock, arm, shadow)
        self.telemetry = Telemetry(clock.now_s())
        self.stop_confirmed = False
        self.parting_note = ""
        """What looks after the robot once this is closed, if anything."""
        self._period_s = 1 / profile.control.rate_hz
        self._reading: Reading | None = None
        self._guardian: Guardian | None = None
        self._outage: Faults = ()
        self._port_failed = False
        self._next_retry_s = 0.0
        self._lease_s = STOPPED_LEASE_S

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        try:
            self.stop()
            if not self.stop_confirmed:
                self._stop_on_a_fresh_port()
        finally:
            handover = self.drive.link.handover() if self._guardian else None
            self.parting_note = handover.note if handover else ""
            self._dismiss_guardian(self._successor())

    def connect(self) -> list[Check]:
        """Check everything that can be checked without moving. Raises `LinkError`."""
        descriptor = self._port.fileno()
        if descriptor is not None and self._guardian is None:
            self._guardian = Guardian(descriptor)
        self._guard(STOPPED_LEASE_S)
        checks = self.drive.link.connect()
        checks += self._check_rate()
        if self._guardian is not None:
            self._guardian.wait_until_ready()
        self.telemetry, self._outage = Telemetry(self._clock.now_s()), ()
        guarded = "stops the motors if this process is killed or freezes"
        unguarded = "NONE on this kind of port or system: a killed process cannot send a stop"
        return [*checks, Check("guardian", guarded if self._guardian else unguarded)]

    def send(self, command: Command | None) -> Command:
        """One tick's exchange; None stands by. Returns what the robot is acting on."""
        if self._shadow:
            self.send_outputs(None)
            return self.telemetry.pilot_command or STOP
        self.send_outputs(None if command is None else self.drive.outputs(command))
        return command or STOP

    def send_outputs(self, outputs: Sequence[float] | None) -> None:
        if self._outage:
            return
        if outputs is not None:
            self._guard(2 * self._period_s + MOVING_LEASE_S)
        try:
            telemetry = self.drive.link.exchange(outputs, REPLY_SHARE_OF_PERIOD * self._period_s)
        except PortError as error:
            self._break(error)
            return
        # Again, since a pilot may just have taken over.
        self._guard(STOPPED_LEASE_S if outputs is None else self._lease_s)
        if self._guardian is not None and not self._guardian.alive:
            telemetry = telemetry._replace(faults=(*telemetry.faults, ("guardian_lost", "")))
        self.telemetry = telemetry
        if telemetry.proximity is not None:
            sequence = self._reading.sequence + 1 if self._reading else 0
            self._reading = Reading(telemetry.proximity, self._clock.now_s(), sequence)

    def now_s(self) -> float:
        return self._clock.now_s()

    def sleep_until(self, deadline_s: float) -> None:
        """As a clock does, but the link goes on listening."""
        try:
            if not self._outage:
                self.drive.link.wait_until(deadline_s)
                self._guard(self._lease_s)
        except PortError as error:
            self._break(error)
        self._clock.sleep_until(deadline_s)

    def newest(self) -> Reading | None:
        return self._reading

    def recover(self) -> None:
        """Try once to get back to stopped and aligned. Only a port that failed is reopened."""
        if self._clock.now_s() < self._next_retry_s and self._outage:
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
        self._guard(STOPPED_LEASE_S)
        self.stop_confirmed = self.drive.link.stop()

    def _stop_on_a_fresh_port(self) -> None:
        """The last chance for a robot that was unplugged and plugged in again."""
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
        self._port_failed = isinstance(error, PortError)
        self._outage = (("port_failed" if self._port_failed else "link_silent", str(error)),)
        self.telemetry = Telemetry(self.telemetry.heard_at_s, self._outage)

    def _guard(self, lease_s: float) -> None:
        self._lease_s = lease_s
        if self._guardian is not None:
            self._guardian.renew(lease_s, self.drive.link.stop_bytes(), self._successor())

    def _successor(self) -> tuple[str, ...]:
        handover = None if self._port_failed else self.drive.link.handover()
        return (*handover.argv, str(self._port.fileno()), self._port.claim_path) if handover else ()

    def _dismiss_guardian(self, successor: tuple[str, ...] = ()) -> None:
        if self._guardian is not None:
            self._guardian.dismiss(successor)
            self._guardian = None

    def _check_rate(self) -> list[Check]:
        round_trip_s = getattr(self.drive.link, "round_trip_s", None)
        if round_trip_s is None or self._outage:
            return []
        rate_hz, most_hz = 1 / self._period_s, REPLY_SHARE_OF_PERIOD / max(round_trip_s, 1e-4)
        found = f"a round trip takes {round_trip_s * 1000:.1f} ms"
        if rate_hz <= most_hz:
            return [Check("rate", f"{found}, enough for {rate_hz:g} Hz")]
        # With room to spare, or the next measurement could refuse the new policy too.
        offered_hz = next((rate for rate in OFFERED_RATES_HZ if rate <= 0.9 * most_hz), 1)
        robot = self.profile.name if self.profile.name in BUILT_IN_ROBOTS else "YOUR_PROFILE.toml"
        raise LinkError(
            f"On this link {found}, too long for the policy's {rate_hz:g} Hz. Train one for a "
            f"rate that it can hold: pilotfish train {robot} --rate {offered_hz} -o slow.pfp",
            "rate",
        )
