"""Normal priors whose spread is stated or plugged in, for which the posterior has a closed form."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr, ndtri

from uncurse.arrays import FloatArray, IntArray
from uncurse.choosing.shrinkage.posterior import Noise, Summary, matrix_root


@dataclass(frozen=True, eq=False)
class NormalPosterior:
    """A normal distribution with covariance `diag(own) + loadings @ loadings.T`."""

    mean: FloatArray
    own: FloatArray
    loadings: FloatArray

    @classmethod
    def around(cls, mean: FloatArray, noise: Noise) -> "NormalPosterior":
        """The posterior under a flat prior, which is also the distribution of a repeated study."""
        if noise.matrix is not None:
            return cls(mean, np.zeros(len(mean)), matrix_root(noise.matrix))
        return cls(mean, noise.own, np.full((len(mean), int(noise.shared > 0)), noise.shared**0.5))

    @property
    def variance(self) -> FloatArray:
        return self.own + (self.loadings**2).sum(axis=1)

    def summary(self, level: float) -> Summary:
        reach = ndtri((1 + level) / 2) * np.sqrt(self.variance)
        return Summary(self.mean, self.variance, self.mean - reach, self.mean + reach)

    def above(self, threshold: float) -> FloatArray:
        sd, lead = np.sqrt(self.variance), self.mean - threshold
        return np.where(sd > 0, ndtr(lead / np.where(sd > 0, sd, 1)), lead > 0)

    def draws(self, n_draws: int, rng: np.random.Generator, options: IntArray | None = None) -> FloatArray:
        kept = slice(None) if options is None else options
        mean, loadings = self.mean[kept], self.loadings[kept]
        # Each normal serves twice, with both signs, which halves the cost of making them.
        half = rng.standard_normal((len(mean), (n_draws + 1) // 2)) * np.sqrt(self.own[kept])[:, None]
        draws = np.empty((len(mean), n_draws))
        np.add(mean[:, None], half, out=draws[:, : half.shape[1]])
        np.subtract(mean[:, None], half[:, : n_draws // 2], out=draws[:, half.shape[1] :])
        if loadings.size:
            draws += loadings @ rng.standard_normal((loadings.shape[1], n_draws))
        return draws.T


def under_prior(estimates: FloatArray, noise: Noise, mean: FloatArray, prior: Noise) -> NormalPosterior:
    """Smith and Winkler's correction under the prior N(mean, prior).

    With `B = V (P + V)⁻¹`, the posterior is N(y − B (y − m), B P). A known value keeps its value.
    """
    if noise.matrix is None and prior.matrix is None and not prior.shared:
        return _diagonal(estimates, noise, mean, prior.own)
    errors, spread = noise.dense(), prior.dense()
    unit = np.sqrt(np.diag(errors + spread))
    scale = np.outer(*[np.where(unit > 0, unit, 1)] * 2)
    pull = errors @ (np.linalg.pinv((errors + spread) / scale, hermitian=True) / scale)
    covariance = pull @ spread
    root = matrix_root((covariance + covariance.T) / 2)
    return NormalPosterior(estimates - pull @ (estimates - mean), np.zeros(len(mean)), root)


def _diagonal(estimates: FloatArray, noise: Noise, mean: FloatArray, spread: FloatArray) -> NormalPosterior:
    """Independent priors. A shared error is one more unknown, learned from every estimate."""
    total = noise.own + spread
    precision = np.divide(1, total, out=np.zeros(len(total)), where=total > 0)
    trust = np.where(total > 0, spread * precision, 1)
    shared_variance = noise.shared / (1 + noise.shared * precision.sum())
    shift = shared_variance * precision @ (estimates - mean)
    adjusted = estimates - shift - (1 - trust) * (estimates - shift - mean)
    loadings = trust[:, None] * np.full(int(noise.shared > 0), shared_variance**0.5)
    return NormalPosterior(adjusted, trust * noise.own, loadings)


def plug_in(estimates: FloatArray, noise: Noise) -> NormalPosterior:
    """Empirical Bayes: a normal prior with its spread at the likelihood's peak and its centre unknown."""
    if noise.matrix is None:
        # A shared error cannot be told from the centre, so it only widens the result.
        spread, centre, precision = _likeliest(estimates, np.ones(len(estimates)), noise.own)
        pull = noise.own * precision
        loading = np.column_stack([pull / precision.sum() ** 0.5, np.full(len(pull), noise.shared**0.5)])
        return NormalPosterior(estimates - pull * (estimates - centre), spread * pull, loading)
    variances, axes = np.linalg.eigh(noise.matrix)
    variances, ones = np.maximum(variances, 0), axes.sum(axis=0)
    spread, centre, precision = _likeliest(estimates @ axes, ones, variances)
    pull = variances * precision
    loadings = np.column_stack(
        [axes * np.sqrt(spread * pull), axes @ (pull * ones) / (precision @ ones**2) ** 0.5]
    )
    adjusted = estimates - axes @ (pull * ((estimates - centre) @ axes))
    return NormalPosterior(adjusted, np.zeros(len(ones)), loadings)


def _likeliest(
    values: FloatArray, ones: FloatArray, variances: FloatArray
) -> tuple[float, float, FloatArray]:
    """The spread and centre that best fit `values ~ N(centre × ones, variances + spread)`; the precisions."""

    def fit(log_spread: float) -> tuple[float, float, float, FloatArray]:
        precision = 1 / (variances + np.exp(log_spread))
        centre = (precision * ones) @ values / (precision @ ones**2)
        squares = precision * (values - centre * ones) ** 2
        return np.log(precision).sum() - squares.sum(), precision @ (squares - 1), centre, precision

    widest = np.log(
        variances.max() + 4 * np.ptp(values) ** 2 + (ones @ values * (np.ptp(ones) > 0)) ** 2 or 1
    )
    # The likelihood can have two peaks, so scan for the higher before following the slope to its top.
    grid = np.linspace(widest - 50, widest, 51)
    best = grid[np.argmax([fit(point)[0] for point in grid])]
    low, high = best - 1, best + 1
    for _ in range(32):
        middle = (low + high) / 2
        low, high = (middle, high) if fit(middle)[1] > 0 else (low, middle)
    return np.exp(low), *fit(low)[2:]
