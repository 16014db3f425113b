"""Integrating the default prior's centre, spread and outlier share, for independent errors."""

import math
from dataclasses import dataclass

import numpy as np

from uncurse.arrays import FloatArray, IntArray
from uncurse.choosing.shrinkage.mixture import Nodes
from uncurse.choosing.shrinkage.prior import STEP, Lattice
from uncurse.numerics.compiling import inlined, summing_kernel
from uncurse.numerics.elementary import exp, log

_FEW = 16  # up to this many options, the centre's likelihood is far from normal
_MOST_EXACT = 4000
_NEGLIGIBLE = 11.0  # log posterior below the peak

# Offsets of the centre from its mode, in standard deviations: even near it, and reaching far.
_EVEN = np.linspace(-5.6, 5.6, 15)
_WIDE_RULE = np.array([3 * np.sinh(_EVEN / 3), np.log(0.8 * np.cosh(_EVEN / 3))])
_LAPLACE_RULE = np.array([[0.0], [0.5 * math.log(2 * math.pi)]])


@dataclass(frozen=True, eq=False)
class Sample:
    """Estimates about their median in units of the typical error, each standing for `counts` of them."""

    values: FloatArray
    variances: FloatArray
    counts: FloatArray

    @classmethod
    def of(cls, values: FloatArray, variances: FloatArray) -> "Sample":
        """Thousands of estimates are merged in cells so fine that the likelihood is all but unchanged."""
        if len(values) <= _MOST_EXACT:
            return cls(values, variances, np.ones(len(values)))
        floored = np.maximum(variances, 1e-6)
        keys = np.rint(np.log(floored) / 0.1) * 1e6 + np.rint(np.arcsinh(values / np.sqrt(floored)) / 0.03)
        cell = np.searchsorted(np.unique(keys), keys)
        counts = np.bincount(cell).astype(float)
        return cls(np.bincount(cell, values) / counts, np.bincount(cell, variances) / counts, counts)

    def integrate(
        self, lattice: Lattice, share: IntArray, log_spread: FloatArray, *, roughly: bool
    ) -> tuple[FloatArray, FloatArray]:
        """For each (share, spread), points for the centre and the log of their part in the evidence."""
        rule = _LAPLACE_RULE if roughly and len(self.values) > _FEW else _WIDE_RULE
        prior = lattice.variances(log_spread), lattice.log_shares[share]
        centres, parts = np.zeros((2, len(share), 2 * rule.shape[1]))
        _integrate(self.values, self.variances, self.counts, *prior, rule, centres, parts)
        return centres, parts

    def log_evidence(self, lattice: Lattice, lowest: int, highest: int) -> FloatArray:
        """The likelihood on the lattice, shape (share, step): flat below `lowest`, nil above `highest`."""
        share, step = np.divmod(np.arange(len(lattice.shares) * (highest - lowest + 1)), highest - lowest + 1)
        parts = self.integrate(lattice, share, STEP * (lowest + step), roughly=True)[1]
        found = _log_sum(parts).reshape(len(lattice.shares), -1)
        inside = found[:, np.maximum(np.minimum(lattice.steps, highest) - lowest, 0)]
        return np.where(lattice.steps > highest, -np.inf, inside)

    def nodes(self, lattice: Lattice, log_evidence: FloatArray, prior: FloatArray) -> Nodes:
        """Quadrature nodes for the posterior of the prior, on a lattice refined to resolve its peak."""
        log_prior = np.log(np.maximum(prior, 1e-300))
        share, step = np.divmod(np.arange(prior.size), prior.shape[1])
        position: FloatArray = step.astype(float)
        width = 1.0
        log_posterior = (log_evidence + log_prior).ravel()
        while width * STEP * math.sqrt(2 * self.counts.sum()) > 1.5:
            if _is_resolved(share, position, log_posterior, width):
                break
            kept = _near_peaks(share, position, log_posterior, width)
            width /= 3
            share, position = np.repeat(share[kept], 3), (position[kept, None] + [-width, 0, width]).ravel()
            parts = self.integrate(lattice, share, STEP * (lattice.steps[0] + position), roughly=True)[1]
            log_posterior = _log_sum(parts) + _between(log_prior, share, position)
        kept = log_posterior > log_posterior.max() - _NEGLIGIBLE
        share, position = share[kept], position[kept]
        log_spread = STEP * (lattice.steps[0] + position)
        centres, parts = self.integrate(lattice, share, log_spread, roughly=False)
        parts += _between(log_prior, share, position)[:, None]
        cell, point = np.nonzero(parts > parts.max() - _NEGLIGIBLE)
        weights = np.exp(parts[cell, point] - parts.max())
        return Nodes(
            weights=weights / weights.sum(),
            means=np.repeat(centres[cell, point, None], 4, axis=1),
            variances=lattice.variances(log_spread)[cell],
            log_shares=lattice.log_shares[share[cell]],
            families=np.rint(position[cell] - position.min()).astype(np.int64),
        )


