"""The live view: one read-only page on this computer's loopback address.

The control thread only leaves its newest tick here. All else is done when a browser asks, on that
browser's own thread, so a stalled one holds up nothing but itself.
"""

import base64
import json
import math
import threading
import time
from collections import deque
from typing import Any

from ..faults import RECONNECT, STOP_UNCONFIRMED, describe, fault_named, without_pauses
from ..flightlog.frames import shrink, to_jpeg
from ..interfaces import Reading
from ..pilot import Pilot
from ..policy.fixed_point import ONE
from ..runtime.tick import Ending, Tick
from ..runtime.verdict import verdict_on_ending, verdict_on_tick
from .server import PageServer

DEFAULT_PORT = 8642
RATE_WINDOW_S = 2.0
FAULTS_REMEMBERED = 8
FAREWELL_S = 0.5
"""How long `close` waits for a watching browser to fetch the ending."""
OLD_AFTER_S = 0.5
"""Beyond its period, after which the newest tick no longer shows the present."""


class LiveView:
    """A `TickListener`. Port 0 takes any free one."""

    def __init__(self, pilot: Pilot, port: int = DEFAULT_PORT, is_shadow: bool = False) -> None:
        self._profile, self._task, self._is_shadow = pilot.profile, pilot.task, is_shadow
        self._constants = {
            "robot": pilot.profile.name,
            "target_hz": pilot.rate_hz,
            "axes": pilot.profile.axes,
            "state_names": pilot.steering.state.input_names,
        }
        self._recent: deque[Tick] = deque(maxlen=round(RATE_WINDOW_S * pilot.rate_hz) + 1)
        self._newest: tuple[Tick, Reading | None] | None = None
        self._faults: deque[tuple[float, str, str]] = deque(maxlen=FAULTS_REMEMBERED)
        self._fault_names: set[str] = set()
        self._ending: Ending | None = None
        self._asked_at_s = self._recorded_at_s = -math.inf
        self._drawing = threading.Lock()
        self._drawn: tuple[int | None, str] = None, ""
        self._server = PageServer(port, self._snapshot)
        self.url = self._server.url

    def record(self, tick: Tick, reading: Reading | None) -> None:
        self._newest, self._recorded_at_s = (tick, reading), time.monotonic()
        self._recent.append(tick)
        if tick.faults or self._fault_names:
            new = [
                fault for fault in without_pauses(tick.faults) if fault[0] not in self._fault_names
            ]
            self._faults.extendleft((tick.t_s, *fault) for fault in new)
            self._fault_names = {name for name, _ in tick.faults}

    def close(self, ending: Ending) -> None:
        self._ending = ending
        if time.monotonic() - self._asked_at_s < 1:
            time.sleep(FAREWELL_S)
        self._server.stop()

    def _snapshot(self) -> bytes:
        self._asked_at_s = time.monotonic()
        now: dict[str, Any] = self._constants | {"has_ended": self._ending is not None}
        if self._newest is not None:
            tick, reading = self._newest
            now |= self._figures(tick) | self._picture(tick, reading)
            now |= {"old": self._old_parts(tick)}
            now |= {"verdict": verdict_on_tick(tick, self._is_shadow)._asdict()}
        if self._ending is not None:
            now |= {"verdict": verdict_on_ending(self._ending)._asdict()}
        return json.dumps(now).encode()

    def _old_parts(self, tick: Tick) -> dict[str, bool]:
        """Which of the tick itself, its reading and the robot's own figures are out of date."""
        age_s = time.monotonic() - self._recorded_at_s - 1 / self._profile.control.rate_hz
        names = {name for name, _ in tick.faults}
        return {
            "tick": self._ending is not None or age_s > OLD_AFTER_S,
            "reading": any(fault_named(name).dates_reading for name in names),
            "telemetry": any(fault_named(name).consequence is RECONNECT for name in names),
        }

    def _figures(self, tick: Tick) -> dict[str, Any]:
        recent = self._recent.copy()
        span_s = recent[-1].t_s + recent[-1].late_s - recent[0].t_s - recent[0].late_s
        is_unconfirmed = STOP_UNCONFIRMED in dict(tick.faults)
        return {
            "t_s": tick.t_s,
            "phase": tick.phase,
            "status": tick.status,
            "rate_hz": (len(recent) - 1) / span_s if span_s > 0 else None,
            "think_ms": 1000 * tick.think_s,
            "state": None if tick.state is None else (tick.state / ONE).tolist(),
            "asked": list(map(_finite, tick.asked)),
            "sent": None if is_unconfirmed else list(map(_finite, tick.sent)),
            "is_unconfirmed": is_unconfirmed,
            "battery_v": _finite(tick.telemetry.battery_v),
            "depth_m": _finite(tick.telemetry.depth_m),
            "faults": [describe(*fault) for fault in tick.faults],
            "past_faults": [(t_s, describe(name, why)) for t_s, name, why in self._faults.copy()],
        }

    def _picture(self, tick: Tick, reading: Reading | None) -> dict[str, str]:
        if reading is None:
            return {}
        if not (sensor := self._task.sensors[0]).gives_frames:
            return {"svg": sensor.draw_svg(reading.value, self._profile)}
        with self._drawing:
            if self._drawn[0] != reading.sequence:
                frame, found = shrink(reading.value), tick.measurement
                jpeg = to_jpeg(frame if found is None else self._task.annotate(frame, found))
                self._drawn = reading.sequence, base64.b64encode(jpeg).decode()
            return {"jpeg": self._drawn[1]}


def _finite(value: float | None) -> float | None:
    """JSON has no NaN."""
    return float(value) if value is not None and math.isfinite(value) else None
