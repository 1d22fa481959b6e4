"""Whole dives through the real loop: in simulated time, and as processes on loopback ports."""

import json
import signal
import socket
import subprocess
import sys
import threading
import time
from contextlib import ExitStack, closing, suppress
from pathlib import Path

import pytest
import tomlkit

from pilotfish.controller.pilot import Pilot
from pilotfish.firmware_bridge.ardusub.wire import DEPTH_HOLD, NEUTRAL, Axes
from pilotfish.firmware_bridge.ports.port import open_port
from pilotfish.tools.emulators.devices.ardusub.autopilot import Button
from pilotfish.tools.emulators.devices.ardusub.device import ArduSubDevice
from pilotfish.tools.emulators.devices.ardusub.station import AT_REST, GroundStation
from pilotfish.tools.emulators.endpoints import SocketEndpoint, TerminalEndpoint
from pilotfish.tools.emulators.lockstep import Rig
from pilotfish.tools.emulators.mjpeg import MjpegServer
from pilotfish.tools.tasks.cable.emulated import EmulatedVehicle
from tests.firmware_bridge.ardusub.rig import BLUEROV2, STILL
from tests.support import PILOTFISH, SAMPLES, wait_for

PROFILE = BLUEROV2.replace(safety={"countdown_s": 0.5})
POLICY = SAMPLES / "bluerov2.pfp"
PATIENCE_S = 60


class Script:
    """An observer that plays the pilot: each step waits for a phase to have lasted some ticks."""

    def __init__(self, *steps):
        self.steps, self.ticks, self._count = list(steps), [], 0

    def record(self, tick, reading):
        self.ticks.append(tick)
        if self.steps and tick.phase == self.steps[0][0]:
            self._count += 1
            if self._count == self.steps[0][1]:
                self._count = 0
                self.steps.pop(0)[2]()

    def close(self, ending):
        assert not self.steps


@pytest.fixture
def rig():
    rig = Rig(EmulatedVehicle(PROFILE, 1, 30, hardships=()), step_s=0.01)
    rig.robot.device.station = GroundStation()
    rig.robot.device.parameters["LEAK1_PIN"] = -1
    return rig


def test_the_pilot_positions_hands_over_takes_back_and_hands_over_again(rig):
    device = rig.robot.device
    station, autopilot = device.station, device.autopilot

    def hold(sticks):
        return lambda: setattr(station, "sticks", sticks)

    first = Script(
        ("waiting", 2, lambda: station.press(Button.ARM)),
        ("waiting", 3, hold(Axes(z=300))),
        ("waiting", 3, lambda: station.press(Button.DEPTH_HOLD)),
        ("waiting", 10, hold(AT_REST)),
        ("driving", 20, hold(Axes(x=-200))),
    )
    ending = rig.run(Pilot.load(POLICY, PROFILE), 30, [first], arm=False)
    assert (ending.reason, ending.stop_confirmed) == ("pilot_takeover", True)
    assert sum(tick.phase == "driving" for tick in first.ticks) <= 22
    assert any("Let go" in detail for tick in first.ticks for _, detail in tick.faults)
    rig.clock.sleep_until(rig.clock.now_s() + 0.5)
    assert device.command[0] < 0

    second = Script(("waiting", 3, hold(AT_REST)))
    ending = rig.run(Pilot.load(POLICY, PROFILE), 3, [second], arm=False)
    assert (ending.reason, ending.stop_confirmed) == ("duration", True)
    assert max(tick.sent[0] for tick in second.ticks) > 0.05
    rig.clock.sleep_until(rig.clock.now_s() + 6)
    assert (autopilot.armed, autopilot.mode, device.command) == (True, DEPTH_HOLD, STILL)
    assert rig.robot.measures()["distance_m"] > 0.2
    assert not rig.robot.failed


