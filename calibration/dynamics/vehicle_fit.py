"""Finds the vehicle whose simulation, from the commands alone, best matches the measured speeds.

Regressing on differences of noisy speeds would bias the masses, so whole responses are compared.
"""

import math
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import least_squares

from ...controller.profile import Profile
from ...controller.util.arrays import Bools, Floats
from ..uncertainty import covariance, robust_sigma
from .prediction import MAX_LEAD_S, Predictor

AXES = ("surge", "yaw", "sway")
MASS_KEYS = ("surge_mass_kg", "yaw_inertia_kg_m2", "sway_mass_kg")
MAX_DELAY_S = 2.0
CURRENT_M_PER_S = 0.3
GYRO_BIAS_RAD_PER_S = 0.02
"""The usual sizes of the two, which hold them in check where the data cannot."""
CLEAR_SIGMAS = 3.5
MAX_EVALUATIONS = 40
BLOCK_S = 5.0
OUTLIER_SIGMAS = 2.5
_NUDGE = 1e-6
_LEAST_NOISE = 1e-3
"""As a share of the signal. It keeps noiseless data from weighing one axis without bound."""

Values = dict[str, float]


class Unknown(NamedTuple):
    start: float
    low: float
    high: float
    optional: bool = False
    """It stays at `start` unless the data clearly say otherwise."""


class Offset(NamedTuple):
    """Something that adds to the measured speeds without acting on the vehicle."""

    pattern: Floats
    usual_size: float


class Fit(NamedTuple):
    values: Values
    free: list[str]
    covariance: Floats
    """Of the free values."""
    predicted: Floats
    """For every sample, used in the fit or not."""

    def error(self, **weights: float) -> float:
        """The standard error of a weighted sum of values."""
        gradient = np.array([weights.get(name, 0.0) for name in self.free])
        return math.sqrt(abs(gradient @ self.covariance @ gradient))


