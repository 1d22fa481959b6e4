"""What one turn on the spot tells about the sensors and the wall, from comparisons alone.

During the turn every sensor passes the same wall. So each one's readings, sorted, make a ladder
whose rungs stand for the same distances on all sensors, whatever their gains and offsets.
"""

import math
from typing import NamedTuple

import numpy as np

from ....util.arrays import Bools, Floats, Ints

SAMPLES = 24  # Of each sensor, in one turn.
SAMPLE_RAD = math.tau / SAMPLES
RUNGS = 18
"""How many of the highest samples make the ladder. Lower ones would only measure noise."""
FLOOR_RANK = SAMPLES // 4  # The sample, counted from the lowest, that stands for nothing in sight.
WIDTH_RANK = SAMPLES // 3  # The one that a wall must exceed, on every sensor, to add to the width.
SPIKY_WITHIN_DEG = 30  # The sensors this near to straight ahead spike and drop out on real robots.
TIP_SHARPNESS = 8  # The power of the cosine that is as narrow as a corner's tip.
SIGNIFICANT = 5.3
"""The agreement that shows a wall. Gaussian noise reaches it about 3 times in a million turns."""
LOWEST_SAMPLES, MIN_LOWEST_SAMPLES = 3, 14
"""How many low samples, of each sensor and of all together, show which way the readings dip."""
ONE_WAY = 0.955
"""The length of their mean direction. Three neighbouring samples give 0.97, less any noise."""


class Survey(NamedTuple):
    """What a turn showed. In its arrays sensors come first, and robots last."""

    ladder: Floats
    """(RUNGS, sensors, robots), highest first."""
    floor: Floats
    """Each sensor's reading with nothing in sight."""
    sees_wall: Bools
    width_samples: Floats
    """For how many samples the wall lifted a sensor above every sensor's floor: more if near."""


def read_survey(samples: Floats, bearings_rad: Floats) -> Survey:
    """`samples` is (SAMPLES, sensors, robots), from a turn to the left."""
    before, after = np.roll(samples, 1, 0), np.roll(samples, -1, 0)
    # A median of three removes the lone spikes and dropouts of real front sensors.
    steady = np.maximum(np.minimum(before, samples), np.minimum(np.maximum(before, samples), after))
    is_spiky = np.abs(bearings_rad[:, None]) <= math.radians(SPIKY_WITHIN_DEG)
    steady = np.where(is_spiky, steady, samples)
    ordered = np.sort(steady, axis=0)
    floor = ordered[FLOOR_RANK]
    width = (steady > ordered[WIDTH_RANK].max(0)).sum(0, np.float32).mean(0)
    sees_wall = _agreement(samples, bearings_rad) > SIGNIFICANT
    return Survey(ordered[: -RUNGS - 1 : -1], floor, sees_wall, width)


def rungs_down(ladder: Floats, readings: Floats) -> Ints:
    """How many rungs lie at or above each reading: 0 is nearer than the surveyed wall."""
    rungs: Ints = (ladder >= readings).view(np.int8).sum(0, np.int8)
    return rungs


def dips_toward_the_wall(samples: Floats, bearings_rad: Floats) -> bool:
    """Whether one robot's (SAMPLES, sensors) are distances rather than signals.

    A signal's lowest samples are noise, from anywhere that has no wall. A distance's all point one
    way, more narrowly than the open side of any corner does.
    """
    lowest = samples < np.sort(samples, axis=0)[LOWEST_SAMPLES]
    facing_rad = (np.arange(SAMPLES)[:, None] * SAMPLE_RAD + bearings_rad)[lowest]
    if len(facing_rad) < MIN_LOWEST_SAMPLES:
        return False
    return math.hypot(np.cos(facing_rad).mean(), np.sin(facing_rad).mean()) > ONE_WAY


def _agreement(samples: Floats, bearings_rad: Floats) -> Floats:
    """Do the sensors read high when they face the same way? In standard deviations of noise.

    Their ranks are matched, in every direction, with a broad wall and with a corner's narrow tip.
    """
    ranks = np.zeros(samples.shape, np.int8)
    for other in samples:
        ranks += samples > other
        ranks -= samples < other
    flat = ranks.reshape(-1, samples.shape[-1]).astype(np.float32)
    facing = (np.arange(SAMPLES)[:, None] * SAMPLE_RAD + bearings_rad).ravel()
    cosines = np.cos(facing - np.arange(SAMPLES)[:, None] * SAMPLE_RAD)
    shapes = np.concatenate([cosines, np.maximum(cosines, 0) ** TIP_SHARPNESS])
    shapes -= shapes.mean(1, keepdims=True)
    shapes /= shapes.std(1, keepdims=True)
    match = (shapes.astype(np.float32) @ flat).max(0)
    agreement: Floats = match / np.sqrt(np.maximum(np.square(flat).sum(0), 1))
    return agreement
