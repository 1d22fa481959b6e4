"""Drives an ArduSub vehicle in depth hold or surftrak, and gives way to its operator.

| Phase       | Entered when                              | Sticks   | We send as sticks          |
| WATCHING    | the link is made; a shadow run stays here | operator | nothing                    |
| STANDING_BY | `connect` finds the vehicle fit           | operator | neutral, while theirs rest |
| IN_CHARGE   | `connect` has armed it                    | operator | neutral, while theirs rest |
| DRIVING     | `exchange` gets outputs, and has no fault | ours     | thrust; neutral in a fault |
| DISARMED    | we disarm it, having driven               | ours     | neutral                    |
| YIELDING    | there is a reason to yield                | operator | one stop, after any button |
| PAUSED      | as YIELDED, if it may be handed back      | operator | only a repeat of that stop |
| YIELDED     | that stop is sent, or no stick ever was   | operator | only a repeat of that stop |

The link moves down the table, and may skip rows. It moves up in two ways: our disarm while
IN_CHARGE goes back to STANDING_BY, and the hand-back button leads from PAUSED to the phase that was
interrupted. The reasons to yield are a cut tether, in any phase after WATCHING; a disarm, a change
of mode or a reboot, while IN_CHARGE or DRIVING; and a moved stick, from DRIVING on. With a
hand-back button, a stick or a change of mode only pauses. A cut tether, a disarm, a reboot, a
failsafe or input hold turns PAUSED into YIELDED.
"""

import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from enum import Enum, auto
from functools import partial

from ..clock import Clock
from ..errors import LinkError, PortError
from ..link import NO_ANSWER_TO_STOP, Check, Handover, Port, Telemetry
from .caption import Caption
from .channel import ARM_OR_DISARM, POLL_S, STATE_WAIT_S, Channel, Settings
from .checks import BringUp
from .faults import (
    Charge,
    Fault,
    faults_while_driving,
    reason_to_end_pause,
    reason_to_yield,
    why_not_ready,
)
from .hand_back import Pause
from .keeper import hand_to_keeper
from .rates import Rates, rates_of
from .stream import INSTANT_S, NO_THRUST, StickStream
from .telemetry import Requests
from .wire import FULL_AXIS, OWN_COMPONENT, SURFTRAK, Offsets, Sender, command_message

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
    PAUSED = auto()
    YIELDED = auto()


COMMANDING = (Phase.IN_CHARGE, Phase.DRIVING)
SILENT = (Phase.YIELDING, Phase.PAUSED, Phase.YIELDED)


