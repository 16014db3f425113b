"""Array types, and safe quotients. Axis order is draw, then arm."""

import numpy as np
from numpy.typing import NDArray

FloatArray = NDArray[np.float64]
IntArray = NDArray[np.int64]
BoolArray = NDArray[np.bool_]
DateArray = NDArray[np.datetime64]

LARGEST = 1e30  # between this and its inverse, products and squared ratios of a few numbers stay finite
ABSURD = 1e100  # no input is this large, and squares and their sums would overflow


def ratio(numerator: FloatArray, denominator: FloatArray) -> FloatArray:
    """A quotient that is 0 where the denominator is."""
    out = np.zeros(np.broadcast_shapes(np.shape(numerator), np.shape(denominator)))
    return np.divide(numerator, denominator, out=out, where=denominator != 0)
