"""From a sweep to the IR sensors' offsets, response and noise."""

import math
from typing import Any

import numpy as np

from ...controller.profile import Profile
from ...controller.sensors.range.response import forward_sensors
from ...controller.util.arrays import Floats
from ...firmware_bridge.errors import PilotfishError
from ..result import Calibration, Plot, Quantity, Series, judge, rounded
from ..uncertainty import robust_sigma, spread, white_noise
from .fit import IrFit, fit_sweep, gains_of
from .sweep import WHAT_TO_RECORD, Sweep

MIN_SIGNAL_TO_NOISE = 10
CLEAR_SIGNAL_SHARE = 0.05
LEAST_GAIN_SPREAD = 1.1
MAX_GAIN_SPREAD = 1.6
"""Training draws each sensor apart, so doubt of their common level must not go in unbounded."""
TOO_NEAR_SHARE, REACHED_SHARE = 0.8, 0.9
"""Of the signal at contact: where the reflex is set, and what a wall ahead surely gives."""
MAX_PEAK_ERROR = 0.3
MAX_DRAWN_SENSORS = 10


def calibrate_ir(sweep: Sweep, profile: Profile) -> Calibration:
    readings = sweep.readings
    rise = np.diff(np.percentile(readings, [10, 97], axis=0), axis=0)[0]
    noise = white_noise(readings) + 1
    if (rise / noise).max() < MIN_SIGNAL_TO_NOISE:
        raise PilotfishError(f"No sensor's reading rises clearly above its noise. {WHAT_TO_RECORD}")
    fit = fit_sweep(sweep, profile)
    values, errors = fit.values, fit.errors
    seen = np.maximum(readings, fit.predicted) - values["offsets"].clip(0)
    clear = seen > np.maximum(
        CLEAR_SIGNAL_SHARE * rise.max(), np.minimum(5 * fit.noise, rise.max() / 2)
    )
    misses = (readings - fit.predicted)[clear] / np.maximum(fit.signal[clear], 1)
    misfit = min(robust_sigma(misses), 9.99)
    peak, peak_error = math.exp(values["peak"][0]), float(errors["peak"][0])
    verdict = judge((misfit, 0.12, 0.35), (fit.level_error, 0.12, 0.6))
    if verdict == "good" and (sweep.rolled_m is None or not sweep.gap_is_measured):
        verdict = "rough"
    reason = (
        f"The curve misses clear readings by {misfit:.0%}, and the signal at the gap for following "
        f"is known to {fit.level_error:.0%}."
    )

    offsets = values["offsets"].clip(0)
    changes: dict[str, Any] = {
        "peak": rounded(peak / profile.course.reflectance),
        "falloff": rounded(values["falloff"][0], 3),
        "offsets": offsets.round(1).tolist(),
        "noise": rounded(fit.noise, 3),
    }
    estimates = [
        Quantity("offsets", tuple(offsets.tolist()), tuple(errors["offsets"].tolist())),
        Quantity("noise", tuple(fit.noise.tolist())),
        Quantity("peak", peak, peak * peak_error),
        Quantity("falloff", float(values["falloff"][0]), float(errors["falloff"][0])),
    ]
    notes = list(sweep.notes)
    half_m, half_error_m = profile.ir.half_distance_m, None
    if "half_distance" in values:
        half_m = math.exp(values["half_distance"][0])
        half_error_m = half_m * float(errors["half_distance"][0])
        changes["half_distance_m"] = rounded(half_m)
    else:
        notes.append(
            "The table has no distances, so half_distance_m is the profile's, and the sweep is "
            "taken to end or start at the wall. Give its length with --travel-mm."
        )
    estimates.append(Quantity("half_distance_m", half_m, half_error_m))
    if "start_gap" in values and not sweep.gap_is_measured:
        notes.append(
            f"The fit puts the nearest row {values['start_gap'][0] * 1e3:.0f} ± "
            f"{errors['start_gap'][0] * 1e3:.0f} mm from the wall. Measure that, for --gap-mm."
        )

    level_error = math.hypot(fit.level_error / 2, misfit / 3)
    if sweep.t_s is not None:
        # Only a turn shows every sensor the wall, and tells a gain from a robot standing askew.
        gains = gains_of(values)
        estimates.append(Quantity("gains", tuple(gains.tolist())))
        changes |= {"gains": rounded(gains, 3)}
        changes["gain_spread"] = min(spread(level_error, LEAST_GAIN_SPREAD), MAX_GAIN_SPREAD)
    else:
        sensors_differ = type(profile.ir)().gain_spread
        changes["gain_spread"] = min(spread(level_error, sensors_differ), MAX_GAIN_SPREAD)
    estimates.append(Quantity("misfit", misfit))
    sections = {"ir": changes}
    if sweep.gap_is_measured and peak_error < MAX_PEAK_ERROR:
        least_peak = peak * math.exp(-peak_error)
        too_near = _reflex_level(least_peak * gains_of(values), offsets, profile)
        if too_near is None:
            notes.append("This wall is too dark for the reflex that halts the robot: lighten it.")
        elif too_near < profile.safety.too_near:
            sections["safety"] = {"too_near": too_near}
            notes.append("This wall never reads as high as safety.too_near, so that is lowered.")
    return Calibration(
        estimates,
        verdict,
        reason if verdict == "good" else f"{reason} {WHAT_TO_RECORD}",
        sections,
        _plots(sweep, fit),
        notes,
    )


def _reflex_level(peaks: Floats, offsets: Floats, profile: Profile) -> float | None:
    """A reading that a wall ahead gives before contact, and that open space never does."""
    off_axis_deg = np.abs(profile.ir.angles_deg)
    foremost = off_axis_deg == off_axis_deg.min()
    if (REACHED_SHARE * peaks + offsets)[foremost].max() > profile.safety.too_near:
        return float(profile.safety.too_near)
    level = float((TOO_NEAR_SHARE * peaks + offsets)[foremost].max())
    in_the_open = offsets[forward_sensors(profile)].max(initial=0) + profile.ir.drift
    return rounded(level, 3) if level > in_the_open + peaks.mean() / 2 else None


def _plots(sweep: Sweep, fit: IrFit) -> list[Plot]:
    rows = np.arange(float(len(sweep.readings)))
    by_row, by_gap = [], []
    for sensor in sorted(np.argsort(-fit.signal.max(0))[:MAX_DRAWN_SENSORS]):
        label, readings = f"IR{sensor}", sweep.readings[:, sensor]
        by_row += [
            Series(label, rows, readings),
            Series(label, rows, fit.predicted[:, sensor], fitted=True),
        ]
        order = np.argsort(fit.gap_m[:, sensor])
        order = order[fit.signal[order, sensor] > 1e-6]
        gap_mm = fit.gap_m[order, sensor] * 1e3
        by_gap += [
            Series(label, gap_mm, readings[order] - fit.values["offsets"][sensor]),
            Series(label, gap_mm, fit.signal[order, sensor], fitted=True),
        ]
    return [
        Plot("The sweep, from its nearest", "row", "reading", by_row, log_y=True),
        Plot("The response", "gap along the ray, mm", "reading less offset", by_gap, log_y=True),
    ]
