"""What pooling one channel at a time gets wrong about the level that all returns share."""

from functools import lru_cache
from statistics import NormalDist

import numpy as np

from uncurse.arrays import FloatArray, IntArray, ratio

FORM_ERROR = 0.2  # the SD, in log return, of the error that a curve's form gives all channels alike
_GOLDEN = (5**0.5 - 1) / 2


def level_factors(returns: FloatArray, pooled: FloatArray, spend: FloatArray) -> FloatArray:
    """What to multiply `pooled` returns by, given the fitted ones; each has shape (channel, draw)."""
    doubt, size = _form_errors(returns.shape[1]), np.abs(pooled)
    mean_doubt = np.where(size.any(axis=1), ratio(size @ doubt, size.sum(axis=1)), 1.0)
    return _restoring(spend[:, None] * returns, spend[:, None] * pooled) * doubt / mean_doubt[:, None]


def _restoring(fitted: FloatArray, pooled: FloatArray) -> float:
    """Undo as much of the move in the channels' sum as the posterior rules out.

    Channels that were bought together can each be small, but not all at once. Reweighting moves a sum in
    proportion to its variance, and reweighting channels one at a time takes that for the sum of theirs.
    """
    before, after, apart = fitted.sum(), pooled.sum(), fitted.var(axis=1).sum()
    if min(before, after, apart) <= 0:
        return 1.0
    return float((before / after) ** max(1 - fitted.sum(axis=0).var() / apart, 0))


def evenly_spread(counts: IntArray) -> FloatArray:
    """Numbers between 0 and 1 that fill that span evenly over any run of counts."""
    return (0.5 + counts * _GOLDEN) % 1


@lru_cache(maxsize=4)
def _form_errors(n_draws: int) -> FloatArray:
    """Log-normal quantiles, in an order that spreads them evenly over any run of draws."""
    normal = NormalDist(0, FORM_ERROR)
    return np.exp([normal.inv_cdf(share) for share in evenly_spread(np.arange(n_draws)).tolist()])
