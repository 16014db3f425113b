"""The report of a plan against what followed."""

from collections.abc import Iterator

from uncurse.report.charts.marks import axis
from uncurse.report.charts.outcomes import against_forecast
from uncurse.report.charts.rows import Series, before_and_after
from uncurse.report.document import Block, Document, PageOnly, Section
from uncurse.report.grid import DATE, SIGNED, TEXT, Column, Figure, Grid, estimate_columns, known
from uncurse.report.numbers import amount, between, range_at
from uncurse.report.wording.tracking import findings
from uncurse.tracking.results import Remainder, Review


def document(review: Review) -> Document:
    passed = between(review.periods[0].date, review.periods[-1].date)
    basis = "by a geo holdout" if review.rests_on == "holdout" else "by the refitted model"
    figures = [
        Figure("Promised uplift", review.promised, SIGNED),
        Figure("Delivered uplift", review.delivered, SIGNED, basis),
        Figure(f"Forecast {review.outcome}", review.forecast),
        Figure(f"Actual {review.outcome}", review.actual),
        Figure("Spent", review.spent, note=f"of {amount(review.planned)} planned"),
    ]

    def sections() -> Iterator[Section]:
        yield Section("Was the money spent as planned?", [PageOnly(lambda: _moves(review)), _spend(review)])
        yield Section("How did the outcome run?", [PageOnly(lambda: _sales(review))])
        yield Section("Which returns moved?", [_returns(review)])
        if review.remainder:
            yield Section("The rest of the budget", [_rest(review.remainder)])

    answer, details = findings(review)
    return Document(
        title="Plan review",
        subtitle=f"{passed} · {len(review.periods)} of {review.periods_planned} {review.cadence}s",
        answer=answer,
        warnings=review.warnings,
        details=details,
        figures=known(figures),
        sections=sections,
        range_name=range_at(review.level),
        inputs=[Figure("Reviewed", passed), Figure("Outcome", review.outcome)],
        notes=review.notes,
    )


def _moves(review: Review) -> list[Block]:
    rows = review.channels
    planned = Series("Planned", [row.planned for row in rows])
    spent = Series("Spent", [row.spent for row in rows])
    names = [row.channel for row in rows]
    return [before_and_after("spend", "Planned and spent", names, planned, spent, x=axis(None))]


def _spend(review: Review) -> Grid:
    rows = review.channels
    columns = [
        Column("Channel", [row.channel for row in rows], TEXT),
        Column("Without the plan", [row.current_spend for row in rows]),
        Column("Planned", [row.planned for row in rows]),
        Column("Spent", [row.spent for row in rows]),
    ]
    return Grid("Spend", columns, compared=("Planned", "Spent"))


def _sales(review: Review) -> Iterator[Block]:
    periods, within = review.periods, range_at(review.level)
    if expected := {each.date: each.forecast for each in periods if each.forecast}:
        actual = {each.date: each.actual for each in periods if each.actual is not None}
        yield against_forecast(f"{review.outcome} against the plan's forecast", expected, actual, within)
    columns = [
        Column("Date", [each.date for each in periods], DATE),
        Column("Planned", [each.planned for each in periods]),
        Column("Spent", [each.spent for each in periods]),
        Column("Actual", [each.actual for each in periods]),
        *estimate_columns("Forecast", within, [each.forecast for each in periods]),
    ]
    yield Grid(f"By {review.cadence}", columns, "folded")


def _returns(review: Review) -> Grid:
    rows, within = review.channels, range_at(review.level)
    columns = [
        Column("Channel", [row.channel for row in rows], TEXT),
        *estimate_columns("Then", f"Then, {within}", [row.return_then for row in rows]),
        *estimate_columns("Now", f"Now, {within}", [row.return_now for row in rows]),
        Column("Left its range", ["yes" * row.return_moved for row in rows], TEXT),
    ]
    return Grid("Marginal returns", columns)


def _rest(rest: Remainder) -> Grid:
    columns = [
        Column("Channel", list(rest.planned), TEXT),
        Column("Planned", list(rest.planned.values())),
        Column("To spend", list(rest.spend.values())),
    ]
    return Grid("Rest of the budget", columns)
