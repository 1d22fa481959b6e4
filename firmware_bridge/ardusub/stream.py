"""The stream of our sticks: when one is sent, as which message, and with how much thrust.

ArduSub has no arbitration: it acts on the last input, from whoever sent it. So a joystick at rest
is outnumbered, or answered at once.

| Version | Our thrust goes as   | Beside a joystick at rest                       |
| 4.5 on  | RC_CHANNELS_OVERRIDE | 100 a second, only while its frames reach us    |
| older   | MANUAL_CONTROL       | one after each of its frames, a round trip late |
"""

import math

from .channel import STATE_WAIT_S, STREAM_PERIOD_S, Channel
from .wire import NEUTRAL, NEUTRAL_Z, Axes

NO_THRUST: tuple[float, ...] = (0.0, 0.0, 0.0, 0.0)
INSTANT_S = 1e-6
"""Times closer than this count as equal."""
LONE_PERIOD_S = 1.2 * STREAM_PERIOD_S
"""The gap between sticks: a little long, so that a loop at the stream's rate is not doubled."""
SHARING_PERIOD_S = 0.01
"""The gap between overrides beside a joystick at rest, which sends every 42 ms."""
STICKS_SEEN_S = 0.12
"""How long a joystick's frame shows us its sticks. We must not mask sticks that we cannot see."""
HOLD_REPORT_DELAY_S = 0.1
"""How much sooner a router may pass us a button's frame than the vehicle acts on it."""


class StickStream:
    def __init__(self, channel: Channel) -> None:
        self._channel, self._clock = channel, channel.clock
        self._vehicle, self._operator = channel.vehicle, channel.operator
        self.setpoint = NO_THRUST
        """The forward, yaw, lateral and up axes that the loop last asked for."""
        self.feeds_disarmed = False
        """Whether a disarmed vehicle gets sticks. A run needs that to arm; `doctor` only looks."""
        self.driving_since_s: float | None = None
        self.thrust_sent_at_s: float | None = None

    @property
    def has_driven(self) -> bool:
        return self.driving_since_s is not None

    def until_due_s(self, may_share: bool) -> float:
        """How long the link may listen. A send that is overdue is held back, so it can wait."""
        if (due_in_s := self._due_in_s(may_share)) > INSTANT_S:
            return due_in_s
        return SHARING_PERIOD_S if any(self.setpoint) else math.inf

    def should_send(self, at_once: bool) -> bool:
        vehicle, operator, now_s = self._vehicle, self._operator, self._clock.now_s()
        is_due = at_once or self._due_in_s(may_share=True) <= INSTANT_S
        is_wanted = vehicle.armed or self.feeds_disarmed
        is_busy = operator.is_steering(now_s) if self._overrides else operator.is_busy(now_s)
        # Feeding the failsafe would keep the thrust of an input hold going.
        is_held = vehicle.holds_input and not self.has_driven
        # Deaf to the vehicle, we are deaf to its operator too.
        is_deaf = now_s - vehicle.heard_at_s > STATE_WAIT_S
        return is_due and is_wanted and not (is_busy or is_held or is_deaf)

    def send(self, may_thrust: bool) -> None:
        axes = self._axes() if may_thrust else NEUTRAL
        if axes != NEUTRAL:
            self.thrust_sent_at_s = self._clock.now_s()
        (self._channel.send_override if self._overrides else self._channel.send_sticks)(axes)

    def may_be_held(self) -> bool:
        """Whether input hold is on, or a button may have made it catch our sticks unreported."""
        vehicle, pressed_at_s = self._vehicle, self._operator.buttons.pressed_at_s
        is_unreported = vehicle.input_hold_at_s < pressed_at_s + HOLD_REPORT_DELAY_S
        may_have_caught = is_unreported and self.has_driven and not self._overrides
        return vehicle.armed and (vehicle.holds_input or may_have_caught)

    @property
    def _overrides(self) -> bool:
        return self.has_driven and self._channel.can_override

    def _due_in_s(self, may_share: bool) -> float:
        now_s = self._clock.now_s()
        sees_sticks = now_s - self._operator.sticks_at_s < STICKS_SEEN_S
        shares = may_share and self._overrides and sees_sticks and any(self.setpoint)
        period_s = SHARING_PERIOD_S if shares else LONE_PERIOD_S
        return self._channel.sticks_sent_at_s + period_s - now_s

    def _axes(self) -> Axes:
        # Any button may have changed the gain, so sticks wait for the next report of it.
        if not self._overrides and self._operator.button_at_s >= self._vehicle.gain_at_s:
            return NEUTRAL
        channel, (forward, yaw, lateral, up) = self._channel, self.setpoint
        scale = 1.0 if self._overrides else min(1.0, channel.settings.gain / channel.gain)
        up_scale = scale if self._overrides else scale / self._vehicle.throttle_gain
        z = NEUTRAL_Z + max(-NEUTRAL_Z, min(round(up * up_scale / 2), NEUTRAL_Z))
        return Axes(round(forward * scale), round(lateral * scale), z, round(yaw * scale))
