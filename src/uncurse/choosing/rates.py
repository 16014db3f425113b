"""Successes and trials.

Under a stated prior the posterior is exact. To learn a prior, counts are pooled as angles,
`arcsin √rate`, whose error depends on the trials and not on the rate.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import betainc, betaincinv

from uncurse.arrays import FloatArray, IntArray
from uncurse.choosing.shrinkage.posterior import Summary

_RARE = 8  # expected successes under which the angle's bias is worth removing


@dataclass(frozen=True, eq=False)
class BetaPosterior:
    """Independent rates, each Beta(a, b), times `sign`."""

    a: FloatArray
    b: FloatArray
    sign: int

    def summary(self, level: float) -> Summary:
        mean = self.a / (self.a + self.b)
        ends = (betaincinv(self.a, self.b, (1 + side * self.sign * level) / 2) for side in (-1, 1))
        variance = mean * (1 - mean) / (self.a + self.b + 1)
        return Summary(self.sign * mean, variance, *(self.sign * end for end in ends))

    def above(self, threshold: float) -> FloatArray:
        below = betainc(self.a, self.b, self.sign * threshold)
        return 1 - below if self.sign > 0 else below

    def draws(self, n_draws: int, rng: np.random.Generator, options: IntArray | None = None) -> FloatArray:
        kept = slice(None) if options is None else options
        a, b = self.a[kept, None], self.b[kept, None]
        return self.sign * rng.beta(a, b, (len(a), n_draws)).T


def angle(rate: FloatArray | float) -> FloatArray:
    return np.arcsin(np.sqrt(rate))


def observed_angles(successes: FloatArray, trials: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Nearly unbiased angles, and their variances.

    The quarter removes the bias to first order. What remains with rare events is removed at the
    options' overall rate.
    """
    angles = angle((successes + 0.25) / (trials + 0.5))
    overall = (successes.sum() + 0.5) / (trials.sum() + 1)
    rarer = min(overall, 1 - overall)
    if (is_rare := trials * rarer < _RARE).any():
        sizes, size = np.unique(trials[is_rare], return_inverse=True)
        counts, n = np.arange(4.0 * _RARE), sizes[:, None]
        ratios = np.maximum(n - counts + 1, 0) / np.maximum(counts, 1) * rarer / (1 - rarer)
        ratios[:, 0] = np.exp(sizes * np.log1p(-rarer))
        expected = (ratios.cumprod(axis=1) * angle((np.minimum(counts, n) + 0.25) / (n + 0.5))).sum(axis=1)
        angles[is_rare] -= (expected - angle(rarer))[size] * (1 if overall <= 0.5 else -1)
    return angles, 0.25 / trials


def rate(angles: FloatArray) -> FloatArray:
    return np.sin(np.clip(angles, 0, np.pi / 2)) ** 2


def rate_summary(angles: Summary) -> Summary:
    """The mean is that of sin² under a normal with the angle's moments, which is good to third order."""
    plain = rate(angles.mean)
    mean = plain + (2 * plain - 1) * np.expm1(-2 * angles.variance) / 2
    return Summary(mean, 4 * mean * (1 - mean) * angles.variance, rate(angles.low), rate(angles.high))


def common_rate(successes: FloatArray, trials: FloatArray) -> float | None:
    """The rate that options are pulled toward, if some option has too few trials for its angle to be trusted.

    It is the pooled rate where options differ by no more than luck, and nears their plain mean as they differ
    more (DerSimonian and Laird's weights).
    """
    pooled = float(successes.sum() / trials.sum())
    if not 0 < trials.min() * min(pooled, 1 - pooled) < _RARE:
        return None
    own, precision = successes / trials, trials / (pooled * (1 - pooled))
    excess = precision @ (own - pooled) ** 2 - (len(own) - 1)
    spread = excess / (precision.sum() - precision @ precision / precision.sum()) if excess > 1e-9 else 0.0
    return float(np.average(own, weights=1 / (1 / precision + spread)))


def kept_between(adjusted: Summary, own: FloatArray, common: float) -> Summary:
    """Each mean held between the option's own rate and the common one, with an interval that holds it.

    A rate is convex in a small angle, so an option with few trials is worth more the less is known of it.
    One with no successes could then come out on top.
    """
    mean = np.clip(adjusted.mean, np.minimum(own, common), np.maximum(own, common))
    return Summary(mean, adjusted.variance, np.minimum(adjusted.low, mean), np.maximum(adjusted.high, mean))
