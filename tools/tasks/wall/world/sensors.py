"""Simulated IR sensors: each robot's own gains, offsets and noise, and changes of response."""

from collections.abc import Callable
from functools import cache

import numpy as np

from .....controller.profile import Profile
from .....controller.sensors.range.response import ir_signal
from .....controller.util.arrays import Floats, Ints

TRANSFORMS: dict[str, Callable[[Floats], Floats]] = {
    "none": lambda x: x,
    "affine": lambda x: 10 * x - 5,
    "sqrt": np.sqrt,
    "square": np.square,
    "log": np.log1p,
    "saturate": lambda x: x / (x + 500),
    "exp": lambda x: np.exp(x / 500),
}
"""The paper's three, then three more. Training sees none of them."""
PAPER_TRANSFORMS = ("affine", "sqrt", "square")

FRONT_DEG = 30
SPIKY_ROBOTS = 0.25
SPIKES = 0.1
"""The share of a spiky sensor's readings that jump up. As many again drop to zero."""
_BANK = 1 << 16


class Sensors:
    """Arrays here have the sensors first and the episodes last."""

    def __init__(self, profile: Profile, episodes: int, rng: np.random.Generator) -> None:
        self._profile, self._rng = profile, rng
        shape = (len(profile.ir.angles_deg), 1, episodes)
        self._gain, self._offset, self._noise, self._spiky, self._creep = np.zeros(
            (5, *shape), np.float32
        )
        self._normals, self._spikes, self._kept = _noise_banks(_BANK + self._gain.size)

    def draw(self, episodes: Ints) -> None:
        """Give these episodes new sensors."""
        ir, rng = self._profile.ir, self._rng
        shape = (len(ir.angles_deg), len(episodes))

        def measured(values: tuple[float, ...]) -> Floats:
            return np.array(values)[:, None]

        gain = self._profile.course.reflectance * ir.gain_spread ** rng.uniform(-1, 1, shape)
        offset = rng.uniform(-ir.drift, ir.drift, shape)
        if ir.offsets:
            offset += measured(ir.offsets)
        else:
            uncalibrated = rng.random(len(episodes)) < 0.5
            lowest, highest = ir.offset_range
            offset = np.where(uncalibrated, rng.uniform(lowest, highest, shape), offset)
        noise = np.exp(rng.uniform(np.log(ir.noise_range[0]), np.log(ir.noise_range[1]), shape))
        in_front = np.abs(measured(ir.angles_deg)) <= FRONT_DEG
        spiky = (rng.random(len(episodes)) < SPIKY_ROBOTS) & (ir.spike > 0)
        self._gain[:, 0, episodes] = gain * measured(ir.gains or (1,))
        self._offset[:, 0, episodes] = offset
        self._noise[:, 0, episodes] = measured(ir.noise) if ir.noise else noise
        self._spiky[:, 0, episodes] = in_front & spiky
        self._creep[:, 0, episodes] = rng.uniform(-ir.drift, ir.drift, shape)

    def drift(self, share: float) -> None:
        """Move the offsets by that share of a whole drift."""
        self._offset += share * self._creep

    def read(self, gap_m: Floats) -> Floats:
        """Whole counts, from (sensors, candidates, episodes) gaps along the rays."""
        ir, shape, size = self._profile.ir, self._gain.shape, self._gain.size
        first, second, third = (
            slice(start, start + size) for start in self._rng.integers(_BANK, size=3).tolist()
        )
        gain = self._gain * (1 + ir.relative_noise * self._normals[first].reshape(shape))
        offset = self._offset + self._noise * self._normals[second].reshape(shape)
        offset += ir.spike * self._spiky * self._spikes[third].reshape(shape)
        counts = ir_signal(gap_m, ir)
        counts *= gain
        counts += offset
        highest = self._profile.safety.ir_full_scale * np.maximum(
            self._kept[third].reshape(shape), 1 - self._spiky
        )
        np.minimum(counts, highest, out=counts)
        return np.rint(counts.clip(0, np.inf, out=counts), out=counts)


@cache
def _noise_banks(size: int) -> tuple[Floats, Floats, Floats]:
    """Cutting from a bank at a random place is far cheaper than drawing every number."""
    rng = np.random.default_rng(0)
    luck = rng.random(size, np.float32)
    spikes = np.where(luck < SPIKES, 1 - luck / SPIKES / 2, 0)
    return rng.standard_normal(size, np.float32), spikes, (luck < 1 - SPIKES).astype(np.float32)
