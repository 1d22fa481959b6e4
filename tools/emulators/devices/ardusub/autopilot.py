"""What ArduSub does with sticks, buttons and silence. Knows nothing of MAVLink's frames.

It follows the recordings of 4.0.2 and 4.5.6, and the firmware's source where there are none. Its
numbers are its own, so that a wrong one in the driver cannot cancel.
"""

import math
from collections.abc import Sequence
from enum import IntEnum

from .....firmware_bridge.ardusub.wire import Axes, mavlink
from .demands import stick_climb_m_per_s, stick_yaw_rad_per_s

STABILIZE, DEPTH_HOLD, SURFACE, POSITION_HOLD, MANUAL, SURFTRAK = 0, 2, 9, 16, 19, 21
CENTRED = Axes(0, 0, 500, 0)
CENTRE_US, TRAVEL_US = 1500, 400
HEAVE, YAW, FORWARD, LATERAL = range(2, 6)
"""Places among the RC channels, from 0."""
INPUT_PERIOD_S, SLOW_CHECK_PERIOD_S = 0.02, 1 / 3
GAIN_STEP = 0.25
HOLD_THRESHOLD = 50
LEAK_WARNING_GAP_S = 20.0
SPOOL_UP_S = 0.5
SURFACING_M_PER_S = 0.5
TRACKING_LAG_S = 1.0
"""How soon surftrak closes a gap to its height. The firmware's own loop is not modelled."""
VECTORED_FRAME = ((-1, 1, 1), (-1, -1, -1), (1, 1, -1), (1, -1, 1))
"""Each horizontal thruster's part in forward, lateral and yaw."""


class Button(IntEnum):
    HAND_BACK = 0
    """It has no function in the firmware, so a profile may name it."""
    MANUAL = 1
    DEPTH_HOLD = 2
    STABILIZE = 3
    DISARM = 4
    ARM = 6
    INPUT_HOLD = 8
    GAIN_UP = 11
    GAIN_DOWN = 12
    LIGHTS = 14


BUTTON_FUNCTIONS = (0, 6, 8, 7, 4, 1, 3, 21, 48, 23, 22, 42, 43, 33, 32, 0)
"""BTN0_FUNCTION and on, as the firmware's simulator has them."""


