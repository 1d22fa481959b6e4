"""Drives an ArduSub vehicle in depth hold, and gives way to its operator.

| Phase       | Entered when                              | Sticks   | We send as sticks          |
| WATCHING    | the link is made; a shadow run stays here | operator | nothing                    |
| STANDING_BY | `connect` finds the vehicle fit           | operator | neutral, while theirs rest |
| IN_CHARGE   | `connect` has armed it in depth hold      | operator | neutral, while theirs rest |
| DRIVING     | `exchange` gets outputs, and has no fault | ours     | thrust; neutral in a fault |
| DISARMED    | we disarm it, having driven               | ours     | neutral                    |
| YIELDING    | there is a reason to yield                | operator | one stop, after any button |
| YIELDED     | that stop is sent, or no stick ever was   | operator | only a repeat of that stop |

The link moves down the table, and may skip rows; our disarm while IN_CHARGE goes back to
STANDING_BY. The reasons to yield are a cut tether, in any phase after WATCHING; a disarm, another
mode or a reboot, while IN_CHARGE or DRIVING; and a moved stick, from DRIVING on.
"""

import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from enum import Enum, auto
from functools import partial

from ..clock import Clock
from ..errors import LinkError, PortError
from ..link import NO_ANSWER_TO_STOP, Check, Handover, Port, Telemetry
from .channel import POLL_S, STATE_WAIT_S, Channel, Settings
from .checks import BringUp
from .faults import Fault, faults_while_driving, reason_to_yield, why_not_ready
from .keeper import hand_to_keeper
from .stream import INSTANT_S, NO_THRUST, StickStream
from .telemetry import Requests
from .wire import FULL_AXIS, OWN_COMPONENT, Sender

STOP_COPIES = 14
"""Neutral frames in a stop: enough to outlast any frame that a parser is halfway through."""
STOP_ATTEMPTS, STOP_WAIT_S = 6, 0.15
INPUT_HOLD_DOUBT = (
    "input hold is on, and keeps the thrust that it caught. Centre the sticks and press the input "
    "hold button, or disarm"
)


class Phase(Enum):
    WATCHING = auto()
    STANDING_BY = auto()
    IN_CHARGE = auto()
    DRIVING = auto()
    DISARMED = auto()
    YIELDING = auto()
    YIELDED = auto()


COMMANDING = (Phase.IN_CHARGE, Phase.DRIVING)
SILENT = (Phase.YIELDING, Phase.YIELDED)


