"""A serial line in simulated time: paced, late and noisy, with a server at its far end."""

import random
from collections import deque

from pilotfish.firmware_bridge.transfer.client import Client


class Line:
    """The client's port, and its clock. The server takes no time."""

    def __init__(self, server, baud=115_200, latency_s=0.008, corrupt_share=0.0, seed=0):
        self.server = server
        self.corrupt_share = corrupt_share
        self.n_corrupted = 0
        self.sent = []
        self.tamper = lambda data: data
        """Sees every write, in both directions."""
        self._byte_s, self._latency_s = 10 / baud, latency_s
        self._rng = random.Random(seed)
        self._now_s = 0.0
        self._free_at_s = {"out": 0.0, "back": 0.0}
        self._arriving = deque()

    def client(self):
        return Client(self, wait_s=3.0, clock=self)

    def now_s(self):
        return self._now_s

    def write(self, data):
        self.sent.append(data)
        arrives_s, data = self._carry("out", self._now_s, data)
        for reply in self.server.feed(data):
            self._arriving.append(self._carry("back", arrives_s, reply))

    def read(self, timeout_s):
        self._now_s += timeout_s
        if not self._arriving or self._arriving[0][0] > self._now_s:
            return b""
        arrives_s, data = self._arriving.popleft()
        self._now_s = max(arrives_s, self._now_s - timeout_s)
        return data

    def _carry(self, lane, at_s, data):
        data = self.tamper(data)
        self._free_at_s[lane] = max(self._free_at_s[lane], at_s) + len(data) * self._byte_s
        if self.corrupt_share:
            data = b"".join(map(self._corrupt, data))
        return self._free_at_s[lane] + self._latency_s, data

    def _corrupt(self, byte):
        """Changed, lost or doubled."""
        if self._rng.random() >= self.corrupt_share:
            return bytes([byte])
        self.n_corrupted += 1
        changed = bytes([byte ^ self._rng.randrange(1, 256)])
        return self._rng.choice([changed, changed, b"", bytes([byte]) + changed])
