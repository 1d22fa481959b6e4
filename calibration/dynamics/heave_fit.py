"""Mass and drag in heave, and buoyancy, from the heave commands and the depth gauge.

    heave force = m dw/dt + drag(w) + buoyancy

Both sides are smoothed alike, which keeps them equal and takes the gauge's noise out of its
derivatives. Gentle steps cannot tell the two terms of drag apart, so it keeps the profile's shape.
"""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.signal import lfilter

from ...controller.bodies.underwater.hover_dynamics import HEAVE
from ...controller.profile import Profile
from ...controller.util.arrays import Floats
from ..result import Plot, Quantity, Series, rounded
from ..uncertainty import SIGMAS_COVERED, covariance
from .sea_trial import SeaTrial

STEP_S, SMOOTHING_S, BLOCK_S = 0.05, 0.6, 8.0
EDGE_S = 5 * SMOOTHING_S
"""How far the smoothing reaches. So much of each end of a trial is not used."""
MIN_SPEED_M_PER_S = 0.025
"""As a standard deviation. With less, the vehicle made no steps."""
MAX_ERROR = 0.25
BUOYANCY_ALLOWANCE = 0.2
"""For another day's water and trim, as a share."""


class HeaveFit(NamedTuple):
    mass_error: float
    drag_error: float
    """Both relative."""
    keys: dict[str, Any]
    """Of [hover]."""
    estimates: list[Quantity]
    plot: Plot


def fit_heave(trials: Sequence[SeaTrial], profile: Profile) -> HeaveFit | None:
    """None if the trials do not show it clearly."""
    hover = profile.hover
    shape = np.array(hover.heave_drag if any(hover.heave_drag) else (1.0, 0.0))
    parts = [_smoothed(trial, shape, profile) for trial in trials if trial.depth_m is not None]
    if not parts:
        return None
    force_n, speed, acceleration, drag_n = np.concatenate(parts, axis=1)
    if speed.std() < MIN_SPEED_M_PER_S:
        return None
    terms = np.column_stack([acceleration, drag_n, np.ones(len(speed))])
    values = np.linalg.lstsq(terms, force_n)[0]
    misses_n = force_n - terms @ values
    t_s, noise_n = np.arange(len(speed)) * STEP_S, float(misses_n.std()) + 1e-9
    # Smoothing makes neighbours alike, so only about this many samples count as one.
    alike = 2 * math.sqrt(math.pi) * SMOOTHING_S / STEP_S
    blocks = (t_s // BLOCK_S).astype(int)
    variances = np.diag(covariance(terms / noise_n, misses_n / noise_n, blocks))
    least = alike * noise_n**2 * np.diag(np.linalg.pinv(terms.T @ terms))
    mass_kg, drag_factor, buoyancy_n = values.tolist()
    mass_error_kg, factor_error, buoyancy_error_n = np.sqrt(np.maximum(variances, least)).tolist()
    if not (mass_error_kg < MAX_ERROR * mass_kg and factor_error < MAX_ERROR * drag_factor):
        return None
    margin_n = math.hypot(SIGMAS_COVERED * buoyancy_error_n, BUOYANCY_ALLOWANCE * buoyancy_n)
    keys = {
        "heave_mass_kg": rounded(mass_kg),
        "heave_drag": rounded(drag_factor * shape),
        "buoyancy_n": rounded([buoyancy_n - margin_n, buoyancy_n + margin_n], 3),
    }
    estimates = [
        Quantity("heave_mass_kg", mass_kg, mass_error_kg),
        Quantity(
            "heave_drag",
            tuple((drag_factor * shape).tolist()),
            tuple((factor_error * shape).tolist()),
        ),
        Quantity("buoyancy_n", buoyancy_n, buoyancy_error_n),
    ]
    series = [Series("commanded", t_s, force_n), Series("fitted", t_s, terms @ values, fitted=True)]
    plot = Plot("Heave", "t, s", "force downward, N", series)
    return HeaveFit(mass_error_kg / mass_kg, factor_error / drag_factor, keys, estimates, plot)


def _smoothed(trial: SeaTrial, drag: Floats, profile: Profile) -> Floats:
    """Rows of force, w, dw/dt, and the force of that `drag`."""
    assert trial.depth_m is not None
    t_s = np.arange(trial.command_t_s[0], trial.command_t_s[-1], STEP_S)
    known = np.isfinite(trial.depth_m)
    depth_m = np.interp(t_s, trial.command_t_s[known], trial.depth_m[known])
    in_force = np.searchsorted(trial.command_t_s, t_s - STEP_S / 2).clip(1) - 1
    kept = math.exp(-STEP_S / profile.vehicle.thrust_lag_s)
    thrust = lfilter([1 - kept], [1, -kept], trial.commands[in_force, HEAVE])

    def smooth(values: Floats, smoothing_s: float = SMOOTHING_S) -> Floats:
        return np.asarray(gaussian_filter1d(values, smoothing_s / STEP_S, truncate=5))

    speed = np.gradient(smooth(depth_m), STEP_S)
    sharp = np.gradient(smooth(depth_m, SMOOTHING_S / 2), STEP_S)
    drag_n = drag[0] * speed + drag[1] * smooth(sharp * np.abs(sharp))
    force_n = profile.hover.max_heave_n * smooth(thrust)
    edge = round(EDGE_S / STEP_S)
    return np.array([force_n, speed, np.gradient(speed, STEP_S), drag_n])[:, edge:-edge]
