"""What the user reads during a run and after it."""

import os
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TextIO

from ..faults import STOP_UNCONFIRMED
from ..interfaces import Reading
from .statistics import RunStatistics
from .tick import Ending, Tick
from .verdict import verdict_on_ending, verdict_on_tick

REFRESH_S = 0.2


class StatusLine:
    """Written by a thread of its own, since a stalled terminal must not stall the loop.

    A terminal gets one line that is rewritten; a file gets a line at each change.
    """

    def __init__(
        self,
        stream: TextIO,
        names: tuple[str, ...],
        remark: Callable[[], str | None],
        is_shadow: bool = False,
    ) -> None:
        self._stream, self._names, self._remark, self._is_shadow = stream, names, remark, is_shadow
        self._tick: Tick | None = None
        self._closed = threading.Event()
        self._thread = threading.Thread(target=self._show, name="status", daemon=True)
        self._thread.start()

    def record(self, tick: Tick, reading: Reading | None) -> None:
        self._tick = tick

    def close(self, ending: Ending) -> None:
        self._closed.set()
        self._thread.join(1.0)

    def _show(self) -> None:
        shown = None
        with suppress(OSError, ValueError):  # The terminal has gone.
            live = self._stream.isatty()
            while not self._closed.wait(REFRESH_S):
                if (tick := self._tick) is None:
                    continue
                names = [name for name, _ in tick.faults]
                awaited = tick.waiting_for.partition(":")[0]
                doing = (tick.notes or {}).get("doing")
                gist = tick.phase, names, awaited, doing, bool(self._remark())
                if live:
                    width = (os.get_terminal_size(self._stream.fileno()).columns or 80) - 1
                    self._write(f"\r{self._line(tick):{width}.{width}}")
                elif gist != shown:
                    self._write(self._line(tick) + "\n")
                shown = gist
            if live and shown:
                self._write("\n")

    def _write(self, text: str) -> None:
        # Past the stream's buffer, whose lock would hold up the process's exit if this blocked.
        os.write(self._stream.fileno(), text.encode(errors="replace"))

    def _line(self, tick: Tick) -> str:
        verdict = verdict_on_tick(tick, self._is_shadow)
        if STOP_UNCONFIRMED in dict(tick.faults):
            return f"{verdict.cause}  ({tick.t_s:.1f} s)"
        parts = [f"{tick.t_s:6.1f} s", f"{verdict.headline.lower():9}"]
        if tick.phase == "driving":
            pairs = zip(self._names, tick.sent, strict=True)
            parts += [
                f"{tick.words or tick.status:9}",
                *(f"{name} {value:+.2f}" for name, value in pairs),
            ]
        else:
            parts.append(verdict.cause)
        if tick.telemetry.battery_v is not None:
            parts.append(f"{tick.telemetry.battery_v:.1f} V")
        return "  ".join([*parts, self._remark() or f"think {tick.think_s * 1000:.1f} ms"])


def summary_data(ending: Ending, statistics: RunStatistics) -> dict[str, Any]:
    return {
        **ending._asdict(),
        "verdict": verdict_on_ending(ending)._asdict(),
        "rate_hz": statistics.rate_hz,
        "ticks": statistics.ticks,
        "missed_ticks": statistics.missed_ticks,
        "driven_s": statistics.ticks_driven / statistics.rate_hz,
        "fault_ticks": statistics.fault_ticks,
        **{f"{name}_ms": times.summary_ms() for name, times in statistics.timings.items()},
    }


def summary_text(ending: Ending, statistics: RunStatistics) -> str:
    """A bad verdict's text is left to the error that follows this."""
    data, verdict = summary_data(ending, statistics), verdict_on_ending(ending)
    lines = [
        f"{verdict.headline}" + (f": {ending.reason}." if not ending.ok else f". {verdict.text}"),
        f"Drove for {data['driven_s']:.1f} s. {statistics.ticks} ticks at "
        f"{statistics.rate_hz:g} Hz, {statistics.missed_ticks} missed.",
    ]
    for name, meaning in (("late", "Woke late"), ("think", "Thought"), ("send", "Exchanged")):
        times = "median {median:.2f}, p99 {p99:.2f}, max {max:.2f}".format(**data[f"{name}_ms"])
        lines.append(f"{meaning + ', ms:':15}{times}")
    if faults := statistics.fault_ticks:
        lines.append("Faults: " + ", ".join(f"{name} ({n} ticks)" for name, n in faults.items()))
    return "\n".join(lines)
