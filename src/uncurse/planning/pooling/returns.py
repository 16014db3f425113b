"""Posterior draws of marginal returns, moved to where a pooled prior would have put them.

Importance weights for all channels at once collapse onto a few draws. Given the level and the spread of
returns, though, the pooled prior is a product over channels, so each channel is reweighted by itself, which
is stable. Each draw then moves to the same quantile of the reweighted draws, which keeps how channels
depend on each other. `docs/pooling.md` has the method and its limits.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from uncurse.arrays import FloatArray, IntArray
from uncurse.numerics.compiling import kernel
from uncurse.planning.pooling.scale import KNEE, LOWEST, N_BINS, PLACES, STEP

_MOST_WEIGHT = 30.0  # times the median draw's
_WIDEST = 1.0  # the SD up to which pooled draws are spread back; draws on both sides of zero have more
_KNOWN = 0.03  # an SD in log return under which a channel is left exactly as it is


@dataclass(frozen=True, eq=False)
class Measured:
    """What a model's data say of each channel's marginal return. Arrays have shape (channel, draw).

    Attributes
    ----------
    weights
        On the draws, to take out the model's own prior.
    shared
        The part of each draw's place that is an error of all channels, shape (draw,).
    """

    returns: FloatArray
    knee: float
    places: FloatArray
    weights: FloatArray
    shared: FloatArray

    @classmethod
    def of(cls, returns: FloatArray, log_prior: FloatArray) -> "Measured":
        """Some channel's mean return must be positive.

        `log_prior` is the log density, up to a constant for each channel, of the prior to take out, on the
        logarithm of the return. A row of NaN takes nothing out.
        """
        means = returns.mean(axis=1)
        knee = float(KNEE * np.median(means[means > 0]))
        places = np.arcsinh(returns / knee)
        return cls(returns, knee, places, _without_prior(returns / knee, log_prior), _shared_error(places))

    @cached_property
    def _apart(self) -> "_Binned":
        return _Binned.of(self.places - self.shared, self.weights)

    @property
    def likelihood(self) -> FloatArray:
        """Shape (channel, bin), up to a constant for each channel."""
        return self._apart.mass

    def toward_each_other(self, priors: FloatArray) -> FloatArray:
        """The returns under pooled priors (group, bin), which take the draws in turn."""
        places = self._apart.places
        return self._returns_at(_widened(self._apart.moved(priors[None]), places) + self.shared, places)

    def toward_range(self, centre: float, sd: float) -> FloatArray:
        """The returns under a normal prior on their places."""
        return self._returns_at(_toward_range(self.places, self.weights, centre, sd**-2), self.places)

    def _returns_at(self, moved: FloatArray, places: FloatArray) -> FloatArray:
        return np.where(places.std(axis=1, keepdims=True) < _KNOWN, self.returns, self.knee * np.sinh(moved))


def _without_prior(scaled: FloatArray, log_prior: FloatArray) -> FloatArray:
    """Weights that leave each channel's draws in proportion to its likelihood, on the scale of places."""
    known = ~np.isnan(log_prior[:, 0])
    weights, size = np.ones_like(scaled), np.abs(scaled[known])
    gap = log_prior[known].max(axis=1, keepdims=True) - log_prior[known]
    found = np.exp(np.minimum(gap, 50)) * size / np.sqrt(size**2 + 1) + 1e-12
    # Where the posterior is no tighter than its prior, the few draws in its tails would take all the weight.
    usual = np.exp(np.log(found).mean(axis=1, keepdims=True))
    weights[known] = np.minimum(found / usual, _MOST_WEIGHT)
    return weights


def _shared_error(places: FloatArray) -> FloatArray:
    """The part of each draw's error that all channels have. It says nothing of how they differ."""
    errors = places - places.mean(axis=1, keepdims=True)
    variances = np.einsum("cd,cd->c", errors, errors) / errors.shape[1]
    shares = 1 / np.maximum(variances, _KNOWN**2)
    shares /= shares.sum()
    common = shares @ errors
    between = (common.var() - shares**2 @ variances) / (1 - shares @ shares)
    return common * np.clip(between / max(common.var(), 1e-300), 0, 1)


