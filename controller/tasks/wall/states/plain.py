"""The states that the default is measured against: the paper's, ranks against history, and raw."""

import numpy as np

from ....profile import Profile
from ....state import Input, Status
from ....util.arrays import Floats, Shape
from ..sensing import SIDE_DEG, sensor_bearings_deg, sensors_facing
from .base import WHEEL_INPUTS, WallState, compare

FORWARD_WITHIN_DEG = 100  # Sensors further than this from straight ahead look backward.
WINDOW_S = 1.0  # The time over which the paper's state compares sensors.
VARIANCE_FLOOR = 1e-4
"""What is added to each variance, as a share of the whole window's to keep affine invariance."""
SNAPSHOTS = 32  # How many past readings of each sensor the ranks state keeps.
FULL_SCALE = 4.0
"""The raw state's input for a reading at the sensors' peak."""
LARGEST_INPUT = 8  # Where the raw state cuts its inputs off.


class PlainState(WallState):
    """Uses the sensors that do not look backward, from the far side round to the wall's."""

    def __init__(self, profile: Profile, batch_shape: Shape) -> None:
        super().__init__(profile, batch_shape)
        bearings_deg = sensor_bearings_deg(profile)
        order = np.argsort(-bearings_deg, kind="stable")
        forward = order[np.abs(bearings_deg[order]) <= FORWARD_WITHIN_DEG]
        self.sensors = forward if len(forward) >= 2 else order

    def read(self, measurement: Floats) -> Floats:
        self._statuses[:] = Status.TRACKING
        return self.flat(measurement).take(self.sensors, 0)


class RawState(PlainState):
    """Readings over the profile's peak, so that any change of response changes the behaviour."""

    def __init__(self, profile: Profile, batch_shape: Shape) -> None:
        super().__init__(profile, batch_shape)
        self.inputs = tuple(
            Input(f"ir{n}", f"IR sensor {n}'s reading, where {FULL_SCALE:g} is the profile's peak.")
            for n in self.sensors
        )
        self._per_count = FULL_SCALE / profile.ir.peak

    def update(self, measurement: Floats, last_command: Floats) -> Floats:
        features = self.read(measurement)
        highest = LARGEST_INPUT / self._per_count
        np.maximum(np.minimum(features, highest, out=features), -highest, out=features)
        features *= self._per_count
        return self.batched(features)


class PaperState(PlainState):
    """The Bhattacharyya distance between each pair of sensors over the last window."""

    def __init__(self, profile: Profile, batch_shape: Shape) -> None:
        super().__init__(profile, batch_shape)
        self._first, self._second = np.triu_indices(len(self.sensors), 1)
        self.inputs = tuple(
            Input(
                f"ir{a}_ir{b}",
                f"Half of ln(1 + d), where d is the Bhattacharyya distance between the readings "
                f"of IR sensors {a} and {b} over the last {WINDOW_S:g} s.",
            )
            for a, b in zip(self.sensors[self._first], self.sensors[self._second], strict=True)
        )
        samples = max(2, round(WINDOW_S * profile.control.rate_hz))
        self._window = self.rows("window", samples, len(self.sensors), dtype=self.reading_type)
        self._started = self.rows("started", dtype=bool)

    def update(self, measurement: Floats, last_command: Floats) -> Floats:
        readings = self.read(measurement)
        self._window[:-1] = self._window[1:]
        self._window[-1] = readings
        if not self._started.all():
            np.copyto(self._window, readings, where=~self._started)
            self._started[:] = True
        # The distances span six powers of ten, and the network's inputs do not.
        return self.batched(np.log1p(self.distances()) / 2)

    def distances(self) -> Floats:
        """Equation 2, with the square that the paper's print lacks."""
        window = self._window / np.maximum(np.abs(self._window).max((0, 1)), np.finfo("f4").tiny)
        window -= window.min((0, 1))
        mean, variance = window.mean(0), window.var(0)
        # The paper's rule for a sensor that is out of range, put so that no shift changes it.
        silent = window.max(0) == 0
        variance += VARIANCE_FLOOR * (variance.mean(0) + mean.var(0)) + 1e-18
        first, second = self._first, self._second
        both = variance[first] + variance[second]
        apart = np.square(mean[first] - mean[second]) / (4 * both)
        apart += 0.5 * np.log(both / (2 * np.sqrt(variance[first] * variance[second])))
        distances: Floats = np.maximum(apart, 0) * ~(silent[first] | silent[second])
        return distances


class RanksState(PlainState):
    """Each reading's rank among snapshots spread evenly over the run, and the last command."""

    def __init__(self, profile: Profile, batch_shape: Shape) -> None:
        super().__init__(profile, batch_shape)
        among = {"all": "the used sensors'", "own": "its own", "side": "the wall-side sensor's"}
        meaning = "The rank of IR sensor {}'s reading among {} past readings, from -1 to 1."
        ranks = (
            Input(f"ir{n}_{kind}", meaning.format(n, whose))
            for kind, whose in among.items()
            for n in self.sensors
        )
        self.inputs = (*ranks, *WHEEL_INPUTS)
        self._side = self.sensors.tolist().index(sensors_facing(profile, (SIDE_DEG,))[0])
        self._history = self.rows("history", len(self.sensors), SNAPSHOTS, dtype=self.reading_type)
        self._age = self.rows("age", dtype=np.int64)

    def update(self, measurement: Floats, last_command: Floats) -> Floats:
        readings = self.read(measurement)
        self._store(readings)
        signs = compare(readings[:, None, None], self._history)
        ranks = signs.sum(2, np.int8) * np.float32(1 / SNAPSHOTS)
        among = [ranks.mean(1), ranks.diagonal().T, ranks[:, self._side]]
        return self.batched(np.concatenate([*among, self.wheels(last_command)]))

    def _store(self, readings: Floats) -> None:
        """Each time the run doubles in length, every other snapshot gives way to a new one."""
        age = self._age
        doublings = np.maximum(np.frexp(age // SNAPSHOTS)[1], 0)
        due = np.flatnonzero(age % (1 << doublings) == 0)
        # Modulo an odd number, the new steps fall on just the slots that the old give up.
        self._history[:, age[due] % (SNAPSHOTS - 1), due] = readings[:, due]
        np.copyto(self._history, readings[:, None], where=age == 0)
        age += 1
