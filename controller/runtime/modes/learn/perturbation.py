"""Antithetic perturbation: try a step and its opposite, and move toward the one that scored more.

It needs only a score, so the same rule serves a simulator and a robot. Runs lie on the first axis.
"""

import numpy as np

from ....util.arrays import Bools, Floats

LEARNING_RATE = 0.25
"""In probe steps, for a difference of the usual size."""
HALF_RATE_PAIRS = 60
SHRINKAGE = 0.03
"""Pulls toward the start, so that knobs which do not matter cannot wander off."""
FULL_SHRINKAGE_PAIRS = 120
"""After these, the evidence counts for more and more against that pull."""
MAX_SURPRISE = 2.0
SPREAD_MEMORY_PAIRS = 20
AVERAGE_SHARE = 0.2


class Perturbation:
    """A point says how many probe steps to go along each direction. The start is at zero."""

    def __init__(self, runs: int, lowest: Floats, highest: Floats, rng: np.random.Generator):
        self._lowest, self._highest, self._rng = lowest, highest, rng
        self.centre = np.zeros((runs, len(lowest)))
        self.average = self.centre.copy()
        """Of the recent centres: the result, since each single one is partly luck."""
        self._signs = self.centre.copy()
        self._pairs, self._mean_square = np.zeros((2, runs, 1))

    def probes(self) -> tuple[Floats, Floats]:
        """A fresh pair, one step either side of the centre along every direction."""
        self._signs = self._rng.choice([-1.0, 1.0], self.centre.shape)
        return self.centre + self._signs, self.centre - self._signs

    def learn(self, first: Floats, second: Floats, active: Bools) -> None:
        """From the scores of the last pair. Runs that are not `active` stay as they are."""
        on, difference = active[:, None], (first - second)[:, None]
        self._pairs += on
        pairs = np.maximum(self._pairs, 1)
        weight = on / np.minimum(pairs, SPREAD_MEMORY_PAIRS)
        self._mean_square += weight * (difference**2 - self._mean_square)
        surprise = difference / np.sqrt(self._mean_square + 1e-12)
        slope = surprise.clip(-MAX_SURPRISE, MAX_SURPRISE) * self._signs
        slope -= SHRINKAGE * np.minimum(1, FULL_SHRINKAGE_PAIRS / pairs) * self.centre
        self.centre += on * slope * LEARNING_RATE / (1 + pairs / HALF_RATE_PAIRS)
        self.centre.clip(self._lowest, self._highest, out=self.centre)
        self.average += on * (self.centre - self.average) / (1 + AVERAGE_SHARE * (pairs - 1))

    def start_again(self, which: Bools) -> None:
        self.centre[which] = self.average[which] = self._pairs[which] = 0
