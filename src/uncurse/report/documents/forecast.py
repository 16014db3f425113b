"""The report of a forecast."""

from collections.abc import Iterator

from uncurse.report.charts.outcomes import against_forecast
from uncurse.report.document import Block, Document, PageOnly, Section
from uncurse.report.grid import CHANCE, DATE, SIGNED, Column, Figure, Grid, estimate_columns, known
from uncurse.report.numbers import amount, between, range_at
from uncurse.report.wording.tracking import outlook
from uncurse.tracking.results import Forecast


def document(forecast: Forecast) -> Document:
    window = between(forecast.periods[0].date, forecast.periods[-1].date)
    subject = f"{forecast.outcome} from media" if forecast.is_media_only else forecast.outcome
    figures = [
        Figure(f"Expected {subject}", forecast.total),
        Figure(f"Chance of reaching {amount(forecast.target or 0)}", forecast.prob_reaching, CHANCE),
        Figure("From media", None if forecast.is_media_only else forecast.media),
        Figure("Against today's plan", forecast.change_from_today, SIGNED, "within the window"),
        Figure("Spend", forecast.spend),
    ]

    def sections() -> Iterator[Section]:
        yield Section(
            f"By {forecast.cadence}", [PageOnly(lambda: _chart(forecast, subject)), _periods(forecast)]
        )

    answer, details = outlook(forecast)
    return Document(
        title="Forecast",
        subtitle=f"{window} · Outcome: {forecast.outcome}",
        answer=answer,
        warnings=forecast.warnings,
        details=details,
        figures=known(figures),
        sections=sections,
        range_name=range_at(forecast.level),
        inputs=known(
            [Figure("Window", window), Figure("Spend", forecast.plan), Figure("Target", forecast.target)]
        ),
        notes=forecast.notes,
    )


def _chart(forecast: Forecast, subject: str) -> list[Block]:
    expected = {period.date: period.outcome or period.media for period in forecast.periods}
    shown = forecast.past[-max(2 * len(expected), 400 if forecast.cadence == "day" else 104) :]
    actual = {each.date: each.actual for each in shown if each.actual is not None}
    return [against_forecast(f"{subject} by {forecast.cadence}", expected, actual, range_at(forecast.level))]


def _periods(forecast: Forecast) -> Grid:
    periods, within = forecast.periods, range_at(forecast.level)
    baseline = estimate_columns(
        "Baseline", f"Baseline, {within}", [each.baseline for each in periods], on_page=False
    )
    columns = [
        Column("Date", [each.date for each in periods], DATE),
        Column("Spend", [each.spend for each in periods]),
        *estimate_columns("Expected", within, [each.outcome for each in periods]),
        *estimate_columns("From media", f"Media, {within}", [each.media for each in periods]),
        *baseline,
    ]
    return Grid("Forecast", columns, "folded", terminal_rows=13)
