"""The scenarios with four axes, and what each episode draws besides what `survey` does."""

import math
from typing import NamedTuple

import numpy as np

from .....controller.bodies.underwater.dynamics import YAW, Dynamics
from .....controller.bodies.underwater.hover_dynamics import Heave, HoverDynamics
from .....controller.profile import Profile
from .....controller.util.arrays import Bools, Floats
from ..world.scenarios import SURVEY, Scenario

MAX_SLOPE = 0.25
HILL_LENGTHS_M = ((14.0, 25.0), (8.0, 14.0))
HILL_SHARES = (0.6, 0.4)
"""Of the steepest slope, for the long wave and the short one."""
DIAMETERS_M = (0.02, 0.10)
GROWTH_SHARE, GROWTH_LENGTHS_M = 0.25, (2.0, 10.0)
ALTIMETER_DELAYS_S = (0.3, 0.8)
GAUGE_NOISE_M = 0.01
TOO_LOW_M = 0.4
"""For a usual altitude of 1 m."""


class HoverScenario(NamedTuple):
    """The defaults, with a cruise of 0.5 m/s, are `hills`. Shares are of the episodes."""

    cable: Scenario = SURVEY._replace(extra_current_m_per_s=0.1)
    slopes: tuple[float, float] = (0.0, MAX_SLOPE)
    """The range of an episode's steepest."""
    gyro_share: float = 0.0
    altimeter_share: float = 0.0
    featureless_share: float = 0.0
    """With a bottom that shows no motion."""
    slow_link_share: float = 0.0
    """Whose commands act, and whose sensors are read, a step later than usual."""
    quick_camera_share: float = 0.0
    """Whose frames are a step sooner than the profile says."""


HILLS = HoverScenario()
SCENARIOS = {
    "hills": HILLS,
    "hills-gyro": HILLS._replace(gyro_share=1.0),
    "hills-altimeter": HILLS._replace(altimeter_share=1.0),
    "hills-featureless": HILLS._replace(featureless_share=1.0),
    "survey": HoverScenario(SURVEY, (0.0, 0.0)),
}


class Waves(NamedTuple):
    """A sum of sines along the cable. Each field is (sines, episodes)."""

    amplitude: Floats
    wavenumber_per_m: Floats
    phase_rad: Floats

    def at(self, along_m: Floats) -> Floats:
        value = self.amplitude * np.sin(self.wavenumber_per_m * along_m + self.phase_rad)
        return np.asarray(value.sum(0))

    def slope_at(self, along_m: Floats) -> Floats:
        steepest = self.amplitude * self.wavenumber_per_m
        value = steepest * np.cos(self.wavenumber_per_m * along_m + self.phase_rad)
        return np.asarray(value.sum(0))


class HoverEpisodes(NamedTuple):
    """Every array has the episodes on its last axis."""

    dynamics: HoverDynamics
    hills_m: Waves
    diameter_m: Floats
    growth: Waves
    has_gyro: Bools
    has_altimeter: Bools
    altimeter_delay_s: Floats
    is_featureless: Bools
    has_slow_link: Bools


def draw_hover(
    profile: Profile, level: Dynamics, scenario: HoverScenario, rng: np.random.Generator
) -> HoverEpisodes:
    """For vehicles whose surge, sway and yaw have been drawn as `level`."""
    count = len(level.mass.T)

    def waves(amplitudes: Floats, *lengths_m: tuple[float, float]) -> Waves:
        wavenumbers = math.tau / np.array([rng.uniform(*limits, count) for limits in lengths_m])
        return Waves(amplitudes, wavenumbers, rng.uniform(0, math.tau, (len(lengths_m), count)))

    slopes = np.array(HILL_SHARES)[:, None] * rng.uniform(*scenario.slopes, count)
    hills = waves(slopes, *HILL_LENGTHS_M)
    unknown_m = np.exp(rng.uniform(math.log(DIAMETERS_M[0]), math.log(DIAMETERS_M[1]), count))
    return HoverEpisodes(
        _vary(profile, level, rng),
        hills._replace(amplitude=slopes / hills.wavenumber_per_m),
        np.full(count, profile.cable.diameter_m) if profile.cable.diameter_m else unknown_m,
        waves(np.full((1, count), GROWTH_SHARE), GROWTH_LENGTHS_M),
        rng.random(count) < scenario.gyro_share,
        rng.random(count) < scenario.altimeter_share,
        rng.choice(ALTIMETER_DELAYS_S, count),
        rng.random(count) < scenario.featureless_share,
        rng.random(count) < scenario.slow_link_share,
    )


def _vary(profile: Profile, level: Dynamics, rng: np.random.Generator) -> HoverDynamics:
    vehicle, hover, nominal = profile.vehicle, profile.hover, HoverDynamics.of(profile)
    count = len(level.mass.T)

    def spread(factor: float) -> Floats:
        return np.asarray(factor ** rng.uniform(-1, 1, count))

    least_n, most_n = hover.buoyancy_n
    strength = level.force[0] / nominal.level.force[0]
    if nominal.yaw_is_rate:
        mass = level.mass.copy()
        shortest_s, longest_s = hover.yaw_lags_s
        mass[YAW] = level.linear_drag[YAW] * rng.uniform(shortest_s, longest_s, count)
        level = level._replace(mass=mass)
    heave, is_rate = nominal.heave, hover.heave_demand == "rate"
    drag_spread = 1 if is_rate else vehicle.drag_spread
    return HoverDynamics(
        level,
        nominal.sway_force * strength,
        Heave(
            heave.mass * spread(vehicle.mass_spread),
            heave.linear_drag * spread(drag_spread),
            heave.quadratic_drag * spread(drag_spread),
            heave.force * strength,
            rng.uniform(least_n, most_n, count) * (not is_rate),
        ),
        nominal.yaw_is_rate,
    )
