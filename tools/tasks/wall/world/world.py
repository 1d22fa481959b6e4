"""Wheeled robots with ray-cast IR, in arenas, by the thousand."""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from .....controller.bodies.wheeled.motion import advance, cruise_share
from .....controller.profile import Profile, ProfileError
from .....controller.sensors.range.response import forward_sensors
from .....controller.util.arrays import Bools, Floats, Ints, Shape
from ..paper.reward import PaperReward
from .arena import Arenas, Surroundings, ray_fan
from .arena_shapes import draw_outline
from .score import Scorekeeper
from .sensors import TRANSFORMS, Sensors

MAX_ARENAS, MIN_STOCK = 256, 64
START_ANGLE_RAD = math.radians(20)
STALL_S = 0.4
OPEN_GAP_RADII = 4.0
"""In the open, no wall is nearer to the body than this."""
_REFRESH_RADII = 0.5
"""How far a robot may travel before its nearby walls are looked up again."""


class Scenario(NamedTuple):
    duration_s: float = 60.0
    stall_share: float = 0.0
    """The share of steps after which the link stalls, and the wheels run on."""
    open_share: float = 0.0
    """The share of robots that start in the open, facing anywhere."""
    pick_up_s: float = math.inf
    """When every robot is lifted for two seconds and put down anywhere."""
    score_from_s: float = 0.0
    """Speed and band count from here on. Collisions always count."""
    drifts: bool = False
    """Whether the offsets move by another whole drift during the run."""
    paper_reward: bool = False
    cluttered_share: float = 0.0
    """For training: the share of arenas that are packed with outside corners."""


class Truth(NamedTuple):
    """Robots lie along the last axis."""

    gap_m: Floats
    start_gap_m: Floats
    along: Floats
    """The heading's share along the wall, the right way round."""
    outward: Floats
    """Its share away from the wall."""
    ray_gap_m: Floats
    wheels: Floats
    """The command that acted in the last step."""
    prompt: Floats
    """1 where commands act at once."""


SCENARIOS = {
    "course": Scenario(),
    "paper": Scenario(200.0, paper_reward=True),
    "stalls": Scenario(stall_share=0.05),
    "open": Scenario(90.0, open_share=1.0, score_from_s=45.0),
    "pickup": Scenario(90.0, pick_up_s=15.0, score_from_s=45.0),
    "long": Scenario(600.0, drifts=True),
}


def make_world(
    profile: Profile, scenario: str, seed: int, batch_shape: Shape, transform: str = "none"
) -> "WallWorld":
    return WallWorld(profile, SCENARIOS[scenario], seed, batch_shape, transform)


@lru_cache(4)
def _draw_arenas(profile: Profile, seed: int, count: int, cluttered_share: float) -> Arenas:
    rng = np.random.default_rng([seed, 1])
    count = 1 if profile.course.corners_m else count
    return Arenas(
        [draw_outline(profile, rng, rng.random() < cluttered_share) for _ in range(count)]
    )


