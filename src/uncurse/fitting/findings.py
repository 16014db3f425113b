"""What a fit found that its user should know, in words."""

from dataclasses import dataclass
from itertools import compress

import numpy as np

from uncurse.arrays import FloatArray
from uncurse.fitting.lifts import lift_of
from uncurse.fitting.posterior import Posterior
from uncurse.model.baseline.learning import noise_variance
from uncurse.model.lift_tests import variance_today
from uncurse.names import listed

_CONFLICT = 2.5  # standard errors
_ALIKE = 0.9  # the correlation of two effects, once the baseline is taken out, at which they are named
_FAR = 4.0  # how many SDs of the noise make an outlier or a jump worth naming
_SOME_DRAWS = 400


@dataclass(frozen=True, eq=False)
class _Measured:
    """Each medium's return as the history alone would have it, in multiples of its plausible size."""

    columns: FloatArray
    estimate: FloatArray
    error: FloatArray

    @classmethod
    def of(cls, posterior: Posterior) -> "_Measured":
        evidence, media = posterior.last.target.evidence, posterior.media
        columns = np.einsum("ik,ikr->ir", media.shape_weights * media.sizes[:, None], evidence.columns)
        # The other media are held near their posterior means, and this one is left free.
        covariance = np.linalg.inv(columns @ columns.T + np.eye(len(columns)))
        start = media.returns / media.sizes
        shift = covariance @ columns @ (evidence.outcome - start @ columns)
        learned = np.maximum(1 - covariance.diagonal(), 1e-9)
        return cls(columns, start + shift / learned, np.sqrt(covariance.diagonal() / learned))


def findings_of(posterior: Posterior) -> tuple[str, ...]:
    measured = _Measured.of(posterior)
    return (
        *_overruled(posterior),
        *_tied(posterior),
        *_harmful(posterior, measured),
        *_weak(posterior, measured),
        *_alike(posterior, measured),
        *_outliers(posterior),
        *_jumps(posterior),
    )


def _overruled(posterior: Posterior) -> list[str]:
    """The user's ranges and tests that the rest of the evidence has pulled the fit away from."""
    history, channels = posterior.inputs.history, {channel.name: channel for channel in posterior.channels}
    sentences = []
    for name, (low, high) in posterior.inputs.settings.roas_priors.items():
        if not low <= (roas := posterior.contributions[name].sum() / history.spend[name].sum()) <= high:
            sentences.append(
                f"{name} returns {roas:.3g}, outside your range of {low:g} to {high:g}. The rest of the "
                "evidence disagrees with it: check it, and look for a missing control."
            )
    draws = np.linspace(0, posterior.draws.returns[..., 0].size - 1, _SOME_DRAWS).astype(np.int64)
    for test in history.lift_tests:
        lift = lift_of(test, channels[test.channel], history, posterior.media.multiplier, draws)
        variance = variance_today(test, history, posterior.last.baseline.variances.drift)
        if abs(lift - test.lift) > _CONFLICT * variance**0.5:
            sentences.append(
                f"The test of {test.channel} from {history.date_of(test.first)} found a lift of "
                f"{test.lift:,.0f}, where the fit has {lift:,.0f}. The rest of the evidence disagrees with "
                "it by more than spend that follows demand would explain."
            )
    return sentences


def _tied(posterior: Posterior) -> list[str]:
    history = posterior.inputs.history
    if not (tied := list(compress(history.spend, posterior.inputs.is_tied))):
        return []
    return [
        f"Spend on {listed(tied)} keeps a nearly fixed ratio to {history.outcome_name}, as a commission "
        "does. Its ups and downs are therefore no evidence of its return, which only a test can show."
    ]


def _harmful(posterior: Posterior, measured: _Measured) -> list[str]:
    harmful = list(compress(posterior.inputs.history.media, measured.estimate < -_CONFLICT * measured.error))
    if not harmful:
        return []
    return [
        f"The outcome is lower when {listed(harmful)} runs. It may do harm, or be switched on when sales are "
        "weak. The model allows no return below zero, and puts this one near it."
    ]


def _weak(posterior: Posterior, measured: _Measured) -> list[str]:
    """Channels whose own data could not tell the typical return from nothing, or from double."""
    history, settings = posterior.inputs.history, posterior.inputs.settings
    known = {test.channel for test in history.lift_tests} | set(settings.roas_priors)
    constant = [name for name, spend in history.spend.items() if not np.ptp(spend, axis=0).any()]
    weak = [
        name
        for name, error, is_tied in zip(history.spend, measured.error, posterior.inputs.is_tied, strict=False)
        if error > 1 and not is_tied and name not in {*known, *constant}
    ]
    has_lender = settings.pooling and len(weak) + len(constant) < len(history.spend)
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


def _alike(posterior: Posterior, measured: _Measured) -> list[str]:
    lengths = np.linalg.norm(measured.columns, axis=1)
    effects = measured.columns / np.where(lengths > 1e-2, lengths, np.inf)[:, None]
    names = [medium.name for medium in posterior.inputs.media]
    pairs = [f"{names[i]} from {names[j]}" for i, j in np.argwhere(np.triu(effects @ effects.T, 1) > _ALIKE)]
    if not pairs:
        return []
    return [
        f"The data can hardly tell {listed(pairs, most=4)}, since they rise and fall together. Their joint "
        "effect is better known than its split."
    ]


def _outliers(posterior: Posterior) -> list[str]:
    history, baseline = posterior.inputs.history, posterior.baseline
    sizes = baseline.variances
    cells = [(period, "") for period in np.flatnonzero(sizes.outliers > _FAR**2 * noise_variance(baseline))]
    if len(history.geos) > 1:
        usual = baseline.design.noise_in(sizes.local)
        cells += [
            (t, f" in {history.geos[g]}") for g, t in np.argwhere(sizes.local_outliers > _FAR**2 * usual)
        ]
    if not cells:
        return []
    named = [f"{history.dates[period]}{geo}" for period, geo in sorted(cells)]
    return [
        f"The outcome on {listed(named, most=8)} is far from what the model expects, and counts for little "
        "in measuring media. If you know the cause, add it as a control."
    ]


def _jumps(posterior: Posterior) -> list[str]:
    baseline = posterior.baseline
    design, are_large = (
        baseline.design,
        baseline.variances.shocks["jumps"] > _FAR**2 * noise_variance(baseline),
    )
    firsts = next(shocks.firsts for shocks in design.shocks if shocks.name == "jumps")[are_large]
    if not len(firsts):
        return []
    days = [str(day) for day in design.frame.edges[firsts]]
    return [
        f"The outcome seems to step to a new level around {listed(days)}, and the baseline is allowed to "
        "jump there. If you know the cause, add it as a control."
    ]
