"""Forecasts, explanations and reviews in words."""

from uncurse.inference.estimate import Estimate
from uncurse.names import listed
from uncurse.report.grid import SIGNED
from uncurse.report.numbers import a_chance, amount, between, counted, range_at, span
from uncurse.spoken import Spoken
from uncurse.tracking.results import Explanation, Forecast, Remainder, Review, Span

Tracked = Forecast | Explanation | Review
_OFF_PLAN = 0.1  # of a channel's planned spend, and a tenth of that of the total
_HEADLINES = {
    "confirmed": "The plan is delivering: new evidence bears its promise out.",
    "fell_short": "The plan has fallen short of its promise.",
    "unproven": "The promise is neither confirmed nor refuted.",
    "not_followed": "The plan was not followed, so its promise was not put to the test.",
    "nothing_promised": "The plan kept today's spend, so there is no uplift to check.",
}
_KEPT_BECAUSE = {
    "unsure": ": no change from it is sure enough.",
    "rules": ". No other was tried, since the plan's rules leave nothing to move. To move it, plan again.",
    "refuted": ". No other was tried, since the holdout has refuted the model that would choose it.",
    "pending": ". No other was tried, since the history has spend for periods whose outcome is not in yet.",
    None: ".",
}


def _figures(estimate: Estimate, result: Tracked, *, signed: bool = False) -> str:
    within = f" ({range_at(result.level)}: {span(estimate, signed=signed)})" * (estimate.low < estimate.high)
    return amount(estimate.mean, signed=signed) + within


def outlook(forecast: Forecast) -> tuple[list[str], list[str]]:
    """The total and its chance of reaching the target; then what it is made of."""
    subject = f"{forecast.outcome} from media" if forecast.is_media_only else forecast.outcome
    answer = [
        f"Under {forecast.plan}, expect {subject} of {_figures(forecast.total, forecast)} over "
        f"{counted(len(forecast.periods), forecast.cadence)}."
    ]
    if forecast.target is not None and forecast.prob_reaching is not None:
        answer.append(f"There is {a_chance(forecast.prob_reaching)} of reaching {amount(forecast.target)}.")
    details = []
    if forecast.baseline is None:
        answer.append(
            "That is media's part only: an imported model is read without its baseline. For the whole "
            "outcome, forecast from the history."
        )
    else:
        details.append(
            f"Spend of {amount(forecast.spend)} brings {_figures(forecast.media, forecast)} of it, and "
            f"{amount(forecast.baseline.mean)} would come anyway."
        )
    details += _against_today(forecast)
    if forecast.year_before and forecast.year_before > 0:
        growth = forecast.total.mean / forecast.year_before - 1
        details.append(
            f"A year earlier it was {amount(forecast.year_before)}, so the change is {growth:+z.1%}."
        )
    return answer, details


def _against_today(forecast: Forecast) -> list[str]:
    """The gain within the window, and the steps from there to the plan's own figure."""
    within, after, promised = forecast.change_from_today, forecast.change_after, forecast.plan_uplift
    if within is None or after is None:
        return []
    in_all = within.mean + after.mean
    sentence = f"Against today's plan that is {_figures(within, forecast, signed=True)}, within the window."
    if SIGNED.show(in_all) != SIGNED.show(within.mean):
        sentence += (
            f" Carry-over after it adds {SIGNED.show(after.mean)}, which makes {SIGNED.show(in_all)} in all."
        )
    if promised is not None and SIGNED.show(promised) != SIGNED.show(in_all):
        sentence += (
            f" The plan expects {SIGNED.show(promised)}, as valued when it was made: on draws that did not "
            "choose it, and less any discounting."
        )
    return [sentence]


def causes(found: Explanation) -> tuple[list[str], list[str]]:
    before, after = found.before, found.after
    share = f" ({found.change / before.actual:+z.1%})" if before.actual > 0 else ""
    headline = (
        f"{found.outcome[:1].upper()}{found.outcome[1:]} {'rose' if found.change >= 0 else 'fell'} by "
        f"{amount(abs(found.change))}{share}, from {amount(before.actual)} to {amount(after.actual)}."
    )
    spoken = Spoken(step.name for step in found.steps if step.kind == "channel")
    largest = sorted(found.steps, key=lambda step: -abs(step.change.mean))[:3]
    named = (
        f"{spoken(step.name) if step.kind in ('channel', 'organic', 'control') else step.name.lower()} "
        f"({amount(step.change.mean, signed=True)})"
        for step in largest
    )
    spend = [
        sum(getattr(step, name) or 0 for step in found.steps) for name in ("spend_before", "spend_after")
    ]
    media = (
        f"Spend went from {amount(spend[0])} to {amount(spend[1])}, and paid media account for "
        f"{_figures(found.media, found, signed=True)}."
    )
    return [headline, f"The largest steps are {listed(named)}."], [media]


