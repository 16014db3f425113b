"""Whether the level of a channel's spend has moved, as against its season and its noise.

Each month's log spend is a level, plus a season that repeats every year, plus noise. A steady level is
weighed against one that steps or wanders, by their marginal likelihoods, so each channel is judged by its own
noise.
"""

from collections.abc import Sequence
from functools import lru_cache
from itertools import product
from typing import NamedTuple

import numpy as np

from uncurse.arrays import BoolArray, FloatArray, ratio

_YEARS = 3  # of history that are read
_LEAST_MONTHS = 2  # for which a new level must have held
# The odds by which a moving level must beat a steady one: for a channel, for the business as a whole, and for
# a channel once another has moved by enough to matter, since money that left one has often gone to the next.
_ODDS, _BUSINESS_ODDS, _FOLLOWING_ODDS = 100.0, 20.0, 3.0
_LEAST_CHANGE = 1.25  # in some quarter's spend; a level that has moved less is left as it was
_LEAST_NOISE = 0.02  # in log spend, so that a fixed budget's rounding is no change

# Variances are multiples of the noise's, and correlations are from one month to the next.
_SEASONS, _SEASON_CORRELATION = (0.1, 1.0, 10.0, 100.0), 0.6
_NOISE_CORRELATIONS = (0.0, 0.5)
_WANDERS = (0.0, 0.15, 1.5)
_STEP_VARIANCE = 16.0


class _Evidence(NamedTuple):
    """The log evidence for a steady level and for a moving one, and the latter's log path, by period."""

    steady: float
    moving: float
    path: FloatArray

    def has_moved(self, odds: float) -> bool:
        return bool(self.moving - self.steady > np.log(odds))


def levels(spends: Sequence[FloatArray], per_year: int, in_step: Sequence[bool]) -> list[FloatArray]:
    """For each channel, today's level over that of each period of the last year; all 1 where it is steady.

    Parameters
    ----------
    spends
        Each channel's spend by period, with 0 where it was dark. Dark periods say nothing of the level.
    in_step
        The channels that show the level of the business as a whole. Together they reveal a change that is
        lost in the noise of each.
    """
    months = _Months(len(spends[0]), per_year)
    logs = np.array([months.log_spend(spend) for spend in spends])
    shared = months.read(_average(logs[np.array(in_step)]))
    evidence, paths = [months.read(own) for own in logs], []
    is_shifting = any(
        found.has_moved(_ODDS) and matters(spend[-per_year:], months.last_year(found.path))
        for spend, found in zip(spends, evidence, strict=True)
    )
    odds = _FOLLOWING_ODDS if is_shifting else _ODDS
    for own, found in zip(logs, evidence, strict=True):
        choices = [(found.steady, 0 * found.path), (found.moving - np.log(odds), found.path)]
        if shared.has_moved(_BUSINESS_ODDS):
            choices.append((months.read(own - months.mean(shared.path)).steady, shared.path))
        paths.append(max(choices, key=lambda choice: choice[0])[1])
    return [months.last_year(path) for path in paths]


def matters(spend: FloatArray, level: FloatArray) -> bool:
    """Whether a year's spend would be noticeably different at these multiples of itself."""
    quarters = np.arange(4) * len(spend) // 4
    before, after = np.add.reduceat([spend, spend * level], quarters, axis=1)
    return bool((np.maximum(before, after) > _LEAST_CHANGE * np.minimum(before, after)).any())


def _average(logs: FloatArray) -> FloatArray:
    """The channels' mean departure from their own means, by month; NaN where all were dark."""
    seen = ~np.isnan(logs)
    centres = ratio(np.nansum(logs, axis=1), seen.sum(axis=1))
    departures = ratio(np.nansum(logs - centres[:, None], axis=0), seen.sum(axis=0))
    return np.where(seen.any(axis=0), departures, np.nan)


