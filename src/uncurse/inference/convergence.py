"""Whether Markov chains have converged, by the rank-normalized diagnostics of Vehtari et al. (2021)."""

from collections.abc import Sequence
from functools import lru_cache
from statistics import NormalDist

import numpy as np

from uncurse.arrays import FloatArray

_FEWEST_DRAWS = 4
_MOST_RANKED = 24
_RHAT_NOTE = 1.01
_RHAT_WARNING = 1.05
_FALSE_ALARM_RATE = 0.01
_HEALTHY_DRAWS_PER_EFFECTIVE = 1.5
_LOW_ESS = 100
_DIVERGENT_SHARE_WARNING = 0.02


def rhat(draws: FloatArray) -> FloatArray:
    """Rank-normalized split R-hat of each parameter, from draws shaped (chain, draw, parameter).

    It is the larger of the bulk and folded values, as in ArviZ, except that a single chain is judged
    by its two halves. It is NaN for a constant, or with under four draws a chain.
    """
    if draws.shape[1] < _FEWEST_DRAWS:
        return np.full(draws.shape[2], np.nan)
    halves = _split(draws)
    folded = np.abs(halves - np.median(halves, axis=(1, 2), keepdims=True))
    return np.fmax(_plain_rhat(_normal_scores(halves)), _plain_rhat(_normal_scores(folded)))


def bulk_ess(draws: FloatArray) -> FloatArray:
    """Bulk effective sample size of each parameter, from draws shaped (chain, draw, parameter).

    It is the number of draws for a constant, and NaN with under four draws a chain.
    """
    if draws.shape[1] < _FEWEST_DRAWS:
        return np.full(draws.shape[2], np.nan)
    scores = _normal_scores(_split(draws))
    size = scores.shape[1] * scores.shape[2]
    varies = np.ptp(scores, axis=(1, 2)) > 0
    time = np.ones(len(scores))
    time[varies] = np.maximum(_autocorrelation_time(_autocorrelation(scores[varies])), 1 / np.log10(size))
    return size / time


def describe_convergence(
    draws: FloatArray, names: Sequence[str], *, divergences: int = 0
) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The warnings and the notes that a plan should carry about its sampler.

    Parameters
    ----------
    draws
        Finite draws, shape (chain, draw, parameter).
    names
        Each parameter as it should read in a sentence, such as "the carry-over of 'tv'".
    divergences
        Divergent transitions among these draws.
    """
    size = draws.shape[0] * draws.shape[1]
    warnings, notes = _describe_mixing(draws, names)
    diverged = f"The sampler diverged on {divergences:,} of {size:,} draws"
    if divergences > max(2, _DIVERGENT_SHARE_WARNING * size):
        warnings.append(
            f"{diverged}, so it may have missed part of the posterior. Fit again with a higher target "
            "acceptance rate or firmer priors before moving money."
        )
    elif divergences:
        notes.append(f"{diverged}. So few seldom matter; a higher target acceptance rate should remove them.")
    return tuple(warnings), tuple(notes)


def _describe_mixing(draws: FloatArray, names: Sequence[str]) -> tuple[list[str], list[str]]:
    n_chains, length, n_parameters = draws.shape
    if length < _FEWEST_DRAWS or not n_parameters:
        return [], []
    if n_parameters > _MOST_RANKED:
        # Ranking is the slow step, so in a large model plain R-hat picks the parameters worth ranking.
        suspects = np.argsort(-_plain_rhat(_split(draws)))[:_MOST_RANKED]
        draws, names = draws[..., suspects], [names[i] for i in suspects]
    size = n_chains * length
    values, ess = np.nan_to_num(rhat(draws), nan=1.0, posinf=np.inf), bulk_ess(draws)
    worst, scarcest = int(values.argmax()), int(ess.argmin())
    beyond_chance = values[worst] > _rhat_by_chance(n_chains, length, n_parameters)
    # In a smaller sample the estimate of ESS is itself too noisy to go by.
    stuck = size >= _LOW_ESS and ess.min() < min(_LOW_ESS, size / 8)
    found = f"R-hat is {values[worst]:.2f} for {names[worst]}, where 1.00 is agreement"
    if values[worst] > _RHAT_WARNING and (beyond_chance or stuck):
        return [
            f"The model's chains have not converged: {found}. Every figure here may be off. Fit again with "
            "more tuning and more draws before moving money."
        ], []
    if values[worst] > _RHAT_NOTE and beyond_chance:
        return [], [f"The model's chains differ slightly: {found}. A longer fit would settle it."]
    if stuck:
        return [], [
            f"The {size:,} draws are worth only {ess.min():.0f} independent ones for {names[scarcest]}, "
            "so the ends of intervals are rough. A longer fit would steady them."
        ]
    return [], []


def _rhat_by_chance(n_chains: int, length: int, n_parameters: int) -> float:
    """The largest R-hat that healthy chains of this size show, but for one fit in a hundred.

    Over m half-chains of n independent draws, n (R-hat² − 1) + 1 follows F(m − 1, m (n − 1)). Its
    quantile is Paulson's cube-root approximation, widened for the autocorrelation of a sound sampler.
    """
    n = length // 2
    z = -NormalDist().inv_cdf(_FALSE_ALARM_RATE / (2 * n_parameters))
    between, within = 2 / (9 * (2 * n_chains - 1)), 2 / (9 * 2 * n_chains * (n - 1))
    lead = (1 - within) ** 2 - z**2 * within
    if lead <= 0:
        return np.inf
    middle = (1 - between) * (1 - within)
    root = (middle + np.sqrt(middle**2 - lead * ((1 - between) ** 2 - z**2 * between))) / lead
    return np.sqrt(1 + (_HEALTHY_DRAWS_PER_EFFECTIVE * root**3 - 1) / n)


def _split(draws: FloatArray) -> FloatArray:
    """Each chain as two, shape (parameter, half-chain, draw)."""
    half = draws.shape[1] // 2
    return np.ascontiguousarray(np.concatenate([draws[:, :half], draws[:, -half:]]).transpose(2, 0, 1))


@lru_cache(maxsize=4)
def _score_of_doubled_rank(size: int) -> FloatArray:
    """Blom's normal scores at every whole and half rank, since ties share their mean rank."""
    shares = (np.arange(2 * size - 1) / 2 + 5 / 8) / (size + 1 / 4)
    return np.fromiter(map(NormalDist().inv_cdf, shares.tolist()), float)


