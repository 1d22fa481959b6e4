"""Pulse widths and reaction times of the real sketch, in simulated cycles."""

import statistics
import tempfile
from pathlib import Path

from pilotfish.firmware_bridge.board import BoardLink
from pilotfish.tools.emulators.wire import LockstepClock, Wire
from tests.firmware_bridge.simulated_ms5837 import TROUBLES
from tests.firmware_bridge.simulated_uno import CYCLES_PER_S, CYCLES_PER_US, SimulatedUno, build

WANTED_US = [1100, 1200, 1300, 1400, 1600, 1700, 1800, 1900]
TRIALS = 10


def main():
    with tempfile.TemporaryDirectory() as folder:
        binaries = build(Path(folder))
        for trouble in (None, *TROUBLES):
            print(f"gauge {trouble or 'reading'}")
            uno, link, clock = connected(binaries)
            uno.gauge.suffer(trouble)
            time_pulses(uno, link, clock)
            print(f"longest turn of the loop: {uno.longest_turn_us:.0f} us")
        time_gauge(*connected(binaries))


def connected(binaries):
    uno, clock = SimulatedUno(*binaries), LockstepClock(0.001)
    uno.depth_m = 2.0
    link = BoardLink(Wire(uno, clock, latency_s=0), clock, range(8), arming_hold_s=0)
    link.connect()
    return uno, link, clock


def time_gauge(uno, link, clock):
    """Under constant traffic, which slows the gauge."""

    def ms_until(has_depth):
        start_s = clock.now_s()
        while (link.exchange(None, 0.05).depth_m is not None) != has_depth:
            pass
        return (clock.now_s() - start_s) * 1000

    n_before, start_s = uno.gauge.n_d1_reads, clock.now_s()
    n_absent = sum(link.exchange(None, 0.05).depth_m is None for _ in range(400))
    rate_hz = (uno.gauge.n_d1_reads - n_before) / (clock.now_s() - start_s)
    print(f"gauge: {rate_hz:.0f} readings a second; {n_absent} of 400 answers had none")
    lost_ms, back_ms = [], []
    for trial in range(TRIALS):
        for trouble in TROUBLES:
            clock.sleep_until(clock.now_s() + 0.004 * trial)
            uno.gauge.suffer(trouble)
            lost_ms.append(ms_until(has_depth=False))
            uno.gauge.suffer(None)
            back_ms.append(ms_until(has_depth=True))
    print(f"gauge lost, to the host knowing: at most {max(lost_ms):.0f} ms")
    print(f"gauge back, to a depth at the host: at most {max(back_ms):.0f} ms")


def time_pulses(uno, link, clock):
    print(f"round trip: {link.round_trip_s * 1000:.0f} ms")

    def thrust_ms_after(cause):
        link.stop()
        for _ in range(15):
            sent_s = clock.now_s()
            link.exchange(WANTED_US, 0.05)
        start = uno.cycle_at(cause(sent_s))
        clock.sleep_until(clock.now_s() + 0.3)
        uno.kill_switch = False
        first_neutral = (
            next(at for at, cycles in pulses if at > start and is_neutral(cycles))
            for pulses in uno.pulses
        )
        return (max(first_neutral) - start) / CYCLES_PER_S * 1000

    def open_kill_switch(sent_s):
        uno.kill_switch = True
        return clock.now_s()

    for name, cause in (("last frame", lambda sent_s: sent_s), ("kill", open_kill_switch)):
        worst_ms = max(thrust_ms_after(cause) for _ in range(TRIALS))
        print(f"{name} to a neutral pulse on every channel: at most {worst_ms:.0f} ms")
    errors_us = [
        abs(cycles / CYCLES_PER_US - wanted_us)
        for wanted_us, pulses in zip(WANTED_US, uno.pulses, strict=True)
        for _, cycles in pulses
        if not is_neutral(cycles)
    ]
    print(
        f"error of {len(errors_us)} pulses under traffic: median "
        f"{statistics.median(errors_us):.1f} us, largest {max(errors_us):.1f} us"
    )


def is_neutral(cycles):
    return abs(cycles / CYCLES_PER_US - 1500) < 25


if __name__ == "__main__":
    main()
