"""How a vehicle did at a site, from its true poses."""

import math
from typing import Protocol

import numpy as np

from .....controller.util.arrays import Floats
from ..seabed.cables import STEP_M, evenly_spaced
from ..seabed.scene_score import SceneScore
from .scenarios import TOO_LOW_M
from .site import LOWEST_ALTITUDE_M, Site

SETTLING_S = 10.0
"""Offset and weave count from here, once the start's own offset and angle are gone."""
ABOVE_CABLE_M, AT_END_M, LEAST_SURVEY_M = 0.4, 1.5, 4.0


class Score(Protocol):
    def add(self, pose: Floats, yaw_rate_rad_per_s: float, span_s: float) -> None: ...

    def measures(self) -> dict[str, float]: ...


def score_of(site: Site) -> Score:
    return DiveScore(site) if site.kind.start else FollowingScore(site)


class FollowingScore:
    def __init__(self, site: Site) -> None:
        self._site, self._start_m = site, site.altitude_m(site.start_pose)
        self._scene = SceneScore(site.cable_m, site.profile.camera, site.start_pose)
        self._lowest_m, self._widest_m, self._elapsed_s = self._start_m, 0.0, 0.0
        self._squares = np.zeros(3)
        """Of the altitude's error, the offset and the yaw rate, each times its duration."""

    def add(self, pose: Floats, yaw_rate_rad_per_s: float, span_s: float) -> None:
        altitude_m = self._site.altitude_m(pose)
        self._scene.add(pose, max(altitude_m, LOWEST_ALTITUDE_M), span_s)
        self._elapsed_s, self._lowest_m = self._elapsed_s + span_s, min(self._lowest_m, altitude_m)
        is_settled = self._elapsed_s > SETTLING_S
        offset_m, weave = self._scene.offset_m * is_settled, yaw_rate_rad_per_s * is_settled
        self._widest_m = max(self._widest_m, offset_m)
        self._squares += span_s * np.square([altitude_m - self._start_m, offset_m, weave])

    def measures(self) -> dict[str, float]:
        settled_s = self._elapsed_s - SETTLING_S
        spans_s = np.maximum([self._elapsed_s, settled_s, settled_s], 1e-9)
        altitude_error_m, offset_m, weave = np.sqrt(self._squares / spans_s).tolist()
        return self._scene.measures() | {
            "too_low": float(self._lowest_m < TOO_LOW_M * self._site.profile.camera.altitude_m),
            "altitude_error_m": altitude_error_m,
            "offset_m": offset_m,
            "widest_offset_m": self._widest_m,
            "yaw_rate_rms_deg_per_s": math.degrees(weave),
        }


class DiveScore:
    """A stretch is surveyed if the vehicle passed above it."""

    def __init__(self, site: Site) -> None:
        self._site, self._cable_m = site, evenly_spaced(site.cable_m)
        self._is_surveyed = np.zeros(len(self._cable_m), bool)
        self._lowest_m, self._depth_m, self._elapsed_s = math.inf, site.start_pose[3], 0.0

    def add(self, pose: Floats, yaw_rate_rad_per_s: float, span_s: float) -> None:
        self._is_surveyed |= np.hypot(*(self._cable_m - pose[:2]).T) < ABOVE_CABLE_M
        self._lowest_m = min(self._lowest_m, self._site.altitude_m(pose))
        self._depth_m, self._elapsed_s = pose[3], self._elapsed_s + span_s

    def measures(self) -> dict[str, float]:
        # A sweep may cross an end by chance, so the stretch before it must be surveyed too.
        n_last, n_least = round(AT_END_M / STEP_M), round(LEAST_SURVEY_M / STEP_M)
        ends = self._is_surveyed[:n_least], self._is_surveyed[::-1][:n_least]
        return {
            "surveyed_m": float(self._is_surveyed.sum()) * STEP_M,
            "reached_end": float(
                any(end[:n_last].mean() > 0.6 and end.mean() > 0.5 for end in ends)
            ),
            "lowest_altitude_m": self._lowest_m,
            "collided": float(self._lowest_m <= LOWEST_ALTITUDE_M),
            "last_depth_m": float(self._depth_m),
            "duration_s": self._elapsed_s,
        }
