"""How far to trust a fit, from figures that any fitted or saved model holds."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np

from uncurse.inference.vagueness import is_prior_led
from uncurse.model.fitted import FittedModel
from uncurse.response.source import Trust
from uncurse.spoken import Spoken

_LEAST_EXPLAINED = 0.1  # of the outcome's ups and downs
_FAR_WORSE = 1.5  # times the recent average's miss. One quarter's forecast loses by less through luck alone.
_TOO_MUCH_CREDIT, _ALL_THE_CREDIT = 0.9, 1.0
_CHAINS_DISAGREE = 1.1  # R-hat
_MUCH_OF_SPEND = 1 / 3


@dataclass(frozen=True, kw_only=True)
class FitFigures:
    """The figures that a grade rests on. Errors are shares of the outcome, as in `Diagnostics`.

    Attributes
    ----------
    flat_error
        The miss of a model that always says the outcome's mean.
    media_share
        The part of the outcome that is credited to media.
    prior_led
        The channels whose return the data cannot tell from zero.
    sampler_warnings
        What is wrong with the chains, in words.
    """

    outcome: str
    fit_error: float
    flat_error: float
    holdout_error: float | None
    naive_error: float | None
    media_share: float
    max_rhat: float
    spend: Mapping[str, float]
    prior_led: tuple[str, ...] = ()
    sampler_warnings: tuple[str, ...] = ()


def trust_in(found: FitFigures) -> Trust:
    """The grade, with the gravest reasons first."""
    unmeasured = sum(found.spend[name] for name in found.prior_led)
    leans_on_prior = unmeasured > _MUCH_OF_SPEND * sum(found.spend.values())
    explained = 1 - found.fit_error / found.flat_error
    explains_nothing = leans_on_prior and explained < _LEAST_EXPLAINED
    is_overcredited = found.media_share >= _TOO_MUCH_CREDIT
    miss, to_beat = found.holdout_error or 0.0, found.naive_error or 0.0
    reasons = []
    if explains_nothing:
        reasons.append(
            f"The model explains only {max(explained, 0):.0%} of the ups and downs in {found.outcome}. Check "
            "that it is the right column, and that its rows line up with the spend."
        )
    if is_overcredited:
        reasons.append(
            f"Media are credited with {found.media_share:.0%} of {found.outcome}, which is more than is "
            "plausible. Spend may follow demand: add what drives demand as a control, or a lift test."
        )
    reasons += found.sampler_warnings
    if leans_on_prior:
        everything = len(found.prior_led) == len(found.spend) > 1
        names = "any channel" if everything else Spoken(found.spend).listed(found.prior_led)
        reasons.append(
            f"The data cannot tell the return of {names} from zero: what is shown is mostly the prior's."
        )
    if miss > to_beat:
        reasons.append(
            f"The model forecasts worse than the recent average: it misses by {miss:.1%}, against "
            f"{to_beat:.1%}."
        )
    if explains_nothing or found.media_share >= _ALL_THE_CREDIT or found.max_rhat > _CHAINS_DISAGREE:
        return Trust("unusable", tuple(reasons), intervals_hold=False)
    intervals_hold = not is_overcredited and miss <= _FAR_WORSE * to_beat
    return Trust("weak" if reasons else "good", tuple(reasons), intervals_hold)


def graded(model: FittedModel) -> FittedModel:
    """The model with `trust`, `prior_led` and `tested` on its source, where plans read them."""
    history, found = model.history, model.diagnostics
    size, seen = np.nansum(np.abs(history.outcome)), history.observed
    swings = np.nansum(history.outcome - np.nanmean(history.outcome, axis=0), axis=1)
    returns = np.column_stack([each.draws for each in model.marginal_roas.values()])
    evidence = FitFigures(
        outcome=history.outcome_name,
        fit_error=found.fit_error,
        flat_error=float(np.abs(swings).sum() / size) or np.inf,
        holdout_error=found.holdout_error,
        naive_error=found.naive_error,
        media_share=float(sum(added[seen].sum() for added in model.contributions.values()) / size),
        max_rhat=found.max_rhat,
        spend={name: float(spend.sum()) for name, spend in history.spend.items()},
        prior_led=tuple(compress(model.marginal_roas, is_prior_led(returns))),
        sampler_warnings=model.source.warnings,
    )
    tested = tuple(dict.fromkeys(test.channel for test in history.lift_tests))
    return model.with_source(
        replace(model.source, trust=trust_in(evidence), prior_led=evidence.prior_led, tested=tested)
    )
