"""The parts that the reports of plans, scores and frontiers have in common."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import TypeVar

from uncurse.inference.estimate import Estimate
from uncurse.planning.results.base import Context, Return, ShadowPrice, Uplift
from uncurse.planning.results.frontier import FrontierPoint
from uncurse.planning.results.plan import Allocation, ArmPlan, Plan
from uncurse.planning.results.score import ArmScore
from uncurse.report.charts.chart import Chart
from uncurse.report.charts.rows import largest, not_tiny, spread_keys, spreads
from uncurse.report.document import Document, Section
from uncurse.report.documents.caveats import caveats
from uncurse.report.grid import CHANCE, COUNT, SIGNED, TEXT, Column, Figure, Grid, estimate_columns, settings
from uncurse.report.numbers import amount, between, chance
from uncurse.report.wording.terms import ConditionalUplift, basis, draw_name, margin, range_name, valuing

SPEND = "Spend over the whole period"

Row = TypeVar("Row", bound=Allocation | ArmScore)


def planning_document(
    title: str,
    context: Context,
    answer: Sequence[str],
    details: Sequence[str],
    figures: Sequence[Figure],
    sections: Callable[[], Iterator[Section]],
) -> Document:
    source = context.source
    period = context.dates and between(*context.dates)
    inputs = [
        Figure("Model", source.tool),
        Figure("Outcome", source.outcome),
        Figure("Period", period),
        Figure(f"{draw_name(context).title()}s", context.n_draws, COUNT),
        Figure(
            "Value of one unit of outcome", context.unit_value, note="before margin" * context.before_margin
        ),
        Figure("Objective", context.objective),
        *settings(context.settings),
    ]
    return Document(
        title=title,
        subtitle=" · ".join(filter(None, [period, f"Outcome: {source.outcome}", basis(context)])),
        answer=answer,
        details=details,
        figures=figures,
        sections=sections,
        range_name=range_name(context),
        inputs=inputs,
        **caveats(source, context.channels),
    )


def opening(sentences: Sequence[str], context: Context) -> tuple[Sequence[str], Sequence[str]]:
    """The answer and the details of a result that has no verdict of its own."""
    if context.source.is_unusable:
        return ["The model is unusable: do not act on these figures."], sentences
    return sentences[:1], sentences[1:]


def breakeven(context: Context) -> float | None:
    return None if context.unit_value is None else 1.0


def return_unit(context: Context) -> str:
    if context.unit_value is None:
        return f"{context.source.outcome} per extra unit of spend"
    return "Return on the next dollar" + margin(context, ", ")


def odds(probability: float | None, context: Context) -> float | None:
    """A single draw gives no odds."""
    return probability if context.n_draws > 1 else None


def gain_figure(uplift: Uplift | None, context: Context) -> Figure:
    return Figure(f"Expected gain in {context.source.outcome}", uplift, SIGNED)


def net_gain(plan: Plan | FrontierPoint, context: Context) -> Estimate | None:
    """At today's budget there is no extra spend to take off, so the net gain is the gain in money."""
    gain, value = plan.expected_uplift, context.unit_value
    if plan.net_uplift is None and gain is not None and value is not None:
        return Estimate(value * gain.mean, value * gain.low, value * gain.high)
    return plan.net_uplift


def other_gain_figure(both: tuple[ConditionalUplift, ConditionalUplift] | None) -> Figure:
    return Figure(f"Gain if {both[1].premise}", both[1].uplift, SIGNED) if both else Figure("", None)


def odds_figure(uplift: Uplift | None, net: Uplift | None, context: Context) -> Figure:
    gain = net or uplift
    probability = odds(gain.prob_positive, context) if gain and gain.draws.any() else None
    return Figure("Chance it beats today", probability, CHANCE, "net of the change in spend" * bool(net))


def price_figure(price: ShadowPrice, context: Context) -> Figure:
    loss = odds(price.prob_below_breakeven, context)
    remarks = [
        valuing(context),
        f"{chance(loss)} chance of a loss" * (loss is not None),
    ]
    if context.unit_value is None:
        remarks[0] = f"{context.source.outcome} per unit of spend"
    if price.prior_led:
        remarks[1] = "mostly the prior's"
    note = "; ".join(filter(None, remarks))
    return Figure(
        "The next dollar returns", price, note=note if price.draws.any() else "no more can be spent"
    )


def size(row: Allocation | ArmScore) -> float:
    """What rows are ordered by, so that they keep their places from chart to chart."""
    return max(row.spend, row.current_spend or 0)


def sizable(rows: Sequence[Row]) -> list[Row]:
    """The rows from the largest down, less the tiny ones where each is a whole channel."""
    total = max(sum(row.spend for row in rows), sum(row.current_spend or 0 for row in rows))
    return not_tiny(rows, size, 0.0 if rows[0].geo or rows[0].period else total)


def without_tiny(grid: Grid, rows: Sequence[Row]) -> Grid:
    """A table of rows from the largest down, whose tiny channels are one sentence outside the workbook."""
    tiny = sorted(rows, key=size, reverse=True)[len(sizable(rows)) :]
    if not tiny:
        return grid
    spend, today = sum(row.spend for row in tiny), sum(row.current_spend or 0 for row in tiny)
    against = f", against {amount(today)} today" * (tiny[0].current_spend is not None)
    rest = (
        f"{len(tiny):,} small channels get {amount(spend)} in all{against}. The workbook (.xlsx) lists them."
    )
    return replace(grid, n_main=len(rows) - len(tiny), rest=rest)


def label_columns(rows: Sequence[Allocation | ArmScore]) -> list[Column]:
    return [
        Column(kind.title(), [getattr(row, kind) for row in rows], TEXT)
        for kind in ("channel", "geo", "period")
    ]


def return_columns(name: str, returns: Sequence[Return], context: Context) -> list[Column]:
    return [
        *estimate_columns(name, range_name(context), returns),
        Column("Chance of a loss", [odds(each.prob_below_breakeven, context) for each in returns], CHANCE),
    ]


def returns_chart(arms: Sequence[ArmPlan | ArmScore], context: Context) -> Chart:
    shown, cut = largest(sizable(arms), size)
    returns = [arm.marginal_roas for arm in shown]
    drawn = spreads([arm.name for arm in shown], returns, return_unit(context), breakeven=breakeven(context))
    keys = spread_keys(range_name(context), priced=context.unit_value is not None)
    return Chart(
        "returns", f"One more dollar in each channel{cut}", [drawn], keys if context.n_draws > 1 else ()
    )
