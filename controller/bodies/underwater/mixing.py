"""From surge and yaw to each thruster's pulse."""

import math
from bisect import bisect_left
from collections.abc import Sequence
from itertools import accumulate

import numpy as np

from ...profile import Profile
from .thrusters import ThrustCurve

NEGLIGIBLE_N = 1e-6
MAX_SWAY_PREMIUM = 3.0
"""Cancelling sway may cost this many times the thrust. Beyond that, the vehicle may slip."""


class ThrustLookup:
    """A thrust curve both ways. Measured ones dip here and there."""

    def __init__(self, curve: ThrustCurve) -> None:
        self.neutral_us = curve.neutral_us
        self._branches = {side: curve.branch(side) for side in (1, -1)}
        self._peaks_n = {
            side: list(accumulate((force_n for _, force_n in branch), max))
            for side, branch in self._branches.items()
        }

    def most_n(self, force_n: float) -> float:
        """The size of the largest force in that direction."""
        return self._peaks_n[1 if force_n > 0 else -1][-1]

    def pulse_us(self, force_n: float) -> float:
        """The pulse nearest to neutral that gives the force, or the most there is."""
        if not abs(force_n) > NEGLIGIBLE_N:
            return self.neutral_us
        side = 1 if force_n > 0 else -1
        wanted_n = min(abs(force_n), self.most_n(force_n))
        after = bisect_left(self._peaks_n[side], wanted_n)
        (near_us, near_n), (far_us, far_n) = self._branches[side][after - 1 : after + 1]
        offset_us = near_us + (far_us - near_us) * (wanted_n - near_n) / (far_n - near_n)
        return self.neutral_us + side * offset_us

    def force_n(self, pulse_us: float) -> float:
        """A pulse of 0 is no pulse, on which an ESC stops."""
        side = 1 if pulse_us > self.neutral_us else -1
        offset_us = abs(pulse_us - self.neutral_us) if pulse_us else 0.0
        branch = self._branches[side]
        after = bisect_left(branch, (offset_us, -math.inf))
        if after in (0, len(branch)):
            return side * branch[-1][1] if after else 0.0
        (near_us, near_n), (far_us, far_n) = branch[after - 1 : after + 1]
        return side * (near_n + (far_n - near_n) * (offset_us - near_us) / (far_us - near_us))


class Mixer:
    """Commands are shares of the vehicle's full surge and yaw. Pulses are in `channels` order."""

    def __init__(self, profile: Profile) -> None:
        thrusters = profile.thrusters
        self.channels = tuple(thruster.channel for thruster in thrusters)
        self.curve = ThrustLookup(profile.thrust_curve)
        self._full = (profile.vehicle.max_surge_n, profile.vehicle.max_yaw_nm)
        # From here on, a thruster's force is positive for a pulse longer than neutral.
        signs = np.array([-1.0 if thruster.reversed else 1.0 for thruster in thrusters])
        effects = np.array([thruster.effect for thruster in thrusters]).T * signs
        self._trims_n: list[float] = (signs * [each.trim_n for each in thrusters]).tolist()
        allocation = np.linalg.pinv(effects[:2])
        without_sway = np.linalg.pinv(effects, rcond=1e-9)[:, :2]
        costs = np.abs(without_sway).max(0) / np.abs(allocation).max(0)
        if np.allclose(effects @ without_sway, np.eye(3, 2)) and costs.max() < MAX_SWAY_PREMIUM:
            allocation = without_sway
        self._allocation: list[list[float]] = allocation.tolist()

    def pulses_us(self, command: Sequence[float]) -> list[float]:
        """What the thrusters cannot give is scaled down as a whole, so the turn keeps its shape."""
        surge, yaw = command if all(map(math.isfinite, command)) else (0.0, 0.0)
        forces_n = self._forces_n(
            min(max(surge, -1.0), 1.0) * self._full[0], min(max(yaw, -1.0), 1.0) * self._full[1]
        )
        overload = max(self._load(forces_n), 1.0)
        return [
            self.curve.pulse_us(force_n / overload + trim_n)
            for force_n, trim_n in zip(forces_n, self._trims_n, strict=True)
        ]

    def full_force(self) -> tuple[float, float]:
        """The most surge ahead in N, and the most yaw in N m that it can give both ways."""
        yaw_load = max(self._load(self._forces_n(0, side)) for side in (1, -1))
        return 1 / self._load(self._forces_n(1, 0)), 1 / yaw_load

    def _forces_n(self, surge_n: float, yaw_nm: float) -> list[float]:
        return [per_n * surge_n + per_nm * yaw_nm for per_n, per_nm in self._allocation]

    def _load(self, forces_n: list[float]) -> float:
        return max(abs(force_n) / self.curve.most_n(force_n) for force_n in forces_n)
