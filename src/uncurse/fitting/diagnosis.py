"""What a fit should say about itself."""

from dataclasses import replace

import numpy as np

from uncurse.arrays import FloatArray
from uncurse.data.history import History
from uncurse.fitting.findings import findings_of
from uncurse.fitting.posterior import Posterior, rough_posterior
from uncurse.inference.estimate import interval
from uncurse.model.fitted import BACKTEST_LEVEL, Diagnostics
from uncurse.model.national import is_daily, national, weekly
from uncurse.model.prediction import backtest_origins, backtests
from uncurse.model.settings import FitSettings


def diagnose(posterior: Posterior) -> Diagnostics:
    history, settings, baseline = posterior.inputs.history, posterior.inputs.settings, posterior.baseline
    frame, noise = baseline.design.frame, baseline.part(["noise"]).national_kernel
    # A flexible baseline can pass through every point, so each period is judged without its own outcome.
    errors = baseline.surprises(posterior.media.rest)[frame.seen]
    size = (frame.shares @ np.abs(frame.outcome * frame.observed))[frame.seen].mean()
    found = Diagnostics(
        *posterior.mixing,
        divergences=0,
        attempts=posterior.attempts,
        fit_error=float(np.abs(errors).mean() / size),
        noise=float(np.sqrt((errors**2).mean()) / size),
        autocorrelation=float(noise.with_next.mean() / noise.variances.mean()),
        findings=findings_of(posterior),
    )
    return _validated(found, history, settings) if settings.validate else found


def _validated(found: Diagnostics, history: History, settings: FitSettings) -> Diagnostics:
    """Forecast each of the last quarters from the periods before it. A daily history is checked by week.

    Media's effects come from one short fit that is shown none of those quarters' outcomes.
    """
    days_per_row = 7 if is_daily(history) else 1
    if is_daily(history):
        history = weekly(history)
        settings = replace(settings, max_lag=settings.max_lag and -(-settings.max_lag // 7))
    whole = national(history)
    firsts, n_held = backtest_origins(whole)
    if not firsts:
        note = (
            "There is no forecast of held-out periods, since the outcome never changes in the earlier ones."
        )
        return replace(found, findings=(*found.findings, note))
    media = _media_knowing(firsts[0], history, settings)
    misses, naive, sizes, is_inside = [], [], [], []
    for test in backtests(whole, media, np.random.default_rng(0)):
        actual = whole.outcome[test.first :, 0][:n_held]
        before, seen = whole.outcome[: test.first][whole.observed[: test.first]], ~np.isnan(actual)
        low, high = interval(test.draws, BACKTEST_LEVEL)
        misses += [*(test.actual - test.draws.mean(axis=0))[seen]]
        naive += [*(actual - before[-n_held:].mean())[seen]]
        sizes += [*actual[seen]]
        is_inside += [*((low <= test.actual) & (test.actual <= high))[seen]]
    size = np.abs(sizes).sum() or 1.0
    return replace(
        found,
        holdout_periods=n_held * days_per_row,
        holdout_origins=len(firsts),
        holdout_error=float(np.abs(misses).sum() / size),
        naive_error=float(np.abs(naive).sum() / size),
        holdout_coverage=float(np.mean(is_inside)),
    )


def _media_knowing(n_periods: int, history: History, settings: FitSettings) -> FloatArray:
    """What paid media add nationally in every period, by a fit to the first periods' outcomes."""
    if not history.spend:
        return np.zeros(len(history.dates))
    hidden = np.where(np.arange(len(history.dates))[:, None] < n_periods, history.outcome, np.nan)
    tests = tuple(test for test in history.lift_tests if test.last < n_periods)
    rough = rough_posterior(replace(history, outcome=hidden, lift_tests=tests), settings)
    return rough.inputs.design.frame.unit @ rough.media.effects[: len(history.spend)].sum(axis=0)
