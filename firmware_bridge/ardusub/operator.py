"""What the operator at the ground station is doing.

There are two witnesses. The joystick's own MANUAL_CONTROL is quick, but reaches us only if every
router on the way forwards it. RC_CHANNELS, the vehicle's echo of the input it accepted, is slower
but shows any sender.
"""

import math
from collections import deque

from .buttons import Buttons
from .wire import FULL_AXIS, FULL_GAIN_US, NEUTRAL_US, NEUTRAL_Z, Axes, Message, Offsets, offsets_of

STREAM_GAP_S = 0.5
"""The silence after which a joystick counts as switched off."""
LET_GO_S = 1.0
"""The time at rest after which sticks are let go. In use, they pass through the centre."""
ECHO_DELAY_S = 0.5
"""The longest that a command takes to show in the echo."""
RECENT_COMMAND_S = 2 * ECHO_DELAY_S
ECHO_ROUNDING_US, CENTRED_US = 2, 1
REMEMBERED_COMMANDS = 64
LOSS_SAMPLES, FIGHT_SAMPLES = 40, 400
"""How many echoes, at 20 a second, each share is taken over. Lost commands can leave thrust on,
so they count soon. A joystick at rest only weakens it, so a fight must outlast any jitter."""


class OperatorWatch:
    def __init__(self, stick_rest: float, has_four_axes: bool) -> None:
        self._stick_rest, self._n_axes = stick_rest, 4 if has_four_axes else 2
        self.streaming_since_s = math.inf
        """When the joystick's frames began, or came back after a gap."""
        self.station_at_s = self.sticks_at_s = self.steered_at_s = self.button_at_s = -math.inf
        self.echo_at_s = self.rest_echo_at_s = self.unseen_at_s = -math.inf
        self.echoes_our_thrust = False
        self.steering = ""
        """The input that last counted as steering, in words."""
        self.offsets_us = Offsets()
        """From the joystick if it is heard and from the echo if not."""
        self.buttons = Buttons()
        self._first_sent_s = math.inf
        self._sent_rest_at_s = -math.inf
        self._sent_at_s: dict[Offsets, float] = {}
        self._lost: deque[bool] = deque(maxlen=LOSS_SAMPLES)
        self._overwritten: deque[bool] = deque(maxlen=FIGHT_SAMPLES)

    def is_streaming(self, now_s: float) -> bool:
        return now_s - self.sticks_at_s < STREAM_GAP_S

    def is_steering(self, now_s: float) -> bool:
        return now_s - self.steered_at_s < LET_GO_S

    def is_busy(self, now_s: float) -> bool:
        return self.is_steering(now_s) or self.is_pressing(now_s)

    def is_pressing(self, now_s: float) -> bool:
        """Whether a button is down. Each of our sticks would then count as another press."""
        return self.is_streaming(now_s) and self.button_at_s >= self.sticks_at_s

    def is_unseen(self, now_s: float) -> bool:
        """Whether someone else is sending sticks that only the echo shows."""
        return now_s - self.unseen_at_s < LET_GO_S and not self.is_streaming(now_s)

    @property
    def lost_share(self) -> float:
        """How much of the recent echo showed thrust that we had long stopped asking for."""
        return self._lost.count(True) / LOSS_SAMPLES

    @property
    def overwritten_share(self) -> float:
        """How much of the echo showed sticks at rest while we asked for thrust."""
        return self._overwritten.count(True) / FIGHT_SAMPLES

    def forget_losses(self) -> None:
        self._lost.clear()

    def forget_fights(self) -> None:
        self._overwritten.clear()

    def take_sticks(
        self, message: Message, gain: float, throttle_gain: float, now_s: float
    ) -> None:
        if not self.is_streaming(now_s):
            self.streaming_since_s = now_s
        self.station_at_s = self.sticks_at_s = now_s
        axes = Axes(message.x, message.y, message.z, message.r)
        self.offsets_us = offsets_of(axes, gain, throttle_gain)
        heave = 2 * (message.z - NEUTRAL_Z)
        travel = max(map(abs, (message.x, message.y, heave, message.r, message.s, message.t)))
        if travel > self._stick_rest * FULL_AXIS:
            self.steered_at_s = now_s
            self.steering = f"x {message.x}, y {message.y}, z {message.z}, r {message.r}"
        self.buttons.take(message.buttons | message.buttons2 << 16, now_s)
        if message.buttons or message.buttons2:
            self.button_at_s = now_s

    def note_sent(self, offsets_us: Offsets, gain: float, now_s: float) -> None:
        self._first_sent_s = min(self._first_sent_s, now_s)
        self._sent_at_s.pop(offsets_us, None)
        self._sent_at_s[offsets_us] = now_s
        if len(self._sent_at_s) > REMEMBERED_COMMANDS:
            del self._sent_at_s[next(iter(self._sent_at_s))]
        if max(map(abs, offsets_us)) <= self._rest_us(gain) + ECHO_ROUNDING_US:
            self._sent_rest_at_s = now_s

    def take_echo(self, message: Message, gain: float, now_s: float) -> None:
        self.echo_at_s = now_s
        channels = message.chan3_raw, message.chan4_raw, message.chan5_raw, message.chan6_raw
        # 0 and 65535 stand for a channel without input.
        heave, yaw, surge, sway = (us - NEUTRAL_US if 0 < us < 0xFFFF else 0 for us in channels)
        echo_us = Offsets(surge, yaw, sway, heave)
        if not self.is_streaming(now_s):
            self.offsets_us = echo_us
        at_rest = max(map(abs, echo_us)) <= self._rest_us(gain)
        if at_rest:
            self.rest_echo_at_s = now_s
        sent_at_s, others_us = None, 0.0
        if sent_us := self._sent_like(echo_us):
            # Where we sent no sway or heave, a joystick may show: it rests a little off its centre.
            others_us = max(0 if sent_us.lateral else abs(sway), 0 if sent_us.up else abs(heave))
            sent_at_s = self._sent_at_s[sent_us] if others_us <= self._rest_us(gain) else None
        self.echoes_our_thrust = sent_at_s is not None and not at_rest
        # Until our first command has arrived, the echo may be what an earlier program left.
        if now_s < self._first_sent_s + ECHO_DELAY_S:
            return
        if sent_at_s is None or others_us > CENTRED_US:
            self.unseen_at_s = now_s
        # Just after a button, a strange echo may be input hold, which the vehicle soon reports.
        if sent_at_s is None and not at_rest and now_s > self.buttons.pressed_at_s + LET_GO_S:
            self.steered_at_s = now_s
            self.steering = "RC channels 3 to 6 at " + ", ".join(map(str, channels))
        last_sent_s = next(reversed(self._sent_at_s.values()))
        if max(self._sent_rest_at_s, self.button_at_s) < now_s - ECHO_DELAY_S < last_sent_s:
            is_recent = sent_at_s is not None and now_s - sent_at_s < RECENT_COMMAND_S
            self._lost.append(not (is_recent or at_rest))
            self._overwritten.append(at_rest)

    def _sent_like(self, echo_us: Offsets) -> Offsets | None:
        """The newest of our commands that the echo may show."""
        return next((us for us in reversed(self._sent_at_s) if self._matches(us, echo_us)), None)

    def _matches(self, sent_us: Offsets, echo_us: Offsets) -> bool:
        return all(abs(sent_us[n] - echo_us[n]) <= ECHO_ROUNDING_US for n in range(self._n_axes))

    def _rest_us(self, gain: float) -> float:
        return self._stick_rest * FULL_GAIN_US * gain + ECHO_ROUNDING_US
