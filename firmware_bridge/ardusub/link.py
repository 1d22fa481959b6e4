"""Drives an ArduSub vehicle in depth hold, and gives way to its operator."""

import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial

from ..clock import Clock
from ..errors import PortError
from ..link import NO_ANSWER_TO_STOP, Check, Handover, Port, Telemetry
from .channel import (
    ARM_OR_DISARM,
    STATE_WAIT_S,
    STREAM_PERIOD_S,
    Channel,
    Settings,
)
from .checks import BringUp
from .faults import Fault, faults_while_driving, reason_to_yield, why_not_ready
from .keeper import hand_to_keeper
from .leak import check_dry
from .stream import INSTANT_S, NO_THRUST, StickStream
from .telemetry import Requests
from .wire import FULL_AXIS, OWN_COMPONENT, Sender

STOP_COPIES = 14
"""Enough neutral frames to outlast the longest frame that a parser could be halfway through."""
STOP_ATTEMPTS = 6
STOP_WAIT_S = 0.15
INPUT_HOLD_DOUBT = (
    "input hold is on, and keeps the thrust that it caught. Centre the sticks and press the input "
    "hold button, or disarm"
)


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
        tell: Callable[[str], None] = lambda _: None,
    ) -> None:
        """`command_of_offsets` puts the operator's forward and yaw, in µs, in a policy's terms."""
        self._clock, self._settings, self._shadow = clock, settings, shadow
        self._command_of_offsets, self._tell = command_of_offsets, tell
        self._channel = Channel(port, clock, settings)
        self._vehicle, self._operator = self._channel.vehicle, self._channel.operator
        self._stream, self._requests = StickStream(self._channel), Requests(self._channel)
        self._may_arm = arm and not shadow
        self._armed_by_us = False
        self.is_wiring_check = False
        """People stand beside the vehicle, so a stop undoes our arming."""
        self._has_ticked = False
        """So does the stop of a run that failed, or was called off, before its first tick."""
        self._checked = False
        """The vehicle was found fit. Before that, no stick is sent."""
        self._dry: Check | None = None
        self._in_charge_since_s = math.inf
        """From arming or first thrust on, a disarm or another mode ends the run."""
        self._latched: Fault | None = None
        """Why this link has fallen silent for good."""
        self._owes_neutral = False
        self._is_let_go = False
        """The vehicle must come up, so no keeper may follow."""
        self._stop_bytes = b""

    @property
    def measured(self) -> tuple[str, ...]:
        return ("depth_m",) if self._vehicle.battery_v is None else ("depth_m", "battery_v")

    def connect(self) -> list[Check]:
        self._stream.setpoint = NO_THRUST
        if self._latched:
            return []
        bring_up = BringUp(self._channel, self._wait)
        checks = bring_up.identify()
        self._requests.rates_asked_at_s = self._clock.now_s()
        self._operator.forget_losses()
        sender = Sender(self._settings.station_id, OWN_COMPONENT)
        self._stop_bytes = b"".join(map(sender.pack, self._channel.stop_messages(STOP_COPIES)))
        if self._in_charge_since_s < math.inf:
            # An outage trips the pilot-input failsafe, which our neutral clears.
            self._wait(lambda: not self._vehicle.in_failsafe or bool(self._latched), STATE_WAIT_S)
            return checks
        if not self._shadow:
            checks += bring_up.check_fitness()
            # From here neutral feeds an armed vehicle's failsafe, through the wait for a leak.
            self._checked = True
            checks += bring_up.check_camera()
            checks.append(self._check_dry(bring_up.answered_at_s))
        if self._may_arm:
            self._may_arm, self._stream.feeds_disarmed = False, True
            try:
                bring_up.arm_in_depth_hold()
            finally:
                self._armed_by_us = ARM_OR_DISARM in bring_up.commands_sent
            self._take_charge()
        return [*checks, bring_up.describe()]

    def exchange(self, outputs: Sequence[float] | None, timeout_s: float) -> Telemetry:
        self._stream.feeds_disarmed = self._has_ticked = True
        self._listen(0)
        faults = self._faults()
        self._stream.setpoint = NO_THRUST
        if outputs is not None and not faults and self._checked:
            if not self._stream.has_driven:
                self._stream.driving_since_s = self._take_charge()
            if math.isfinite(outputs[0]) and math.isfinite(outputs[1]):
                self._stream.setpoint = _clamp(outputs[0], FULL_AXIS), _clamp(outputs[1], FULL_AXIS)
        self._speak(at_once=True)
        if not self._latched:
            self._requests.send_due()
        vehicle = self._vehicle
        return Telemetry(
            vehicle.heard_at_s,
            faults,
            battery_v=vehicle.battery_v,
            depth_m=vehicle.depth_m,
            yaw_rate_rad_per_s=vehicle.yaw_rate_rad_per_s,
            pilot_command=self._operator_command(),
        )

    def wait_until(self, deadline_s: float) -> None:
        self._wait(lambda: False, deadline_s - self._clock.now_s())
        self._clock.sleep_until(deadline_s)

    def stop(self) -> bool:
        is_stopped = self._end_thrust()
        if self._armed_by_us and (self.is_wiring_check or not self._has_ticked):
            return self._disarm() if self.stop_bytes() else is_stopped
        return is_stopped

    def stop_doubt(self) -> str | None:
        thrust_at_s = self._stream.thrust_sent_at_s
        if thrust_at_s is None or self._is_stopped(thrust_at_s):
            return None
        return INPUT_HOLD_DOUBT if self._vehicle.holds_input else NO_ANSWER_TO_STOP

    def let_surface(self) -> str:
        """Silence alone would not do: with FS_PILOT_INPUT at 1 it would go on holding depth."""
        self._is_let_go = True
        if not self._vehicle.holds_depth:
            return ""
        if self._channel.has_joystick:
            return "The vehicle is still ARMED and holds depth: bring it up with the joystick."
        if self.stop_bytes() and self._disarm():
            return "The vehicle is disarmed, so that it floats up."
        return "The vehicle may still hold its depth: disarm it in the ground station."

    def stop_bytes(self) -> bytes:
        is_ours = not self._latched and not self._operator.is_busy(self._clock.now_s())
        return self._stop_bytes if self._has_sent and is_ours else b""

    def handover(self) -> Handover | None:
        # Found disarmed and never sent on its way, it has no depth to hold.
        is_ashore = self._armed_by_us and (self.is_wiring_check or not self._stream.has_driven)
        if is_ashore or self._is_let_go or not self.stop_bytes():
            return None
        return hand_to_keeper(self._channel)

    @property
    def _has_sent(self) -> bool:
        return self._channel.sticks_sent_at_s > -math.inf

    def _check_dry(self, since_s: float) -> Check:
        if self._dry is None:  # A reconnection before the start does not wait all over again.
            self._dry = check_dry(self._channel, self._wait, since_s, self._tell)
        return self._dry

    def _end_thrust(self) -> bool:
        self._stream.setpoint = NO_THRUST
        with suppress(PortError):
            self._listen(0)
        if not self._has_sent:
            return True
        for attempt in range(STOP_ATTEMPTS):
            with suppress(PortError):
                if self.stop_bytes():
                    self._channel.send_stop(STOP_COPIES)
                elif (
                    attempt and self._operator.echoes_our_thrust and not self._channel.has_joystick
                ):
                    self._channel.send_stop()  # The one at the takeover was lost.
                if self._wait(partial(self._is_stopped, self._clock.now_s()), STOP_WAIT_S):
                    return True
        # Behind a held button, the joystick has replaced our thrust.
        return self._owes_neutral and not self._stream.may_be_held()

    def _disarm(self) -> bool:
        self._in_charge_since_s = math.inf  # This disarm is no takeover.
        with suppress(PortError):
            return self._channel.disarm(self._wait)
        return False

    def _take_charge(self) -> float:
        self._vehicle.restarted = False
        self._in_charge_since_s = min(self._in_charge_since_s, self._clock.now_s())
        return self._clock.now_s()

    def _wait(self, is_done: Callable[[], bool], timeout_s: float) -> bool:
        deadline_s = self._clock.now_s() + timeout_s
        while not is_done():
            remaining_s = deadline_s - self._clock.now_s()
            if remaining_s < INSTANT_S:
                return False
            until_due_s = self._stream.until_due_s(may_share=not self._latched)
            overwritten = self._listen(min(remaining_s, STREAM_PERIOD_S / 4, until_due_s))
            self._speak(at_once=overwritten and any(self._stream.setpoint))
        return True

    def _listen(self, timeout_s: float) -> bool:
        """True if a joystick's frame came, and so has replaced our command."""
        joystick_frames = self._channel.listen(timeout_s)
        if self._checked and not self._latched:
            since_s = self._in_charge_since_s if self._in_charge_since_s < math.inf else None
            self._latched = reason_to_yield(self._channel, since_s, self._stream.driving_since_s)
            self._owes_neutral = bool(self._latched) and self._has_sent
        if self._owes_neutral and not self._operator.is_pressing(self._clock.now_s()):
            self._owes_neutral = False
            self._channel.send_stop()
        return bool(joystick_frames)

    def _speak(self, at_once: bool) -> None:
        if self._latched:
            return
        self._channel.announce()
        stream = self._stream
        if self._checked and (at_once or stream.is_due()) and not stream.is_held_back():
            stream.send(may_thrust=not self._faults())

    def _faults(self) -> tuple[Fault, ...]:
        faults = list(self._vehicle.alarms.items())
        if self._latched:
            faults.append(self._latched)
        elif self._stream.driving_since_s is not None:
            faults += faults_while_driving(self._channel, self._stream.driving_since_s)
        elif not self._shadow and (problem := why_not_ready(self._channel)):
            faults.append(("not_ready", problem))
        return tuple(faults)

    def _is_stopped(self, since_s: float) -> bool:
        """Or in the operator's hands, with nothing left of our thrust."""
        operator = self._operator
        if self._owes_neutral or self._stream.may_be_held():
            return False
        if not self._vehicle.armed or operator.rest_echo_at_s > since_s:
            return True
        is_replaced = operator.echo_at_s > since_s and not operator.echoes_our_thrust
        return not self.stop_bytes() and (is_replaced or self._channel.has_joystick)

    def _operator_command(self) -> tuple[float, float] | None:
        if not (self._shadow or self._channel.has_joystick):
            return None
        surge, yaw = self._command_of_offsets(*self._operator.offsets_us)
        return _clamp(surge, 1.0), _clamp(yaw, 1.0)


def _clamp(value: float, limit: float) -> float:
    return max(-limit, min(limit, value))
