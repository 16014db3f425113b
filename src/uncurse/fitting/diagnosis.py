"""What a fit should say about itself."""

from dataclasses import replace

import numpy as np

from uncurse.arrays import FloatArray
from uncurse.fitting.lifts import lift_of
from uncurse.fitting.posterior import Posterior, sample_posterior
from uncurse.fitting.sampling.layout import RETURN
from uncurse.formats.fit_settings import Settings
from uncurse.formats.fitted_model import Diagnostics
from uncurse.formats.histories.history import History
from uncurse.names import listed

_HOLDOUT_DAYS = 91
_CONFLICT = 2.5  # standard errors
_ALIKE = 0.9  # the correlation of two effects, once the baseline is taken out, at which they are named


def diagnose(posterior: Posterior, fitted: FloatArray, added: dict[str, FloatArray]) -> Diagnostics:
    history, baseline = posterior.history, posterior.survey.baseline
    law, errors = baseline.national.law, (history.outcome - fitted).sum(axis=1)
    innovations = errors[1:] - law.rho * errors[:-1]
    noise = law.sigma * float(baseline.together @ baseline.noise)
    found = Diagnostics(
        *posterior.mixing,
        divergences=posterior.divergences,
        attempts=posterior.attempts,
        fit_error=_error(history.outcome, fitted),
        noise=max(noise, float(innovations.std()) / posterior.scaled.outcome_unit),
        autocorrelation=law.rho,
        findings=(
            *_overruled(posterior, added),
            *_weak(posterior),
            *_alike(posterior),
            *_outliers(posterior),
            *_breaks(posterior),
        ),
    )
    return _validated(found, history, posterior.settings) if posterior.settings.validate else found


def _error(actual: FloatArray, expected: FloatArray) -> float:
    return float(np.abs((actual - expected).sum(axis=1)).sum() / (np.abs(actual).sum() or 1.0))


def _validated(found: Diagnostics, history: History, settings: Settings) -> Diagnostics:
    """Forecast the last quarter from a short fit of the rest, which is enough for a posterior mean."""
    n_held = max(1, min(round(_HOLDOUT_DAYS / history.period_days), len(history.dates) // 5))
    n_fitted = len(history.dates) - n_held
    earlier = history.head(n_fitted)
    if not (
        np.ptp(earlier.outcome) and all(v.any() for v in (*earlier.media.values(), *earlier.spend.values()))
    ):
        note = "There is no forecast of held-out periods, since a series is zero in all of the earlier ones."
        return replace(found, findings=(*found.findings, note))
    short = replace(settings, chains=2, tune=100, draws=100, retries=0)
    baseline, added = sample_posterior(history, short, n_fitted=n_fitted).expected()
    actual = history.outcome[n_fitted:]
    return replace(
        found,
        holdout_periods=n_held,
        holdout_error=_error(actual, (baseline + sum(added.values()))[n_fitted:]),
        naive_error=_error(actual, earlier.outcome[-n_held:].mean(axis=0)),
    )


def _overruled(posterior: Posterior, added: dict[str, FloatArray]) -> list[str]:
    """The user's ranges and tests that the rest of the evidence has pulled the fit away from."""
    history, channels = posterior.history, {channel.name: channel for channel in posterior.channels}
    advice = "The rest of the evidence disagrees with it: check it, and look for a missing control."
    sentences = []
    for name, (low, high) in posterior.settings.roas_priors.items():
        if not low <= (roas := added[name].sum() / history.spend[name].sum()) <= high:
            sentences.append(
                f"{name} returns {roas:.3g}, outside your range of {low:g} to {high:g}. {advice}"
            )
    for test in history.lift_tests:
        lift = lift_of(test, channels[test.channel], history, posterior.some_draws)
        if abs(lift - test.lift) > _CONFLICT * test.se:
            sentences.append(
                f"The test of {test.channel} from {history.dates[test.first]} found a lift of "
                f"{test.lift:,.0f}, where the fit has {lift:,.0f}. {advice}"
            )
    return sentences


def _weak(posterior: Posterior) -> list[str]:
    """Channels whose own data could not tell the typical return from nothing, or from double."""
    history, scaled = posterior.history, posterior.scaled
    known = {test.channel for test in history.lift_tests} | set(posterior.settings.roas_priors)
    returns = np.median(posterior.report[..., RETURN], axis=(0, 1))
    typical = np.median(returns[: len(history.spend)])
    constant = [name for name, spend in history.spend.items() if not np.ptp(spend, axis=0).any()]
    weak = [
        medium.name
        for medium, finding, own in zip(scaled.media, posterior.survey.findings, returns, strict=True)
        if medium.is_paid and finding.error > max(own, typical) and medium.name not in {*known, *constant}
    ]
    has_lender = posterior.settings.pooling and len(weak) + len(constant) < len(history.spend)
    source = "the other channels" if has_lender else "the prior"
    advice = "Varying the spend, or a lift test, would tell."
    sentences = []
    if constant:
        sentences.append(
            f"Spend on {listed(constant)} never changes, so its return is taken from {source}. {advice}"
        )
    if weak:
        sentences.append(
            f"The data say little about {listed(weak)}: the returns shown lean on {source}. {advice}"
        )
    return sentences


def _alike(posterior: Posterior) -> list[str]:
    effects = posterior.survey.baseline.whiten(np.array([f.effect for f in posterior.survey.findings]))
    lengths = np.linalg.norm(effects, axis=1)
    effects /= np.where(lengths > 1e-6, lengths, np.inf)[:, None]
    names = [medium.name for medium in posterior.scaled.media]
    pairs = [f"{names[i]} from {names[j]}" for i, j in np.argwhere(np.triu(effects @ effects.T, 1) > _ALIKE)]
    if not pairs:
        return []
    return [
        f"The data can hardly tell {listed(pairs, most=4)}, since they rise and fall together. Their joint "
        "effect is better known than its split."
    ]


def _outliers(posterior: Posterior) -> list[str]:
    history = posterior.history
    cells = [
        f"{history.dates[period]}" + ("" if geo is None else f" in {history.geos[geo]}")
        for geo, period in sorted(posterior.survey.outliers, key=lambda cell: cell[1])
    ]
    if not cells:
        return []
    return [
        f"The outcome on {listed(cells, most=8)} is far from what the model expects, and is treated as a "
        "one-off that says nothing about media. If you know the cause, add it as a control."
    ]


def _breaks(posterior: Posterior) -> list[str]:
    dates = [str(posterior.history.dates[period]) for period in posterior.survey.breaks]
    if not dates:
        return []
    return [
        f"The outcome seems to step to a new level around {listed(dates)}, and the baseline is allowed to "
        "jump there. If you know the cause, add it as a control."
    ]