class VehicleFitter:
    """Masses and drags are fitted as logarithms, from a start that the data suggest.

    Drag is given by its total at the top speed seen, and by the quadratic term's share of that:
    data settle those two far more independently than they do the two coefficients.
    """

    def __init__(self, predictor: Predictor, profile: Profile, pushes: dict[int, float]) -> None:
        """`pushes` gives the axes to fit, and the size of the larger commands on each."""
        self._predictor, self._profile = predictor, profile
        self._samples = samples = predictor.samples
        self._on_axis = {axis: samples.axis == axis for axis in pushes}
        self.top_speed = {
            axis: float(np.percentile(np.abs(samples.value[on_axis]), 95)) + 1e-6
            for axis, on_axis in self._on_axis.items()
        }
        self.unknowns = {"delay": Unknown(0.2, -MAX_LEAD_S, MAX_DELAY_S)}
        for axis, push in pushes.items():
            self.unknowns |= self._unknowns_of(axis, push)
        self._offsets: dict[str, Offset] = {}
        for trial in np.unique(samples.trial):
            # Speed is measured over the bottom, so a current comes and goes as the vehicle turns.
            surge, yaw, sway = ((samples.trial == trial) & (samples.axis == i) for i in range(3))
            cos, sin = np.cos(samples.heading), np.sin(samples.heading)
            self._offsets |= {
                f"current_x_{trial}": Offset(surge * cos - sway * sin, CURRENT_M_PER_S),
                f"current_y_{trial}": Offset(surge * sin + sway * cos, CURRENT_M_PER_S),
                f"gyro_bias_{trial}": Offset(yaw * 1.0, GYRO_BIAS_RAD_PER_S),
            }
        self.unknowns |= dict.fromkeys(self._offsets, Unknown(0.0, -2, 2, optional=True))

    def first_fit(self, used: Bools) -> Fit:
        values = {name: unknown.start for name, unknown in self.unknowns.items()}
        rough = self._solve(values, list(values), used, self._samples.value, tolerance=1e-2)
        return self._solve(rough.values, rough.free, used, self._errors(rough))

    def final_fit(self, earlier: Fit, used: Bools) -> Fit:
        """Without the optional unknowns that only follow noise, and would blur the others."""
        full = self._solve(earlier.values, earlier.free, used, self._errors(earlier))
        shown = {
            _family(name)
            for name, unknown in self.unknowns.items()
            if not unknown.optional
            or abs(full.values[name] - unknown.start) > CLEAR_SIGMAS * full.error(**{name: 1})
        }
        free = [name for name in full.free if _family(name) in shown]
        values = {
            name: full.values[name] if name in free else unknown.start
            for name, unknown in self.unknowns.items()
        }
        return self._solve(values, free, used, self._errors(full))

    def vehicle_keys(self, values: Values) -> dict[str, Any]:
        """The profile's keys that these values stand for."""
        vehicle, keys = self._profile.vehicle, dict[str, Any]()
        for axis, mass_key in enumerate(MASS_KEYS):
            if f"{AXES[axis]}_mass" in values:
                name, speed = AXES[axis], self.top_speed[axis]
                drag, share = math.exp(values[f"{name}_drag"]), values[f"{name}_quadratic"]
                keys[mass_key] = math.exp(values[f"{name}_mass"])
                keys[f"{name}_drag"] = (drag * (1 - share) / speed, drag * share / speed**2)
        if "yaw_rate" in values:
            keys["max_yaw_rate_rad_s"] = math.exp(values["yaw_rate"])
            keys["yaw_rate_lag_s"] = math.exp(values["yaw_lag"])
        if "imbalance" in values:
            # Only the ratio shows in the motion: the stronger side is taken to be as it was.
            stronger = max(vehicle.port_thrust, vehicle.starboard_thrust)
            keys["port_thrust"] = stronger * math.exp(min(values["imbalance"], 0))
            keys["starboard_thrust"] = stronger * math.exp(min(-values["imbalance"], 0))
        if any(vehicle.dead_zone):
            keys["dead_zone"] = tuple(
                values.get(f"{name}_dead_zone", most)
                for name, most in zip(AXES, vehicle.dead_zone, strict=False)
            )
        return keys

    def _unknowns_of(self, axis: int, push: float) -> dict[str, Unknown]:
        vehicle, name, speed = self._profile.vehicle, AXES[axis], self.top_speed[axis]
        unknowns = {}
        if name != "sway" and vehicle.dead_zone[axis]:
            unknowns[f"{name}_dead_zone"] = Unknown(vehicle.dead_zone[axis], 0, 0.49, True)
        if name == "yaw" and vehicle.yaw_demand == "rate":
            return unknowns | {
                "yaw_rate": _logarithm(speed / push, 0.051, 9.9),
                "yaw_lag": _logarithm(vehicle.yaw_rate_lag_s, 0.021, 4.9),
            }
        if name == "yaw":
            ratio = vehicle.port_thrust / vehicle.starboard_thrust
            least = 0.101 / max(vehicle.port_thrust, vehicle.starboard_thrust)
            unknowns["imbalance"] = _logarithm(ratio, least, 1 / least)._replace(optional=True)
        if name == "sway":
            drag = push * self._profile.hover.max_sway_n
        else:
            drag = push * (vehicle.max_surge_n, vehicle.max_yaw_nm)[axis]
        return unknowns | {
            f"{name}_mass": _logarithm(drag / speed, (0.11, 0.0011, 0.11)[axis], 9e4),
            f"{name}_drag": _logarithm(drag, drag / 1e3, min(drag * 100, 9e5 * min(speed, 1) ** 2)),
            f"{name}_quadratic": Unknown(0.5, 0, 1 - 2 * _NUDGE),
        }

    def _errors(self, fit: Fit) -> Floats:
        return self._samples.value - fit.predicted

    def _solve(
        self, start: Values, free: list[str], used: Bools, errors: Floats, tolerance: float = 1e-4
    ) -> Fit:
        """`errors`, those of an earlier fit, tell how much to trust each axis."""
        weights = np.zeros(len(errors))
        for axis, on_axis in self._on_axis.items():
            weights[on_axis] = 1 / max(
                robust_sigma(errors[on_axis]),
                float(errors[on_axis].std()) / 5,
                _LEAST_NOISE * self.top_speed[axis],
            )
        used = used & (weights > 0)
        priors = np.diag(
            [1 / self._offsets[n].usual_size if n in self._offsets else 0 for n in free]
        )

        @lru_cache(1)
        def predict(*point: float) -> tuple[Floats, Floats]:
            return self._predict(start | dict(zip(free, point, strict=True)), free)

        def residuals(point: Floats) -> Floats:
            misses = (predict(*point)[0] - self._samples.value) * weights
            return np.append(misses[used], priors @ point)

        def jacobian(point: Floats) -> Floats:
            return np.vstack([(predict(*point)[1] * weights[:, None])[used], priors])

        low, high = np.array([self.unknowns[name][1:3] for name in free]).T
        best = least_squares(
            residuals,
            np.clip([start[name] for name in free], low, high),
            jacobian,
            (low, high),
            loss="soft_l1",
            f_scale=OUTLIER_SIGMAS,
            ftol=tolerance,
            max_nfev=MAX_EVALUATIONS,
        )
        blocks = np.append(self._samples.t_s[used] // BLOCK_S, np.zeros(len(free))).astype(int)
        misses = best.fun.clip(-2 * OUTLIER_SIGMAS, 2 * OUTLIER_SIGMAS)
        return Fit(
            start | dict(zip(free, best.x.tolist(), strict=True)),
            free,
            covariance(jacobian(best.x), misses, blocks),
            predict(*best.x)[0],
        )

    def _predict(self, values: Values, free: list[str]) -> tuple[Floats, Floats]:
        """The samples, and their derivatives by the free values, from one batch of vehicles."""
        physical = [name for name in free if name != "delay" and name not in self._offsets]
        candidates = [values, *(values | {name: values[name] + _NUDGE} for name in physical)]
        histories = self._predictor.histories(
            [self._profile.replace(vehicle=self.vehicle_keys(c)) for c in candidates]
        )
        sampled, delay_s = self._predictor.sampled, values["delay"]
        predicted = sampled(histories[:, :, 0], delay_s)
        nudged = {n: sampled(histories[:, :, i], delay_s) for i, n in enumerate(physical, 1)}
        nudged["delay"] = sampled(histories[:, :, 0], delay_s + _NUDGE)
        derivatives = [
            (nudged[name] - predicted) / _NUDGE if name in nudged else self._offsets[name].pattern
            for name in free
        ]
        for name, offset in self._offsets.items():
            predicted = predicted + values[name] * offset.pattern
        return predicted, np.column_stack(derivatives)


def _logarithm(start: float, low: float, high: float) -> Unknown:
    return Unknown(math.log(min(max(start, low), high)), math.log(low), math.log(high))


def _family(name: str) -> str:
    """A current's two components stand or fall together."""
    return name.replace("current_y", "current_x")