def _log_sum(parts: FloatArray) -> FloatArray:
    top = parts.max(axis=1)
    return top + np.log(np.exp(parts - top[:, None]).sum(axis=1))


def _between(table: FloatArray, row: IntArray, position: FloatArray) -> FloatArray:
    """Linear interpolation along the rows of a table."""
    width = table.shape[1]
    inside = np.minimum(np.maximum(position, 0), width - 1)
    return np.interp(row * width + inside, np.arange(table.size), table.ravel())


def _is_resolved(share: IntArray, position: FloatArray, log_posterior: FloatArray, width: float) -> bool:
    """Whether both neighbours of the peak are nearly as high as it is."""
    peak = log_posterior.argmax()
    around = (share == share[peak]) & (np.abs(position - position[peak]) < 1.5 * width)
    return bool((log_posterior[peak] - log_posterior[around]).sum() < 2)


def _near_peaks(share: IntArray, position: FloatArray, log_posterior: FloatArray, width: float) -> IntArray:
    """The cells that matter, and those around each share's own peak, which a coarse lattice may straddle."""
    kept = log_posterior > log_posterior.max() - _NEGLIGIBLE
    for each in np.unique(share):
        peak = np.where(share == each, log_posterior, -np.inf).argmax()
        kept |= (share == each) & (np.abs(position - position[peak]) < 1.5 * width)
    return np.flatnonzero(kept)


@inlined
def _at_centre(
    centre: float, values: FloatArray, counts: FloatArray, height: FloatArray, precision: FloatArray
) -> tuple[float, float, float]:
    """The log likelihood of a centre, its slope, and the precision that an EM step gives it."""
    total = slope = weight = 0.0
    for i in range(len(values)):
        gap = values[i] - centre
        half_square = 0.5 * gap * gap
        # Densities are taken relative to the widest component's, which cannot underflow against them.
        widest = height[3, i] - half_square * precision[3, i]
        a = exp(height[0, i] - half_square * precision[0, i] - widest)
        b = exp(height[1, i] - half_square * precision[1, i] - widest)
        c = exp(height[2, i] - half_square * precision[2, i] - widest)
        density = a + b + c + 1.0
        mixed = (a * precision[0, i] + b * precision[1, i] + c * precision[2, i] + precision[3, i]) / density
        total += counts[i] * (widest + log(density))
        slope += counts[i] * mixed * gap
        weight += counts[i] * mixed
    return total, slope, weight


@summing_kernel
def _integrate(
    values: FloatArray,
    variances: FloatArray,
    counts: FloatArray,
    prior_variances: FloatArray,
    log_shares: FloatArray,
    rule: FloatArray,
    centres: FloatArray,
    parts: FloatArray,
) -> None:
    """Lay `rule` around the centre's mode, climbing from the median and from the weighted mean.

    A very precise estimate makes a second, narrow mode. Then both get points, and each point counts
    by its own mode's part in a heavy-tailed kernel estimate of the two.
    """
    n, n_points = len(values), rule.shape[1]
    height, precision = np.empty((4, n)), np.empty((4, n))
    mode, sd = np.empty(2), np.empty(2)
    for cell in range(len(prior_variances)):
        for k in range(4):
            for i in range(n):
                precision[k, i] = 1.0 / (variances[i] + prior_variances[cell, k])
                height[k, i] = log_shares[cell, k] + 0.5 * log(precision[k, i])
        weighted = weight = 0.0
        for i in range(n):
            weighted += counts[i] * precision[0, i] * values[i]
            weight += counts[i] * precision[0, i]
        mode[0], mode[1] = 0.0, weighted / weight
        n_modes = 2 if n <= 4 * _FEW else 1
        for m in range(n_modes):
            for _ in range(12):
                _, slope, weight = _at_centre(mode[m], values, counts, height, precision)
                mode[m] += slope / weight
                sd[m] = weight**-0.5
                if abs(slope) * sd[m] < 0.1:
                    break
        if n_modes == 2 and abs(mode[0] - mode[1]) + abs(sd[0] - sd[1]) < 0.5 * min(sd[0], sd[1]):
            n_modes = 1
        for j in range(2 * n_points):
            m, point = divmod(j, n_points)
            parts[cell, j] = -np.inf
            if m < n_modes:
                centre = centres[cell, j] = mode[m] + sd[m] * rule[0, point]
                part = _at_centre(centre, values, counts, height, precision)[0] + log(sd[m]) + rule[1, point]
                if n_modes == 2:
                    here, there = rule[0, point], (centre - mode[1 - m]) / sd[1 - m]
                    part -= log(1.0 + sd[m] / sd[1 - m] * ((6.0 + here**2) / (6.0 + there**2)) ** 3)
                parts[cell, j] = part