def dated(each: Span) -> str:
    return between(each.first, each.last)


def findings(review: Review) -> tuple[list[str], list[str]]:
    """Whether the promise came true and on what evidence; then spend, sales, returns and the rest."""
    source = "The geo holdout measures" if review.rests_on == "holdout" else "The refitted model estimates"
    uplift = (
        f"It promised {_figures(review.promised, review, signed=True)} in {review.outcome}"
        f"{' so far' * bool(review.remainder)}. {source} {_figures(review.delivered, review, signed=True)}."
    )
    details = [_spending(review), _sales(review), _returns(review), _rest(review, review.remainder)]
    evidence = [f"{uplift} {_evidence(review)}"] * (review.finding != "nothing_promised")
    return [_HEADLINES[review.finding], *evidence, *_off_plan(review)], list(filter(None, details))


def _off_plan(review: Review) -> list[str]:
    effect = review.delivered_off_plan
    is_judged = review.finding not in ("nothing_promised", "not_followed")
    if not is_judged or abs(effect.mean) <= _OFF_PLAN * abs(review.promised.mean):
        return []
    gap = review.spent / review.planned - 1 if review.planned else 0.0
    total = f", and was {abs(gap):.0%} {'over' if gap > 0 else 'under'} it in total" * (abs(gap) >= 0.01)
    return [
        f"Spend departed from the plan{total}. By the refitted model, that accounts for "
        f"{_figures(effect, review, signed=True)}, which is not counted for or against the plan."
    ]


def _evidence(review: Review) -> str:
    if review.rests_on == "holdout":
        return f"The refitted model says {_figures(review.delivered_by_model, review, signed=True)}."
    belief = "That rests mostly on the history that made the promise, so it confirms nothing by itself."
    if review.delivered_by_sales is None:
        return f"{belief} A geo holdout would."
    sales = _figures(review.delivered_by_sales, review, signed=True)
    way_out = " A geo holdout would be sharper." * (review.finding == "unproven")
    return f"{belief} Against the forecast without the plan, {review.outcome} is {sales}.{way_out}"


def _spending(review: Review) -> str:
    gaps = {row.channel: row.spent - row.planned for row in review.channels}
    off = [
        row.channel
        for row in sorted(review.channels, key=lambda row: -abs(gaps[row.channel]))
        if abs(gaps[row.channel]) > _OFF_PLAN * max(row.planned, _OFF_PLAN * review.planned)
    ]
    spoken = Spoken(gaps)
    where = listed((f"{spoken(name)} ({amount(gaps[name], signed=True)})" for name in off), most=4)
    total = f"{amount(review.spent)} was spent of {amount(review.planned)} planned"
    if not off:
        return f"{total}, with each channel near its plan."
    made = (
        "" if review.followed is None else f" {max(review.followed, 0):.0%} of the planned change was made."
    )
    return f"{total}. Off plan: {where}.{made}"


def _sales(review: Review) -> str:
    if review.forecast is None:
        return ""
    side = (
        "inside" if review.inside_forecast else "above" if review.actual > review.forecast.high else "below"
    )
    expected = _figures(review.forecast, review)
    return f"Actual {review.outcome} was {amount(review.actual)}, {side} the forecast of {expected}."


def _returns(review: Review) -> str:
    spoken = Spoken(row.channel for row in review.channels)
    moved = [
        f"{spoken(row.channel)} (from {amount(row.return_then.mean)} to {amount(row.return_now.mean)})"
        for row in review.channels
        if row.return_moved and row.return_now
    ]
    if not moved:
        return "Every channel's marginal return is still inside the range that the plan gave."
    return f"Marginal returns have left the plan's range for {listed(moved, most=4)}."


def _rest(review: Review, rest: Remainder | None) -> str:
    if rest is None:
        return ""
    periods = counted(rest.periods, review.cadence)
    if rest.action == "stop":
        return f"The budget is used up, with {periods} to go."
    left = f"{amount(rest.budget)} is left for {periods}."
    if rest.action == "revert":
        return f"{left} Go back to the earlier mix: the holdout finds the plan no better."
    if rest.expected_uplift is None:
        mix = "Keep the mix from before the plan" if rest.action == "stay" else "Go on with the plan's mix"
        return f"{left} {mix}{_KEPT_BECAUSE[rest.kept_because]}"
    gain = _figures(rest.expected_uplift, review, signed=True)
    return f"{left} Change its split as below, which should add {gain}."