@dataclass(frozen=True, eq=False)
class _Binned:
    """Places, shape (channel, draw), with the count and the weight of each channel's draws in each bin."""

    places: FloatArray
    counts: IntArray
    mass: FloatArray

    @classmethod
    def of(cls, places: FloatArray, weights: FloatArray) -> "_Binned":
        bins = np.clip((places - LOWEST) / STEP, 0, N_BINS - 1).astype(np.int64)
        bins = (bins + N_BINS * np.arange(len(places))[:, None]).ravel()
        counts = np.bincount(bins, minlength=len(places) * N_BINS).reshape(-1, N_BINS)
        mass = np.bincount(bins, weights.ravel(), counts.size).astype(float, copy=False)
        return cls(places, counts, mass.reshape(counts.shape))

    def moved(self, priors: FloatArray) -> FloatArray:
        """Each place at its own quantile under a prior, shape (channel or 1, group, bin)."""
        moved = np.empty_like(self.places)
        _move(self.places, self.places.argsort(axis=1), self.counts, self.mass, priors, moved)
        return moved


@kernel
def _move(
    places: FloatArray,
    order: IntArray,
    counts: IntArray,
    mass: FloatArray,
    priors: FloatArray,
    moved: FloatArray,
) -> None:
    """The groups take the draws in turn, so that every fold of draws holds them all."""
    n_draws, n_groups = places.shape[1], priors.shape[1]
    total, below = np.empty(n_groups), np.empty(n_groups)
    at, passed = np.empty(n_groups, np.int64), np.empty(n_groups, np.int64)
    for channel in range(len(places)):
        prior, own, ranked = priors[channel % len(priors)], mass[channel], order[channel]
        for group in range(n_groups):
            total[group] = below[group] = at[group] = passed[group] = 0
            for b in range(N_BINS):
                total[group] += own[b] * prior[group, b]
        for rank in range(n_draws):
            group = ranked[rank] % n_groups
            wanted, b = (rank + 0.5) / n_draws * total[group], at[group]
            while b < N_BINS - 1 and below[group] + own[b] * prior[group, b] < wanted:
                below[group] += own[b] * prior[group, b]
                passed[group] += counts[channel, b]
                b += 1
            at[group] = b
            within = int((wanted - below[group]) / (own[b] * prior[group, b]) * counts[channel, b])
            moved[channel, ranked[rank]] = places[channel, ranked[min(passed[group] + within, n_draws - 1)]]


def _widened(moved: FloatArray, places: FloatArray) -> FloatArray:
    """Keep each channel's pooled mean return, but no less relative doubt than the model had.

    The errors of a model that is a little wrong are shared by its channels, so they do not average out.
    """
    mean, variance = moved.mean(axis=1, keepdims=True), moved.var(axis=1, keepdims=True) + 1e-12
    wanted = np.minimum(places.var(axis=1, keepdims=True), _WIDEST**2)
    wider = mean + (moved - mean) * np.sqrt(np.maximum(wanted / variance, 1))
    # The shift that restores the mean of sinh, from sinh(x + d) = (exp(x) exp(d) - exp(-x) exp(-d)) / 2.
    rising, target = np.exp(wider), np.sinh(moved).mean(axis=1)
    up, down = rising.mean(axis=1), (1 / rising).mean(axis=1)
    return wider + (np.arcsinh(target / np.sqrt(up * down)) + 0.5 * np.log(down / up))[:, None]


def _toward_range(places: FloatArray, weights: FloatArray, centre: float, precision: float) -> FloatArray:
    """Apply a normal prior in two parts: as much as the draws can bear by weight, and the rest by formula.

    Weights alone could not take a channel beyond its furthest draw, however firm the prior.
    """
    reach = ((places - centre) ** 2).mean(axis=1, keepdims=True) + STEP**2
    gentle = np.minimum(precision, 1 / reach)
    priors = np.exp(np.maximum(-0.5 * gentle * (PLACES - centre) ** 2, -50))
    moved = _Binned.of(places, weights).moved(priors[:, None])
    mean = moved.mean(axis=1, keepdims=True)
    kept = 1 / (1 + (precision - gentle) * moved.var(axis=1, keepdims=True))
    return centre + kept * (mean - centre) + np.sqrt(kept) * (moved - mean)