class ArduSubLink:
    """A `Link` whose outputs are the forward and yaw axes, to ±1000 at the gain in `settings`."""

    def __init__(
        self,
        port: Port,
        clock: Clock,
        settings: Settings,
        command_of_offsets: Callable[[float, float], tuple[float, float]],
        arm: bool = False,
        shadow: bool = False,
        tell: Callable[[str], None] = lambda _: None,
        is_wiring_check: bool = False,
        is_dive: bool = False,
    ) -> None:
        """`command_of_offsets` puts the operator's forward and yaw, in µs, in a policy's terms."""
        self._clock, self._shadow, self._command_of_offsets = clock, shadow, command_of_offsets
        self._is_wiring_check = is_wiring_check
        self._channel = channel = Channel(port, clock, settings)
        self._vehicle, self._operator = channel.vehicle, channel.operator
        self._stream, self._requests = StickStream(channel), Requests(channel)
        self._bring_up = BringUp(channel, self._wait, tell)
        self._phase = Phase.WATCHING
        self._in_charge_since_s = 0.0
        self._yielded_for: Fault | None = None
        self._may_arm = arm and not shadow
        self._has_ticked, self._must_surface = False, is_dive
        self._stop_bytes = b""

    @property
    def measured(self) -> tuple[str, ...]:
        return ("depth_m",) if self._vehicle.battery_v is None else ("depth_m", "battery_v")

    def connect(self) -> list[Check]:
        self._stream.setpoint = NO_THRUST
        if self._phase in SILENT:
            return []
        bring_up, is_resuming = self._bring_up, self._phase in COMMANDING
        checks = bring_up.identify()
        self._requests.rates_asked_at_s = self._clock.now_s()
        self._operator.forget_losses()
        sender = Sender(self._channel.settings.station_id, OWN_COMPONENT)
        self._stop_bytes = b"".join(map(sender.pack, self._channel.stop_messages(STOP_COPIES)))
        if is_resuming:
            # An outage trips the pilot-input failsafe, which our neutral clears.
            self._wait(lambda: not self._vehicle.in_failsafe or self._phase in SILENT, STATE_WAIT_S)
            return checks
        if not self._shadow:
            checks += bring_up.check_fitness()
            if self._phase is Phase.WATCHING:
                # From here neutral feeds an armed vehicle's failsafe, through the wait for a leak.
                self._phase = Phase.STANDING_BY
            checks += [*bring_up.check_camera(), bring_up.check_dry()]
        if self._may_arm:
            self._may_arm, self._stream.feeds_disarmed = False, True
            self._refuse_if_yielded()
            bring_up.arm_in_depth_hold()
            self._refuse_if_yielded()
            self._take_charge()
        return [*checks, bring_up.describe()]

    def exchange(self, outputs: Sequence[float] | None, timeout_s: float) -> Telemetry:
        self._stream.feeds_disarmed = self._has_ticked = True
        self._listen(0)
        faults = self._faults()
        self._stream.setpoint = NO_THRUST
        if (
            outputs is not None
            and not faults
            and self._phase not in (Phase.WATCHING, Phase.DISARMED)
        ):
            if self._phase in (Phase.STANDING_BY, Phase.IN_CHARGE):
                self._stream.driving_since_s = self._clock.now_s()
                self._take_charge()
            if math.isfinite(outputs[0]) and math.isfinite(outputs[1]):
                self._stream.setpoint = _clamp(outputs[0], FULL_AXIS), _clamp(outputs[1], FULL_AXIS)
        self._speak(at_once=True)
        if self._phase not in SILENT:
            self._requests.send_due()
        return Telemetry(
            self._vehicle.heard_at_s,
            faults,
            battery_v=self._vehicle.battery_v,
            depth_m=self._vehicle.depth_m,
            yaw_rate_rad_per_s=self._vehicle.yaw_rate_rad_per_s,
            pilot_command=self._operator_command(),
        )

    def wait_until(self, deadline_s: float) -> None:
        self._wait(lambda: False, deadline_s - self._clock.now_s())
        self._clock.sleep_until(deadline_s)

    def stop(self) -> bool:
        is_stopped = self._end_thrust()
        # A run that failed, or was called off, before its first tick undoes its arming too.
        undoes_arming = self._bring_up.has_armed and (self._is_wiring_check or not self._has_ticked)
        if not undoes_arming:
            return is_stopped
        is_taken = self._yielded_for is not None and self._yielded_for[0] == "pilot_takeover"
        if is_taken or self._operator.is_steering(self._clock.now_s()):
            return is_stopped and not (self._is_wiring_check and self._vehicle.armed)
        return self._disarm()

    def stop_doubt(self) -> str | None:
        thrust_at_s = self._stream.thrust_sent_at_s
        if thrust_at_s is None or self._is_stopped(thrust_at_s):
            return None
        return INPUT_HOLD_DOUBT if self._vehicle.holds_input else NO_ANSWER_TO_STOP

    def let_surface(self) -> str:
        """Disarm unless a joystick is on. With FS_PILOT_INPUT at 1, silence would keep it down."""
        self._must_surface = True
        if not self._vehicle.holds_depth:
            return ""
        if self._channel.has_joystick:
            return "The vehicle is still ARMED and holds depth: bring it up with the joystick."
        if self._is_ours() and self._disarm():
            return "The vehicle is disarmed, so that it floats up."
        return "The vehicle may still hold its depth: disarm it in the ground station."

    def stop_bytes(self) -> bytes:
        return self._stop_bytes if self._is_ours() else b""

    def handover(self) -> Handover | None:
        # Found disarmed and never sent on its way, it has no depth to hold.
        is_under_way = self._stream.has_driven and not self._is_wiring_check
        is_ashore = self._bring_up.has_armed and not is_under_way
        may_be_kept = self._is_ours() and not (is_ashore or self._must_surface)
        return hand_to_keeper(self._channel) if may_be_kept else None

    def _is_ours(self) -> bool:
        """Whether the vehicle is ours to stop: we have sent it sticks, and nobody else wants it."""
        is_wanted = self._phase in SILENT or self._operator.is_busy(self._clock.now_s())
        return self._channel.has_sent_sticks and not is_wanted

    def _refuse_if_yielded(self) -> None:
        """Before it is in charge, only a cut tether makes it yield."""
        if self._phase in SILENT:
            raise LinkError(
                "The ground station went silent during the checks. Check the tether.",
                "arming",
            )

    def _take_charge(self) -> None:
        self._vehicle.restarted = False
        if self._phase not in COMMANDING:
            self._in_charge_since_s = self._clock.now_s()
        self._phase = Phase.DRIVING if self._stream.has_driven else Phase.IN_CHARGE

    def _disarm(self) -> bool:
        if self._phase not in SILENT:
            self._phase = Phase.DISARMED if self._stream.has_driven else Phase.STANDING_BY
        with suppress(PortError):
            return self._channel.disarm(self._wait)
        return False

    def _end_thrust(self) -> bool:
        channel = self._channel
        self._stream.setpoint = NO_THRUST
        with suppress(PortError):
            self._listen(0)
        if not channel.has_sent_sticks:
            return True
        for attempt in range(STOP_ATTEMPTS):
            with suppress(PortError):
                if self._is_ours():
                    channel.send_stop(STOP_COPIES)
                elif attempt and self._operator.echoes_our_thrust and not channel.has_joystick:
                    channel.send_stop()  # The one at the takeover was lost.
                if self._wait(partial(self._is_stopped, self._clock.now_s()), STOP_WAIT_S):
                    return True
        # Behind a held button, the joystick has replaced our thrust.
        return self._phase is Phase.YIELDING and not self._stream.may_be_held()

    def _wait(self, is_done: Callable[[], bool], timeout_s: float) -> bool:
        deadline_s = self._clock.now_s() + timeout_s
        while not is_done():
            remaining_s = deadline_s - self._clock.now_s()
            if remaining_s < INSTANT_S:
                return False
            until_due_s = self._stream.until_due_s(may_share=self._phase not in SILENT)
            overwritten = self._listen(min(remaining_s, POLL_S, until_due_s))
            self._speak(at_once=overwritten and any(self._stream.setpoint))
        return True

    def _listen(self, timeout_s: float) -> bool:
        """Take in what has arrived, and yield if need be. True if a joystick's frame came."""
        channel = self._channel
        joystick_frames = channel.listen(timeout_s)
        if self._phase not in (Phase.WATCHING, *SILENT):
            in_charge_since_s = self._in_charge_since_s if self._phase in COMMANDING else None
            if reason := reason_to_yield(channel, in_charge_since_s, self._stream.driving_since_s):
                self._yielded_for = reason
                self._phase = Phase.YIELDING if channel.has_sent_sticks else Phase.YIELDED
        if self._phase is Phase.YIELDING and not self._operator.is_pressing(self._clock.now_s()):
            self._phase = Phase.YIELDED
            channel.send_stop()
        return bool(joystick_frames)

    def _speak(self, at_once: bool) -> None:
        if self._phase in SILENT:
            return
        self._channel.announce()
        if self._phase is not Phase.WATCHING and self._stream.should_send(at_once):
            self._stream.send(may_thrust=not self._faults())

    def _faults(self) -> tuple[Fault, ...]:
        faults = list(self._vehicle.alarms.items())
        if self._yielded_for:
            faults.append(self._yielded_for)
        elif self._stream.driving_since_s is not None:
            faults += faults_while_driving(self._channel, self._stream.driving_since_s)
        elif not self._shadow and (problem := why_not_ready(self._channel)):
            faults.append(("not_ready", problem))
        return tuple(faults)

    def _is_stopped(self, since_s: float) -> bool:
        """Whether the vehicle has shown a stop, or has the operator's input in place of ours."""
        operator = self._operator
        if self._phase is Phase.YIELDING or self._stream.may_be_held():
            return False
        if not self._vehicle.armed or operator.rest_echo_at_s > since_s:
            return True
        is_replaced = operator.echo_at_s > since_s and not operator.echoes_our_thrust
        return not self._is_ours() and (is_replaced or self._channel.has_joystick)

    def _operator_command(self) -> tuple[float, float] | None:
        if not (self._shadow or self._channel.has_joystick):
            return None
        surge, yaw = self._command_of_offsets(*self._operator.offsets_us)
        return _clamp(surge, 1.0), _clamp(yaw, 1.0)


def _clamp(value: float, limit: float) -> float:
    return max(-limit, min(limit, value))
