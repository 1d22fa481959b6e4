"""Array types, and the memory layout that keeps batches fast."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Int16s = NDArray[np.int16]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]
Frame = NDArray[np.uint8]
Shape = tuple[int, ...]


def feature_array(batch_shape: Shape, n_features: int) -> Floats:
    """float32 zeros of shape (*batch, features), in which each feature is contiguous."""
    return np.moveaxis(np.zeros((n_features, *batch_shape), np.float32), 0, -1)


def projection(direction: tuple[float, ...]) -> Floats:
    """The matrix that keeps only a vector's part along this direction."""
    matrix: Floats = np.outer(direction, direction) / np.dot(direction, direction)
    return matrix
