"""Dives on real ArduSub in its own simulator, beside a resting joystick, over a delayed link.

    python -m tests.benchmarks.bench_firmware PORT SECOND_PORT [ROUND_TRIP_MS] [DIVE_S] [SEED]

Start the simulator first, with its home at sea level, SIM_BATT_VOLTAGE 16.8, LEAK1_PIN 5,
LEAK1_TYPE 1, SIM_RC_FAIL 1, and SIM_BARO_RND and SIM_BAR2_RND at 0.005. The ports are two of its
MAVLink ports, such as tcp://127.0.0.1:5760 and tcp://127.0.0.1:5762. This changes its parameters.
It is not part of `make bench`.
"""

import contextlib
import json
import subprocess
import sys
import tempfile
import threading
import time
from collections import deque

from pilotfish.firmware_bridge.ardusub.wire import (
    DEPTH_HOLD,
    Axes,
    Parser,
    command_message,
    mavlink,
)
from pilotfish.firmware_bridge.ports.port import open_port
from pilotfish.tools.emulators.devices.ardusub.autopilot import Button
from pilotfish.tools.emulators.devices.ardusub.station import AT_REST, GroundStation
from pilotfish.tools.emulators.endpoints import SocketEndpoint
from tests.support import PILOTFISH, wait_for

LEAK_PIN = 5
STICK = Axes(x=-400)
STICK_US = 1420
TRIES = 5


class DelayedLink(threading.Thread):
    """Serves a port that leads to another, half a round trip later each way."""

    def __init__(self, url, round_trip_s):
        super().__init__(daemon=True)
        self._far, self._near = open_port(url), SocketEndpoint("tcp")
        self.url, self._delay_s = self._near.url, round_trip_s / 2
        self.stalled_until_s = 0.0
        self.start()

    def run(self):
        lanes = {self._far: deque(), self._near: deque()}
        with contextlib.suppress(Exception):  # The emulator has been ended.
            while True:
                up, down = self._near.read(0.0005), self._far.read(0)
                now_s = time.monotonic()
                for (end, lane), data in zip(lanes.items(), (up, down), strict=True):
                    lane.extend([(now_s + self._delay_s, data)] * bool(data))
                    while lane and max(lane[0][0], self.stalled_until_s) <= now_s:
                        end.write(lane.popleft()[1])


class Operator(threading.Thread):
    """A ground station on the simulator's second port, which keeps the echo of the input."""

    def __init__(self, url):
        super().__init__(daemon=True)
        self._port, self.station = open_port(url), GroundStation()
        self.forward_us = deque(maxlen=50_000)
        self.input_hold = 0
        self.station.send(command_message(1, mavlink.MAV_CMD_SET_MESSAGE_INTERVAL, 65, 1e4))
        self.station.send(mavlink.MAVLink_request_data_stream_message(1, 1, 2, 2, 1))
        self.start()

    def run(self):
        parser = Parser()
        while True:
            self._port.write(self.station.advance(time.monotonic()))
            for message in parser.feed(self._port.read(0.002)):
                if message.get_type() == "RC_CHANNELS":
                    self.forward_us.append((time.monotonic(), message.chan5_raw))
                elif message.get_type() == "NAMED_VALUE_FLOAT" and message.name == "InputHold":
                    self.input_hold = message.value

    def since(self, since_s):
        return [(at_s, us) for at_s, us in self.forward_us.copy() if at_s > since_s]

    def sees_thrust(self):
        return any(us > 1520 for _, us in self.since(time.monotonic() - 0.2))

    def wet(self, is_wet):
        mask = is_wet << LEAK_PIN
        self.station.send(mavlink.MAVLink_param_set_message(1, 1, b"SIM_PIN_MASK", mask, 9))

    def descend(self, duration_s):
        """As a pilot does before handing over: arm in depth hold, and go down."""
        time.sleep(1)
        self.station.send(command_message(1, mavlink.MAV_CMD_DO_SET_MODE, 1, DEPTH_HOLD))
        self.station.send(command_message(1, mavlink.MAV_CMD_COMPONENT_ARM_DISARM, 1))
        self.station.sticks = Axes(z=200)
        time.sleep(duration_s)
        self.station.sticks = AT_REST
        time.sleep(3)

    def disarm(self):
        self.station.sticks = AT_REST
        self.station.send(command_message(1, mavlink.MAV_CMD_COMPONENT_ARM_DISARM, 0))
        time.sleep(6)  # The emulator scores the run, and lays the next cable.