@pytest.mark.parametrize("failsafe_action", [1, 2])
@pytest.mark.parametrize(
    ("reason", "name", "value"), [("low_battery", "battery_v", 9.0), ("too_deep", "depth_m", 10.5)]
)
def test_with_no_joystick_a_vehicle_that_must_come_up_floats(
    rig, failsafe_action, reason, name, value
):
    device = rig.robot.device
    device.station.sticks, device.parameters["FS_PILOT_INPUT"] = None, failsafe_action
    script = Script(("driving", 5, lambda: setattr(device, name, value)))
    profile = PROFILE.replace(safety={"min_battery_v": 12})
    ending = rig.run(Pilot.load(POLICY, profile), 10, [script])
    assert (ending.reason, ending.stop_confirmed) == (reason, True)
    assert "floats up" in ending.next_step and "ARMED" not in ending.next_step
    depth_m = device.depth_m
    rig.clock.sleep_until(rig.clock.now_s() + 5)
    assert device.depth_m < depth_m - 0.3


def test_a_shadow_run_records_the_pilot_and_leaves_the_vehicle_alone(rig):
    device = rig.robot.device
    device.autopilot.armed, device.station.sticks = True, Axes(x=400)
    accepted = set()
    rig.wire.on_write = lambda _: accepted.add(device.autopilot.offsets_us)
    script = Script()
    assert rig.run(Pilot.load(POLICY, PROFILE), 1, [script], shadow=True).ok
    assert script.ticks[-1].sent == pytest.approx(device.command)
    assert script.ticks[-1].asked != STILL
    assert accepted <= {(0, 0, 0, 0), (80, 0, 0, 0)}


class DatagramEndpoint:
    """BlueOS's UDP server, or with `sends_first` its UDP client."""

    def __init__(self, sends_first):
        self._socket = socket.socket(type=socket.SOCK_DGRAM)
        self._socket.bind(("127.0.0.1", 0))
        self.url, self._peer = f"udp://127.0.0.1:{self._socket.getsockname()[1]}", None
        if sends_first:
            with socket.socket(type=socket.SOCK_DGRAM) as probe:
                probe.bind(("127.0.0.1", 0))
                self._peer = probe.getsockname()
            self.url = f"udpin://127.0.0.1:{self._peer[1]}"

    def read(self, timeout_s):
        self._socket.settimeout(timeout_s)
        with suppress(OSError):
            data, self._peer = self._socket.recvfrom(4096)
            return data
        return b""

    def write(self, data):
        if self._peer:
            self._socket.sendto(data, self._peer)

    def restart(self):
        """As a router does: it comes back from another port."""
        old, self._socket = self._socket, socket.socket(type=socket.SOCK_DGRAM)
        self._socket.bind(("127.0.0.1", 0))
        return old

    def close(self):
        self._socket.close()


class LiveDive(ExitStack):
    """A submerged vehicle on a real port, over a cable that stays where it is."""

    def __init__(self, endpoint, sticks):
        super().__init__()
        self.device, self.endpoint = ArduSubDevice(PROFILE), self.enter_context(closing(endpoint))
        self.device.station = GroundStation(sticks)
        # It must not disarm before the test is under way: a busy machine may start `run` late.
        self.device.parameters |= {"FS_PILOT_INPUT": 1, "LEAK1_PIN": -1}
        self.device.autopilot.armed, self.device.autopilot.mode = True, DEPTH_HOLD
        self.heard_at_s, self.moved, self.is_filming = 0.0, False, True
        robot = EmulatedVehicle(PROFILE, 1, 5, hardships=())
        self._frames = [robot.frame(), robot.frame() ^ 8]
        self._stream = self.enter_context(MjpegServer())
        self._closed = threading.Event()
        for job in (self._serve, self._film):
            thread = threading.Thread(target=job)
            thread.start()
            self.callback(thread.join)
        self.callback(self._closed.set)

    def run(self, *options, profile=PROFILE):
        Path("robot.toml").write_text(tomlkit.dumps(profile.to_table()))
        arguments = ["--port", self.endpoint.url, "--camera", self._stream.url, *options]
        command = [*PILOTFISH, "run", "robot.toml", "--policy", POLICY, "--no-log", "--json"]
        process = subprocess.Popen([*command, *arguments], stdout=subprocess.PIPE)
        self.callback(process.communicate)
        self.callback(process.kill)
        wait_for(lambda: self.moved or process.poll() is not None)
        assert self.moved
        return process

    def _serve(self):
        began_s = time.monotonic()
        while not self._closed.is_set():
            if data := self.endpoint.read(0.02):
                self.heard_at_s = time.monotonic()
                self.device.feed(data, self.heard_at_s - began_s)
                self.moved |= self.device.command != STILL
            if data := self.device.advance(time.monotonic() - began_s):
                self.endpoint.write(data)

    def _film(self):
        while not self._closed.wait(0.1):
            self._frames.reverse()
            if self.is_filming:
                self._stream.publish(self._frames[0])


