"""What ArduSub does with sticks, buttons and silence. Knows nothing of MAVLink's frames."""

import math
from enum import IntEnum

from ...firmware_bridge.ardusub_wire import (
    DEPTH_HOLD,
    FULL_AXIS,
    FULL_GAIN_US,
    MANUAL,
    NEUTRAL,
    NEUTRAL_US,
    NEUTRAL_Z,
    Axes,
    mavlink,
)

STABILIZE, SURFACE = 0, 9
GAIN_STEP = 0.25
HOLD_THRESHOLD = 50
LEAK_WARNING_GAP_S = 20.0
SPOOL_UP_S = 0.5
VECTORED_FRAME = ((-1, 1, 1), (-1, -1, -1), (1, 1, -1), (1, -1, 1))
"""Each horizontal thruster's part in forward, lateral and yaw."""


class Button(IntEnum):
    MANUAL = 1
    DEPTH_HOLD = 2
    STABILIZE = 3
    DISARM = 4
    ARM = 6
    INPUT_HOLD = 8
    GAIN_UP = 11
    GAIN_DOWN = 12
    LIGHTS = 14


class Autopilot:
    """One boot. The failsafes are those of real hardware: ArduSub's own simulator lacks one."""

    def __init__(self, parameters: dict[str, float], now_s: float) -> None:
        self.parameters = parameters
        self.armed = False
        self.mode = MANUAL
        self.gain = parameters["JS_GAIN_DEFAULT"]
        self.held = NEUTRAL
        """The sticks that input hold adds."""
        self.roll_pitch = False
        self.arming_refusal: str | None = None
        self.offsets_us = (0, 0, 0, 0)
        """The accepted input: forward, lateral, heave and yaw."""
        self.said: list[tuple[int, str]] = []
        self.failsafes: set[str] = set()
        self.station_at_s: float | None = None
        self._sticks, self._buttons = NEUTRAL, 0
        self._sticks_at_s = now_s
        self._leak_said_at_s = -math.inf
        self._now_s = now_s
        self._spins_at_s = -math.inf

    @property
    def acting_offsets_us(self) -> tuple[int, int, int, int]:
        return self.offsets_us if self.armed and self._now_s >= self._spins_at_s else (0, 0, 0, 0)

    @property
    def pulses_us(self) -> list[int]:
        """As in manual mode. What the stabilised modes add is left to the world's model."""
        forward, lateral, heave, yaw = self.acting_offsets_us
        mixed = [a * forward + b * lateral + c * yaw for a, b, c in VECTORED_FRAME]
        overload = max(1.0, max(map(abs, mixed)) / FULL_GAIN_US)
        return [NEUTRAL_US + round(us / overload) for us in mixed] + [NEUTRAL_US - heave] * 2

    def arm(self) -> bool:
        if self.arming_refusal and not self.armed:
            self.said.append((mavlink.MAV_SEVERITY_CRITICAL, self.arming_refusal))
            return False
        if not self.armed:
            self.armed, self._spins_at_s = True, self._now_s + SPOOL_UP_S
        return True

    def disarm(self) -> None:
        self.armed, self.held = False, NEUTRAL

    def take_sticks(self, sticks: Axes, buttons: int, now_s: float) -> None:
        """Whoever sent them: the last message wins, for buttons too."""
        self._sticks_at_s = self.station_at_s = now_s
        if pressed := buttons & ~self._buttons:
            for button in Button:
                if pressed >> button & 1:
                    self._press(button)
        self._sticks, self._buttons = sticks, buttons
        x, y = (0, 0) if self.roll_pitch else (sticks.x, sticks.y)
        heave = 2 * (sticks.z + self.held.z - 2 * NEUTRAL_Z)
        self.offsets_us = (
            self._offset_us(x + self.held.x),
            self._offset_us(y + self.held.y),
            self._offset_us(heave),
            self._offset_us(sticks.r),
        )

    def watch(self, leak: bool, now_s: float) -> None:
        values, self._now_s = self.parameters, now_s
        no_input = now_s - self._sticks_at_s >= values["FS_PILOT_TIMEOUT"]
        if self._trips("pilot", no_input and values["FS_PILOT_INPUT"] > 0):
            self.said.append((mavlink.MAV_SEVERITY_CRITICAL, "Lost manual control"))
            self.offsets_us = (0, 0, 0, 0)
            if values["FS_PILOT_INPUT"] == 2:
                self.disarm()

        quiet_s = 0.0 if self.station_at_s is None else now_s - self.station_at_s
        no_station = quiet_s >= values.get("FS_GCS_TIMEOUT", 2.5) and values["FS_GCS_ENABLE"] > 0
        if self._trips("station", no_station and (self.armed or "station" in self.failsafes)):
            text = f"MYGCS: {self.station_id}, heartbeat lost"
            self.said.append((mavlink.MAV_SEVERITY_WARNING, text))
            self.mode = {3: DEPTH_HOLD, 4: SURFACE}.get(int(values["FS_GCS_ENABLE"]), self.mode)
            if values["FS_GCS_ENABLE"] == 2:
                self.disarm()

        leak = leak and values["FS_LEAK_ENABLE"] > 0
        if self._trips("leak", leak) and values["FS_LEAK_ENABLE"] == 2 and self.armed:
            self.mode = SURFACE
        if leak and now_s - self._leak_said_at_s > LEAK_WARNING_GAP_S:
            self._leak_said_at_s = now_s
            self.said.append((mavlink.MAV_SEVERITY_CRITICAL, "Leak Detected"))

    @property
    def station_id(self) -> int:
        return int(self.parameters.get("SYSID_MYGCS") or self.parameters["MAV_GCS_SYSID"])

    def _trips(self, name: str, holds: bool) -> bool:
        """A failsafe acts once for each outage."""
        is_new = holds and name not in self.failsafes
        (self.failsafes.add if holds else self.failsafes.discard)(name)
        return is_new

    def _offset_us(self, axis: int) -> int:
        offset_us = math.floor(axis * FULL_GAIN_US * self.gain / FULL_AXIS)
        return max(-FULL_GAIN_US, min(FULL_GAIN_US, offset_us))

    def _press(self, button: Button) -> None:
        modes = {Button.MANUAL: MANUAL, Button.DEPTH_HOLD: DEPTH_HOLD, Button.STABILIZE: STABILIZE}
        self.mode = modes.get(button, self.mode)
        if button == Button.ARM:
            self.arm()
        elif button == Button.DISARM:
            self.disarm()
        elif button in (Button.GAIN_UP, Button.GAIN_DOWN):
            step = GAIN_STEP if button == Button.GAIN_UP else -GAIN_STEP
            self.gain = max(GAIN_STEP, min(1.0, self.gain + step))
            self.said.append((mavlink.MAV_SEVERITY_INFO, f"#Gain is {self.gain:.0%}"))
        elif button == Button.INPUT_HOLD and self.armed:
            # It holds the message before this one, which need not be the pilot's.
            pairs = zip(self._sticks[:3], NEUTRAL[:3], strict=True)
            self.held = Axes(*(a if abs(a - rest) > HOLD_THRESHOLD else rest for a, rest in pairs))
