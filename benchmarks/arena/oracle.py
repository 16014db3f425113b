"""A contestant that sees the same history and also knows the prior that the world was drawn from.

It knows the level and spread of marginal returns, the covariance of baseline and noise (which it takes to be
normal), and that each channel's curve is one of `N_CANDIDATES` drawn from the design's prior. All of that is
true, and the last is more than the prior alone says, so the oracle is if anything too good.
"""

import numba
import numpy as np
from scipy.linalg import solve_triangular

import uncurse
from benchmarks.arena.truth import N_LAGS
from benchmarks.arena.worlds import SPREADS, draw_baselines, draw_curve
from uncurse.response.source import Source

N_CANDIDATES = 100
_MULTIPLES = np.linspace(0, 2.2, 45)
_N_DRAWS, _THINNING = 1000, 40


def oracle_curves(world):
    """The oracle's posterior, as curves to plan on."""
    rng, design = np.random.default_rng(0), world.design
    baselines = world.size * draw_baselines(rng, design, world.controls, 20_000)
    root = np.linalg.cholesky(np.cov(baselines.T) + (0.1 * world.size) ** 2)
    effects, responses = [], []
    for past, true in zip(world.spend, world.curves, strict=True):
        curves = [*(draw_curve(rng, design, past) for _ in range(N_CANDIDATES - 1)), true]
        series = np.array([curve.effect(past)[N_LAGS:] for curve in curves])
        effects.append(solve_triangular(root, series.T, lower=True).T)
        responses.append([curve.response(past, _MULTIPLES) for curve in curves])
    outcome = solve_triangular(root, world.table["revenue"] - world.size, lower=True)
    shares, sds = np.array(SPREADS[design.spread]).T.copy()
    picks, returns = _sample(design.level * np.ascontiguousarray(effects), outcome, shares, sds, rng)
    response = np.array(responses)[np.arange(design.channels), picks] * design.level * returns[..., None]
    spend = world.today[:, None] * _MULTIPLES
    return uncurse.Curves.from_grid(
        spend, response, channels=world.names, current=world.today, source=Source(is_pooled=True)
    )


@numba.njit(cache=True, fastmath=True)
def _sample(effects, outcome, shares, sds, rng):
    """Metropolis over each channel's candidate and log return, where errors are standard normal."""
    n_channels, n_candidates, n_weeks = effects.shape
    sizes = np.log((effects**2).sum(axis=2)) / 2
    pick, log_return = np.zeros(n_channels, np.int64), np.zeros(n_channels)
    residual = outcome - effects[:, 0].sum(axis=0)
    misfit, trial = (residual**2).sum(), np.empty(n_weeks)
    picks, returns = np.empty((_N_DRAWS, n_channels), np.int64), np.empty((_N_DRAWS, n_channels))
    for sweep in range(-5000, _N_DRAWS * _THINNING):
        for c in range(n_channels):
            k = int(rng.random() * n_candidates) if sweep % 2 else pick[c]
            x = log_return[c] + rng.standard_normal() * sds[-1] * 2 * 0.03 ** rng.random()
            if sweep % 4 == 1:  # a new curve that explains as much as the old one
                x += sizes[c, pick[c]] - sizes[c, k]
            old, new, trial_misfit = np.exp(log_return[c]), np.exp(x), 0.0
            for t in range(n_weeks):
                trial[t] = residual[t] + old * effects[c, pick[c], t] - new * effects[c, k, t]
                trial_misfit += trial[t] ** 2
            odds = _density(x, shares, sds) / _density(log_return[c], shares, sds)
            if np.log(rng.random() / odds) < (misfit - trial_misfit) / 2:
                pick[c], log_return[c], misfit, residual, trial = k, x, trial_misfit, trial, residual
        if sweep >= 0 and sweep % _THINNING == 0:
            picks[sweep // _THINNING], returns[sweep // _THINNING] = pick, np.exp(log_return)
    return picks, returns


@numba.njit(cache=True)
def _density(x, shares, sds):
    total = 1e-300
    for share, sd in zip(shares, sds):  # noqa: B905  (numba takes no `strict`)
        total += share / sd * np.exp(-0.5 * (x / sd) ** 2)
    return total
