"""A frontier's report."""

from collections.abc import Iterator

from uncurse.planning.results.frontier import Frontier
from uncurse.report.charts.chart import Chart
from uncurse.report.charts.lines import MOST_COLORS, stack
from uncurse.report.charts.marks import axis, panel
from uncurse.report.document import Block, Document, PageOnly, Section
from uncurse.report.documents import planning_parts as parts
from uncurse.report.documents.budget_slider import (
    Rows,
    budget_columns,
    by_channel,
    capped,
    frontier_grids,
    slider,
    totals,
)
from uncurse.report.grid import PERCENT, TEXT, Column, Figure, Grid
from uncurse.report.numbers import amount
from uncurse.report.wording.frontier import outlook
from uncurse.report.wording.terms import valuing

_ROWS_IN_TERMINAL, _CHANNELS_IN_TERMINAL = 12, 8


def document(frontier: Frontier) -> Document:
    context, points = frontier.context, frontier.points
    rows = by_channel(zip(frontier.arms.channels, frontier.arms.names, strict=True))
    at_least = ", at least" * frontier.at_least
    breakeven = frontier.breakeven_budget if frontier.n_draws > 1 else None
    reaches_end = breakeven is not None and breakeven.high >= points[-1].spent * (1 - 1e-6)
    figures = [
        Figure("Today's budget", frontier.current_budget),
        Figure(f"Most profitable budget{at_least}", frontier.best_budget, note=valuing(context)),
        Figure("Spend pays up to at least" if reaches_end else "Spend stops paying at", breakeven),
    ]

    def sliding() -> list[Block]:
        today = frontier.current_budget
        start = today or frontier.best_budget or points[len(points) // 2].budget
        home = "today's budget" if any(point.budget == today for point in points) else "the start"
        best = None if frontier.prior_led or context.source.is_unusable else frontier.best_budget
        answer = Figure(f"Most profitable{at_least}", best)
        return [
            "Each position of the slider is a full plan for that budget.",
            slider(
                points, context, rows, today=frontier.current_spend, start=start, home=home, answer=answer
            ),
        ]

    def sections() -> Iterator[Section]:
        budgets, splits = _some_budgets(frontier, rows)
        yield Section("What if the budget changes?", [PageOnly(sliding), budgets])
        everything = PageOnly(lambda: [_splits(frontier, rows), *frontier_grids(points, context)])
        yield Section("How the split changes", [splits, everything])

    opening = parts.opening(outlook(frontier), context)
    return parts.planning_document("How much to spend", context, *opening, figures, sections)


def _some_budgets(frontier: Frontier, rows: Rows) -> tuple[Grid, Grid]:
    """Figures and splits at a few budgets, which the terminal has in place of the slider."""
    points, today = frontier.points, frontier.current_budget
    stride = -(-len(points) // _ROWS_IN_TERMINAL)
    shown = [p for at, p in enumerate(points) if at % stride == 0 or p is points[-1] or p.budget == today]
    budgets = Column("Budget", [amount(p.budget) + " (today)" * (p.budget == today) for p in shown], TEXT)
    rows = capped(rows, points[-1].spend, _CHANNELS_IN_TERMINAL)
    by_row = zip(*(totals(rows, point.spend) for point in shown), strict=True)
    splits = [Column(name, spend) for name, spend in zip(rows, by_row, strict=True)]
    figures = budget_columns(shown, frontier.context)[1:]
    is_whole = len(shown) == len(points) and len(rows) == len(frontier.arms)
    rest = f"-o frontier.csv writes all {len(points)} budgets with their allocations." * (not is_whole)
    return (
        Grid("Some budgets", [budgets, *figures], "no", in_workbook=False),
        Grid("Some splits", [budgets, *splits], "no", in_workbook=False, rest=rest),
    )


def _splits(frontier: Frontier, rows: Rows) -> Chart:
    points = [point for point in frontier.points if point.spent] or frontier.points
    rows, budgets = capped(rows, points[-1].spend, MOST_COLORS), [point.budget for point in points]
    shares = [[spend / (point.spent or 1.0) for spend in totals(rows, point.spend)] for point in points]
    places = [f"At {amount(budget)}" for budget in budgets]
    layers, keys = stack(budgets, list(rows), list(zip(*shares, strict=True)), at=places, show=PERCENT.show)
    x = axis("Budget", domain=[budgets[0], budgets[-1]], nice=False)
    y = axis("Share of spend", percent=True, domain=[0, 1])
    return Chart("allocation", "The best split at each budget", [panel(layers, x=x, y=y, height=280)], keys)
