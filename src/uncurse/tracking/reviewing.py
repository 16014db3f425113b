"""A saved plan against what followed."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from uncurse.errors import InputError, naming_keywords
from uncurse.fitting.options import FitOptions
from uncurse.formats.saved_geo_tests import SavedLift
from uncurse.formats.saved_plans import TrackedPlan
from uncurse.formats.saved_results import read_saved
from uncurse.inference.estimate import Estimate
from uncurse.model.national import national
from uncurse.names import listed
from uncurse.options import stated
from uncurse.parallel import single_threaded_blas
from uncurse.tracking import delivery
from uncurse.tracking.remainder import remainder, ruled_channels
from uncurse.tracking.results import Finding, Review, ReviewedChannel, ReviewedPeriod
from uncurse.tracking.since import Since, since

_FOLLOWED = 0.5  # of the planned change
_NO_CHANGE = 1e-4  # of the budget


@naming_keywords
@single_threaded_blas()
def review(plan: Any, history: Any, *, holdout: Any = None, **options: Any) -> Review:
    """Whether a plan was followed, whether its promise came true, and what to do with the rest.

    Parameters
    ----------
    plan
        A `Plan`, or its JSON file.
    history
        The whole history, which now runs into the plan's window. It is fitted as the plan's was. A model that
        `fit` has made of it saves that time.
    holdout
        What `lift` found, or its JSON file, for a test in which some geos stayed on today's plan.
    **options
        The keywords of `fit`, such as `where`. Intervals keep the plan's level.
    """
    saved = read_saved(plan, TrackedPlan)
    lift = None if holdout is None else read_saved(holdout, SavedLift)
    given = stated(options, FitOptions)
    if given.pop("level", saved.level) != saved.level:
        raise InputError(f"A review keeps the plan's level, which is {saved.level:g}. Leave out --level.")
    case = since(saved, history, given)
    outcome = national(case.model.history).outcome[case.passed, 0]
    record, actual, is_whole = saved.record, float(np.nansum(outcome)), not np.isnan(outcome).any()
    forecast = None
    if record and record.forecast and is_whole:
        forecast = record.forecast_so_far[case.n_passed - 1].estimate()
    promised = saved.expected_uplift.times(delivery.elapsed_share(case, slice(case.n_passed)))
    gains = delivery.gain_by_model(case)
    by_model = Estimate.of(gains, saved.level)
    by_holdout = delivery.gain_by_holdout(case, lift) if lift else None
    by_sales = delivery.gain_by_sales(case, actual) if is_whole else None
    channels, periods = _channels(case), _periods(case, outcome.tolist())
    followed = _followed(channels)
    off_plan = Estimate.of(delivery.gain_off_plan(case, min(max(followed or 0.0, 0.0), 1.0)), saved.level)
    finding = _finding(
        promised,
        followed,
        by_holdout and _with_or_without(by_holdout, off_plan),
        by_sales and _without(by_sales, off_plan),
        Estimate.of(gains - off_plan.draws, saved.level),
    )
    return Review(
        finding=finding,
        promised=promised,
        promised_in_full=saved.expected_uplift.estimate(),
        delivered=by_holdout or by_model,
        rests_on="holdout" if by_holdout else "model",
        delivered_by_model=by_model,
        delivered_by_sales=by_sales,
        delivered_off_plan=off_plan,
        planned=sum(period.planned for period in periods),
        spent=sum(period.spent for period in periods),
        followed=followed,
        forecast=forecast,
        actual=actual,
        inside_forecast=forecast.low <= actual <= forecast.high if forecast else None,
        channels=channels,
        periods=periods,
        periods_planned=len(case.dates),
        remainder=remainder(case, finding, by_holdout),
        outcome=case.model.history.outcome_name,
        cadence=case.model.history.cadence.name,
        level=saved.level,
        warnings=(*case.model.source.doubts, *(lift.warnings if lift else ())),
        notes=tuple(_notes(case, has_holdout=lift is not None, is_whole=is_whole)),
    )


def _channels(case: Since) -> tuple[ReviewedChannel, ...]:
    rows = []
    for name in case.planned:
        arms = [arm for arm in case.plan.channels if arm.channel == name]
        weights = [arm.spend or 1e-12 for arm in arms]
        returns = [[arm.marginal_roas.mean, arm.marginal_roas.low, arm.marginal_roas.high] for arm in arms]
        then = Estimate(*np.average(returns, axis=0, weights=weights).tolist())
        draws, unit_value = delivery.marginal_return(case, name), case.plan.value_per_unit or 1.0
        now = None if draws is None else Estimate.of(draws * unit_value, case.plan.level)
        today, planned = (float(each[name][: case.n_passed].sum()) for each in (case.today, case.planned))
        spent = float(case.spent(name).sum())
        moved = now is not None and not then.low <= now.mean <= then.high
        rows.append(ReviewedChannel(name, today, planned, spent, then, now, moved))
    return tuple(rows)


def _periods(case: Since, outcome: list[float]) -> tuple[ReviewedPeriod, ...]:
    planned = np.sum(list(case.planned.values()), axis=0)
    spent = np.sum(list(case.model.history.spend.values()), axis=(0, 2))[case.passed]
    forecast = case.plan.record.forecast if case.plan.record else []
    return tuple(
        ReviewedPeriod(
            str(case.dates[i]),
            float(planned[i]),
            float(spent[i]),
            None if math.isnan(actual) else actual,
            forecast[i].estimate() if forecast else None,
        )
        for i, actual in enumerate(outcome)
    )


def _followed(channels: tuple[ReviewedChannel, ...]) -> float | None:
    """How far spend went from today's plan along the planned change."""
    today, planned, spent = np.array([[row.current_spend, row.planned, row.spent] for row in channels]).T
    change = planned - today
    if np.abs(change).sum() <= _NO_CHANGE * max(planned.sum(), today.sum()):
        return None
    return float((spent - today) @ change / (change @ change))


