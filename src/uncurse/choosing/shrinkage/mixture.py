"""The posterior under a prior that is a mixture of normals, averaged over that prior's own uncertainty."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from uncurse.arrays import FloatArray, IntArray
from uncurse.choosing.shrinkage.posterior import Noise, Summary
from uncurse.numerics.compiling import helper, inlined, kernel
from uncurse.numerics.elementary import exp, log
from uncurse.parallel import in_order

_MOST_WORK = 3_000_000  # nodes × options; with that many options the nodes hardly differ
_BLOCK_WORK = 500_000  # nodes × options for one thread at a time
_RUN = 8  # draws in a row under one node, since Bayes' rule costs far more than a draw
_TINY = 1e-9


class Nodes(NamedTuple):
    """Candidate priors with their posterior `weights`. Other arrays are (node, component).

    Nodes of one family differ so little in spread that, for quantiles, each of their components can
    be merged into one normal.
    """

    weights: FloatArray
    means: FloatArray
    variances: FloatArray
    log_shares: FloatArray
    families: IntArray

    def resampled(self, n_picks: int, offset: float) -> IntArray:
        """Nodes in proportion to their weights, at even steps."""
        steps = (np.arange(n_picks) + offset) / n_picks
        return np.minimum(np.searchsorted(np.cumsum(self.weights), steps), len(self.weights) - 1)

    def thinned(self, n_options: int) -> "Nodes":
        most = max(4, _MOST_WORK // n_options)
        if len(self.weights) <= most:
            return self
        picks = self.resampled(most, 0.5)
        return Nodes(np.full(most, 1 / most), *(part[picks] for part in self[1:]))  # type: ignore[arg-type]


@dataclass(frozen=True, eq=False)
class MixturePosterior:
    """Independent given a node, apart from a shared error. Nodes are in units of `scale` about `origin`.

    Intervals also span those that follow when all components but the first are `doubt` times as likely.
    """

    estimates: FloatArray
    noise: Noise
    nodes: Nodes
    origin: float
    scale: float
    doubt: float = 1.0

    def _standard(self, options: IntArray | slice) -> tuple[FloatArray, FloatArray]:
        return (self.estimates[options] - self.origin) / self.scale, self.noise.own[options] / self.scale**2

    def _marginals(self, tail: float, threshold: float) -> FloatArray:
        shared, z = self.noise.shared / self.scale**2, float(ndtri(tail or 0.5))
        size = max(1, _BLOCK_WORK // len(self.nodes.weights))

        def block(start: int) -> FloatArray:
            options = slice(start, start + size)
            values, own = self._standard(options)
            thresholds, found = (threshold - self.estimates[options]) / self.scale, np.empty((5, len(values)))
            _marginals(values, own, shared, *self.nodes, tail, z, self.doubt, thresholds, found)
            return found

        return np.concatenate(list(in_order(block, range(0, len(self.estimates), size))), axis=1)

    def summary(self, level: float) -> Summary:
        mean, variance, low, high, _ = self._marginals((1 - level) / 2, math.nan)
        mean, low, high = (self.estimates + self.scale * shift for shift in (mean, low, high))
        return Summary(mean, variance * self.scale**2, low, high)

    def above(self, threshold: float) -> FloatArray:
        return self._marginals(0.0, threshold)[4]

    def draws(self, n_draws: int, rng: np.random.Generator, options: IntArray | None = None) -> FloatArray:
        kept = slice(None) if options is None else options
        values, variances = self._standard(kept)
        draws = rng.standard_normal((len(values), n_draws))
        picks = self.nodes.resampled(-(-n_draws // _RUN), rng.random())
        if n_draws % _RUN:  # the last run is short, and must not always fall to the same nodes
            picks = np.roll(picks, rng.integers(len(picks)))
        _draw(values, variances, *self.nodes[1:4], picks, rng.random(draws.shape), draws)
        draws *= self.scale
        draws += self.estimates[kept, None]
        if self.noise.shared:
            draws += self.noise.shared**0.5 * rng.standard_normal(n_draws)
        return draws.T


@inlined
def _update(
    value: float,
    variance: float,
    means: FloatArray,
    variances: FloatArray,
    log_shares: FloatArray,
    node: int,
    out: FloatArray,
) -> None:
    """Bayes' rule under one node: each component's probability, mean less the estimate, and variance."""
    top, total = -np.inf, 0.0
    for k in range(means.shape[1]):
        precision, gap = 1.0 / (variance + variances[node, k]), means[node, k] - value
        out[0, k] = log_shares[node, k] + 0.5 * (log(precision) - precision * gap * gap)
        out[1, k] = variance * precision * gap
        out[2, k] = variance * precision * variances[node, k]
    for k in range(means.shape[1]):
        top = max(top, out[0, k])
    for k in range(means.shape[1]):
        out[0, k] = exp(max(out[0, k] - top, -100.0))
        total += out[0, k]
    for k in range(means.shape[1]):
        out[0, k] /= total


@helper
def _cdf(x: float, parts: FloatArray, n_parts: int) -> tuple[float, float]:
    """The distribution function and density of a mixture whose rows are weight, mean and deviation."""
    below = density = 0.0
    for j in range(n_parts):
        z = (x - parts[1, j]) / parts[2, j]
        below += parts[0, j] * 0.5 * math.erfc(-z * math.sqrt(0.5))
        density += parts[0, j] * exp(max(-0.5 * z * z, -100.0)) / parts[2, j]
    return below, density / math.sqrt(2 * math.pi)


@helper
def _quantile(chance: float, z: float, parts: FloatArray, n_parts: int) -> float:
    """Newton's method, kept between the components' own quantiles."""
    low, high, x = np.inf, -np.inf, 0.0
    for j in range(n_parts):
        own = parts[1, j] + z * parts[2, j]
        low, high, x = min(low, own), max(high, own), x + parts[0, j] * own
    for _ in range(80):
        below, density = _cdf(x, parts, n_parts)
        low, high = (x, high) if below < chance else (low, x)
        step = (chance - below) / density
        if abs(below - chance) < 2e-3 * min(chance, 1 - chance):
            return min(max(x + step, low), high)
        x = x + step if low < x + step < high else (low + high) / 2
    return x


@helper
def _interval(tail: float, z: float, parts: FloatArray, n_parts: int) -> tuple[float, float]:
    """The span of the equal-tailed intervals under the weights in rows 0 and 3."""
    low, high = np.inf, -np.inf
    for row in (0, 3):
        total = 0.0
        for j in range(n_parts):
            total += parts[row, j]
        if row and total < 1 + 1e-3 * tail:
            break
        for j in range(n_parts):
            parts[0, j] = parts[row, j] / total
        low = min(low, _quantile(tail, z, parts, n_parts))
        high = max(high, _quantile(1 - tail, -z, parts, n_parts))
    return low, high


@kernel
def _marginals(
    values: FloatArray,
    own: FloatArray,
    shared: float,
    weights: FloatArray,
    means: FloatArray,
    variances: FloatArray,
    log_shares: FloatArray,
    families: IntArray,
    tail: float,
    z: float,
    doubt: float,
    thresholds: FloatArray,
    found: FloatArray,
) -> None:
    """Rows of `found`: mean, variance, both quantiles (unless `tail` is 0), chance above a threshold.

    Means, quantiles and thresholds are less the estimate, so that a known value comes back exactly.
    """
    n_components = means.shape[1]
    updated = np.empty((3, n_components))
    parts = np.empty((4, (max(families) + 1) * n_components))
    for i in range(len(values)):
        if own[i] + shared == 0:
            found[:4, i] = 0.0
            found[4, i] = thresholds[i] < 0
            continue
        parts[:] = 0.0
        for node in range(len(weights)):
            _update(values[i], own[i], means, variances, log_shares, node, updated)
            for k in range(n_components):
                j, weight = families[node] * n_components + k, weights[node] * updated[0, k]
                parts[0, j] += weight
                parts[1, j] += weight * updated[1, k]
                parts[2, j] += weight * (updated[1, k] ** 2 + updated[2, k] + shared)
        mean, square, kept, n_parts = 0.0, 0.0, 0.0, 0
        for j in range(parts.shape[1]):
            weight, first, second = parts[0, j], parts[1, j], parts[2, j]
            mean, square = mean + first, square + second
            if weight > max(_TINY, 1e-4 * tail):
                sd = math.sqrt(max(second / weight - (first / weight) ** 2, 1e-14 * second / weight))
                parts[0, n_parts], parts[1, n_parts], parts[2, n_parts] = weight, first / weight, sd
                parts[3, n_parts] = weight * (doubt if j % n_components else 1.0)
                kept, n_parts = kept + weight, n_parts + 1
        found[0, i], found[1, i] = mean, max(square - mean**2, 0.0)
        if tail:
            found[2, i], found[3, i] = _interval(tail, z, parts, n_parts)
        else:
            below = _cdf(thresholds[i], parts, n_parts)[0]
            found[4, i] = min(max(kept - below, 0.0), 1.0)


@kernel
def _draw(
    values: FloatArray,
    own: FloatArray,
    means: FloatArray,
    variances: FloatArray,
    log_shares: FloatArray,
    picks: IntArray,
    uniforms: FloatArray,
    normals: FloatArray,
) -> None:
    """Turn `normals`, shape (option, draw), into posterior draws less the estimates."""
    updated = np.empty((3, means.shape[1]))
    for i in range(len(values)):
        node = -1
        for draw in range(normals.shape[1]):
            if picks[draw // _RUN] != node:
                node = picks[draw // _RUN]
                _update(values[i], own[i], means, variances, log_shares, node, updated)
            k, rest = 0, uniforms[i, draw] - updated[0, 0]
            while rest > 0 and k < means.shape[1] - 1:
                k += 1
                rest -= updated[0, k]
            normals[i, draw] = updated[1, k] + math.sqrt(updated[2, k]) * normals[i, draw]
