"""The height above the bottom, from the camera, the depth gauge and any altimeter.

A picture shows only ratios of lengths, so a Kalman filter estimates their logarithms:

| Row      | Is                                       | Is told by                              |
| HEIGHT   | ln of the altitude in metres             | an altimeter; a zoom                    |
| HELD     | the same, at the start                   | whatever tells of HEIGHT                |
| DIAMETER | ln of the cable's mean diameter          | the profile; its thickness in the frame |
| GROWTH   | ln of its diameter here, over that mean  | its thickness in the frame              |
| SLOPE    | the bottom's rise per metre ahead        | the bottom's motion                     |

The bottom's motion carries HEIGHT from frame to frame, closely but with a slow drift, which the
cable's thickness takes out. Without that motion, the gauge and SLOPE carry it. A zoom is a change
of depth against the change of scale that it causes in the picture. HEIGHT and HELD share their
error of scale, so their difference is known long before either is.

An altimeter can freeze, or take a second echo for the first, and either would fly the vehicle into
the bottom. So a ceiling is kept: the highest that it can be, by the earlier echoes and its motion
since. An echo well above that is not believed.

The filter runs at the time of the newest frame, and is carried on to the present when it is read.
"""

import math

import numpy as np

from ....util.arrays import Bools, Floats, feature_array
from ..states.base import per_row, within
from ..states.line import late_steps
from ..states.sight import SightState
from . import measurement as field
from .velocity import SENSOR_LATE_STEPS, share_per_step

HEIGHT, HELD, DIAMETER, GROWTH, SLOPE = range(5)

# Stored policies depend on every number here. Spreads are standard deviations.
GUESS_SPREAD = 0.35
"""Of HEIGHT, about the profile's altitude."""
USUAL_DIAMETER_M, UNKNOWN_DIAMETER_SPREAD, STATED_DIAMETER_SPREAD = 0.05, 3.0, 0.04
GROWTH_SPREAD, GROWTH_LENGTH_M = 0.13, 1.5
SLOPE_SPREAD, SLOPE_LENGTH_M = 0.15, 3.0
"""Each with the length of cable over which it changes."""
SEEN_WANDER_PER_S, BLIND_WANDER_PER_S = 0.006**2, 0.03**2
"""The variance that HEIGHT gains, with the bottom's motion and without it."""
GONE_WANDER_PER_S = 0.3**2
"""That of DIAMETER while no cable is in sight: the next may be another."""
THICKNESS_SPREAD, SEEN_SLOPE_SPREAD, ALTIMETER_SPREAD = 0.1, 0.08, 0.08
"""Of a reading, at ten a second."""
TUNED_PERIOD_S = 0.1
MAX_SURPRISE_SPREADS = 3.0
ZOOM_MEMORY_S, MIN_ZOOM_M = 3.0, 0.04
ZOOM_ERROR_M, ZOOM_SPREAD = 0.05, 0.3
"""A zoom's error has a fixed part and a share. Both are large, since it is told at every step."""
ALTIMETER_TRUST_S = 0.5
"""After a dropout, an altimeter must read for this long before it is believed."""
CEILING_LAG_S, CEILING_DRIFT_PER_S = 1.0, 0.002
"""The ceiling sinks to a lower echo with this lag, and rises to a higher one by this share."""
ECHO_LEEWAY_M, ECHO_LEEWAY_SHARE = 0.3, 0.02
STEEPEST_SLOPE = 0.5
"""Without the bottom's motion, the ceiling allows for a bottom that falls away this steeply."""
MISLED_SPREAD = 1.0
"""Of the scale, when the altimeter that gave it has proved wrong."""
LIMITS = (3.5, 3.5, 7.0, 1.0, 1.0)
"""Of each row, either way, so that wild readings leave it finite: heights are 0.03 to 33 m."""
LOWEST_M = 0.05
EVIDENCE_S = 1.0
"""With no news of the bottom for this long, the altitude is in doubt."""
MAX_HOLDING_SPREAD, MAX_SCALE_SPREAD = 0.25, 0.12


