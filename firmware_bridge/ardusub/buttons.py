"""Which of the joystick's buttons were pressed, and whether one of them was input hold.

A button's function is a parameter of the vehicle, asked for when that button is first pressed.
"""

import math
from collections.abc import Mapping

N_BUTTONS = 32
SHIFT, INPUT_HOLD = 1, 48
"""Values of BTNn_FUNCTION and BTNn_SFUNCTION."""
INERT_FUNCTIONS = (0, *range(91, 97))
"""Disabled, and custom_1 to custom_6, which ArduSub leaves to other programs."""
REMEMBERED_PRESSES = 16


class Buttons:
    def __init__(self) -> None:
        self.pressed_at_s = -math.inf
        """When a button last went down."""
        self._down = 0
        self._down_at_s: dict[int, float] = {}
        """When each combination of buttons, as a mask, was last made."""

    def take(self, mask: int, now_s: float) -> None:
        if mask & ~self._down:
            self.pressed_at_s = now_s
            self._down_at_s.pop(mask, None)
            self._down_at_s[mask] = now_s
            if len(self._down_at_s) > REMEMBERED_PRESSES:
                del self._down_at_s[next(iter(self._down_at_s))]
        self._down = mask

    def alone_at_s(self, button: int) -> float:
        """When that button last went down with no other, such as shift, held."""
        return self._down_at_s.get(1 << button, -math.inf)

    def parameter_names(self, since_s: float) -> list[str]:
        """The parameters that say what the buttons pressed since `since_s` do."""
        buttons = {button for combination in self._since(since_s) for button in combination}
        return [f"BTN{n}_{kind}" for n in sorted(buttons) for kind in ("FUNCTION", "SFUNCTION")]

    def was_input_hold(self, since_s: float, parameters: Mapping[str, float]) -> bool:
        for combination in self._since(since_s):
            functions = [parameters.get(f"BTN{n}_FUNCTION") for n in combination]
            if SHIFT in functions:
                functions = [parameters.get(f"BTN{n}_SFUNCTION") for n in combination]
            if INPUT_HOLD in functions:
                return True
        return False

    def _since(self, since_s: float) -> list[list[int]]:
        masks = (mask for mask, at_s in self._down_at_s.items() if at_s >= since_s)
        return [[n for n in range(N_BUTTONS) if mask >> n & 1] for mask in masks]
