"""The ArduSub link: who has the thrusters, how soon a pilot gets them, and what parsing costs.

The first two are in simulated time, against the emulated autopilot, and do not vary.
"""

import tempfile
from functools import partial
from pathlib import Path

from pymavlink import mavutil

from pilotfish.firmware_bridge.ardusub.tlog import read_tlog
from pilotfish.firmware_bridge.ardusub.wire import Axes, Parser, command_message, mavlink
from tests.benchmarks.timing import compare, cpu_seconds, interleave
from tests.firmware_bridge.ardusub.rig import AHEAD, Dive, share_of_time_obeyed

VERSIONS = (4, 5, 6), (4, 1, 1)


def seconds_to_yield(event, forwarded, phase_s):
    dive = Dive(joystick=False, step_s=0.001)
    dive.device.forwards_sticks = forwarded
    dive.submerge().connect().tick(AHEAD, 1)
    dive.link.wait_until(dive.clock.now_s() + phase_s)
    began_s, writes_s = dive.clock.now_s(), []
    dive.wire.on_write = lambda _: writes_s.append(dive.clock.now_s())
    event(dive)
    assert "pilot_takeover" in dive.tick(AHEAD, 1.3)
    return writes_s[-1] - began_s


def traffic(duration_s):
    dive, data = Dive(joystick=True).under_way(), []
    dive.wire.to_host.put = lambda sent, _: data.append(sent)
    dive.idle(duration_s)
    return data


def compare_parsers(duration_s, folder):
    chunks = traffic(duration_s)
    ours, theirs = Parser(), mavlink.MAVLink(None)
    frames = [message.get_msgbuf() for message in ours.feed(b"".join(chunks))]
    path = Path(folder) / "dive.tlog"
    path.write_bytes(b"".join((10**15).to_bytes(8, "big") + frame for frame in frames))

    def read_with_mavutil():
        log = mavutil.mavlink_connection(str(path))
        while log.recv_msg():
            pass
        log.close()

    for name, our_job, their_job in (
        (
            "stream",
            lambda: [ours.feed(chunk) for chunk in chunks],
            lambda: [theirs.parse_buffer(chunk) for chunk in chunks],
        ),
        (".tlog", lambda: sum(1 for _ in read_tlog(path)), read_with_mavutil),
    ):
        jobs = {job: partial(cpu_seconds, job) for job in (our_job, their_job)}
        our_s, their_s = (times / len(frames) for times in interleave(jobs, 5).values())
        compare(f"{name}, each of {len(frames)} frames", our_s, "pymavlink", their_s, "µs")


def main():
    print("Share of the time on our command, beside a resting joystick at 24 Hz:")
    for round_trip_ms in (2, 10, 20, 40, 100):
        new, old = (share_of_time_obeyed(round_trip_ms / 2000, 3, v)[0] for v in VERSIONS)
        print(f"  round trip {round_trip_ms} ms: {new:.0%} on 4.5, {old:.0%} before")

    def steer(dive):
        dive.station.sticks = Axes(x=-500)

    print("From the pilot's act to our last frame, worst of 20 phases, round trip 2 ms:")
    for name, event, forwarded in (
        ("stick", steer, True),
        ("stick, not forwarded", steer, False),
        ("mode change", lambda dive: dive.station.send(command_message(1, 176, 1, 19)), True),
        ("disarm", lambda dive: dive.station.send(command_message(1, 400, 0)), True),
    ):
        worst_s = max(seconds_to_yield(event, forwarded, 0.0531 * n) for n in range(20))
        print(f"  {name}: {1000 * worst_s:.0f} ms")

    with tempfile.TemporaryDirectory() as folder:
        for duration_s in (60, 600):
            compare_parsers(duration_s, folder)


if __name__ == "__main__":
    main()