class WallWorld:
    """Inside, robots lie along one axis: candidate by candidate, each with all the episodes."""

    def __init__(
        self,
        profile: Profile,
        scenario: Scenario,
        seed: int,
        batch_shape: Shape,
        transform: str = "none",
        arena_seed: int | None = None,
    ) -> None:
        """Worlds with one `arena_seed` share their stock of arenas, which saves making them."""
        self.profile, self.scenario, self.batch_shape = profile, scenario, batch_shape
        self._period_s = 1 / profile.control.rate_hz
        mean_step_s = self._period_s + scenario.stall_share * STALL_S
        self.n_steps = round(scenario.duration_s / mean_step_s)
        self._episodes = episodes = batch_shape[-1]
        robots = math.prod(batch_shape)
        self._rng = np.random.default_rng(seed)
        self._arenas = (
            _draw_arenas(profile, seed, min(episodes, MAX_ARENAS), scenario.cluttered_share)
            if arena_seed is None
            else _draw_arenas(profile, arena_seed, MAX_ARENAS // 2, scenario.cluttered_share)
        )
        self._first_stock = seed if arena_seed is None and episodes < MIN_STOCK else None
        self._transform = TRANSFORMS[transform]
        self._sensors = Sensors(profile, episodes, self._rng)
        self._body_m: float = profile.wheels.body_radius_m
        self._fan = ray_fan(np.radians(profile.ir.angles_deg))
        self._forward_sensors = forward_sensors(profile)
        self._paper_reward = PaperReward(profile)
        self._arena = np.zeros(robots, np.intp)
        self._pose = np.zeros((3, robots), np.float32)
        self._wheel_m_per_s = np.zeros((2, robots), np.float32)
        self._delay = np.zeros(robots, np.intp)
        self._sent = np.zeros((profile.course.max_delay_steps + 1, 2, robots), np.float32)
        self._acting = np.zeros((2, robots), np.float32)
        self._counts, self._ray_gap_m = np.zeros(
            (2, len(profile.ir.angles_deg), robots), np.float32
        )
        self._start_gap_m, self._return = np.zeros((2, robots), np.float32)
        self._travel_m = 0.0
        self._steps = 0
        self._lifted = False
        self._score = Scorekeeper(profile, robots)
        self._start(np.arange(episodes))

    @property
    def failed(self) -> Bools:
        return self._score.collided.reshape(self.batch_shape)

    @property
    def gap_m(self) -> Floats:
        return (self._around.distance_m - self._body_m).reshape(self.batch_shape)

    def measure(self) -> Floats:
        gap_m = self._around.cast(self._pose[2], self._fan)
        gap_m -= -math.inf if self._lifted else self._body_m
        self._ray_gap_m = gap_m
        counts = self._sensors.read(gap_m.reshape(len(gap_m), -1, self._episodes))
        self._counts = counts.reshape(len(counts), -1)
        self._score.note_reading(self._counts[self._forward_sensors].max(0, initial=0))
        return self._batched(self._transform(self._counts))

    def step(self, command: Floats) -> None:
        sent, scenario = self._sent, self.scenario
        sent[1:] = sent[:-1]
        sent[0] = self._flat(command)
        acting = sent[0] * self._is_late[0]
        for late, is_late in zip(sent[1:], self._is_late[1:], strict=True):
            acting += late * is_late
        self._acting = acting
        self._roll(acting, self._period_s)
        if scenario.stall_share:
            stalled = self._rng.random(self._episodes) < scenario.stall_share
            if stalled.any():
                self._roll(sent[0], STALL_S, self._for_all(stalled.astype(np.float32)))
        self._score.note_commands(sent[0])
        if scenario.paper_reward:
            self._return += self.reward().ravel() * self._period_s
        self._steps += 1
        self._play_events()

    def move(self, command: Floats, duration_s: float) -> None:
        self._roll(self._flat(command), duration_s)
        self._score.note_commands(self._flat(command))

    def reward(self) -> Floats:
        """Progress in the band, as a share of the cruising speed; or the paper's reward."""
        if self.scenario.paper_reward:
            return self._paper_reward(self._batched(self._counts), self._batched(self._sent[0]))
        self._mark_place()
        return self._score.collect_reward(self._period_s).reshape(self.batch_shape)

    def truth(self) -> Truth:
        """What a trainer may know and the robot cannot. Call it after `measure`."""
        east, north = self._around.away()
        cos, sin = np.cos(self._pose[2]), np.sin(self._pose[2])
        along = (north * cos - east * sin) * (1 if self.profile.course.side == "right" else -1)
        return Truth(
            self._around.distance_m - self._body_m,
            self._start_gap_m,
            along,
            east * cos + north * sin,
            self._ray_gap_m,
            self._acting,
            self._is_late[0],
        )

    def fitness(self) -> Floats:
        self._mark_place()
        return self._score.fitness().reshape(self.batch_shape)

    def measures(self) -> dict[str, Floats]:
        self._mark_place()
        measures = self._score.measures()
        if self.scenario.paper_reward:
            measures["return"] = self._return.copy()
        return {name: values.reshape(self.batch_shape) for name, values in measures.items()}

    def reset(self, which: Bools) -> None:
        if self._first_stock is not None:
            # A few robots that start again and again need more arenas than they began with.
            self._arenas = _draw_arenas(
                self.profile, self._first_stock, MIN_STOCK, self.scenario.cluttered_share
            )
            self._first_stock = None
        self._start(np.flatnonzero(which))

    def pose(self) -> Floats:
        return self._batched(self._pose.copy())

    def outline(self, episode: int) -> list[Floats]:
        corners = self._arenas.outlines[self._arena[episode]]
        return [np.vstack([corners, corners[:1]])]

    def _start(self, episodes: Ints) -> None:
        profile, rng, count = self.profile, self._rng, len(episodes)
        robots = self._robots_of(episodes)
        arenas = len(self._arenas.outlines)
        self._arena[robots] = (rng.integers(arenas) + np.arange(count)) % arenas
        spread = profile.wheels.speed_spread
        speed = np.array(profile.wheels.strength)[:, None] * profile.wheels.top_speed_m_per_s
        self._wheel_m_per_s[:, robots] = (speed * rng.uniform(1 - spread, 1 + spread, (2, count)))[
            :, None
        ]
        self._fastest_m_per_s = float(self._wheel_m_per_s.max()) * cruise_share(profile)
        self._delay[robots] = rng.integers(len(self._sent), size=count)
        self._is_late = (self._delay == np.arange(len(self._sent))[:, None]).astype(np.float32)
        self._sent[..., robots] = self._return[robots] = 0
        self._sensors.draw(episodes)
        self._put_down(episodes, rng.random(count) < self.scenario.open_share)
        self._score.start(robots.ravel(), self._around.place_m())
        self._start_gap_m[robots] = self.gap_m.ravel()[robots]

    def _put_down(self, episodes: Ints, in_open: Bools, anywhere: bool = False) -> None:
        """Draw poses beside the wall or in the open, again and again until they fit."""
        course, rng, body_m = self.profile.course, self._rng, self._body_m
        for attempt in range(200):
            arena, count = self._arena[episodes], len(episodes)
            gap_m = rng.uniform(course.start_gap_m[0], course.start_gap_m[1], count)
            # A small arena may have no place as open as we would like.
            open_m = body_m * OPEN_GAP_RADII * 0.98**attempt * (not anywhere)
            gap_m[in_open] += (open_m + rng.uniform(0, 5 * body_m, count) * 0.97**attempt)[in_open]
            pose = self._arenas.beside_wall(arena, rng.random(count), gap_m + body_m)
            pose[2] += rng.uniform(-1, 1, count) * np.where(in_open, math.pi, START_ANGLE_RAD)
            pose[2] += math.pi * (course.side == "left")
            self._pose[:, self._robots_of(episodes)] = pose[:, None]
            around = Surroundings(self._arenas.near(arena, pose[:2]), pose[:2])
            fits = around.distance_m > 0.98 * gap_m + body_m
            episodes, in_open = episodes[~fits], in_open[~fits]
            if not len(episodes):
                self._look_around(math.inf)
                return
        raise ProfileError(
            "The arena has no room for the robot. Check course.corners_m, which is in metres."
        )

    def _roll(self, command: Floats, duration_s: float, moving: Floats | float = 1.0) -> None:
        """In pieces short enough that no robot jumps through a wall."""
        travel_m = self._fastest_m_per_s * duration_s
        pieces = math.ceil(travel_m / (0.4 * self._body_m) + 1e-9)
        piece_s = moving * (duration_s / pieces)
        left_m, right_m = command * self._wheel_m_per_s * (0.0 if self._lifted else piece_s)
        for _ in range(pieces):
            advance(self._pose, left_m, right_m, self.profile.wheels.axle_m)
            self._look_around(travel_m / pieces)
            gap_m = self._around.distance_m - self._body_m
            self._score.note_gap(gap_m, piece_s)
            if gap_m.min() < 0:
                self._pose[:2] -= self._around.away() * np.minimum(gap_m, 0)  # Slide along it.
            if self._travel_m == 0:
                self._mark_place()

    def _look_around(self, travel_m: float) -> None:
        self._travel_m += travel_m
        if self._travel_m > _REFRESH_RADII * self._body_m:
            self._nearby = self._arenas.near(self._arena, self._pose[:2])
            self._travel_m = 0.0
        self._around = Surroundings(self._nearby, self._pose[:2])

    def _mark_place(self) -> None:
        self._score.note_place(self._around.place_m(), self._arenas.perimeter_m.take(self._arena))

    def _play_events(self) -> None:
        scenario, now_s = self.scenario, self._steps * self._period_s
        if scenario.drifts and self._steps <= self.n_steps:
            self._sensors.drift(1 / self.n_steps)
        was_lifted, self._lifted = self._lifted, 0 <= now_s - scenario.pick_up_s < 2
        if was_lifted and not self._lifted:
            self._put_down(np.arange(self._episodes), np.ones(self._episodes, bool), anywhere=True)
        if self._steps == round(scenario.score_from_s / self._period_s):
            self._mark_place()
            self._score.restart_clock()

    def _robots_of(self, episodes: Ints) -> Ints:
        return np.arange(0, len(self._arena), self._episodes)[:, None] + episodes

    def _for_all(self, by_episode: Floats) -> Floats:
        return np.tile(by_episode, len(self._arena) // self._episodes)

    def _flat(self, command: Floats) -> Floats:
        return np.asarray(command, np.float32).reshape(-1, 2).T

    def _batched(self, rows: Floats) -> Floats:
        return rows.T.reshape(*self.batch_shape, len(rows))