class _Months:
    """The last years of a history, in runs of about four weeks that end with it."""

    def __init__(self, n_periods: int, per_year: int) -> None:
        self._year = per_year
        self.length = max(1, round(per_year / 13))
        self.per_year = round(per_year / self.length)
        self.count = min(n_periods // self.length, _YEARS * self.per_year)
        periods = np.arange(self.count * self.length)
        firsts = periods[1 : len(periods) - _LEAST_MONTHS * self.length + 1]
        # Only a step within the last year needs dating to the week.
        spacing = np.where(firsts > len(periods) - per_year, max(1, self.length // 4), self.length)
        firsts = firsts[firsts % spacing == 0]
        self._steps = (periods >= firsts[:, None]).astype(float)
        self._monthly_steps = self.mean(self._steps)

    def mean(self, values: FloatArray) -> FloatArray:
        kept = values[..., -self.count * self.length :]
        return kept.reshape(*values.shape[:-1], self.count, self.length).mean(axis=-1)

    def log_spend(self, spend: FloatArray) -> FloatArray:
        """The logarithm of each month's spend per period that had any; NaN for a dark month."""
        rate = ratio(self.mean(spend), self.mean((spend > 0).astype(float)))
        return np.log(np.where(rate > 0, rate, np.nan))

    def last_year(self, path: FloatArray) -> FloatArray:
        """The level at a log path's end, over that of each period of its last year."""
        # Paths cover whole months, which can fall a few days short of a year.
        year = np.pad(path, (max(self._year - len(path), 0), 0), mode="edge")[-self._year :]
        return np.exp(year[-_LEAST_MONTHS * self.length :].mean() - year)

    def read(self, logs: FloatArray) -> _Evidence:
        seen: BoolArray = ~np.isnan(logs)
        n_seen = int(seen.sum())
        if n_seen < 2 * _LEAST_MONTHS:
            return _Evidence(0.0, -np.inf, np.zeros(self._steps.shape[1]))
        precisions, log_scales, wanders = _noise_models(tuple(seen.tolist()), self.per_year)
        logs = logs[seen] - logs[seen].mean()
        # The first step is none. Another needs months with spend before it, and enough of them after it.
        after = self._monthly_steps[:, seen].sum(axis=1)
        possible = np.flatnonzero((after >= _LEAST_MONTHS) & (after <= n_seen - 1))
        steps = np.vstack([np.zeros(n_seen), self._monthly_steps[possible][:, seen]])

        # Generalized least squares, for each noise model and step.
        pulls, step_pulls = precisions @ logs, steps @ precisions
        information, score = (step_pulls * steps).sum(axis=2), pulls @ steps.T
        sizes = ratio(score, information)
        misfit = (pulls @ logs)[:, None] - sizes * score + n_seen * _LEAST_NOISE**2
        evidence = log_scales[:, None] - 0.5 * (n_seen - 1) * np.log(misfit)
        evidence[:, 1:] -= 0.5 * np.log1p(_STEP_VARIANCE * information[:, 1:]) + np.log(len(steps))

        is_steady = ~wanders.any(axis=(1, 2))
        steady = np.logaddexp.reduce(evidence[is_steady, 0])
        evidence[is_steady, 0] = -np.inf
        weights = np.exp(evidence - evidence.max())
        moving = evidence.max() + np.log(weights.sum() / (2 * len(_WANDERS) - 1))
        weights /= weights.sum()

        stepped = weights * sizes
        left = weights.sum(axis=1)[:, None] * pulls - np.einsum("ns,nsm->nm", stepped, step_pulls)
        wandered = np.einsum("nam,nm->a", wanders, left)
        path = stepped.sum(axis=0)[1:] @ self._steps[possible] + np.repeat(wandered, self.length)
        return _Evidence(float(steady), float(moving), path)


@lru_cache(maxsize=64)
def _noise_models(seen: tuple[bool, ...], per_year: int) -> tuple[FloatArray, FloatArray, FloatArray]:
    """For each mix of season, noise and wander, over the months seen and with their mean left free: the
    precision, the log of the density's constant, and the wander's covariance with every month."""
    months = np.arange(len(seen))
    kept = months[list(seen)]
    apart = np.abs(kept[:, None] - kept)
    season = _SEASON_CORRELATION ** np.minimum(apart % per_year, -apart % per_year)
    walk = np.minimum(months[:, None], kept)
    mixes = list(product(_SEASONS, _NOISE_CORRELATIONS, _WANDERS))
    wanders = np.array([wander * walk for _, _, wander in mixes])
    covariances = np.array([size * season + noise**apart for size, noise, _ in mixes]) + wanders[:, kept]
    inverses = np.linalg.inv(covariances)
    sums = inverses.sum(axis=2)
    totals = sums.sum(axis=1)
    precisions = inverses - sums[:, :, None] * sums[:, None, :] / totals[:, None, None]
    return precisions, -0.5 * (np.linalg.slogdet(covariances)[1] + np.log(totals)), wanders