def start_run(arguments, duration_s):
    argv = [*PILOTFISH, "run", "bluerov2", "--policy", "cable.pfp", *arguments, "--json"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen([*argv, "--duration", str(duration_s)], **pipes)


def under_way(arguments, operator, duration_s=60):
    """A cable on which no firm lock is to be had gets another try."""
    while True:
        run = start_run(arguments, duration_s)
        wait_for(lambda run=run: operator.sees_thrust() or run.poll() is not None, 120)
        if run.poll() is None:
            return run
        print(f"  did not start: {run.communicate()[1].splitlines()[-1]}")
        operator.station.sticks = STICK
        time.sleep(0.5)
        operator.disarm()


def summary_of(run):
    summary = json.loads(run.communicate()[0])
    keys = "reason", "ok", "stop_confirmed", "driven_s", "fault_ticks", "cause"
    return {key: summary[key] for key in keys}


def long_dive(arguments, operator, link, duration_s):
    run, began_s = under_way(arguments, operator, duration_s), time.monotonic()
    time.sleep(min(30, duration_s / 2))
    pulses_us = [us for _, us in operator.since(began_s + 1)]
    print(f"Echoes with our thrust: {sum(us > 1510 for us in pulses_us) / len(pulses_us):.0%}")
    print(f"Dive: {summary_of(run)}")


def stall(arguments, operator, link, duration_s):
    run = under_way(arguments, operator, 20)
    time.sleep(4)
    link.stalled_until_s = time.monotonic() + 2
    print(f"After a stall of 2 s: {summary_of(run)}")


def takeover(arguments, operator, link, duration_s):
    run = under_way(arguments, operator)
    time.sleep(2)
    operator.station.sticks, moved_s = STICK, time.monotonic()
    summary = summary_of(run)
    time.sleep(1)
    last_s = max([moved_s, *(at_s for at_s, us in operator.since(moved_s) if us != STICK_US)])
    print(f"The stick had it for good after {last_s - moved_s:.3f} s: {summary['reason']}")


def input_hold(arguments, operator, link, duration_s):
    run = under_way(arguments, operator)
    time.sleep(2)
    operator.station.press(Button.INPUT_HOLD)
    summary, ended_s = summary_of(run), time.monotonic()
    time.sleep(2)
    most_us = max(us for _, us in operator.since(ended_s))
    print(f"Input hold: {summary}; forward then {most_us} µs; hold {operator.input_hold:g}")


def wet_start(arguments, operator, link, duration_s):
    operator.wet(True)
    for wait_s in (2.5, 0, 7, 13, 18):
        time.sleep(wait_s)
        began_s = time.monotonic()
        run = start_run(arguments, 5)
        error = run.communicate()[1].splitlines()[-1]
        moved = any(us > 1520 for _, us in operator.since(began_s))
        print(f"Wet, after {time.monotonic() - began_s:.0f} s: {error} Moved: {moved}")
    operator.wet(False)


def main(autopilot, second_port, round_trip_ms=2, duration_s=600, seed=0):
    sys.stdout.reconfigure(line_buffering=True)
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        train = [*PILOTFISH, "train", "bluerov2", "-o", "cable.pfp"]
        subprocess.run(train, check=True, capture_output=True)
        emulate = [*PILOTFISH, "emulate", "bluerov2", "--autopilot", autopilot, "--json"]
        with subprocess.Popen([*emulate, "--seed", str(seed)], stdout=subprocess.PIPE) as emulator:
            try:
                served = json.loads(emulator.stdout.readline())
                link = DelayedLink(served["port"], float(round_trip_ms) / 1000)
                operator = Operator(second_port)
                operator.descend(10)
                arguments = ["--port", link.url, "--camera", served["camera"], "--arm"]
                for trial in (long_dive, stall, *[takeover] * TRIES, input_hold, wet_start):
                    trial(arguments, operator, link, float(duration_s))
                    operator.disarm()
            finally:
                emulator.terminate()
            print(f"The emulator's scores:\n{emulator.stdout.read().decode()}")


if __name__ == "__main__":
    main(*sys.argv[1:])