def _without(evidence: Estimate, part: Estimate) -> Estimate:
    """Less a part whose error is independent of its own."""
    mean = evidence.mean - part.mean
    below = math.hypot(evidence.mean - evidence.low, part.high - part.mean)
    above = math.hypot(evidence.high - evidence.mean, part.mean - part.low)
    return Estimate(mean, mean - below, mean + above)


def _with_or_without(holdout: Estimate, off_plan: Estimate) -> Estimate:
    """A holdout sees off-plan spend only if the held-out geos were spared it, which is not known."""
    net = _without(holdout, off_plan)
    return Estimate(holdout.mean, min(holdout.low, net.low), max(holdout.high, net.high))


def _finding(
    promised: Estimate,
    followed: float | None,
    by_holdout: Estimate | None,
    by_sales: Estimate | None,
    by_model: Estimate,
) -> Finding:
    """The refitted model can refute its own promise, but only new evidence can confirm it.

    The gains are net of off-plan spend, which is neither the plan's fault nor its merit.
    Sales are evidence only if the promise is larger than their range's margin. Else luck would decide.
    """
    if followed is None:
        return "nothing_promised"
    if followed < _FOLLOWED:
        return "not_followed"
    due = promised.mean * min(followed, 1.0)
    is_sharp = by_sales is not None and abs(due) > (by_sales.high - by_sales.low) / 2
    evidence = by_holdout or (by_sales if is_sharp else None)
    if (evidence and evidence.high < due) or (not by_holdout and by_model.high < due - 0.1 * abs(due)):
        return "fell_short"
    # A cut in budget promises a loss, which is borne out if it is not much larger than was said.
    return "confirmed" if evidence and evidence.low > min(0.0, 2 * due) else "unproven"


def _notes(case: Since, *, has_holdout: bool, is_whole: bool) -> Iterator[str]:
    plan, is_running = case.plan, case.n_passed < len(case.dates)
    yield "Uplift is against going on as before the plan, and counts the carry-over that is still to come."
    if is_running:
        yield "The promise so far is the whole promise, in proportion to the change in spend that was due."
    if has_holdout:
        yield "The holdout's figure is for the plan in every geo. It misses carry-over after its cooldown."
    if plan.record is None:
        yield (
            "This plan was saved without a forecast or its spend by period. Each channel's total is taken to "
            "have been flighted as a year earlier."
        )
    if plan.source != "uncurse":
        yield (
            f"The plan came from {plan.source}, and the review from the built-in model. Returns may differ "
            "for that reason alone, and there is no forecast to check."
        )
    if not is_whole:
        yield "Some periods have no outcome, so their total is not set against the forecast."
    if unplanned := [name for name in case.model.channel_names if name not in case.names.values()]:
        yield f"Spend on {listed(unplanned)} was not in the plan. It counts in what was spent and delivered."
    if is_running and (ruled := dict.fromkeys(ruled_channels(case))):
        yield f"The plan's rules bear on {listed(ruled)}, so the rest of their money is left as planned."
    if len(plan.channels) > len(case.planned):
        yield "The plan is split by geo or period, and is reviewed by channel."
