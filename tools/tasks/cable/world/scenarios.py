"""The cable's scenarios, and the random vehicle, cable, current and start of each episode."""

import math
from typing import NamedTuple

import numpy as np

from .....controller.bodies.underwater.dynamics import SWAY, YAW, Dynamics
from .....controller.profile import Profile
from .....controller.sensors.camera.geometry import View
from .....controller.util.arrays import Floats, Ints
from .curve import Curve

BEND_SHARES = (0.6, 0.4)
"""Of the profile's tightest bend, for the long sine and the short one."""
WAVELENGTHS_M = ((8.0, 20.0), (3.0, 8.0))
START_OFFSET_ALTITUDES = 0.25
START_ANGLE_RAD = 0.6
PAPER_RADIUS_M = 4.0
SLOW_CAMERA_S, SLOW_CAMERA_SHARE = 0.1, 0.15
MAX_SWAY_MASS_SPREAD = 1.6
"""A hull can be weighed, so even an unmeasured mass is better known than a drag."""


class Scenario(NamedTuple):
    """The defaults, with the reference vehicle's profile, are `survey`."""

    duration_s: float = 60.0
    noise: tuple[float, float, float, float] = (0.02, 0.02, 0.02, 0.08)
    """Standard deviations of theta, xg, yg, and of the curvature per metre."""
    missed_share: float = 0.05
    altitude_spread: float = 0.2
    reach_altitudes: tuple[float, float] = (1.3, 2.6)
    """How far ahead the detector can follow the cable. This binds only a tilted camera."""
    anywhere_share: float = 0.0
    """Of episodes that start with the cable anywhere in the frame, at any angle."""
    hardness: float = 0.0
    """Above zero, every range is drawn more often near its limit."""
    flawed: bool = False
    """Adds what a real vehicle has: a crooked or slow camera, unequal thrusters, burials."""
    sweep: tuple[tuple[float, float], ...] = ()
    """If given, the episodes take these pairs of current and tightest bend in turn."""
    extra_current_m_per_s: float = 0.0
    """Beyond the profile's strongest."""
    as_paper: bool = False
    """A circle, still water, the profile's exact vehicle without sway, and the paper's reward."""


SURVEY = Scenario()
PAPER = Scenario(15.0, (0, 0, 0, 0), missed_share=0.0, anywhere_share=1.0, as_paper=True)


class Episodes(NamedTuple):
    """Every array has the episodes on its last axis. Vectors are (forward, starboard)."""

    dynamics: Dynamics
    curve: Curve
    altitude_m: Floats
    reach_altitudes: Floats
    current_m_per_s: Floats
    delay_steps: Ints
    cable_point_m: Floats
    cable_angle_rad: Floats
    detector_bias: Floats


def delay_range_steps(profile: Profile, scenario: Scenario) -> tuple[int, int]:
    least, most = (round(delay * profile.control.rate_hz) for delay in profile.vehicle.delay_s)
    return (0, 0) if scenario.as_paper else (least, most)


def slow_camera_steps(profile: Profile, scenario: Scenario) -> int:
    return round(SLOW_CAMERA_S * profile.control.rate_hz) * scenario.flawed


def draw_episodes(
    profile: Profile, view: View, scenario: Scenario, rng: np.random.Generator, count: int
) -> Episodes:
    varied = not scenario.as_paper

    def size(*shape: int) -> Floats:
        """From 0 to 1."""
        return rng.random((*shape, count)) ** (1 / (1 + scenario.hardness))

    def signed(*shape: int) -> Floats:
        return np.copysign(size(*shape), rng.uniform(-1, 1, (*shape, count)))

    dynamics = _vary(profile, signed(10) * varied, rng.random((2, count)), scenario)
    if scenario.flawed and profile.vehicle.yaw_demand == "torque":
        dynamics.cross_force[1] += 0.05 * signed() * dynamics.force[1]
    altitude_m = profile.camera.altitude_m * (
        1 + scenario.altitude_spread * varied * rng.uniform(-1, 1, count)
    )

    bends = profile.cable.max_bend_per_m * size(2)
    strongest_m_per_s = profile.cable.max_current_m_per_s + scenario.extra_current_m_per_s
    current = strongest_m_per_s * size() * varied
    if scenario.sweep:
        current, bends = np.resize(scenario.sweep, (count, 2)).T
    curve = Curve(
        np.array(BEND_SHARES)[:, None] * bends,
        2 * math.pi / np.array([rng.uniform(*limits, count) for limits in WAVELENGTHS_M]),
        rng.uniform(0, 2 * math.pi, (2, count)),
    )
    if scenario.as_paper:
        curve = Curve.circles(PAPER_RADIUS_M, count)
    bearing = rng.uniform(0, 2 * math.pi, count)
    least_delay, most_delay = delay_range_steps(profile, scenario)
    delay_steps = least_delay + (size() * (most_delay - least_delay + 1) * (1 - 1e-9)).astype(int)

    if scenario.flawed:
        delay_steps += (rng.random(count) < SLOW_CAMERA_SHARE) * slow_camera_steps(
            profile, scenario
        )

    angle = START_ANGLE_RAD * signed()
    offset_m = START_OFFSET_ALTITUDES * profile.camera.altitude_m * signed()
    point_m = offset_m * np.array([-np.sin(angle), np.cos(angle)])
    anywhere = rng.random(count) < scenario.anywhere_share
    ahead, across = rng.uniform(-0.9, 0.9, (2, count))
    in_frame = [view.centre_ahead + ahead * view.half_length, across * view.half_width]
    in_frame_m = view.lens_m[:, None] + in_frame * altitude_m
    reach = np.maximum(
        rng.uniform(*scenario.reach_altitudes, count), 2 * view.footprint[:, 0].min()
    )
    anywhere &= view.sees(in_frame_m.T, altitude_m) & (in_frame[0] < reach)
    return Episodes(
        dynamics,
        curve,
        altitude_m,
        reach,
        current * np.array([np.cos(bearing), np.sin(bearing)]),
        delay_steps,
        np.where(anywhere, in_frame_m, point_m),
        np.where(anywhere, rng.uniform(-math.pi / 2, math.pi / 2, count), angle),
        signed(4) * np.array([[0.03], [0.03], [0.03], [0.04]]) * scenario.flawed,
    )


def _vary(profile: Profile, exponents: Floats, dead_shares: Floats, scenario: Scenario) -> Dynamics:
    """Each mass, each drag and the thrust, times its spread to the power of an exponent."""
    vehicle, nominal = profile.vehicle, Dynamics.of(profile)
    mass_spread = np.full((3, 1), vehicle.mass_spread)
    drag_spread = np.full((3, 1), vehicle.drag_spread)
    mass_spread[SWAY] = min(vehicle.sway_spread, MAX_SWAY_MASS_SPREAD)
    drag_spread[SWAY] = vehicle.sway_spread
    mass = nominal.mass[:, None] * mass_spread ** exponents[:3]
    linear = nominal.linear_drag[:, None] * drag_spread ** exponents[3:6]
    quadratic = nominal.quadratic_drag[:, None] * drag_spread ** exponents[6:9]
    thrust = vehicle.thrust_spread ** exponents[9]
    if vehicle.yaw_demand == "rate":
        linear[YAW] = nominal.linear_drag[YAW]
    if scenario.as_paper:
        linear[SWAY] = 1e6 * mass[SWAY]
    return Dynamics(
        mass,
        linear,
        quadratic,
        nominal.force[:, None] * thrust,
        nominal.cross_force[:, None] * thrust,
        np.array(vehicle.dead_zone)[:, None] * dead_shares,
        nominal.thrust_lag_s,
    )
