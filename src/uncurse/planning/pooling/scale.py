"""The scale on which marginal returns are pooled, and its bins.

A return's place is `asinh(return / knee)`: the logarithm of a usual return, and defined for any other.
"""

import numpy as np

from uncurse.arrays import FloatArray

KNEE = 0.1  # of the typical return
STEP, LOWEST, N_BINS = 0.1, -3.0, 112
EDGES = LOWEST + STEP * np.arange(N_BINS + 1)
PLACES = EDGES[:-1] + STEP / 2
_TAIL = 4.0  # degrees of freedom


def heavy_tailed(centres: FloatArray, spreads: FloatArray | float) -> FloatArray:
    """A Student-t density over the bins, up to a constant, for each row of `centres` and `spreads`."""
    return (1 + ((PLACES - centres) / spreads) ** 2 / _TAIL) ** (-(_TAIL + 1) / 2) / spreads