class ArduSubLink:
    """A `Link` whose outputs are forward and yaw and, with four axes, lateral and up.

    Each goes to ±1000, which is a full stick at the gain in `settings`.
    """

    def __init__(
        self,
        port: Port,
        clock: Clock,
        settings: Settings,
        command_of_offsets: Callable[[Offsets], Sequence[float]],
        arm: bool = False,
        shadow: bool = False,
        tell: Callable[[str], None] = lambda _: None,
        is_wiring_check: bool = False,
        is_dive: bool = False,
    ) -> None:
        """`command_of_offsets` puts the operator's sticks in a policy's terms."""
        self._clock, self._shadow, self._command_of_offsets = clock, shadow, command_of_offsets
        self._is_wiring_check = is_wiring_check
        self._channel = channel = Channel(port, clock, settings._replace(is_dive=is_dive))
        self._vehicle, self._operator = channel.vehicle, channel.operator
        self._stream, self._requests = StickStream(channel), Requests(channel)
        self._bring_up = BringUp(channel, self._wait, tell)
        self._phase = Phase.WATCHING
        self._caption = Caption(channel)
        self._charge: Charge | None = None
        self._yielded_for: Fault | None = None
        self._pause: Pause | None = None
        self._is_taken = False
        """Whether the operator took the vehicle, and has not handed it back."""
        self._may_arm = arm and not shadow
        self._has_ticked, self._must_surface = False, is_dive
        self._stop_bytes = self._disarm_bytes = b""

    @property
    def measured(self) -> tuple[str, ...]:
        return ("depth_m",) if self._vehicle.battery_v is None else ("depth_m", "battery_v")

    @property
    def rates(self) -> Rates:
        return rates_of(self._vehicle, self._channel.gain)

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
        disarm = command_message(self._channel.settings.vehicle_id, ARM_OR_DISARM, 0)
        self._disarm_bytes = sender.pack(disarm)
        if is_resuming:
            # An outage trips the pilot-input failsafe, which our neutral clears.
            self._wait(lambda: not self._vehicle.in_failsafe or self._phase in SILENT, STATE_WAIT_S)
            return checks
        bring_up.learn_sticks_and_sensors()
        if not self._shadow:
            checks += bring_up.check_fitness()
            if self._phase is Phase.WATCHING:
                # From here neutral feeds an armed vehicle's failsafe, through the wait for a leak.
                self._phase = Phase.STANDING_BY
            checks += [*bring_up.check_camera(), bring_up.check_dry(), *bring_up.check_hand_back()]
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
        if self._phase is Phase.PAUSED and self._pause and self._pause.is_handed_back():
            self._resume()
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
            self._stream.setpoint = self._setpoint(outputs)
        self._speak(at_once=True)
        if self._phase not in SILENT or self._pause:
            self._requests.send_due()
        navigation, now_s = self._channel.navigation, self._clock.now_s()
        readings = navigation.readings(now_s)
        return Telemetry(
            self._vehicle.heard_at_s,
            faults,
            battery_v=self._vehicle.battery_v,
            depth_m=navigation.depth_m(now_s),
            yaw_rate_rad_per_s=readings.get("yaw_rate_rad_s", (None,))[0],
            pilot_command=self._operator_command(),
            other=readings,
        )

    def show(self, words: str) -> None:
        self._caption.words = words

    def wait_until(self, deadline_s: float) -> None:
        self._wait(lambda: False, deadline_s - self._clock.now_s())
        self._clock.sleep_until(deadline_s)

    def stop(self) -> bool:
        is_stopped = self._end_thrust()
        with suppress(PortError):
            self._caption.flush()
        # A run that failed, or was called off, before its first tick undoes its arming too.
        undoes_arming = self._bring_up.has_armed and (self._is_wiring_check or not self._has_ticked)
        if not undoes_arming:
            return is_stopped
        if self._is_taken or self._operator.is_steering(self._clock.now_s()):
            return is_stopped and not (self._is_wiring_check and self._vehicle.armed)
        return self._disarm()

    def stop_doubt(self) -> str | None:
        thrust_at_s = self._stream.thrust_sent_at_s
        if thrust_at_s is None or self._is_stopped(thrust_at_s):
            return None
        return INPUT_HOLD_DOUBT if self._vehicle.holds_input else NO_ANSWER_TO_STOP

    def let_surface(self) -> str:
        """Disarm: with FS_PILOT_INPUT at 1, silence would keep it down.

        It is left to a joystick that is on, except after a dive that the operator kept out of.
        """
        self._must_surface = True
        if not self._vehicle.holds_depth:
            return ""
        is_our_dive = self._is_our_dive()
        if self._channel.has_joystick and not is_our_dive:
            return "The vehicle is still ARMED and holds depth: bring it up with the joystick."
        if (is_our_dive or self._is_ours()) and self._disarm():
            return "The vehicle is disarmed, so that it floats up."
        return "The vehicle may still hold its depth: disarm it in the ground station."

    def stop_bytes(self) -> bytes:
        if not self._is_ours():
            return b""
        # A joystick at rest feeds the failsafe that would otherwise end a dive.
        must_disarm = self._is_our_dive() and self._channel.has_joystick
        return self._stop_bytes + (self._disarm_bytes if must_disarm else b"")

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

    def _is_our_dive(self) -> bool:
        is_wanted = self._is_taken or self._operator.is_steering(self._clock.now_s())
        return self._channel.settings.is_dive and self._charge is not None and not is_wanted

    def _setpoint(self, outputs: Sequence[float]) -> tuple[float, ...]:
        """In surftrak any heave would move the height that the autopilot keeps."""
        if not all(map(math.isfinite, outputs)):
            return NO_THRUST
        n_axes = 2
        if self._channel.settings.has_four_axes:
            n_axes = 3 if self._vehicle.mode == SURFTRAK else 4
        axes = [_clamp(output, FULL_AXIS) for output in outputs[:n_axes]]
        return (*axes, *NO_THRUST[len(axes) :])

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
            self._charge = Charge(self._clock.now_s(), self._vehicle.mode)
        self._phase = Phase.DRIVING if self._stream.has_driven else Phase.IN_CHARGE

    def _resume(self) -> None:
        self._pause, self._is_taken = None, False
        self._operator.forget_losses()
        self._operator.forget_fights()
        if self._stream.has_driven:
            self._stream.driving_since_s = self._clock.now_s()
        self._take_charge()

    def _yield(self, reason: Fault) -> None:
        name, detail = reason
        self._is_taken = name == "pilot_takeover"
        has_button = self._channel.settings.hand_back_button >= 0
        if self._is_taken and has_button and self._phase in COMMANDING:
            self._pause = Pause(self._channel, detail)
        else:
            self._yielded_for = reason
        self._phase = Phase.YIELDING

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
            charge = self._charge if self._phase in COMMANDING else None
            if reason := reason_to_yield(channel, charge, self._stream.driving_since_s):
                self._yield(reason)
        if self._pause and (reason := reason_to_end_pause(channel, self._pause.since_s)):
            self._pause, self._yielded_for = None, reason
            self._phase = Phase.YIELDED if self._phase is Phase.PAUSED else self._phase
        owes_stop = channel.has_sent_sticks
        is_pressing = self._operator.is_pressing(self._clock.now_s())
        if self._phase is Phase.YIELDING and not (owes_stop and is_pressing):
            self._phase = Phase.PAUSED if self._pause else Phase.YIELDED
            if owes_stop:
                channel.send_stop()
        return bool(joystick_frames)

    def _speak(self, at_once: bool) -> None:
        # A pause needs the heartbeat, for routers to go on passing us the joystick.
        if self._phase not in SILENT or self._pause:
            self._channel.announce()
        if self._phase not in (Phase.WATCHING, *SILENT) and self._stream.should_send(at_once):
            self._stream.send(may_thrust=not self._faults())
        self._caption.send_due()

    def _faults(self) -> tuple[Fault, ...]:
        faults = list(self._vehicle.alarms.items())
        if self._pause:
            faults.append(self._pause.fault)
        elif self._yielded_for:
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

    def _operator_command(self) -> tuple[float, ...] | None:
        if not (self._shadow or self._channel.has_joystick):
            return None
        command = self._command_of_offsets(self._operator.offsets_us)
        return tuple(_clamp(share, 1.0) for share in command)


def _clamp(value: float, limit: float) -> float:
    return max(-limit, min(limit, value))