class Autopilot:
    """One boot. The failsafes are those of real hardware: ArduSub's own simulator lacks one."""

    def __init__(
        self, parameters: dict[str, float], version: tuple[int, int, int], now_s: float
    ) -> None:
        self.parameters, self._version = parameters, version
        self.armed = False
        self.mode = MANUAL
        self.gain = parameters["JS_GAIN_DEFAULT"]
        self.held = CENTRED
        """The sticks that input hold adds."""
        self.roll_pitch = False
        self._height_m: float | None = None
        """The height that surftrak keeps."""
        self._tracking_m_per_s = 0.0
        self.arming_refusal: str | None = None
        self.channels_us = [CENTRE_US] * 8
        """The accepted input, which is read from the overrides 50 times a second."""
        self.overrides_us = [CENTRE_US] * 8
        """Sticks end up here too. At 0 one is released, and its channel keeps its last value."""
        self.said: list[tuple[int, str]] = []
        self.failsafes: set[str] = set()
        self.station_at_s: float | None = None
        self._sticks, self._buttons, self._awaits_centre = CENTRED, 0, False
        self._now_s = self._input_at_s = self.leak_said_at_s = self._booted_at_s = now_s
        self._reads = self._slow_checks = 0
        self._spins_at_s = -math.inf

    @property
    def offsets_us(self) -> tuple[int, ...]:
        """The accepted forward, lateral, heave and yaw."""
        return tuple(self.channels_us[n] - CENTRE_US for n in (FORWARD, LATERAL, HEAVE, YAW))

    @property
    def acting_offsets_us(self) -> tuple[int, ...]:
        return self.offsets_us if self.armed and self._now_s >= self._spins_at_s else (0, 0, 0, 0)

    @property
    def reports_failsafe(self) -> bool:
        """In its heartbeat. Before 4.7 a leak does not show there."""
        return bool(self.failsafes - ({"leak"} if self._version < (4, 7) else set()))

    def pulses_us(self, with_yaw: bool = True) -> list[int]:
        """As in manual mode. In the others, yaw and heave are rates for its own loops."""
        forward, lateral, heave, yaw = self.acting_offsets_us
        mixed = [a * forward + b * lateral + c * yaw * with_yaw for a, b, c in VECTORED_FRAME]
        overload = max(1.0, max(map(abs, mixed)) / TRAVEL_US)
        return [CENTRE_US + round(us / overload) for us in mixed] + [CENTRE_US - heave] * 2

    @property
    def yaw_demand_rad_per_s(self) -> float:
        offset_us = self.acting_offsets_us[3]
        return stick_yaw_rad_per_s(offset_us, self.parameters, self.gain, self._version)

    @property
    def climb_demand_m_per_s(self) -> float:
        if self.armed and self.mode == SURFACE:
            return SURFACING_M_PER_S
        return self._stick_climb_m_per_s or self._tracking_m_per_s

    @property
    def controls_depth(self) -> bool:
        return self.armed and self.mode in (DEPTH_HOLD, SURFTRAK, POSITION_HOLD, SURFACE)

    @property
    def _stick_climb_m_per_s(self) -> float:
        offset_us = self.acting_offsets_us[2]
        return stick_climb_m_per_s(offset_us, self.parameters, self.gain, self._version)

    def track_bottom(self, altitude_m: float | None) -> None:
        """Surftrak keeps the height at which it began, or at which the stick was let go."""
        self._tracking_m_per_s = 0.0
        if not (self.armed and self.mode == SURFTRAK) or self._stick_climb_m_per_s:
            self._height_m = None
        elif altitude_m is not None:
            self._height_m = self._height_m or altitude_m
            top_m_per_s = self.parameters["PILOT_SPEED_UP"] / 100
            wanted_m_per_s = (self._height_m - altitude_m) / TRACKING_LAG_S
            self._tracking_m_per_s = max(-top_m_per_s, min(wanted_m_per_s, top_m_per_s))

    def arm(self) -> bool:
        if self.arming_refusal and not self.armed:
            self.said.append((mavlink.MAV_SEVERITY_CRITICAL, self.arming_refusal))
            return False
        if not self.armed:
            self.armed, self._spins_at_s = True, self._now_s + SPOOL_UP_S
        return True

    def disarm(self) -> None:
        self.armed, self.held = False, CENTRED

    def take_sticks(self, sticks: Axes, buttons: int, now_s: float) -> None:
        """Whoever sent them: the last message wins, for buttons too."""
        self._read_input(now_s)
        self._input_at_s = self.station_at_s = now_s
        if pressed := buttons & ~self._buttons:
            for button in Button:
                if pressed >> button & 1:
                    self._press(button)
        self._sticks, self._buttons = sticks, buttons
        if self._awaits_centre:  # After input hold, the sticks count only once they were let go.
            self._awaits_centre = _held_part(sticks) != CENTRED
            sticks = CENTRED._replace(r=sticks.r)
        x, y = (0, 0) if self.roll_pitch else (sticks.x, sticks.y)
        heave = 2 * (sticks.z + self.held.z - 2 * CENTRED.z) * self.parameters["JS_THR_GAIN"]
        axes = {FORWARD: x + self.held.x, LATERAL: y + self.held.y, HEAVE: heave, YAW: sticks.r}
        for channel, axis in axes.items():
            offset_us = math.floor(axis * TRAVEL_US * self.gain / 1000)
            self.overrides_us[channel] = CENTRE_US + max(-TRAVEL_US, min(TRAVEL_US, offset_us))

    def take_override(self, pulses_us: Sequence[int], now_s: float) -> None:
        self._read_input(now_s)
        self.station_at_s = now_s
        if self._version >= (4, 5):
            self._input_at_s = now_s
        for channel, pulse_us in enumerate(pulses_us):
            if pulse_us != 0xFFFF:
                self.overrides_us[channel] = pulse_us

    def watch(self, leak: bool, now_s: float) -> None:
        values, self._now_s = self.parameters, now_s
        no_input = now_s - self._input_at_s >= values["FS_PILOT_TIMEOUT"]
        if self._trips("pilot", no_input and values["FS_PILOT_INPUT"] > 0):
            self.said.append((mavlink.MAV_SEVERITY_CRITICAL, "Lost manual control"))
            self.overrides_us[:6] = [CENTRE_US] * 6
            if values["FS_PILOT_INPUT"] == 2:
                self.disarm()
        self._read_input(now_s)

        quiet_s = 0.0 if self.station_at_s is None else now_s - self.station_at_s
        no_station = quiet_s >= values.get("FS_GCS_TIMEOUT", 2.5) and values["FS_GCS_ENABLE"] > 0
        if self._trips("station", no_station and (self.armed or "station" in self.failsafes)):
            text = f"MYGCS: {self.station_id}, heartbeat lost"
            self.said.append((mavlink.MAV_SEVERITY_WARNING, text))
            self.mode = {3: DEPTH_HOLD, 4: SURFACE}.get(int(values["FS_GCS_ENABLE"]), self.mode)
            if values["FS_GCS_ENABLE"] == 2:
                self.disarm()

        if (checks := int((now_s - self._booted_at_s) / SLOW_CHECK_PERIOD_S)) > self._slow_checks:
            self._slow_checks = checks
            self._check_leak(leak and values["LEAK1_PIN"] >= 0 and values["FS_LEAK_ENABLE"] > 0)

    @property
    def station_id(self) -> int:
        return int(self.parameters.get("SYSID_MYGCS") or self.parameters["MAV_GCS_SYSID"])

    def _check_leak(self, is_wet: bool) -> None:
        """The gap between texts counts from the boot too, so the first 20 s have none."""
        if is_wet and self._now_s > self.leak_said_at_s + LEAK_WARNING_GAP_S:
            self.leak_said_at_s = self._now_s
            self.said.append((mavlink.MAV_SEVERITY_CRITICAL, "Leak Detected"))
        if self._trips("leak", is_wet) and self.parameters["FS_LEAK_ENABLE"] == 2 and self.armed:
            self.mode = SURFACE

    def _read_input(self, now_s: float) -> None:
        if (reads := int((now_s - self._booted_at_s) / INPUT_PERIOD_S)) > self._reads:
            self._reads = reads
            pairs = zip(self.overrides_us, self.channels_us, strict=True)
            self.channels_us = [override_us or last_us for override_us, last_us in pairs]

    def _trips(self, name: str, holds: bool) -> bool:
        """A failsafe acts once for each outage."""
        is_new = holds and name not in self.failsafes
        (self.failsafes.add if holds else self.failsafes.discard)(name)
        return is_new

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
            # It holds the sticks before these, which need not be the pilot's. Never an override.
            self.held = _held_part(self._sticks)
            self._awaits_centre = self.held != CENTRED
            if self._awaits_centre:
                self.said.append((mavlink.MAV_SEVERITY_INFO, "#Input Hold Set"))


def _held_part(sticks: Axes) -> Axes:
    pairs = zip(sticks[:3], CENTRED[:3], strict=True)
    return Axes(*(axis if abs(axis - rest) > HOLD_THRESHOLD else rest for axis, rest in pairs))
