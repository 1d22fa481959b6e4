"""`pilotfish flash` as a process, to `pilotfish receive`, over a line paced at 115,200 baud."""

import os
import random
import select
import statistics
import subprocess
import tempfile
import threading
import time
import tty
from contextlib import contextmanager
from pathlib import Path

from pilotfish.controller import Policy
from pilotfish.controller.policy.store import Store
from pilotfish.firmware_bridge.transfer.server import Server
from pilotfish.tools.flashing.receiver import Receiver
from pilotfish.tools.flashing.sender import Flasher
from tests.random_policies import random_policy
from tests.support import PILOTFISH, SAMPLES
from tests.tools.flashing.line import Line

BYTE_S = 10 / 115_200
REPEATS = 5


def carry(source, sink, corrupt_share, stop):
    rng, free_at_s = random.Random(0), 0.0
    while not stop.is_set():
        backlog = select.select([source], [], [], 0)[0]
        if backlog or select.select([source], [], [], 0.1)[0]:
            data = os.read(source, 32)
            # With bytes waiting, the line has not idled, however late this thread woke.
            free_at_s = (free_at_s if backlog else time.perf_counter()) + len(data) * BYTE_S
            time.sleep(max(0.0, free_at_s - time.perf_counter()))
            flips = (rng.randrange(1, 256) if rng.random() < corrupt_share else 0 for _ in data)
            os.write(sink, bytes(byte ^ flip for byte, flip in zip(data, flips, strict=True)))


@contextmanager
def paced_line(corrupt_share):
    """The names of its two ends."""
    (first, laptop), (second, vehicle) = os.openpty(), os.openpty()
    tty.setraw(laptop)
    tty.setraw(vehicle)
    stop = threading.Event()
    lanes = [
        threading.Thread(target=carry, args=[*ends, corrupt_share, stop])
        for ends in ((first, second), (second, first))
    ]
    for lane in lanes:
        lane.start()
    try:
        yield os.ttyname(laptop), os.ttyname(vehicle)
    finally:
        stop.set()
        for lane in lanes:
            lane.join()


def time_flash(policy, folder, port):
    policy.save(folder / "policy.pfp")
    started_s = time.perf_counter()
    command = [*PILOTFISH, "flash", folder / "policy.pfp", "--to", port]
    subprocess.run(command, check=True, capture_output=True)
    elapsed_s = time.perf_counter() - started_s
    assert Store(folder / "store").active().data == policy.data
    return elapsed_s


def simulated_s(policy, corrupt_share, seed):
    """The line's share alone, with 8 ms of delay each way. The same on any machine."""
    with tempfile.TemporaryDirectory() as scratch:
        line = Line(Server(Receiver(Store(scratch)).answer), corrupt_share=corrupt_share, seed=seed)
        Flasher(line.client().call).flash(policy, "policy.pfp")
    return line.now_s()


def main():
    policies = {
        "default cable policy": Policy.load(SAMPLES / "cable.pfp"),
        "64 by 64 network": random_policy(hidden=(64, 64)),
    }
    for name, policy in policies.items():
        noisy = [simulated_s(policy, 0.001, seed) for seed in range(50)]
        print(
            f"simulated line, {name}: clean {simulated_s(policy, 0, 0):.2f} s; 0.1% corrupted "
            f"{statistics.median(noisy):.2f} s, at most {max(noisy):.2f} s in {len(noisy)} flashes"
        )
    for corrupt_share in (0, 0.001):
        with tempfile.TemporaryDirectory() as scratch, paced_line(corrupt_share) as (near, far):
            command = [*PILOTFISH, "receive", "--port", far, "--store", f"{scratch}/store"]
            with subprocess.Popen(command, stderr=subprocess.PIPE) as receive:
                receive.stderr.readline()
                try:
                    for name, policy in policies.items():
                        times = [time_flash(policy, Path(scratch), near) for _ in range(REPEATS)]
                        wire_s = len(policy.data) * BYTE_S
                        limit = "" if corrupt_share else f", limit {1.3 * wire_s + 0.3:.2f} s"
                        print(
                            f"flash, {name} ({len(policy.data):,} bytes), {corrupt_share:.1%} "
                            f"corrupted: {statistics.median(times):.2f} s ({min(times):.2f} to "
                            f"{max(times):.2f}); wire time {wire_s:.2f} s{limit}"
                        )
                finally:
                    receive.terminate()


if __name__ == "__main__":
    main()
