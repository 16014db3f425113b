"""The default prior under any error covariance, by Gibbs sampling of which options are outliers.

Given that, all is normal. With Σ the covariance of the estimates and P its inverse with the flat
centre projected out, the errors have the posterior mean `V P y`. No step inverts V, so it may be
singular. Chains run side by side, as a leading axis.
"""

from dataclasses import dataclass

import numpy as np

from uncurse.arrays import BoolArray, FloatArray, IntArray
from uncurse.choosing.shrinkage.posterior import Summary, matrix_root
from uncurse.choosing.shrinkage.prior import STEP, Lattice
from uncurse.inference.estimate import interval

_WARM_UP, _SWEEPS = 20, 60


@dataclass(frozen=True, eq=False)
class SampledPosterior:
    """Stored draws, shape (draw, option), with a mean that is free of most of their noise.

    Intervals also span those that follow when each option's draws as an outlier count `doubt` times.
    """

    mean: FloatArray
    stored: FloatArray
    is_outlier: BoolArray
    doubt: float

    def summary(self, level: float) -> Summary:
        weights, tails = np.where(self.is_outlier, self.doubt, 1), [(1 - level) / 2, (1 + level) / 2]
        doubting = np.quantile(self.stored, tails, axis=0, method="inverted_cdf", weights=weights)
        low, high = interval(self.stored, level)
        low, high = np.minimum(low, doubting[0]), np.maximum(high, doubting[1])
        return Summary(self.mean, self.stored.var(axis=0), low, high)

    def above(self, threshold: float) -> FloatArray:
        return (self.stored > threshold).mean(axis=0)

    def draws(self, n_draws: int, rng: np.random.Generator, options: IntArray | None = None) -> FloatArray:
        draws = self.stored[np.resize(rng.permutation(len(self.stored)), n_draws)]
        return draws if options is None else draws[:, options]


def sample_errors(
    values: FloatArray, covariance: FloatArray, lattice: Lattice, rng: np.random.Generator
) -> tuple[FloatArray, FloatArray, BoolArray]:
    """The errors' posterior mean, draws of them, and each draw's outliers. Units are the typical error."""
    n = len(values)
    n_chains = int(np.clip(100_000 // n**2, 1, 128))
    per_state = -(-int(np.clip(4_000_000 // n, 4000, 40_000)) // (n_chains * _SWEEPS))
    root, component = matrix_root(covariance), np.zeros((n_chains, n), np.int64)
    means, draws, is_outlier = [], [], []
    for sweep in range(_WARM_UP + _SWEEPS):
        share, variances, precision = _draw_prior(values, covariance, lattice, component, rng)
        if lattice.heavy_tails:
            _draw_components(values, lattice.log_shares[share], variances, precision, component, rng)
        if sweep >= _WARM_UP:
            # Matheron's rule: correct a draw from the prior by the residual of its own made-up data.
            errors = rng.standard_normal((n_chains, per_state, n)) @ root.T
            sd = np.sqrt(np.take_along_axis(variances, component, axis=1))[:, None]
            made_up = errors + sd * rng.standard_normal(errors.shape)
            draws.append((errors + (values - made_up) @ precision @ covariance).reshape(-1, n))
            means.append((precision @ values).mean(axis=0) @ covariance)
            is_outlier.append(np.repeat(component > 0, per_state, axis=0))
    return np.mean(means, axis=0), np.concatenate(draws), np.concatenate(is_outlier)


def _draw_prior(
    values: FloatArray,
    covariance: FloatArray,
    lattice: Lattice,
    component: IntArray,
    rng: np.random.Generator,
) -> tuple[IntArray, FloatArray, FloatArray]:
    """Each chain's outlier share, its components' variances, and P.

    Σ is `V + diag(a τ² + b)`, so one eigendecomposition gives the likelihood of every τ.
    """
    slope, floor = (term[component] for term in lattice.variance_terms())
    unit = slope**-0.5
    scaled = (covariance + floor[:, None] * np.eye(len(values))) * unit[:, None] * unit[:, :, None]
    eigenvalues, axes = np.linalg.eigh(scaled)
    axes *= unit[:, :, None]
    rotated, ones = (values @ axes)[:, None], axes.sum(axis=1)[:, None]

    refine = int(np.ceil(STEP * np.sqrt(len(values))))
    position = np.arange((len(lattice.steps) - 1) * refine + 1) / refine + lattice.steps[0]
    prior = np.array([np.interp(position, lattice.steps, row) for row in lattice.prior()])
    inverse = 1 / (np.maximum(eigenvalues, 0)[:, None] + np.exp(2 * STEP * position)[:, None])
    weight = (inverse * ones**2).sum(axis=2, keepdims=True)
    centre = (inverse * ones * rotated).sum(axis=2, keepdims=True) / weight
    fit = (np.log(inverse) - inverse * (rotated - centre * ones) ** 2).sum(axis=2) - np.log(weight[..., 0])
    of_shares = lattice.log_shares[:, component].sum(axis=2).T
    log_posterior = fit[:, None] / 2 + of_shares[:, :, None] + np.log(np.maximum(prior, 1e-300))
    share, step = np.divmod(_pick(log_posterior.reshape(len(component), -1), rng), len(position))

    precision = (axes * inverse[np.arange(len(step)), step][:, None]) @ axes.transpose(0, 2, 1)
    sums = precision.sum(axis=2)
    precision -= sums[:, None] * sums[:, :, None] / sums.sum(axis=1)[:, None, None]
    return share, lattice.variances(STEP * position[step]), precision


def _draw_components(
    values: FloatArray,
    log_shares: FloatArray,
    variances: FloatArray,
    precision: FloatArray,
    component: IntArray,
    rng: np.random.Generator,
) -> None:
    """Redraw each option's component in place. A change of one variance changes P by rank one."""
    chains = np.arange(len(component))
    for i in range(len(values)):
        change = variances - variances[chains, component[:, i], None]
        growth = np.maximum(1 + change * precision[:, i, i, None], 1e-12)
        residual = (precision[:, i] @ values)[:, None]
        picked = _pick(log_shares + (change * residual**2 / growth - np.log(growth)) / 2, rng)
        moved = np.flatnonzero(picked != component[:, i])
        row, factor = precision[moved, i], (change / growth)[moved, picked[moved]]
        precision[moved] -= factor[:, None, None] * row[:, None] * row[:, :, None]
        component[:, i] = picked


def _pick(log_weights: FloatArray, rng: np.random.Generator) -> IntArray:
    """One column for each row, in proportion to its weight."""
    running = np.exp(log_weights - log_weights.max(axis=1, keepdims=True)).cumsum(axis=1)
    return (running < rng.random((len(running), 1)) * running[:, -1:]).sum(axis=1)
