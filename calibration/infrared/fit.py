"""Fits the simulator's own IR model to a sweep, along with where the robot really was."""

import math
from typing import NamedTuple

import numpy as np
from scipy.optimize import approx_fprime, least_squares

from ...controller.bodies.wheeled.motion import advance
from ...controller.profile import Profile
from ...controller.sensors.range.response import ir_signal
from ...controller.util.arrays import Floats
from ..uncertainty import covariance, white_noise
from .sweep import Sweep

MODEL_ERROR = 0.06
"""Of the signal: one ray is not a real sensor's cone, and no fit should chase the difference."""
OUTLIER_SIGMAS = 2.0
FAINT_SHARE = 0.03
"""Of the peak. Below it, a reading's noise is the sensor's own rather than the signal's."""
BLOCKS = 12
_ROUNDING_NOISE = 0.3


class Prior(NamedTuple):
    """What is believed before the sweep. It only matters where the sweep says little."""

    value: Floats | float
    sigma: float
    low: float = -math.inf
    high: float = math.inf


Values = dict[str, Floats]


class IrFit(NamedTuple):
    values: Values
    errors: Values
    level_error: float
    """Relative, of the signal in the middle of the band in which the robot follows a wall."""
    gap_m: Floats
    """(rows, sensors): along each sensor's ray, up to its range."""
    signal: Floats
    predicted: Floats
    noise: Floats


