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

The filter runs at the time of the newest frame, and is carried on to the present when it is read.
"""

import math

import numpy as np

from ....util.arrays import Bools, Floats, feature_array
from ..states.base import per_row, within
from ..states.line import late_steps, share_per_step
from ..states.sight import SightState
from . import measurement as field
from .echo import EchoGate
from .velocity import SENSOR_LATE_STEPS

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
UNKNOWN_SCALE_SPREAD = 1.0
"""Before a first echo, which may be far from the guess, and after an altimeter has frozen."""
LIMITS = (3.5, 3.5, 7.0, 1.0, 1.0)
"""Of each row, either way, so that wild readings leave it finite: heights are 0.03 to 33 m."""
LOWEST_M = 0.05
EVIDENCE_S = 1.0
"""With no news of the bottom for this long, the altitude is in doubt."""
FORGET_S = 5.0
"""After this long, a height of unknown scale is no lower than the guess. A blind descent would
otherwise take it to zero, from where no zoom shows."""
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
        self._unseen_s = rows("bottom_unseen_s", FORGET_S)
        self._closing_m_per_s = rows("closing", 0)
        self._guess, self._gate = np.float32(guess), EchoGate(state)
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
        is_fresh: Bools = self._unseen_s[0] < EVIDENCE_S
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

    def update(self, measurement: Floats, over_bottom: Floats, sunk_m: Floats) -> None:
        """`over_bottom` is the velocity, and `sunk_m` the gauge's change in this step."""
        speed_m_per_s, slip_m_per_s, _, sinking_m_per_s = over_bottom
        self._sunk_m[1:] = self._sunk_m[:-1]
        self._sunk_m[0] = sunk_m
        has_motion, thickness = measurement[field.HAS_MOTION], measurement[field.THICKNESS]
        self._predict(has_motion, measurement[field.LOG_CLIMB], speed_m_per_s * self._period_s)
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
        echo_error, echo_weight = self._echo(measurement, np.hypot(speed_m_per_s, slip_m_per_s))
        weight = zoom_weight + echo_weight
        error = (zoom_error * zoom_weight + echo_error * echo_weight) / np.maximum(weight, 1e-9)
        self._correct(error, covariance[HEIGHT], covariance[HEIGHT, HEIGHT], weight)
        self._zoom_m[1] *= np.exp(mean[HEIGHT] - predicted)

        has_news = has_motion + fits + echo_weight > 0
        self._unseen_s[0] = (self._unseen_s[0] + self._period_s) * ~has_news
        self._closing_m_per_s[0] = sinking_m_per_s + mean[SLOPE] * speed_m_per_s

    def _predict(self, has_motion: Floats, log_climb: Floats, travel_m: Floats) -> None:
        mean, covariance = self._mean, self._covariance
        is_blind = 1 - has_motion
        per_m = is_blind / self.at_frame_m
        per_slope = -travel_m * per_m
        mean[HEIGHT] += log_climb - self._sunk_m[-1] * per_m + mean[SLOPE] * per_slope
        is_forgotten = (self._unseen_s[0] >= FORGET_S) & ~self.knows_scale
        mean[HEIGHT] = np.where(is_forgotten, np.maximum(mean[HEIGHT], self._guess), mean[HEIGHT])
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

    def _echo(self, measurement: Floats, speed_m_per_s: Floats) -> tuple[Floats, Floats]:
        """The error of HEIGHT that the altimeter shows, and its weight."""
        lead_m = self._closing_m_per_s[0] * self._altimeter_lead_s
        at_frame_m = measurement[field.ALTIMETER] + lead_m
        echo = self._gate.judge(measurement, at_frame_m, self._sunk_m[-1], speed_m_per_s)
        if (is_scale_open := echo.has_just_frozen | (echo.is_first & ~self.knows_scale)).any():
            doubt = self._scaled_rows * (np.float32(UNKNOWN_SCALE_SPREAD) * is_scale_open)
            self._covariance += doubt[:, None] * doubt
        weight = echo.is_believed * np.float32(ALTIMETER_SPREAD**-2)
        return _log(at_frame_m) - self._mean[HEIGHT], weight


def _log(values: Floats) -> Floats:
    """Finite for the zero of an absent reading."""
    logarithms: Floats = np.log(np.maximum(values, 1e-6))
    return logarithms