class AltitudeFilter:
    """Keeps its memory in `state`."""

    def __init__(self, state: SightState) -> None:
        profile, batch_shape, self._period_s = state.profile, state.batch_shape, state.period_s

        def rows(name: str, *values: float) -> Floats:
            array = feature_array(batch_shape, len(values))
            array[...] = values
            return state.remember(name, array).T

        guess, stated_m = math.log(profile.camera.altitude_m), profile.cable.diameter_m
        self._mean = rows("heights", guess, guess, math.log(stated_m or USUAL_DIAMETER_M), 0, 0)
        diameter_spread = STATED_DIAMETER_SPREAD if stated_m else UNKNOWN_DIAMETER_SPREAD
        covariance = np.diag([0, 0, diameter_spread, GROWTH_SPREAD, SLOPE_SPREAD]) ** 2
        covariance[:DIAMETER, :DIAMETER] = GUESS_SPREAD**2
        flat = rows("heights_covariance", *covariance.ravel())
        self._covariance = flat.reshape(5, 5, *flat.shape[1:])
        self._state, self._late_steps = state, late_steps(profile)
        self._diameter_wander = np.float32(0 if stated_m else GONE_WANDER_PER_S * self._period_s)
        self._sunk_m = rows("sunk_m", *[0] * (max(self._late_steps - SENSOR_LATE_STEPS, 0) + 1))
        """In each step, from now back to the newest frame's."""
        self._zoom_m = rows("zoom_m", 0, 0)
        """The recent descent by the gauge, and by the picture at the estimated scale."""
        self._timers_s = rows("altitude_timers_s", EVIDENCE_S, 0)
        """Since the last evidence, and since the altimeter's last dropout."""
        self._closing_m_per_s = rows("closing", 0)
        self._ceiling_m = rows("ceiling_m", 0)
        """Zero until the first echo."""
        self._is_led = rows("is_led_by_altimeter", 0)
        self._scaled_rows = per_row((1, 1, not stated_m, 0, 0), batch_shape)
        self._altimeter_lead_s = self._late_steps * self._period_s
        self._altimeter_lead_s -= profile.altitude.altimeter_delay_s
        self._limits = per_row(LIMITS, batch_shape)
        self._lengths_m = per_row((GROWTH_LENGTH_M, SLOPE_LENGTH_M), batch_shape)
        self._variances = per_row(np.square([GROWTH_SPREAD, SLOPE_SPREAD]), batch_shape)

    @property
    def at_frame_m(self) -> Floats:
        altitude_m: Floats = np.exp(self._mean[HEIGHT])
        return altitude_m

    @property
    def now_m(self) -> Floats:
        since_frame_s = self._late_steps * self._period_s
        altitude_m: Floats = self.at_frame_m - self._closing_m_per_s[0] * since_frame_s
        return np.maximum(altitude_m, LOWEST_M)

    @property
    def at_start_m(self) -> Floats:
        altitude_m: Floats = np.exp(self._mean[HELD])
        return altitude_m

    @property
    def slope(self) -> Floats:
        slope: Floats = self._mean[SLOPE]
        return slope

    @property
    def has_evidence(self) -> Bools:
        is_fresh: Bools = self._timers_s[0] < EVIDENCE_S
        return is_fresh

    @property
    def knows_scale(self) -> Bools:
        is_known: Bools = self._covariance[HEIGHT, HEIGHT] < MAX_SCALE_SPREAD**2
        return is_known

    @property
    def knows_start(self) -> Bools:
        """Whether it can tell the present height from that at the start."""
        both = self._covariance
        variance = both[HEIGHT, HEIGHT] + both[HELD, HELD] - 2 * both[HEIGHT, HELD]
        is_known: Bools = variance < MAX_HOLDING_SPREAD**2
        return is_known

    def update(
        self, measurement: Floats, speed_m_per_s: Floats, sunk_m: Floats, sinking_m_per_s: Floats
    ) -> None:
        """`sunk_m` is the gauge's change in this step."""
        self._sunk_m[1:] = self._sunk_m[:-1]
        self._sunk_m[0] = sunk_m
        has_motion, thickness = measurement[field.HAS_MOTION], measurement[field.THICKNESS]
        self._predict(has_motion, measurement[field.LOG_CLIMB], speed_m_per_s * self._period_s)
        self._move_ceiling(has_motion, measurement[field.LOG_CLIMB], speed_m_per_s * self._period_s)
        is_gone = self._state.missed > self._state.max_coasting
        self._covariance[DIAMETER, DIAMETER] += is_gone * self._diameter_wander
        predicted = self._mean[HEIGHT].copy()

        mean, covariance = self._mean, self._covariance
        # With the bow up, a level bottom seems to fall away.
        slope = measurement[field.SLOPE_AHEAD] + measurement[field.PITCH]
        weight = has_motion / SEEN_SLOPE_SPREAD**2
        self._correct(slope - mean[SLOPE], covariance[SLOPE], covariance[SLOPE, SLOPE], weight)

        shared = covariance[DIAMETER] + covariance[GROWTH] - covariance[HEIGHT]
        error = _log(thickness) - (mean[DIAMETER] + mean[GROWTH] - mean[HEIGHT])
        variance = shared[DIAMETER] + shared[GROWTH] - shared[HEIGHT]
        # A thickness that is far off belongs to a joint, or to another line.
        fits = (thickness > 0) & (
            error**2 < MAX_SURPRISE_SPREADS**2 * (variance + THICKNESS_SPREAD**2)
        )
        self._correct(error, shared, variance, fits * np.float32(THICKNESS_SPREAD**-2))

        self._zoom_m[1] *= np.exp(mean[HEIGHT] - predicted)
        predicted = mean[HEIGHT].copy()
        zoom_error, zoom_weight = self._zoom(measurement)
        echo_error, echo_weight = self._echo(measurement[field.ALTIMETER])
        weight = zoom_weight + echo_weight
        error = (zoom_error * zoom_weight + echo_error * echo_weight) / np.maximum(weight, 1e-9)
        self._correct(error, covariance[HEIGHT], covariance[HEIGHT, HEIGHT], weight)
        self._zoom_m[1] *= np.exp(mean[HEIGHT] - predicted)

        has_news = has_motion + fits + echo_weight > 0
        self._timers_s[0] = (self._timers_s[0] + self._period_s) * ~has_news
        self._closing_m_per_s[0] = sinking_m_per_s + mean[SLOPE] * speed_m_per_s

    def _predict(self, has_motion: Floats, log_climb: Floats, travel_m: Floats) -> None:
        mean, covariance = self._mean, self._covariance
        is_blind = 1 - has_motion
        per_m = is_blind / self.at_frame_m
        per_slope = -travel_m * per_m
        mean[HEIGHT] += log_climb - self._sunk_m[-1] * per_m + mean[SLOPE] * per_slope
        self._keep_in_range()
        covariance[HEIGHT] += covariance[SLOPE] * per_slope
        covariance[:, HEIGHT] += covariance[:, SLOPE] * per_slope
        wander_per_s = SEEN_WANDER_PER_S + BLIND_WANDER_PER_S * is_blind
        covariance[HEIGHT, HEIGHT] += wander_per_s * self._period_s

        kept = np.exp(-np.abs(travel_m) / self._lengths_m)
        mean[GROWTH:] *= kept
        covariance[GROWTH:] *= kept[:, None]
        covariance[:, GROWTH:] *= kept
        fresh_growth, fresh_slope = self._variances * (1 - kept * kept)
        covariance[GROWTH, GROWTH] += fresh_growth
        covariance[SLOPE, SLOPE] += fresh_slope

    def _correct(self, error: Floats, shared: Floats, variance: Floats, weight: Floats) -> None:
        """The Kalman update for one reading, whose variance is 1 / `weight`.

        `variance` is that of its expected value, and `shared` its covariance with each row.
        """
        weight = weight * (self._period_s / TUNED_PERIOD_S)
        per_variance = weight / (1 + weight * variance)
        limit = MAX_SURPRISE_SPREADS / np.sqrt(np.maximum(per_variance, 1e-9))
        self._mean += shared * (per_variance * within(error, limit))
        self._keep_in_range()
        scaled = shared * np.sqrt(per_variance)  # Squared, it keeps the covariance symmetric.
        self._covariance -= scaled[:, None] * scaled

    def _keep_in_range(self) -> None:
        self._mean[...] = within(self._mean, self._limits)

    def _zoom(self, measurement: Floats) -> tuple[Floats, Floats]:
        """The error of HEIGHT that the recent change of depth shows, and its weight."""
        # The picture's down is the vehicle's, which leans with it.
        down = measurement[field.MOVED_DOWN]
        down = down - measurement[field.PITCH] * measurement[field.MOVED_AHEAD]
        down += measurement[field.ROLL] * measurement[field.MOVED_STARBOARD]
        has_motion = measurement[field.HAS_MOTION]
        self._zoom_m *= 1 - share_per_step(self._period_s, ZOOM_MEMORY_S)
        self._zoom_m += np.array([self._sunk_m[-1], down * self.at_frame_m]) * has_motion
        gauged_m, seen_m = self._zoom_m
        # Both must show it: a swell moves the gauge alone.
        squared_m2 = np.minimum(gauged_m * gauged_m, seen_m * seen_m)
        is_clear = (squared_m2 > MIN_ZOOM_M**2) & (gauged_m * seen_m > 0)
        weight = (
            is_clear * has_motion * squared_m2 / (ZOOM_ERROR_M**2 + ZOOM_SPREAD**2 * squared_m2)
        )
        return _log(np.abs(gauged_m)) - _log(np.abs(seen_m)), weight

    def _echo(self, altimeter_m: Floats) -> tuple[Floats, Floats]:
        """The same for the altimeter, whose reading is brought to the time of the frame."""
        self._timers_s[1] = (self._timers_s[1] + self._period_s) * (altimeter_m > 0)
        at_frame_m = altimeter_m + self._closing_m_per_s[0] * self._altimeter_lead_s
        is_steady = self._timers_s[1] > ALTIMETER_TRUST_S
        ceiling_m = np.where(self._ceiling_m[0] > 0, self._ceiling_m[0], at_frame_m * is_steady)
        excess_m = at_frame_m - ceiling_m
        is_believed = is_steady & (excess_m < ECHO_LEEWAY_M + ECHO_LEEWAY_SHARE * ceiling_m)
        change_m = excess_m * share_per_step(self._period_s, CEILING_LAG_S)
        drift_m = ceiling_m * CEILING_DRIFT_PER_S * self._period_s
        self._ceiling_m[0] = ceiling_m + is_believed * np.minimum(change_m, drift_m)

        error = _log(at_frame_m) - self._mean[HEIGHT]
        # An echo that is too high, yet agrees with the estimate, has been leading it astray.
        agrees = np.abs(error) < MAX_SURPRISE_SPREADS * ALTIMETER_SPREAD
        is_misled = is_steady & ~is_believed & agrees & (self._is_led[0] > 0)
        self._is_led[0] = np.maximum(self._is_led[0], is_believed) * ~is_misled
        if is_misled.any():
            doubt = self._scaled_rows * (np.float32(MISLED_SPREAD) * is_misled)
            self._covariance += doubt[:, None] * doubt
        return error, is_believed * np.float32(ALTIMETER_SPREAD**-2)

    def _move_ceiling(self, has_motion: Floats, log_climb: Floats, travel_m: Floats) -> None:
        ceiling_m = self._ceiling_m[0]
        blind_rise_m = STEEPEST_SLOPE * np.abs(travel_m) - self._sunk_m[-1]
        moved_m = ceiling_m * (1 + log_climb) + (1 - has_motion) * blind_rise_m
        self._ceiling_m[0] = np.clip(moved_m, LOWEST_M, math.exp(LIMITS[HEIGHT])) * (ceiling_m > 0)


def _log(values: Floats) -> Floats:
    """Finite for the zero of an absent reading."""
    logarithms: Floats = np.log(np.maximum(values, 1e-6))
    return logarithms
