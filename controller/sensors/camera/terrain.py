"""The shape of the bottom near the vehicle, as a few weights that can be carried along with it.

A place is (forward, starboard) from the lens, on the last axis. The unit of length is the depth
of the bottom below the lens at one place in mid-view, the anchor.
"""

import numpy as np

from ...util.arrays import Floats

HILL_LENGTH = 2.0
"""Heights this far apart are still alike."""
USUAL_SLOPE = 0.15
KNOTS_A_SIDE = 5
SHAPES = 15
"""As many as a polynomial of the fourth degree has."""


class Terrain:
    """A Gaussian process, cut down to its main shapes. Unseen, each weight has unit variance.

    A plane would not do: a tilted camera sees a hill's slope a metre before the vehicle meets it.
    """

    def __init__(self, seen: Floats) -> None:
        """`seen` holds the places in view over a level bottom."""
        self.anchor: Floats = np.median(seen, axis=0)
        lows, highs = np.minimum(seen.min(0), 0), np.maximum(seen.max(0), 0)
        sides = np.linspace(lows, highs, KNOTS_A_SIDE).T
        self._knots = np.dstack(np.meshgrid(*sides)).reshape(-1, 2)
        variances, shapes = np.linalg.eigh(_likeness(self._knots, self._knots))
        self._whitening = shapes[:, -SHAPES:] / np.sqrt(np.maximum(variances[-SHAPES:], 1e-12))
        self._to_depths = USUAL_SLOPE * HILL_LENGTH * self._whitening
        self._at_anchor = _likeness(self.anchor[None], self._knots)[0]

    def shapes(self, places: Floats) -> Floats:
        """(places, SHAPES): what each weight adds to the depth."""
        shapes: Floats = (_likeness(places, self._knots) - self._at_anchor) @ self._to_depths
        return shapes

    def depth_and_fall(self, weights: Floats, places: Floats) -> tuple[Floats, Floats]:
        """The depth below the lens at each place, and its gradient."""
        pulls = self._to_depths @ weights
        likeness = _likeness(places, self._knots)
        depths = likeness @ pulls
        falls = likeness @ (pulls[:, None] * self._knots) - depths[:, None] * places
        return depths + (1 - self._at_anchor @ pulls), falls / HILL_LENGTH**2

    def carried(self, origin: Floats, axes: Floats, unit: float) -> tuple[Floats, Floats]:
        """The matrix that takes weights to new axes, and the covariance of what is new there."""
        moved = origin + unit * self._knots @ axes.T
        carry = self._whitening.T @ _likeness(moved, self._knots) @ self._whitening
        whole = self._whitening.T @ _likeness(moved, moved) @ self._whitening
        return carry / unit, (whole - carry @ carry.T) / unit**2


def _likeness(places: Floats, others: Floats) -> Floats:
    exponent = places @ others.T
    exponent -= (places**2 @ (0.5, 0.5))[:, None]
    exponent -= others**2 @ (0.5, 0.5)
    likeness: Floats = np.exp(exponent / HILL_LENGTH**2)
    return likeness
