"""What logging and a viewer add to a tick, and what a log of ten hours costs to read."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import cv2
import msgpack
import numpy as np

from pilotfish.controller import Pilot
from pilotfish.controller.flightlog.blocks import scan, seal
from pilotfish.controller.flightlog.writer import LogWriter
from pilotfish.controller.interfaces import Reading
from pilotfish.controller.liveview.view import LiveView
from pilotfish.controller.runtime.tick import Tick
from pilotfish.firmware_bridge.link import Telemetry
from pilotfish.tools.emulators.lockstep import Rig
from pilotfish.tools.lab import emulate
from tests.benchmarks.processes import command_cost
from tests.flights import DONE
from tests.support import SAMPLES

ROUNDS, ROUND_S, RECORDED_S = 10, 2.0, 10
VIEWER = """
import http.client, sys, time
server = http.client.HTTPConnection(sys.argv[1])
for line in sys.stdin:
    until_s = time.monotonic() + float(line)
    while time.monotonic() < until_s:
        server.request("GET", "/now.json")
        server.getresponse().read()
        time.sleep(0.07)
"""
"""Asks as often as the page does, for as many seconds as it is told."""


def readings_of_a_run(pilot):
    readings = []

    class Keeper:
        def record(self, tick, reading):
            if tick.phase == "driving":
                is_frame = pilot.profile.task == "cable"
                readings.append(
                    cv2.resize(reading.value, (640, 480)) if is_frame else reading.value
                )

        def close(self, ending):
            pilot.reset()

    Rig(emulate(pilot.profile, 1, RECORDED_S)).run(pilot, RECORDED_S, [Keeper()])
    return readings


def tick_once(pilot, number, value, observers):
    """The loop's tick without its serial exchange and safety checks, which would only dilute."""
    t_s, started_s = number / pilot.rate_hz, time.perf_counter()
    measurement = pilot.measure(value)
    sent = pilot.act(measurement, t_s)
    tick = Tick(
        t_s, "driving", pilot.status, False, measurement, pilot.state, sent, sent,
        0.0, 1e-4, 2e-3, Telemetry(t_s, battery_v=4.0), (),
    )  # fmt: skip
    reading, decided_s = Reading(value, t_s, number), time.perf_counter()
    for observer in observers:
        observer.record(tick, reading)
    return time.perf_counter() - started_s, time.perf_counter() - decided_s


def overhead(pilot, readings, folder):
    """Two pilots take the same readings in turns, paced in real time: one watched, one bare."""
    bare, view = Pilot(pilot.policy), LiveView(pilot, 0)
    observers = [LogWriter(folder / "paced.pflog", pilot, {}), view]
    command = [sys.executable, "-c", VIEWER, view.url.split("/")[2]]
    n_ticks, times_s = round(ROUND_S * pilot.rate_hz), {bare: [], pilot: []}
    with subprocess.Popen(command, stdin=subprocess.PIPE, text=True) as viewer:
        for first in range(0, ROUNDS * n_ticks, n_ticks):
            for one, watchers in ((bare, []), (pilot, observers)):
                if watchers:
                    print(ROUND_S, file=viewer.stdin, flush=True)
                for number in range(first, first + n_ticks):
                    time.sleep(1 / pilot.rate_hz)
                    value = readings[number % len(readings)]
                    times_s[one].append(tick_once(one, number, value, watchers))
    for observer in observers:
        observer.close(DONE)
    (plain_us, _), (watched_us, own_us) = (1e6 * np.median(t, axis=0) for t in times_s.values())
    print(
        f"  median tick {plain_us:.0f} us bare, {watched_us:.0f} us with log and viewer "
        f"({watched_us / plain_us - 1:+.1%}); inside them {own_us:.1f} us "
        f"({own_us / plain_us:.1%})"
    )


def write_long_log(pilot, readings, path, hours):
    """One short log's records over and over, each time later."""
    short = path.with_suffix(".short")
    pilot.reset()
    writer = LogWriter(short, pilot, {}, wait=True)
    for number, value in enumerate(readings):
        tick_once(pilot, number, value, [writer])
        if number % round(0.4 * pilot.rate_hz) == 0:  # Blocks as short as in real time.
            writer._wake.set()
            time.sleep(0.01)
    writer.close(DONE)
    with open(short, "rb") as file:
        header, *records = (msgpack.unpackb(block.packed_record) for block in scan(file))
    short.unlink()
    with open(path, "wb") as file:
        file.write(seal(header))
        for first in range(0, round(hours * 3600 * pilot.rate_hz), len(readings)):
            shift_s = first / pilot.rate_hz
            for record in records:
                if record["kind"] == "ticks":
                    t_s = [t_s + shift_s for t_s in record["t_s"]]
                    file.write(seal(record | {"first": record["first"] + first, "t_s": t_s}))
                elif record["kind"] == "memory":
                    file.write(seal(record | {"before_tick": record["before_tick"] + first}))
                elif record["kind"] == "frame":
                    file.write(seal(record | {"t_s": record["t_s"] + shift_s}))
        file.write(seal(records[-1]))


def time_command(*arguments):
    cost = command_cost(*arguments)
    written = f", {os.path.getsize(arguments[-1]) / 1e6:.2f} MB out" if "-o" in arguments else ""
    print(f"    {arguments[0]} {Path(arguments[-1]).suffix}: {cost}{written}")


def main():
    for task in ("wall", "cable"):
        print(task)
        pilot = Pilot.load(SAMPLES / f"{task}.pfp")
        readings = readings_of_a_run(pilot)
        with tempfile.TemporaryDirectory() as name:
            folder, log = Path(name), Path(name, "long.pflog")
            overhead(pilot, readings, folder)
            for hours in (0.1, 10):
                write_long_log(pilot, readings, log, hours)
                print(f"  {hours} h, {log.stat().st_size / 1e6:.0f} MB")
                time_command("report", log, "-o", folder / "a.html")
                time_command("export", log, "-o", folder / "a.csv")
                if hours < 1:
                    time_command("replay", log)
                if hours < 1 and task == "cable":
                    time_command("export", log, "-o", folder / "a.mp4")


if __name__ == "__main__":
    main()
