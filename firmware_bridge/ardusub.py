"""Drives an ArduSub vehicle in depth hold, and gives way to its pilot.

ArduSub has no arbitration: it acts on the last MANUAL_CONTROL, from whoever sent it. So each frame
of a joystick at rest is answered at once with our command, and any other makes us fall silent.
"""

import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial

from .ardusub_channel import STATION_SILENT_S, STREAM_PERIOD_S, Channel, Settings
from .ardusub_checks import (
    ANSWER_WAIT_S,
    STATE_WAIT_S,
    BringUp,
    joystick_problem,
    parameter_problem,
    telemetry_requests,
)
from .ardusub_keeper import keeper_command
from .ardusub_wire import (
    FULL_AXIS,
    MANUAL,
    NEUTRAL,
    OWN_COMPONENT,
    Axes,
    Sender,
    command_message,
    mavlink,
    sticks_message,
)
from .clock import Clock
from .errors import PortError
from .link import Check, Handover, Port, Telemetry

STOP_COPIES = 14
"""Enough neutral frames to outlast the longest frame that a parser could be halfway through."""
STOP_ATTEMPTS = 4
STOP_WAIT_S = 0.15
TILT_TOLERANCE = 0.05
"""Of the mount's travel: 4.5 degrees on a BlueROV2."""
MIN_OBEYED_SHARE = 0.6
SLOW_ECHO_S = 0.3
ASK_AGAIN_S = 2.0
RECENT_S = 5.0
ARM_OR_DISARM = mavlink.MAV_CMD_COMPONENT_ARM_DISARM

Fault = tuple[str, str]


