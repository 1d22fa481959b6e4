"""A pause: the operator has taken the vehicle, and may give it back with a button."""

from .channel import Channel
from .faults import Fault, why_not_ready
from .operator import LET_GO_S, STREAM_GAP_S

PRESS_LASTS_S = LET_GO_S + STREAM_GAP_S
"""How long a press waits, once let go, for sticks that were centred only just before it."""


class Pause:
    def __init__(self, channel: Channel, cause: str) -> None:
        self._channel, self._cause = channel, cause.rstrip(".")
        self.since_s = self._spent_until_s = channel.clock.now_s()
        self._refusal = ""

    @property
    def fault(self) -> Fault:
        button = self._channel.settings.hand_back_button
        if not self._channel.has_joystick:
            advice = f"No joystick is heard, so button {button} cannot hand back"
        elif self._refusal:
            advice = f"Button {button} did not hand back: {self._refusal}"
        else:
            advice = f"Centre the sticks and press button {button} to hand back"
        return "paused", f"{self._cause}. {advice}"

    def is_handed_back(self) -> bool:
        """True once a new press is let go. A press that finds anything amiss is spent."""
        channel = self._channel
        operator, now_s = channel.operator, channel.clock.now_s()
        pressed_at_s = operator.buttons.alone_at_s(channel.settings.hand_back_button)
        # The first frames after a gap may be old ones, or show a button that went down in it.
        if pressed_at_s <= max(self._spent_until_s, operator.streaming_since_s + STREAM_GAP_S):
            return False
        if refusal := self._why_refused(pressed_at_s):
            self._spent_until_s, self._refusal = pressed_at_s, refusal
            return False
        return not operator.is_busy(now_s)

    def _why_refused(self, pressed_at_s: float) -> str | None:
        channel = self._channel
        operator, vehicle = channel.operator, channel.vehicle
        if operator.steered_at_s >= pressed_at_s:
            return "a stick was off centre. Let go, and press it again."
        is_late = channel.clock.now_s() - operator.button_at_s > PRESS_LASTS_S
        if is_late or not channel.has_joystick:
            return "the link was interrupted. Press it again."
        if not vehicle.holds_depth:
            return f"it is {vehicle.describe()}. Choose depth hold, and press it again."
        return next(iter(vehicle.alarms.values()), None) or why_not_ready(
            channel, minds_sticks=False
        )