def _normal_scores(halves: FloatArray) -> FloatArray:
    size = halves.shape[1] * halves.shape[2]
    flat = halves.reshape(-1, size)
    order = flat.argsort(axis=1)
    ordered = np.take_along_axis(flat, order, axis=1)
    position = np.arange(size)
    edge = np.ones((len(flat), size + 1), bool)
    edge[:, 1:-1] = ordered[:, 1:] != ordered[:, :-1]
    first = np.maximum.accumulate(np.where(edge[:, :-1], position, 0), axis=1)
    last = np.minimum.accumulate(np.where(edge[:, 1:], position, size)[:, ::-1], axis=1)[:, ::-1]
    scores = np.empty(flat.shape)
    np.put_along_axis(scores, order, _score_of_doubled_rank(size)[first + last], axis=1)
    return scores.reshape(halves.shape)


def _plain_rhat(scores: FloatArray) -> FloatArray:
    n = scores.shape[2]
    between = n * scores.mean(axis=2).var(axis=1, ddof=1)
    within = scores.var(axis=2, ddof=1).mean(axis=1)
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.sqrt((between / within + n - 1) / n)


def _autocorrelation(scores: FloatArray) -> FloatArray:
    """Pooled over chains, shape (parameter, lag)."""
    n = scores.shape[2]
    means = scores.mean(axis=2)
    padded = 1 << (2 * n - 1).bit_length()
    spectrum = np.fft.rfft(scores - means[..., None], padded)
    covariance = np.fft.irfft((spectrum.real**2 + spectrum.imag**2).mean(axis=1), padded)[:, :n] / n
    within = covariance[:, :1] * n / (n - 1)
    correlation = 1 - (within - covariance) / (covariance[:, :1] + means.var(axis=1, ddof=1, keepdims=True))
    correlation[:, 0] = 1
    return correlation


def _autocorrelation_time(correlation: FloatArray) -> FloatArray:
    """Geyer's initial monotone sequence, with Stan's extra half step at the end."""
    n_pairs = max(1, (correlation.shape[1] - 1) // 2)
    even = correlation[:, 0 : 2 * n_pairs : 2]
    pairs = even + correlation[:, 1 : 2 * n_pairs : 2]
    ends = pairs <= 0
    ends[:, -1] = True
    end = ends.argmax(axis=1)
    rows = np.arange(len(pairs))
    kept = np.minimum.accumulate(pairs, axis=1) * (np.arange(n_pairs) < end[:, None])
    half_step = np.where((even[rows, end] > 0) | (pairs[rows, end] >= 0), even[rows, end], 0)
    return 2 * kept.sum(axis=1) - 1 + half_step
