"""The whole outcome under a plan."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Real
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from uncurse.arrays import FloatArray
from uncurse.errors import InputError, UnsupportedModel, naming_keywords
from uncurse.formats.plan_table import TypedPlan, our_sheet
from uncurse.formats.tables.table import Table
from uncurse.inference.estimate import Estimate
from uncurse.model.fitted import FittedModel
from uncurse.model.national import national
from uncurse.names import listed
from uncurse.options import flag_of
from uncurse.parallel import single_threaded_blas
from uncurse.planning.optimizing import best_plan
from uncurse.planning.problem import Problem
from uncurse.planning.results.plan import Plan
from uncurse.planning.rollout import Rollout, rollout_of, todays_rollout
from uncurse.planning.scoring import by_arm
from uncurse.planning.settings import Settings
from uncurse.request import EVIDENCE, Request, merged
from uncurse.response.dates import cadence_of
from uncurse.response.model import MediaModel
from uncurse.tracking.future_table import date_column, rollout_from
from uncurse.tracking.results import Forecast, ForecastPeriod, Observed

if TYPE_CHECKING:
    from uncurse.formats.saved_plans import TrackedPlan

_BEST = "best"
_CHOOSING = ("budget", "goal", "range", "objective", "holdout", "time_limit", "test_precision")
_WITH_ANY_SPEND = ("level", "seed", *EVIDENCE)


@naming_keywords
@single_threaded_blas()
def forecast(
    source: Any,
    spend: Any = None,
    *,
    target: float | None = None,
    settings: Settings | None = None,
    spend_columns: Any = None,
    **options: Any,
) -> Forecast:
    """The whole outcome, by period and in total, under today's plan or another.

    Parameters
    ----------
    source
        A model, or a history, which is fitted first. An imported model gives media's part only.
    spend
        By default, today's plan. "best" is the plan that `optimize` finds with these options. Or a `Plan` or
        its JSON file; totals by channel, as for `score`; or a table with a row per future date and the
        history's columns, in which controls are optional.
    target
        A total whose chance of being reached is wanted.
    **options
        Those of `optimize`, such as `periods`. `spend_columns` is `fit`'s `spend`.
    """
    if target is not None and not (isinstance(target, Real) and math.isfinite(target)):
        raise InputError(f"The target must be a number, not {target!r}.")
    given = merged(settings, options | {"spend": spend_columns})
    request = Request(None, given)
    if spend is None and ("budget" in given or "goal" in given):
        spend = _BEST
    spend = _opened(spend, request)
    model, asked = request.opened(source)
    if not isinstance(model, MediaModel):
        raise InputError("Curves have no dates, so there is nothing to forecast. Give a model or a history.")
    if model.log_link_baseline is not None:
        raise UnsupportedModel(
            "Under a log link media's part depends on the future baseline, which this model does not hold. "
            "Give the history itself."
        )
    if asked.history:
        raise InputError("A forecast is of the future. Leave out --history; `explain` looks at the past.")
    return _summary(_outlook(model, spend, asked), target, asked.level)


def _opened(spend: Any, request: Request) -> Any:
    """A file as what it holds: a saved plan, a table by date, or totals."""
    if spend is None or isinstance(spend, Plan) or (isinstance(spend, str) and spend == _BEST):
        return spend
    if _is_saved_plan(spend):
        from uncurse.formats.saved_plans import TrackedPlan
        from uncurse.formats.saved_results import read_saved

        return read_saved(spend, TrackedPlan)
    if _is_own_table(spend):
        table = request.side_table(spend)
        if date_column(table):
            return table
    return request.typed_plan(spend, None, "save it as a file of its own")


def _is_saved_plan(spend: Any) -> bool:
    if isinstance(spend, str | PathLike):
        return Path(spend).suffix.lower() == ".json"
    return isinstance(spend, Mapping) and "format" in spend


def _is_own_table(spend: Any) -> bool:
    """Whether the spend is a table that the user made, and not our workbook or totals by name."""
    if isinstance(spend, str | PathLike):
        return not our_sheet(spend)
    if isinstance(spend, Mapping):
        return all(np.ndim(values) == 1 for values in spend.values())
    return hasattr(spend, "columns")


@dataclass(frozen=True)
class _Outlook:
    """What a spend is called, and its rollout.

    Attributes
    ----------
    today
        The rollout of today's plan, if that is another.
    promised
        The expected uplift, if the spend is that of an optimized plan.
    """

    name: str
    rollout: Rollout
    today: Rollout | None = None
    promised: float | None = None


def _outlook(model: MediaModel, spend: Any, asked: Settings) -> _Outlook:
    if spend is None:
        _refuse(asked, _CHOOSING, "today's plan")
        return _Outlook("today's plan", todays_rollout(Problem.of(model, asked)))
    if isinstance(spend, Table):
        _refuse(asked, Settings.names(), "the table's dates and spend")
        typed = rollout_from(spend, model)
        problem = Problem.of(model, Settings(periods=len(typed.dates), start=str(typed.dates[0]), pool=False))
        return _Outlook("the spend given", typed, todays_rollout(problem))
    if isinstance(spend, TypedPlan):
        _refuse(asked, _CHOOSING, "the spend given")
        problem = Problem.of(model, Settings.of({"by": spend.by} | asked.given()))
        amounts = by_arm(problem.arms, spend.labels, spend.amounts)
        return _Outlook("the spend given", rollout_of(problem, amounts), todays_rollout(problem))
    if isinstance(spend, str):
        problem = Problem.of(model, asked)
        return _of_plan("the best plan", best_plan(problem), problem)
    _refuse(asked, Settings.names(), "a plan")
    return _of_plan("the plan", spend, Problem.of(model, _as_planned(spend, model, asked)))


def _of_plan(name: str, plan: "Plan | TrackedPlan", problem: Problem) -> _Outlook:
    labels = [tuple(filter(None, (arm.channel, arm.geo, arm.period))) for arm in plan.channels]
    amounts = by_arm(problem.arms, labels, [arm.spend for arm in plan.channels])
    promised = plan.expected_uplift.mean if plan.expected_uplift else None
    return _Outlook(name, rollout_of(problem, amounts), todays_rollout(problem), promised)


def _refuse(asked: Settings, names: Any, spend: str) -> None:
    if unused := [name for name in asked.given() if name in names and name not in _WITH_ANY_SPEND]:
        raise InputError(f"{flag_of(unused[0])} has no bearing on a forecast of {spend}. Leave it out.")


def _as_planned(plan: "Plan | TrackedPlan", model: MediaModel, asked: Settings) -> Settings:
    """The settings that shaped a plan's curves, with its window placed on this model's dates."""
    if isinstance(plan, Plan):
        given, dates = plan.origin.settings.given(), plan.context.dates
    else:
        given, dates = (plan.record or plan).settings, (str(plan.window.first), str(plan.window.last))
        given = {name: value for name, value in given.items() if name not in EVIDENCE}
    if dates is None or given.get("history"):
        raise InputError("This plan has no future window. Plan from the model, without --history.")
    cadence = cadence_of(model.dates)
    first, last = np.array(dates, dtype="datetime64[D]")
    coming = cadence.after(model.dates, max(int((last - model.dates[-1]).astype(int)), 2))
    if first not in coming or last not in coming:
        raise InputError(
            f"The plan runs from {first} to {last}, which does not line up with the model's next "
            f"{cadence.name}s: {coming[0]}, {coming[1]} and so on. Give the model that made the plan, or "
            "use `review` for a plan that has begun."
        )
    window = {"start": str(first), "periods": int(((coming >= first) & (coming <= last)).sum())}
    return Settings.of({n: v for n, v in given.items() if n not in _CHOOSING} | window | asked.given())


def _summary(outlook: _Outlook, target: float | None, level: float) -> Forecast:
    rollout, today = outlook.rollout, outlook.today
    model, media, baseline, outcome = rollout.model, rollout.media, rollout.baseline, rollout.outcome
    n_periods, spend = len(rollout.dates), np.sum(list(rollout.spend.values()), axis=0)

    def by_period(draws: FloatArray | None) -> list[Any]:
        return [None] * n_periods if draws is None else Estimate.of_columns(draws, level)

    def in_total(draws: FloatArray) -> Estimate:
        return Estimate.of(draws.sum(axis=1), level)

    total = in_total(media if outcome is None else outcome)
    columns = (
        map(str, rollout.dates),
        spend.tolist(),
        by_period(outcome),
        by_period(baseline),
        by_period(media),
    )
    past = _past(model)
    return Forecast(
        plan=outlook.name,
        spend=float(spend.sum()),
        total=total,
        baseline=None if baseline is None else in_total(baseline),
        media=in_total(media),
        is_media_only=outcome is None,
        change_from_today=in_total(media - today.media) if today else None,
        change_after=Estimate.of(rollout.after - today.after, level) if today else None,
        plan_uplift=outlook.promised,
        year_before=_year_before(rollout, past),
        target=None if target is None else float(target),
        prob_reaching=None if target is None else float(np.mean(total.draws >= target)),
        periods=tuple(ForecastPeriod(*row) for row in zip(*columns, strict=True)),
        past=past,
        outcome=model.source.outcome,
        cadence=cadence_of(model.dates).name,
        level=level,
        warnings=(*model.source.doubts, *_warnings(rollout)),
        notes=tuple(_notes(rollout)),
    )


def _past(model: MediaModel) -> tuple[Observed, ...]:
    if not isinstance(model, FittedModel):
        return ()
    history = national(model.history)
    pairs = zip(history.dates, history.outcome[:, 0].tolist(), strict=True)
    return tuple(Observed(str(date), None if math.isnan(actual) else actual) for date, actual in pairs)


def _year_before(rollout: Rollout, past: tuple[Observed, ...]) -> float | None:
    first = len(past) + rollout.n_skipped - cadence_of(rollout.model.dates).per_year
    earlier = [each.actual for each in past[first : first + len(rollout.dates)] if each.actual is not None]
    return sum(earlier) if first >= 0 and len(earlier) == len(rollout.dates) else None


def _warnings(rollout: Rollout) -> list[str]:
    model, found = rollout.model, []
    peaks = {channel.name: channel.spend.sum(axis=1).max() for channel in model.channels}
    if beyond := [name for name in peaks if rollout.spend[name].max() > 2 * peaks[name]]:
        found.append(
            f"Spend on {listed(beyond)} is over twice its highest in any period so far, where the model "
            "can only guess."
        )
    if isinstance(model, FittedModel) and len(model.history.dates) < model.history.cadence.per_year:
        found.append("The history is under a year, so the forecast knows little of the season.")
    return found


def _notes(rollout: Rollout) -> list[str]:
    model = rollout.model
    notes = ["Media's part includes carry-over from earlier spend, and none that arrives after the window."]
    if rollout.n_skipped:
        notes.append(f"Until {rollout.dates[0]}, spend is taken to go on as it does.")
    if not isinstance(model, FittedModel):
        return [*notes, f"A model from {model.source.tool} is read without its baseline."]
    if rollout.controls:
        notes.append(f"The future values of {listed(rollout.controls)} are those given.")
    if unknown := [name for name in model.history.controls if name not in rollout.controls]:
        notes.append(
            f"{listed(unknown)}: taken to go on as last year or at a recent mean, whichever has been nearer. "
            "To set a control, give a table by date with its column."
        )
    if model.history.organic:
        notes.append(f"{listed(model.history.organic)}: taken to go on as before, as part of the baseline.")
    return [*notes, "The range is stretched to fit how far forecasts of the last quarters missed."]
