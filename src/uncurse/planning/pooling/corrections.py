"""True returns that lie outside a model's draws, because its history is biased or a lift test says so.

Reweighting cannot reach them, so such a draw's curve is given a new height, at the draw's own quantile of
the true return's posterior.
"""

from dataclasses import dataclass

import numpy as np

from uncurse.arrays import FloatArray
from uncurse.planning.pooling.level import FORM_ERROR, evenly_spread
from uncurse.planning.pooling.scale import EDGES, PLACES, STEP, heavy_tailed

# A draw whose slope is near zero may be a tall curve that has flattened, and must not be blown up.
MOST_STRETCH = 4.0


@dataclass(frozen=True, eq=False)
class Heights:
    """One channel's draws, as curves of one size but different shapes.

    Attributes
    ----------
    sizes
        What each draw's curve brings, as a multiple of the mean draw's.
    slopes
        Its marginal return at a size of 1, in knees; 0 where the curve does not rise.
    """

    sizes: FloatArray
    slopes: FloatArray

    @classmethod
    def of(cls, sizes: FloatArray, returns: FloatArray) -> "Heights":
        rises = (sizes > 0) & (returns > 0)
        return cls(sizes, np.divide(returns, sizes, out=np.zeros_like(sizes), where=rises))

    @property
    def usual_slope(self) -> float:
        """The mean, which a few slopes on curves that bring next to nothing must not set."""
        slopes = self.slopes[self.slopes > 0]
        return float(np.minimum(slopes, MOST_STRETCH * np.median(slopes)).mean()) if len(slopes) else 1.0

    def corrected(self, factors: FloatArray, posteriors: FloatArray, chances: FloatArray) -> FloatArray:
        """`factors`, with each group's chance of a factor from its posterior (group, bin) in their place."""
        n_draws, n_groups = len(factors), len(posteriors)
        ranks = np.empty(n_draws, np.int64)
        ranks[self.sizes.argsort(kind="stable")] = np.arange(n_draws)
        groups = np.arange(n_draws) % n_groups
        chosen = np.flatnonzero((evenly_spread(ranks) < chances[groups]) & (self.slopes > 0))
        # One interpolation serves all groups, with each one's distribution function raised by its number.
        below = np.pad(posteriors.cumsum(axis=1), ((0, 0), (1, 0)))
        below = below / np.maximum(below[:, -1:], 1e-300) + np.arange(n_groups)[:, None]
        quantiles = groups[chosen] + (ranks[chosen] + 0.5) / n_draws
        returns = np.sinh(np.interp(quantiles, below.ravel(), np.tile(EDGES, n_groups)))
        slopes = np.maximum(self.usual_slope, self.slopes[chosen] / MOST_STRETCH)
        factors = factors.copy()
        factors[chosen] = returns / (slopes * self.sizes[chosen])
        return factors

    def likelihood_of(self, multiple: float, error: float) -> FloatArray:
        """Over the bins, of tests which found this multiple of the mean size."""
        variance = (error * self.usual_slope) ** 2 + (STEP * np.cosh(PLACES)) ** 2 / 12
        misses = np.where(PLACES > 0, (np.sinh(PLACES) - multiple * self.usual_slope) ** 2 / variance, np.inf)
        return np.exp(-0.5 * (misses - misses.min()))


def loosened(likelihood: FloatArray) -> FloatArray:
    """A history's evidence beside a test's. Its error has heavy tails, so in a conflict it gives way."""
    errors = heavy_tailed(PLACES[:, None], FORM_ERROR)
    return likelihood @ errors / errors.sum(axis=1).max()
