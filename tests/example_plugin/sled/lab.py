"""The simulated world and the emulated electronics. These run only on the laptop."""

from contextlib import suppress

import numpy as np

from pilotfish.tools.emulators.electronics import Electronics
from pilotfish.tools.lab import Lab

EPISODE_S = 10.0


class BeaconWorld:
    """A `World`. The beacon starts at the origin, and goes north at the cruise."""

    def __init__(self, profile, seed, batch_shape):
        self._profile, self._rng = profile, np.random.default_rng(seed)
        self.batch_shape = batch_shape
        self.n_steps = round(EPISODE_S * profile.control.rate_hz)
        self._sled = np.zeros((3, *batch_shape))
        """East, north and heading."""
        self._t_s, self._gap_m_s, self._cost = np.zeros((3, *batch_shape))
        self.reset(np.ones(batch_shape[-1], bool))

    @property
    def failed(self):
        return np.hypot(*self._to_beacon_m()) > self._profile.safety.beacon_range_m

    def measure(self):
        (east_m, north_m), heading = self._to_beacon_m(), self._sled[2]
        cos, sin = np.cos(heading), np.sin(heading)
        return np.stack([north_m * cos + east_m * sin, east_m * cos - north_m * sin, heading], -1)

    def step(self, command):
        self.move(command, 1 / self._profile.control.rate_hz)

    def move(self, command, duration_s):
        sled, (ahead, right, turn) = self._profile.sled, np.moveaxis(command, -1, 0) * duration_s
        cos, sin = np.cos(self._sled[2]), np.sin(self._sled[2])
        self._sled[0] += (ahead * sin + right * cos) * sled.top_speed_m_per_s
        self._sled[1] += (ahead * cos - right * sin) * sled.top_speed_m_per_s
        self._sled[2] += turn * sled.top_turn_rad_per_s
        self._t_s += duration_s
        self._gap_m_s += np.hypot(*self._to_beacon_m()) * duration_s
        self._cost -= self.reward() * duration_s

    def reward(self):
        return -np.hypot(*self._to_beacon_m()) - np.abs(self._sled[2])

    def fitness(self):
        return -self._cost

    def measures(self):
        return {"gap_m": self._gap_m_s / np.maximum(self._t_s, 1e-9), "lost": self.failed * 1.0}

    def reset(self, which):
        starts = self._rng.uniform(-0.5, 0.5, (3, which.sum()))
        for row, start in zip(self._sled, starts, strict=True):
            row[..., which] = start
        self._t_s[..., which] = self._gap_m_s[..., which] = self._cost[..., which] = 0

    def pose(self):
        return np.stack([*self._sled[:2], np.pi / 2 - self._sled[2]], -1)

    def outline(self, episode):
        return [np.array([[0, 0], [0, self._profile.control.cruise_m_per_s * EPISODE_S]])]

    def _to_beacon_m(self):
        return -self._sled[0], self._profile.control.cruise_m_per_s * self._t_s - self._sled[1]


class BeaconLab(Lab):
    def make_world(self, profile, scenario, seed, batch_shape, transform="none"):
        return BeaconWorld(profile, seed, batch_shape)


LAB = BeaconLab()


class SledDevice:
    """A `Device`. It has no watchdog."""

    resets_on_open = False

    def __init__(self):
        self.readings = (0.0, 0.0, 0.0)
        self.reboot(0.0)

    def reboot(self, now_s):
        self.outputs, self._unfinished, self._outbox = (0, 0, 0), b"", b""

    def feed(self, data, now_s):
        *lines, self._unfinished = (self._unfinished + data).split(b"\n")
        for line in lines:
            with suppress(ValueError):
                ahead, right, turn = map(int, line.split())
                self.outputs = ahead, right, turn
                self._outbox += " ".join(map(str, (*self.outputs, *self.readings))).encode() + b"\n"

    def advance(self, now_s):
        sent, self._outbox = self._outbox, b""
        return sent


class SledElectronics(Electronics):
    senses_world = True

    def __init__(self, profile):
        self.profile, self.device = profile, SledDevice()

    def command(self, world, now_s):
        return tuple(percent / 100 for percent in self.device.outputs)

    def sense(self, world):
        self.device.readings = world.measure()[0].round(4).tolist()
