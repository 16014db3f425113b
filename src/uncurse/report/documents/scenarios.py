"""The report of several plans side by side."""

from collections.abc import Callable, Iterator
from typing import Any

from uncurse.planning.results.plan import Plan
from uncurse.planning.results.scenarios import Scenarios
from uncurse.report.document import Document, Section
from uncurse.report.documents.planning_parts import net_gain
from uncurse.report.grid import AMOUNT, CHANCE, SIGNED, TEXT, Column, Figure, Grid, Style
from uncurse.report.numbers import between, chance
from uncurse.report.wording.terms import basis, from_media, range_name, valuing

_VERDICTS = {"move": "Move", "test_first": "Test first", "hold": "Hold"}


def document(scenarios: Scenarios) -> Document:
    plans = scenarios.plans
    context = next(iter(plans.values())).context
    odds = {name: [scenarios.chance_of_beating(name, rival) for rival in plans] for name in plans}
    how = (
        "The chance that the scenario in each row beats the one in each column, with both tried under the "
        "same draws. Where the row's outcome has a value or a margin, both are valued so, net of spend. "
        "A cell is empty where the two plans are the same, or cover different windows."
    )

    def sections() -> Iterator[Section]:
        yield Section("Side by side", [_figures(scenarios)])
        if any(each is not None for row in odds.values() for each in row):
            rivals = [
                Column(rival, [row[at] for row in odds.values()], CHANCE) for at, rival in enumerate(plans)
            ]
            grid = Grid("Odds", [Column("Beats", list(plans), TEXT), *rivals], is_matrix=True)
            yield Section("The odds that one beats another", [how, grid])
        yield Section("Spend by channel", [_spend(scenarios)])

    return Document(
        title="Scenarios",
        subtitle=f"Outcome: {context.source.outcome} · {basis(context)}",
        answer=[_leader(odds)],
        warnings=context.source.doubts,
        sections=sections,
        range_name=range_name(context),
    )


def _leader(odds: dict[str, list[float | None]]) -> str:
    """The scenario whose closest contest is the least close."""
    names = list(odds)
    closest = {
        name: min(contests)
        for name, row in odds.items()
        if (contests := [(each, rival) for each, rival in zip(row, names, strict=True) if each is not None])
    }
    if not closest:
        return (
            "There are no odds to give. They take two different plans for one window, and a model with draws."
        )
    best = max(closest, key=closest.__getitem__)
    probability, rival = closest[best]
    if probability <= 0.5:
        return "No scenario is likely to beat all of the others."
    return f"“{best}” leads. The chance that it beats its closest rival, “{rival}”, is {chance(probability)}."


def _figures(scenarios: Scenarios) -> Grid:
    context = next(iter(scenarios.plans.values())).context
    rows: dict[str, tuple[Callable[[Plan], Any], Style]] = {
        "Verdict": (lambda plan: _VERDICTS[plan.verdict.action], TEXT),
        "Window": (lambda plan: plan.context.dates and between(*plan.context.dates), TEXT),
        "Money is counted": (lambda plan: valuing(plan.context) or None, TEXT),
        "Spend": (lambda plan: plan.spent, AMOUNT),
        f"Expected {from_media(context)}": (lambda plan: plan.response, AMOUNT),
        "Gain over today's plan": (lambda plan: plan.expected_uplift, SIGNED),
        "Gain net of spend": (lambda plan: net_gain(plan, plan.context), SIGNED),
        "The next dollar returns": (lambda plan: plan.shadow_price, AMOUNT),
    }
    labels, cells = [], []
    for label, (value, style) in rows.items():
        figures = [Figure(label, value(plan), style) for plan in scenarios.plans.values()]
        if any(figure.value is not None for figure in figures):
            labels.append(label)
            cells.append([None if figure.value is None else figure.text for figure in figures])
        if any(figure.span for figure in figures):
            labels.append(f"… its {range_name(context)}")
            cells.append([figure.span for figure in figures])
    columns = [Column(name, [row[at] for row in cells], TEXT) for at, name in enumerate(scenarios.plans)]
    return Grid("Figures", [Column("Scenario", labels, TEXT), *columns], is_matrix=True)


def _spend(scenarios: Scenarios) -> Grid:
    spend = {
        name: {row.name: row.spend for row in plan.totals.get("channel", plan.channels)}
        for name, plan in scenarios.plans.items()
    }
    first = next(iter(spend.values()))
    channels = sorted(first, key=lambda channel: -first[channel])
    columns = [Column(name, [each.get(channel) for channel in channels]) for name, each in spend.items()]
    return Grid("Spend", [Column("Channel", channels, TEXT), *columns], is_matrix=True)