def fit_sweep(sweep: Sweep, profile: Profile) -> IrFit:
    priors = _priors(sweep, profile)
    sizes = [np.size(prior.value) for prior in priors.values()]
    believed = np.hstack([prior.value for prior in priors.values()])
    sigma, low, high = np.repeat([prior[1:] for prior in priors.values()], sizes, axis=0).T
    readings = sweep.readings

    def named(point: Floats) -> Values:
        return dict(zip(priors, np.split(point, np.cumsum(sizes)[:-1]), strict=True))

    def residuals(point: Floats, scatter: Floats) -> Floats:
        _, _, predicted = _predict(named(point), sweep, profile)
        misses = ((predicted - readings) / scatter).ravel() / OUTLIER_SIGMAS
        # Spikes and drop-outs are common. The priors must stay quadratic, so this is no `loss`.
        softened = OUTLIER_SIGMAS * np.sign(misses) * np.sqrt(np.log1p(misses**2))
        return np.append(softened, (point - believed) / sigma)

    point = believed.clip(low, high)
    signal = readings - readings.min(0)
    noise = white_noise(readings) + 1
    for model_error in (8 * MODEL_ERROR, MODEL_ERROR, MODEL_ERROR):
        scatter = np.hypot(noise + 1, model_error * signal)
        best = least_squares(
            residuals,
            point,
            bounds=(low, high),
            x_scale=sigma,
            args=(scatter,),
            ftol=1e-3,
            max_nfev=40,
        )
        point = best.x
        gap_m, signal, predicted = _predict(named(point), sweep, profile)
        noise = _noise(readings - predicted, signal)
    rows = np.repeat(np.arange(len(readings)) * BLOCKS // len(readings), readings.shape[1])
    blocks = np.append(rows, np.full(len(point), BLOCKS))
    doubt = covariance(best.jac, best.fun, blocks)
    band_m = np.array([np.mean(profile.course.band_m)])
    slopes = approx_fprime(point, lambda at: np.log1p(_response(band_m, named(at), profile)[0]))
    errors, level_error = np.sqrt(np.abs(np.diag(doubt))), math.sqrt(abs(slopes @ doubt @ slopes))
    return IrFit(named(point), named(errors), level_error, gap_m, signal, predicted, noise)


def _priors(sweep: Sweep, profile: Profile) -> dict[str, Prior]:
    ir, full_scale = profile.ir, profile.safety.ir_full_scale
    gap_sigma_m = 0.0005 if sweep.gap_is_measured else 0.02
    brightest = float(np.ptp(sweep.readings, axis=0).max())
    share_at_start = float(ir_signal(np.array([sweep.start_gap_m]), ir)[0]) / ir.peak
    peak = ir.peak * profile.course.reflectance
    if sweep.gap_is_measured or sweep.rolled_m is None:
        peak = max(brightest / max(share_at_start, 0.05), 2)
    priors = {
        "peak": Prior(math.log(peak), 0.5, 0.1, math.log(9e6)),
        "half_distance": Prior(math.log(ir.half_distance_m), 0.25, -9, 0.6),
        "falloff": Prior(ir.falloff, 0.4, 0.51, 5.9),
        "gains": Prior(np.zeros(len(ir.angles_deg)), 0.2, -1.5, 1.5),
        "offsets": Prior(np.percentile(sweep.readings, 25, axis=0), full_scale / 40),
        "start_gap": Prior(sweep.start_gap_m, gap_sigma_m, -0.001),
        "askew": Prior(0.0, math.radians(15)),
        "veer": Prior(0.0, 0.1),
    }
    if sweep.rolled_m is None:
        # With no distances the curve's width cannot be told from the robot's speed.
        del priors["half_distance"], priors["start_gap"], priors["veer"]
        priors["travel"] = Prior(math.log(ir.range_m / 2), 1.0)
        priors["standing"] = Prior(0.02, 0.1, 0, 0.5)
    if sweep.t_s is not None:
        priors["delay"] = Prior(0.05, 0.1)
        priors["axle"] = Prior(0.0, 0.05)
    return priors


def _predict(values: Values, sweep: Sweep, profile: Profile) -> tuple[Floats, Floats, Floats]:
    gap_m, heading = _track(values, sweep, profile)
    body_m, ir = profile.wheels.body_radius_m, profile.ir
    facing = np.cos(heading[:, None] + np.radians(ir.angles_deg))
    along_ray_m = ((gap_m[:, None] + body_m) / facing.clip(1e-3) - body_m).clip(0, ir.range_m)
    signal = _response(along_ray_m, values, profile) * gains_of(values)
    predicted = signal + values["offsets"]
    floor = 0 if sweep.readings.min() >= 0 else -math.inf
    return along_ray_m, signal, predicted.clip(floor, profile.safety.ir_full_scale)


def gains_of(values: Values) -> Floats:
    """Their common level is the peak's."""
    gains: Floats = np.exp(values["gains"] - values["gains"].mean())
    return gains


def _response(gap_m: Floats, values: Values, profile: Profile) -> Floats:
    ir = profile.ir
    shape = ir.replace(
        peak=math.exp(values["peak"][0]),
        half_distance_m=math.exp(values.get("half_distance", np.log([ir.half_distance_m]))[0]),
        falloff=float(values["falloff"][0]),
    )
    return ir_signal(gap_m, shape)


def _track(values: Values, sweep: Sweep, profile: Profile) -> tuple[Floats, Floats]:
    """Each row's gap, and heading to the left of facing the wall."""
    n_rows, rolled_m, axle_m = len(sweep.readings), sweep.rolled_m, profile.wheels.axle_m
    if rolled_m is None:
        moving = (np.linspace(0, 1, n_rows) - values["standing"]).clip(0)
        return sweep.start_gap_m + moving * np.exp(values["travel"]), values["askew"].repeat(n_rows)
    if sweep.t_s is not None:
        late = [np.interp(sweep.t_s - values["delay"], sweep.t_s, wheel) for wheel in rolled_m.T]
        rolled_m = np.column_stack(late)
        axle_m *= math.exp(values["axle"][0])
    rolled_m = rolled_m * (1 + values["veer"] * (-1, 1))
    heading = values["askew"] + (rolled_m[:, 1] - rolled_m[:, 0]) / axle_m
    steps = np.zeros((3, n_rows))
    steps[2] = np.append(heading[0], heading[:-1])
    left_m, right_m = np.diff(rolled_m, axis=0, prepend=rolled_m[:1]).T
    advance(steps, left_m, right_m, axle_m)
    return values["start_gap"] - steps[0].cumsum(), heading


def _noise(errors: Floats, signal: Floats) -> Floats:
    """Each sensor's own, from the rows in which it sees little."""
    faint = signal <= np.maximum(FAINT_SHARE * signal.max(), np.percentile(signal, 50, axis=0))
    # Differences leave out a slow misfit, and rows in the open need no model at all.
    sigmas = [
        np.sqrt(np.mean(np.diff(error[rows]) ** 2) / 2)
        for error, rows in zip(errors.T, faint.T, strict=True)
    ]
    return np.maximum(sigmas, _ROUNDING_NOISE)
