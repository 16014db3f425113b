"""Prior-free inference on the option with the highest estimate (Andrews, Kitagawa and McCloskey).

Given who won, the winner's estimate is a truncated normal. Inverting its distribution function gives
a median-unbiased estimate and an exact interval. All is in the winner's standard errors, and in log
tails, because a near tie sends the answer far out.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import log_ndtr, ndtri, ndtri_exp

from uncurse.arrays import FloatArray
from uncurse.choosing.shrinkage.posterior import Noise, matrix_root

# An exact tie comes of rounding or of counts, and would put the conditional estimate at minus infinity.
TIE, TIE_LEAD = 1e-4, 0.05


class Win(NamedTuple):
    """How far the winner's estimate could fall or rise with the same outcome, and the hybrid's reach."""

    below: float
    above: float
    reach: float


def margins(estimates: FloatArray, noise: Noise, winner: int) -> tuple[float, float]:
    """`Win.below` and `Win.above`. As the winner's estimate moves, correlated rivals move with it."""
    covariance = noise.covariance_with(winner)
    if not covariance[winner]:
        return np.inf, np.inf
    lead = (estimates[winner] - estimates) / covariance[winner] ** 0.5
    lead[lead < TIE] = TIE_LEAD
    closing = 1 - covariance / covariance[winner]
    below, above = (np.min(lead[side > 0] / side[side > 0], initial=np.inf) for side in (closing, -closing))
    return below, above


def projection_reach(noise: Noise, miss: float, seed: int) -> float:
    """How many standard errors hold every estimate at once, except with the chance `miss`.

    Šidák's value is exact for independent errors and safe for any others.
    """
    variance = noise.variance
    n = max(int(np.count_nonzero(variance)), 1)
    reach = float(-ndtri(-np.expm1(np.log1p(-miss) / n) / 2))
    if noise.matrix is None:
        return reach
    # Importance sampling of a union: force one error past the reach, and count how many others follow.
    rng, sd = np.random.default_rng(seed), np.sqrt(variance[variance > 0])
    correlation = noise.matrix[np.ix_(variance > 0, variance > 0)] / sd / sd[:, None]
    forced = np.arange(n * max(2, min(40_000 // n, 1_000_000 // n**2))) % n
    free = rng.standard_normal((len(forced), n)) @ matrix_root(correlation).T
    free -= correlation[forced] * free[np.arange(len(forced)), forced, None]
    log_depth = np.log1p(-rng.random((len(forced), 1)))
    for _ in range(4):
        errors = free - correlation[forced] * ndtri_exp(log_depth + log_ndtr(-reach))
        alone = np.mean(1 / np.maximum((np.abs(errors) >= reach).sum(axis=1), 1))
        reach = float(-ndtri(miss / (2 * n * alone)))
    return reach


def hybrid_miss(level: float) -> float:
    """The part of the error rate that the hybrid spends on its projection interval: a tenth."""
    return (1 - level) / 10


def corrections(wins: FloatArray, level: float) -> tuple[FloatArray, FloatArray]:
    """For rows of `Win`, how far the conditional and hybrid (estimate, low, high) lie below the raw."""
    below, above, reach = wins.T[:, :, None]
    tail = (1 - level) / 2
    narrowed = (tail - hybrid_miss(level) / 2) / (1 - hybrid_miss(level))
    chances = np.array([[[0.5, tail, 1 - tail]], [[0.5, narrowed, 1 - narrowed]]])
    conditional, hybrid = _invert(chances, below, above, np.array([np.full_like(reach, 1e7), reach]))
    return conditional, hybrid


def _invert(chances: FloatArray, below: FloatArray, above: FloatArray, reach: FloatArray) -> FloatArray:
    """The error, within ±reach, at which a higher estimate than the winner's has each chance."""
    high = np.arcsinh(reach) + 0 * chances
    low = -high
    for _ in range(44):
        error = np.sinh(middle := (low + high) / 2)
        is_short = (
            _higher(error, np.maximum(error - below, -reach), np.minimum(error + above, reach)) > chances
        )
        low, high = np.where(is_short, middle, low), np.where(is_short, high, middle)
    return np.sinh(low)


def _higher(x: FloatArray, low: FloatArray, high: FloatArray) -> FloatArray:
    """The chance that a standard normal, truncated to (low, high), exceeds x."""
    is_left = x < 0
    at, inner, outer = (log_ndtr(-np.where(is_left, -a, b)) for a, b in ((x, x), (high, low), (low, high)))
    beyond = np.exp(at - inner) * np.expm1(outer - at) / np.minimum(np.expm1(outer - inner), -1e-300)
    return np.where(is_left, 1 - beyond, beyond)
