"""What a fit should say about itself."""

from dataclasses import replace

import numpy as np

from uncurse.arrays import FloatArray
from uncurse.data.history import History
from uncurse.fitting.findings import findings_of
from uncurse.fitting.posterior import Posterior, rough_posterior
from uncurse.model.fitted import Diagnostics
from uncurse.model.settings import FitSettings

_HOLDOUT_DAYS = 91


def diagnose(posterior: Posterior) -> Diagnostics:
    history, settings, baseline = posterior.inputs.history, posterior.inputs.settings, posterior.last.baseline
    frame, noise = baseline.design.frame, baseline.part(["noise"]).national
    # A flexible baseline can pass through every point, so each period is judged without its own outcome.
    errors = baseline.surprises(posterior.media.rest)[frame.seen]
    size = (frame.shares @ np.abs(frame.outcome * frame.observed))[frame.seen].mean()
    found = Diagnostics(
        *posterior.mixing,
        divergences=0,
        attempts=posterior.attempts,
        fit_error=float(np.abs(errors).mean() / size),
        noise=float(np.sqrt((errors**2).mean()) / size),
        autocorrelation=float(noise.diagonal(1).mean() / noise.diagonal().mean()),
        findings=findings_of(posterior),
    )
    return _validated(found, history, settings) if settings.validate else found


def _error(actual: FloatArray, expected: FloatArray) -> float:
    return float(np.abs(np.nansum(actual - expected, axis=1)).sum() / (np.nansum(np.abs(actual)) or 1.0))


def _validated(found: Diagnostics, history: History, settings: FitSettings) -> Diagnostics:
    """Forecast the last quarter from a short fit that is not shown its outcome."""
    seen = np.flatnonzero(history.observed.any(axis=1))
    n_held = max(1, min(round(_HOLDOUT_DAYS / history.period_days), len(seen) // 5))
    first, before = seen[-n_held], seen[-2 * n_held : -n_held]
    hidden = np.where(np.arange(len(history.dates))[:, None] < first, history.outcome, np.nan)
    if np.nanmax(hidden) == np.nanmin(hidden):
        note = (
            "There is no forecast of held-out periods, since the outcome never changes in the earlier ones."
        )
        return replace(found, findings=(*found.findings, note))
    tests = tuple(test for test in history.lift_tests if test.last < first)
    expected = rough_posterior(replace(history, outcome=hidden, lift_tests=tests), settings).expected
    counts = history.observed[before].sum(axis=0)
    naive = np.nansum(history.outcome[before], axis=0) / np.maximum(counts, 1)
    actual = np.where(
        counts > 0, history.outcome[first:], np.nan
    )  # a geo that opens later cannot be forecast
    return replace(
        found,
        holdout_periods=n_held,
        holdout_error=_error(actual, expected[first:]),
        naive_error=_error(actual, naive),
    )
