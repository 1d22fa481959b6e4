"""An emulated vehicle with four axes, free to go anywhere at its site."""

import math
from collections import deque

import numpy as np

from .....controller.bodies.underwater.dynamics import YAW
from .....controller.bodies.underwater.hover_dynamics import HEAVE, HoverHull
from .....controller.profile import Profile
from .....controller.util.arrays import Floats, Frame
from ....emulators.robots import EmulatedRobot
from ..seabed.scene import pose_at
from .scenarios import GAUGE_NOISE_M
from .site import AFLOAT_DEPTH_M, LOWEST_ALTITUDE_M, Site, SiteKind
from .site_score import score_of
from .world import ALTIMETER_NOISE_M, DROPOUTS_PER_S, LONGEST_DROPOUT_S

FLOATING_M_PER_S = 0.1
"""Of a vehicle whose autopilot no longer holds its depth."""
SCORE_EVERY_S = 0.1
REMEMBERED_POSES = 256


class OpenWater:
    """What an emulator needs of a world. The surface and the bottom stop the vehicle."""

    def __init__(self, site: Site, seed: int) -> None:
        self.site, self._rng = site, np.random.default_rng([seed, 1])
        self._hull, self._score = HoverHull(site.drawn.dynamics), score_of(site)
        self._velocity, self._thrust = np.zeros((2, 4, 1))
        self.true_pose = site.start_pose.copy()
        self.holds_depth = True
        """Whether an autopilot, if it has one, acts on heave."""
        self._t_s = self._scored_s = self._silent_until_s = 0.0
        self.history = deque([(0.0, self.true_pose.copy())], REMEMBERED_POSES)
        self.side_view: list[tuple[float, float, float]] = []
        """The distance gone, the vehicle's depth and the bottom's, as each is scored."""
        self._gone_m = 0.0

    @property
    def velocity(self) -> Floats:
        return self._velocity.T

    def pose(self) -> Floats:
        return self.true_pose[None, :3]

    def outline(self, episode: int) -> list[Floats]:
        """The stretches of the cable that are not buried."""
        cable_m = self.site.cable_m
        along_m = np.append(0, np.hypot(*np.diff(cable_m, axis=0).T).cumsum())
        return np.split(cable_m, np.searchsorted(along_m, np.ravel(self.site.gaps_m)))[::2]

    def measures(self) -> dict[str, Floats]:
        return {name: np.array([value]) for name, value in self._score.measures().items()}

    def gauge_m(self) -> float:
        return float(self.true_pose[3] + self._rng.normal(0, GAUGE_NOISE_M))

    def altimeter_m(self) -> float | None:
        drawn = self.site.drawn
        if not drawn.has_altimeter[0] or self._t_s < self._silent_until_s:
            return None
        then = np.array(pose_at(self.history, self._t_s - float(drawn.altimeter_delay_s[0])))
        return self.site.altitude_m(then) + self._rng.normal(0, ALTIMETER_NOISE_M)

    def dvl_m_per_s(self) -> tuple[float, float] | None:
        """None, since no site gives the vehicle one."""
        return None

    def move(self, command: Floats, duration_s: float) -> None:
        site, pose, hover = self.site, self.true_pose, self.site.profile.hover
        command = np.array(command, float).reshape(4, 1)
        if not self.holds_depth:
            command[HEAVE] = -FLOATING_M_PER_S / hover.max_heave_m_per_s
        before = self._velocity[:, 0].copy()
        turned_rad = float(self._hull.advance(self._velocity, self._thrust, command, duration_s)[0])
        ahead_m, starboard_m, _, down_m = (before + self._velocity[:, 0]) * duration_s / 2
        cos, sin = math.cos(pose[2] - turned_rad / 2), math.sin(pose[2] - turned_rad / 2)
        moved_m = np.array([ahead_m * cos + starboard_m * sin, ahead_m * sin - starboard_m * cos])
        moved_m += site.current_m_per_s * duration_s
        pose += [*moved_m, -turned_rad, down_m]
        bottom_m = float(site.bottom_depth_m(pose[:2]))
        if not AFLOAT_DEPTH_M <= pose[3] <= bottom_m - LOWEST_ALTITUDE_M / 2:
            pose[3] = max(min(pose[3], bottom_m - LOWEST_ALTITUDE_M / 2), AFLOAT_DEPTH_M)
            self._velocity[HEAVE] = 0

        self._t_s, self._gone_m = self._t_s + duration_s, self._gone_m + math.hypot(*moved_m)
        self.history.append((self._t_s, pose.copy()))
        if self._rng.random() < DROPOUTS_PER_S * duration_s:
            self._silent_until_s = self._t_s + self._rng.uniform(0, LONGEST_DROPOUT_S)
        if (span_s := self._t_s - self._scored_s) >= SCORE_EVERY_S:
            self._score.add(pose, float(self._velocity[YAW, 0]), span_s)
            self.side_view.append((self._gone_m, float(pose[3]), bottom_m))
            self._scored_s = self._t_s

    def frame(self, now_s: float, transport_s: float) -> Frame:
        """`now_s` is the emulator's clock, which runs on while the vehicle is held at its start."""
        held_s = now_s - self._t_s
        poses = [(t_s + held_s, pose) for t_s, pose in self.history]
        return self.site.frame(poses, now_s, transport_s)


class HoveringVehicle(EmulatedRobot):
    world: OpenWater

    def __init__(self, profile: Profile, seed: int, duration_s: float, kind: SiteKind) -> None:
        def make_world(seed: int) -> OpenWater:
            return OpenWater(Site(profile, kind, seed, duration_s), seed)

        super().__init__(profile, seed, make_world)

    def side_view_m(self) -> Floats:
        return np.array(self.world.side_view).reshape(-1, 3)

    def frame(self, transport_s: float = 0.0) -> Frame:
        self._move_until(self._now_s)
        return self.world.frame(self._now_s, transport_s)
