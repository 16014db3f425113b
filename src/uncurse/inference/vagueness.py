"""Telling a return that the data measured from one that is mostly its prior's."""

import numpy as np

from uncurse.arrays import BoolArray, FloatArray

# A prior that allows only positive returns, cut off by data that see nothing, leaves an SD of 0.75 times the
# mean or more. Data that put the return a standard error above zero bring that down to 0.6.
_VAGUE = 0.6
_FAR_UNDER = 0.5


def is_prior_led(returns: FloatArray) -> BoolArray:
    """For each column of (draw, channel), whether it is as uncertain as if the data had seen nothing of it.

    A return that is known to be far under the typical one is measured, however near zero it lies.
    """
    means = returns.mean(axis=0)
    return returns.std(axis=0) > _VAGUE * np.maximum(means, _FAR_UNDER * np.median(means))
