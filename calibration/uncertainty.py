"""How noisy measurements are, how well a fit is known, and how widely to train because of it."""

import math

import numpy as np

from ..controller.util.arrays import Floats, Ints

SIGMAS_COVERED = 3.0
MAX_SPREAD = 10.0
_SIGMA_PER_MEDIAN = 1.4826


def robust_sigma(errors: Floats) -> float:
    """The standard deviation that outliers do not inflate."""
    return _SIGMA_PER_MEDIAN * float(np.median(np.abs(errors)))


def white_noise(values: Floats) -> Floats:
    """Each column's noise, as a standard deviation. Second differences remove a smooth signal."""
    return np.array([robust_sigma(each) for each in np.diff(values, 2, axis=0).T / math.sqrt(6)])


def covariance(jacobian: Floats, residuals: Floats, blocks: Ints) -> Floats:
    """Of a least-squares fit whose residuals are in units of their noise.

    Errors of neighbouring samples are rarely independent, so the scatter between whole `blocks`
    is used too, and the larger answer is kept for each parameter.
    """
    information = jacobian.T @ jacobian
    information[np.diag_indices_from(information)] *= 1 + 1e-10
    white = np.linalg.inv(information + 1e-12 * np.eye(len(information)))
    scores = np.zeros((blocks.max() + 1, jacobian.shape[1]))
    np.add.at(scores, blocks, jacobian * residuals[:, None])
    clustered = ((scores @ white) ** 2).sum(0)
    widening = np.sqrt(np.maximum(clustered / np.abs(np.diag(white)), 1))
    widened: Floats = white * np.outer(widening, widening)
    return widened


def spread(relative_error: float, least: float) -> float:
    """The factor by which training multiplies or divides a value known this well.

    `least` allows for what one recording cannot show, such as another day's trim or floor.
    """
    log_spread = math.hypot(SIGMAS_COVERED * relative_error, math.log(least))
    return round(math.exp(min(log_spread, math.log(MAX_SPREAD))), 3)