class ArduSubLink:
    """`outputs` are the forward and yaw axes, from -1000 to 1000 at the gain in `settings`."""

    def __init__(
        self,
        port: Port,
        clock: Clock,
        settings: Settings,
        command_of_offsets: Callable[[float, float], tuple[float, float]],
        arm: bool = False,
        shadow: bool = False,
    ) -> None:
        """`command_of_offsets` puts the pilot's forward and yaw, in µs, in a policy's terms."""
        self._clock, self._settings, self._shadow = clock, settings, shadow
        self._command_of_offsets = command_of_offsets
        self._channel = Channel(port, clock, settings)
        self._vehicle, self._pilot = self._channel.vehicle, self._channel.pilot
        self._may_arm = arm and not shadow
        self._armed_by_us = False
        self.is_wiring_check = False
        """People stand beside the vehicle, so a stop undoes our arming."""
        self._has_ticked = False
        """So does the stop of a run that failed, or was called off, before its first tick."""
        self._checked = False
        """The vehicle was found fit. Before that, no stick is sent."""
        self._feeds_disarmed = False
        """`doctor` leaves a disarmed vehicle alone; a run streams neutral before it is armed."""
        self._in_charge_since_s = math.inf
        """From arming or first thrust on, a disarm or another mode ends the run."""
        self._driving_since_s = math.inf
        self._tilt: float | None = None
        self._asked = (0.0, 0.0)
        self._latched: Fault | None = None
        """Why this link has fallen silent for good."""
        self._owes_neutral = False
        self._asked_rates_at_s = -math.inf
        sender = Sender(settings.station_id, OWN_COMPONENT)
        neutral = sticks_message(settings.vehicle_id, NEUTRAL)
        self._stop_bytes = b"".join(sender.pack(neutral) for _ in range(STOP_COPIES))

    def connect(self) -> list[Check]:
        self._asked = (0.0, 0.0)
        if self._latched:
            return []
        bring_up = BringUp(self._channel, self._wait)
        checks = bring_up.identify()
        self._asked_rates_at_s = self._clock.now_s()
        if self._in_charge_since_s < math.inf:
            # An outage trips the pilot-input failsafe, which our neutral clears.
            self._wait(lambda: not self._vehicle.in_failsafe or bool(self._latched), STATE_WAIT_S)
            return checks
        if not self._shadow:
            checks += bring_up.check_fitness()
            self._checked = True
        if self._may_arm:
            self._may_arm, self._feeds_disarmed = False, True
            try:
                bring_up.arm_in_depth_hold()
            finally:
                self._armed_by_us = ARM_OR_DISARM in bring_up.commands_sent
            self._take_charge()
        return [*checks, bring_up.describe()]

    def exchange(self, outputs: Sequence[float] | None, timeout_s: float) -> Telemetry:
        self._feeds_disarmed = self._has_ticked = True
        self._listen(0)
        faults = self._faults()
        self._asked = (0.0, 0.0)
        if outputs is not None and not faults and self._checked:
            if not self._is_driving:
                self._driving_since_s = self._take_charge()
                self._tilt = self._vehicle.named.get("CamTilt")
            if math.isfinite(outputs[0]) and math.isfinite(outputs[1]):
                self._asked = _clamp(outputs[0], FULL_AXIS), _clamp(outputs[1], FULL_AXIS)
        self._speak(at_once=True)
        self._restore_rates()
        vehicle = self._vehicle
        return Telemetry(
            vehicle.heard_at_s,
            faults,
            battery_v=vehicle.battery_v,
            depth_m=vehicle.depth_m,
            yaw_rate_rad_per_s=vehicle.yaw_rate_rad_per_s,
            pilot_command=self._pilot_command(),
        )

    def wait_until(self, deadline_s: float) -> None:
        self._wait(lambda: False, deadline_s - self._clock.now_s())
        self._clock.sleep_until(deadline_s)

    def stop(self) -> bool:
        is_stopped = self._end_thrust()
        if self._armed_by_us and (self.is_wiring_check or not self._has_ticked):
            return self._disarm() if self.stop_bytes() else is_stopped
        return is_stopped

    def stop_bytes(self) -> bytes:
        is_ours = not self._latched and not self._pilot.is_busy(self._clock.now_s())
        return self._stop_bytes if self._has_sent and is_ours else b""

    def handover(self) -> Handover | None:
        """Without a joystick to feed its failsafe, the vehicle would disarm at our silence."""
        settings, vehicle = self._settings, self._vehicle
        has_joystick = self._has_joystick() or self._pilot.is_unseen(self._clock.now_s())
        is_sound = vehicle.holds_depth and not (vehicle.in_failsafe or vehicle.alarms)
        is_wanted = settings.tethered and settings.hold_for_pilot_s > 0 and not has_joystick
        # Found disarmed and never sent on its way, it has no depth to hold.
        is_ashore = self._armed_by_us and (self.is_wiring_check or not self._is_driving)
        if is_ashore or not (is_wanted and is_sound and self.stop_bytes()):
            return None
        return Handover(
            keeper_command(settings, self._channel.station_heard),
            f"The vehicle stays ARMED and holds depth for up to {settings.hold_for_pilot_s:g} s. "
            "Switch the joystick on to take it, or disarm it in the ground station.",
        )

    @property
    def _is_driving(self) -> bool:
        return self._driving_since_s < math.inf

    @property
    def _has_sent(self) -> bool:
        return self._channel.sticks_sent_at_s > -math.inf

    def _has_joystick(self) -> bool:
        return self._pilot.is_streaming(self._clock.now_s())

    def _end_thrust(self) -> bool:
        self._asked = (0.0, 0.0)
        with suppress(PortError):
            self._listen(0)
        if not self._has_sent:
            return True
        for attempt in range(STOP_ATTEMPTS):
            with suppress(PortError):
                if self.stop_bytes():
                    self._channel.send_sticks(NEUTRAL, STOP_COPIES)
                elif attempt and self._pilot.echoes_our_thrust and not self._has_joystick():
                    self._channel.send_sticks(NEUTRAL)  # The one at the takeover was lost.
                if self._wait(partial(self._is_stopped, self._clock.now_s()), STOP_WAIT_S):
                    return True
        return self._owes_neutral  # Behind a held button, the joystick has replaced our thrust.

    def _disarm(self) -> bool:
        """Depth hold turns thrusters at neutral sticks too, so only a new heartbeat is proof."""
        vehicle, began_s = self._vehicle, self._clock.now_s()
        self._in_charge_since_s = math.inf  # This disarm is no takeover.

        def is_disarmed() -> bool:
            return vehicle.heartbeat_at_s > began_s and not vehicle.armed

        with suppress(PortError):
            while self._clock.now_s() < began_s + STATE_WAIT_S:
                self._channel.send(command_message(self._settings.vehicle_id, ARM_OR_DISARM, 0))
                if self._wait(is_disarmed, ANSWER_WAIT_S):
                    return True
        return False

    def _take_charge(self) -> float:
        self._vehicle.restarted = False
        self._in_charge_since_s = min(self._in_charge_since_s, self._clock.now_s())
        return self._clock.now_s()

    def _wait(self, is_done: Callable[[], bool], timeout_s: float) -> bool:
        deadline_s = self._clock.now_s() + timeout_s
        while not is_done():
            remaining_s = deadline_s - self._clock.now_s()
            if remaining_s < 1e-6:
                return False
            overwritten = self._listen(min(remaining_s, STREAM_PERIOD_S / 4))
            self._speak(at_once=overwritten and any(self._asked))
        return True

    def _listen(self, timeout_s: float) -> bool:
        """True if a joystick's frame came, and so has replaced our command."""
        joystick_frames = self._channel.listen(timeout_s)
        if self._checked and not self._latched:
            self._latched = self._reason_to_yield()
            self._owes_neutral = bool(self._latched) and self._has_sent
        if self._owes_neutral and not self._pilot.is_pressing(self._clock.now_s()):
            self._owes_neutral = False
            self._channel.send_sticks(NEUTRAL)
        return bool(joystick_frames)

    def _speak(self, at_once: bool) -> None:
        if self._latched:
            return
        channel, now_s = self._channel, self._clock.now_s()
        channel.announce()
        # A little late, so that it does not double the command of a loop that runs at this rate.
        is_due = at_once or now_s - channel.sticks_sent_at_s > 1.2 * STREAM_PERIOD_S
        # Feeding the failsafe would keep the thrust of an input hold going.
        is_held = self._vehicle.named.get("InputHold") and not self._is_driving
        # Deaf to the vehicle, we are deaf to its pilot too.
        is_deaf = now_s - self._vehicle.heard_at_s > STATE_WAIT_S
        is_wanted = self._checked and (self._vehicle.armed or self._feeds_disarmed)
        if is_due and is_wanted and not (self._pilot.is_busy(now_s) or is_held or is_deaf):
            channel.send_sticks(self._axes())

    def _axes(self) -> Axes:
        # Any button may have changed the gain, so thrust waits for the next report of it.
        if self._pilot.button_at_s >= self._vehicle.gain_at_s or self._faults():
            return NEUTRAL
        scale = min(1.0, self._settings.gain / self._channel.gain)
        return Axes(x=round(self._asked[0] * scale), r=round(self._asked[1] * scale))

    def _restore_rates(self) -> None:
        """QGroundControl sets its own rates whenever it connects."""
        now_s = self._clock.now_s()
        is_slow = now_s - self._pilot.echo_at_s > SLOW_ECHO_S
        if is_slow and now_s - self._asked_rates_at_s > ASK_AGAIN_S and not self._latched:
            self._asked_rates_at_s = now_s
            self._channel.send(*telemetry_requests(self._settings.vehicle_id))

    def _reason_to_yield(self) -> Fault | None:
        vehicle, now_s = self._vehicle, self._clock.now_s()
        if self._pilot.steered_at_s >= self._driving_since_s:
            return "pilot_takeover", f"a stick moved ({self._pilot.steering})"
        if self._channel.tether_lost:
            return "tether_lost", f"nothing for {STATION_SILENT_S:g} s"
        if self._in_charge_since_s > now_s or (vehicle.holds_depth and not vehicle.restarted):
            return None
        after_outage = vehicle.back_at_s > max(self._in_charge_since_s, now_s - STATE_WAIT_S)
        if vehicle.restarted or (after_outage and not vehicle.armed and vehicle.mode == MANUAL):
            return "rebooted", "it is disarmed, and only a new run may arm it"
        by_itself = vehicle.in_failsafe or (after_outage and not vehicle.armed)
        detail = f"the vehicle is now {vehicle.describe()}.{vehicle.quote(now_s - RECENT_S)}"
        return "failsafe" if by_itself else "pilot_takeover", detail

    def _faults(self) -> tuple[Fault, ...]:
        faults = list(self._vehicle.alarms.items())
        if self._latched:
            faults.append(self._latched)
        elif self._is_driving:
            faults += self._faults_while_driving()
        elif not self._shadow and (problem := self._why_not_ready()):
            faults.append(("not_ready", problem))
        return tuple(faults)

    def _faults_while_driving(self) -> list[Fault]:
        vehicle, faults = self._vehicle, []
        if vehicle.in_failsafe:
            faults.append(("failsafe", self._describe_failsafe()))
        if problem := self._settings_problem():
            faults.append(("settings_changed", problem))
        elif (share := self._pilot.obeyed_share) < MIN_OBEYED_SHARE:
            detail = (
                f"the vehicle acted on our commands only {share:.0%} of the time: another sender "
                "overwrites them, or they get lost. Try with the joystick switched off."
            )
            faults.append(("settings_changed", detail))
        tilt = vehicle.named.get("CamTilt")
        if tilt is not None and self._tilt is not None and abs(tilt - self._tilt) > TILT_TOLERANCE:
            detail = f"it moved from {self._tilt:.0%} to {tilt:.0%} of its travel"
            faults.append(("camera_tilt", detail))
        return faults

    def _why_not_ready(self) -> str | None:
        vehicle, now_s = self._vehicle, self._clock.now_s()
        if not vehicle.holds_depth:
            return f"it is {vehicle.describe()}. Arm it in depth hold, or add --arm."
        if self._pilot.is_steering(now_s):
            return f"the pilot is steering ({self._pilot.steering}). Let go to hand over."
        if self._pilot.is_unseen(now_s):
            return (
                "a joystick is sending, but its messages do not reach this port, so the two "
                "would fight. Switch the joystick off in the ground station."
            )
        return self._describe_failsafe() if vehicle.in_failsafe else self._settings_problem()

    def _settings_problem(self) -> str | None:
        error = parameter_problem(self._vehicle, self._settings)
        return str(error) if error else joystick_problem(self._vehicle, self._settings)

    def _describe_failsafe(self) -> str:
        said = self._vehicle.quote(self._clock.now_s() - RECENT_S)
        return f"its heartbeat reports a failsafe.{said}"

    def _is_stopped(self, since_s: float) -> bool:
        """Or in the pilot's hands, with nothing left of our thrust."""
        pilot = self._pilot
        if self._owes_neutral or (self._vehicle.armed and self._vehicle.named.get("InputHold")):
            return False
        if not self._vehicle.armed or pilot.rest_echo_at_s > since_s:
            return True
        is_replaced = pilot.echo_at_s > since_s and not pilot.echoes_our_thrust
        return not self.stop_bytes() and (is_replaced or self._has_joystick())

    def _pilot_command(self) -> tuple[float, float] | None:
        if not (self._shadow or self._has_joystick()):
            return None
        surge, yaw = self._command_of_offsets(*self._pilot.offsets_us)
        return _clamp(surge, 1.0), _clamp(yaw, 1.0)


def _clamp(value: float, limit: float) -> float:
    return max(-limit, min(limit, value))