def test_over_udp_the_pilot_takes_the_vehicle_from_a_real_run():
    with LiveDive(DatagramEndpoint(sends_first=False), AT_REST) as dive:
        process = dive.run()
        dive.device.station.sticks = Axes(r=500)
        assert json.loads(process.communicate(timeout=PATIENCE_S)[0])["reason"] == "pilot_takeover"
        assert process.returncode == 1
        wait_for(lambda: dive.device.command[1] > 0)
        assert dive.device.autopilot.armed


def test_a_run_goes_on_when_the_router_comes_back_from_another_port():
    with LiveDive(DatagramEndpoint(sends_first=True), AT_REST) as dive:
        process = dive.run()
        dive.enter_context(dive.endpoint.restart())
        restarted_s = time.monotonic() + 0.1
        wait_for(lambda: dive.heard_at_s > restarted_s)
        dive.moved = False
        wait_for(lambda: dive.moved)
        process.terminate()
        assert json.loads(process.communicate(timeout=PATIENCE_S)[0])["stop_confirmed"]


@pytest.mark.skipif(sys.platform == "win32", reason="no guardian")
def test_a_run_that_lost_its_video_still_says_that_the_vehicle_stays_armed():
    with LiveDive(SocketEndpoint("tcp"), None) as dive:
        process = dive.run(profile=PROFILE.replace(safety={"patience_s": 1}))
        dive.is_filming = False
        summary = json.loads(process.communicate(timeout=PATIENCE_S)[0])
        assert "camera" in summary["next_step"] and "stays ARMED" in summary["next_step"]


@pytest.mark.skipif(sys.platform == "win32", reason="no guardian")
@pytest.mark.parametrize("kind", ["tcp", "udpin", "serial"])
def test_with_no_joystick_depth_is_held_after_the_run_until_someone_comes(kind):
    endpoints = {
        "tcp": lambda: SocketEndpoint("tcp"),
        "udpin": lambda: DatagramEndpoint(sends_first=True),
        "serial": TerminalEndpoint,
    }
    with LiveDive(endpoints[kind](), None) as dive:
        process = dive.run("--duration", "1" if kind == "udpin" else "60")
        dive.device.parameters["FS_PILOT_INPUT"] = 2
        if kind != "udpin":
            process.send_signal(signal.SIGKILL if kind == "tcp" else signal.SIGINT)
        process.communicate(timeout=PATIENCE_S)
        time.sleep(4 if kind == "tcp" else 0)
        gone_at_s = time.monotonic() + 0.5
        wait_for(lambda: dive.heard_at_s > gone_at_s)
        assert (dive.device.autopilot.armed, dive.device.command) == (True, STILL)
        if kind == "tcp":
            dive.device.station.sticks = NEUTRAL
        else:
            open_port(dive.endpoint.url).close()
        wait_for(lambda: time.monotonic() - dive.heard_at_s > 0.5)
