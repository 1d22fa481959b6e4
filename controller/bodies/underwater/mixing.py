"""From a command to each thruster's pulse."""

import math
from bisect import bisect_left
from collections.abc import Sequence
from itertools import accumulate
from operator import mul

import numpy as np

from ...profile import Profile
from ...util.arrays import Floats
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
    """Commands are shares of the vehicle's full forces. Pulses are in `channels` order."""

    def __init__(self, profile: Profile) -> None:
        thrusters = profile.thrusters
        self.channels = tuple(thruster.channel for thruster in thrusters)
        self.curve = ThrustLookup(profile.thrust_curve)
        self._full = [profile.vehicle.max_surge_n, profile.vehicle.max_yaw_nm]
        # From here on, a thruster's force is positive for a pulse longer than neutral.
        signs = np.array([-1.0 if thruster.reversed else 1.0 for thruster in thrusters])
        effects = np.array([thruster.effect for thruster in thrusters]).T * signs
        self._trims_n: list[float] = (signs * [each.trim_n for each in thrusters]).tolist()
        self._is_vertical = [thruster.vertical for thruster in thrusters]
        if "heave" in profile.axes:
            self._full += [profile.hover.max_sway_n, profile.hover.max_heave_n]
            allocation = np.linalg.pinv(np.vstack([effects, -signs * self._is_vertical]))
        else:
            allocation = _surge_and_yaw_allocation(effects)
        self._allocation: list[list[float]] = allocation.tolist()

    def pulses_us(self, command: Sequence[float]) -> list[float]:
        """What the thrusters cannot give is scaled down as a whole, so the turn keeps its shape.

        Vertical thrusters give way by themselves, so that a hard turn takes nothing from a climb.
        """
        shares = command if all(map(math.isfinite, command)) else [0.0] * len(command)
        wanted = zip(shares, self._full, strict=True)
        forces_n = self._forces_n(*(min(max(share, -1.0), 1.0) * full for share, full in wanted))
        overloads = [max(self._load(forces_n, vertical), 1.0) for vertical in (False, True)]
        return [
            self.curve.pulse_us(force_n / overloads[vertical] + trim_n)
            for force_n, trim_n, vertical in zip(
                forces_n, self._trims_n, self._is_vertical, strict=True
            )
        ]

    def full_force(self) -> tuple[float, ...]:
        """The most surge ahead, and the most that it can give both ways on each other axis."""
        others = map(self._most_both_ways, range(1, len(self._full)))
        return 1 / self._load(self._forces_n(1, 0)), *others

    def _most_both_ways(self, axis: int) -> float:
        forces_n = (self._forces_n(*[0] * axis, side) for side in (1, -1))
        return 1 / max(
            self._load(each, vertical) for each in forces_n for vertical in (False, True)
        )

    def _forces_n(self, *wanted: float) -> list[float]:
        """Each thruster's, for a force or torque on each of the first axes."""
        return [sum(map(mul, row, wanted)) for row in self._allocation]

    def _load(self, forces_n: list[float], vertical: bool = False) -> float:
        """The largest share of its thrust that one of the level, or vertical, thrusters gives."""
        chosen = (f for f, v in zip(forces_n, self._is_vertical, strict=True) if v == vertical)
        return max((abs(force_n) / self.curve.most_n(force_n) for force_n in chosen), default=0.0)


def _surge_and_yaw_allocation(effects: Floats) -> Floats:
    """Each thruster's force for a unit of each. It cancels sway too, where that costs little."""
    plain, without_sway = np.linalg.pinv(effects[:2]), np.linalg.pinv(effects, rcond=1e-9)[:, :2]
    costs = np.abs(without_sway).max(0) / np.abs(plain).max(0)
    can_cancel = np.allclose(effects @ without_sway, np.eye(3, 2))
    return without_sway if can_cancel and costs.max() < MAX_SWAY_PREMIUM else plain
