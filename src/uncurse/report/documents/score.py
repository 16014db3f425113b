"""A score's report."""

from collections.abc import Iterator

from uncurse.planning.results.score import Score
from uncurse.report.charts.chart import Chart
from uncurse.report.charts.marks import axis
from uncurse.report.charts.rows import MOST_ROWS, Series, before_and_after, ladder, largest
from uncurse.report.document import Block, Document, PageOnly, Section
from uncurse.report.documents import planning_parts as parts
from uncurse.report.grid import SIGNED, TEXT, Column, Figure, Grid, estimate_columns, known
from uncurse.report.numbers import amount
from uncurse.report.wording.score import assessment
from uncurse.report.wording.terms import from_media, range_name, readings, return_name


def document(score: Score) -> Document:
    context = score.context
    today = "" if score.current_budget is None else f"against {amount(score.current_budget)} today"
    figures = [
        Figure("This plan spends", score.spent, note=today),
        parts.gain_figure(score.expected_uplift, context)
        if score.expected_uplift
        else Figure(f"Expected {from_media(context)}", score.response),
        parts.other_gain_figure(readings(score.pooled_uplift, score.unpooled_uplift, context)),
        parts.odds_figure(score.expected_uplift, score.net_uplift, context),
        Figure("The best plan adds", score.shortfall, SIGNED),
    ]

    def sections() -> Iterator[Section]:
        yield _allocation(score)
        yield Section("What each plan should bring", [PageOnly(lambda: _totals(score))])
        text = "Where the next dollar returns more in one channel than another, moving money would gain."
        returns = PageOnly(lambda: [text, parts.returns_chart(score.channels, context)])
        yield Section("Does the next dollar pay?", [returns])
        yield _rules(score)

    opening = parts.opening(assessment(score), context)
    return parts.planning_document("Score of a proposed plan", context, *opening, figures, sections)


def _chart(score: Score) -> Chart:
    shown, cut = largest(parts.sizable(score.channels), parts.size)
    return before_and_after(
        "allocation",
        f"Spend by channel{cut}",
        [arm.name for arm in shown],
        Series("Today", [arm.current_spend for arm in shown]),
        Series("This plan", [arm.spend for arm in shown]),
        rival=Series("Best plan", [arm.best_spend for arm in shown]),
        x=axis(parts.SPEND, zero=True),
    )


def _allocation(score: Score) -> Section:
    context, arms = score.context, sorted(score.channels, key=parts.size, reverse=True)
    responses = [arm.response for arm in arms]
    columns = [
        *parts.label_columns(arms),
        Column("Today", [arm.current_spend for arm in arms]),
        Column("This plan", [arm.spend for arm in arms]),
        Column("Best plan", [arm.best_spend for arm in arms]),
        *estimate_columns(f"Plan's {context.source.outcome}", range_name(context), responses, on_page=False),
        *parts.return_columns(return_name(context), [arm.marginal_roas for arm in arms], context),
        Column("Note", ["Beyond any past spend" * arm.extrapolated for arm in arms], TEXT),
    ]
    compared = ("Today", "This plan", "Best plan")
    grid = Grid("Plan", columns, "open" if len(arms) <= 2 * MOST_ROWS else "folded", compared=compared)
    return Section(
        "Where the money goes", [PageOnly(lambda: [_chart(score)]), parts.without_tiny(grid, arms)]
    )


def _totals(score: Score) -> list[Block]:
    measure, within = f"The {from_media(score.context)}", range_name(score.context)
    totals = {
        "Today's plan": score.current_response,
        "This plan": score.response,
        "The best allowed plan": score.best_response,
    }
    steps = known(Figure(label, total) for label, total in totals.items())
    strong = int(score.current_response is not None)
    columns = [Column("Plan", list(totals), TEXT), *estimate_columns(measure, within, list(totals.values()))]
    text = "The totals rise and fall together, so the gaps between them are surer than these ranges suggest."
    return [
        text * (score.n_draws > 1 and len(steps) > 1),
        ladder("totals", f"{measure} under each plan", steps, measure, strong=strong, range_name=within),
        Grid("Totals", columns, "no"),
    ]


def _rules(score: Score) -> Section:
    rules = score.broken_rules
    columns = [
        Column("Broken rule", [rule.name for rule in rules], TEXT),
        Column("The rule sets", [rule.amount for rule in rules]),
        Column("This plan has", [rule.actual for rule in rules]),
    ]
    return Section(
        "Does it keep to the rules?", [Grid("Broken rules", columns) if rules else "It breaks no rule."]
    )
