"""A fitted model's report."""

from collections.abc import Iterator
from dataclasses import asdict, replace

import numpy as np

from uncurse.arrays import FloatArray
from uncurse.inference.estimate import Estimate
from uncurse.model.fitted import FittedModel
from uncurse.model.settings import FitSettings
from uncurse.report.charts.chart import BLUE, GREY, Chart, Key
from uncurse.report.charts.lines import MOST_COLORS, stack
from uncurse.report.charts.marks import DATES, axis, layer, panel
from uncurse.report.charts.rows import MOST_ROWS, largest, not_tiny, spread_keys, spreads
from uncurse.report.document import Block, Document, Facts, PageOnly, Section
from uncurse.report.documents.caveats import caveats
from uncurse.report.grid import (
    CHANCE,
    COUNT,
    DATE,
    PERCENT,
    TEXT,
    Column,
    Figure,
    Grid,
    Style,
    estimate_columns,
    settings,
)
from uncurse.report.numbers import amount, between, day, range_at, span
from uncurse.spoken import Spoken

_GRADES = {
    "good": "Trust in this fit: good. It passes every check, though no check can prove cause and effect.",
    "weak": "Trust in this fit: weak. Take its returns as leads to test.",
    "unusable": "Trust in this fit: unusable. Do not move money on it.",
}


def document(model: FittedModel) -> Document:
    history, found, unit = model.history, model.diagnostics, model.history.cadence.name
    period = between(str(history.dates[0]), str(history.dates[-1]))
    geos = f" in {len(history.geos):,} geos" if history.geos else ""
    naive = "" if found.naive_error is None else f"the recent average: {PERCENT.show(found.naive_error)}"
    figures = [
        Figure("Total spend", float(sum(spend.sum() for spend in history.spend.values()))),
        Figure("Brought by paid media", _paid(model), note=history.outcome_name),
        Figure(f"Miss in a typical {unit}", found.fit_error, PERCENT),
        Figure("Miss when forecasting", found.holdout_error, PERCENT, naive),
    ]
    defaults = asdict(FitSettings())
    changed = {name: value for name, value in asdict(model.settings).items() if value != defaults[name]}
    inputs = [
        Figure("Period", period),
        Figure("Lift tests", len(history.lift_tests) or None, COUNT),
        *settings(changed),
    ]

    def sections() -> Iterator[Section]:
        yield _returns(model)
        yield Section("Actual against fitted", [PageOnly(lambda: _fit(model))])
        yield Section("Contributions over time", [PageOnly(lambda: _contributions(model))])
        yield Section("How the columns were read", [Facts(roles) if roles else None])
        yield _health(model)

    roles = [Figure(role.capitalize(), ", ".join(columns)) for role, columns in history.roles.items()]
    source = replace(model.source, notes=model.source.notes[bool(roles) :])  # the first repeats the roles
    following = source.following_demand(Spoken(model.channel_names))
    return Document(
        title=f"What drives {history.outcome_name}",
        subtitle=f"{period} · {len(history.dates):,} {unit}s{geos} · {len(history.spend):,} paid channels",
        answer=[_GRADES[model.trust.grade], *filter(None, [following])],
        details=_findings(model),
        figures=figures,
        sections=sections,
        range_name=range_at(model.level),
        inputs=inputs,
        **caveats(source, model.channel_names),
    )


def _brought(model: FittedModel) -> dict[str, Estimate]:
    """What each paid channel added over the history: its spend times its ROAS, in every draw."""
    spend = model.history.spend
    return {
        name: Estimate.of(roas.draws * spend[name].sum(), model.level) for name, roas in model.roas.items()
    }


def _paid(model: FittedModel) -> Estimate:
    return Estimate.of(np.sum([each.draws for each in _brought(model).values()], axis=0), model.level)


def _parts(model: FittedModel) -> tuple[FloatArray, dict[str, FloatArray]]:
    """The fitted outcome without media, and each series' part of it, which adds up to `_brought`.

    The series in a model of format 1 average some of its draws only.
    """
    added = dict(model.contributions)
    for name, total in _brought(model).items():
        added[name] = added[name] * (total.mean / (added[name].sum() or 1.0))
    return model.fitted - np.sum(list(added.values()), axis=0), added


def _sizable(model: FittedModel) -> list[str]:
    """The channels from the largest down, less the tiny ones if there are several."""
    spend = {name: float(each.sum()) for name, each in model.history.spend.items()}
    return not_tiny(list(spend), spend.__getitem__, sum(spend.values()))


def _findings(model: FittedModel) -> list[str]:
    history, returns, spoken = model.history, model.marginal_roas, Spoken(model.channel_names)
    paid, prior_led = _paid(model), model.source.prior_led
    share = (
        f"{amount(paid.mean)} ({range_at(model.level)}: {span(paid)}) of the "
        f"{amount(float(np.nansum(history.outcome)))} in {history.outcome_name}"
    )
    if model.trust.grade != "good":
        sentences = [f"The model credits paid media with {share}."]
    else:
        sentences = [f"Paid media brought about {share}."]
    measured = [] if model.source.is_unusable else [name for name in _sizable(model) if name not in prior_led]
    order = sorted(measured, key=lambda name: -returns[name].mean)
    if len(order) > 1:
        ends = [f"{spoken(name)} ({amount(returns[name].mean)})" for name in (order[0], order[-1])]
        overlap = returns[order[0]].low < returns[order[-1]].high
        opening = "One" if len(order) == len(returns) else "Of the channels that are measured, one"
        sentences.append(
            f"{opening} more dollar would have returned most in {ends[0]} and least in {ends[1]}"
            f"{', though their ranges overlap' * overlap}."
        )
    losing = [name for name in order if returns[name].high < 1]
    if history.is_money and losing:
        sentences.append(
            f"In {spoken.listed(losing)}, one more dollar falls short of break-even over its whole range."
        )
    return sentences


def _returns(model: FittedModel) -> Section:
    history, within = model.history, range_at(model.level)
    rows = sorted(model.to_dict()["channels"], key=lambda row: -row["spend"])
    names, n_main = [row["channel"] for row in rows], len(_sizable(model))
    shown, cut = largest(rows[:n_main], lambda row: row["spend"])
    drawn = [row["channel"] for row in shown]
    kind = "ROAS" if history.is_money else "return"
    unit = f"{history.outcome_name} per unit of spend" + ", before margin" * history.is_money
    charts = (
        Chart(
            name,
            title + cut,
            [
                spreads(
                    drawn,
                    [returns[each] for each in drawn],
                    unit,
                    breakeven=1.0 if history.is_money else None,
                )
            ],
            spread_keys(within, priced=history.is_money),
        )
        for name, title, returns in (
            ("roas", f"All the money spent (average {kind})", model.roas),
            ("returns", f"One more dollar (marginal {kind})", model.marginal_roas),
        )
    )
    columns = [
        Column("Channel", names, TEXT),
        Column("Spend", [row["spend"] for row in rows]),
        *estimate_columns(f"Average {kind}", within, [model.roas[name] for name in names]),
        *estimate_columns(f"Marginal {kind}", within, [model.marginal_roas[name] for name in names]),
        Column(
            "Curve",
            [row["saturation"].capitalize() + ", delayed" * (row["carryover"] == "delayed") for row in rows],
            TEXT,
            in_terminal="if there is room",
        ),
        Column("Follows demand", [row["prob_follows_demand"] for row in rows], CHANCE),
        Column("Note", ["Not measured" * row["prior_led"] for row in rows], TEXT),
    ]
    small = sum(row["spend"] for row in rows[n_main:])
    rest = f"{len(rows) - n_main:,} small channels spent {amount(small)}. The workbook (.xlsx) lists them."
    grid = Grid(
        "Returns",
        columns,
        "open" if len(rows) <= 2 * MOST_ROWS else "folded",
        compared=(f"Average {kind}", f"Marginal {kind}"),
        terminal_rows=2 * MOST_ROWS,
        n_main=n_main,
        rest=rest * (n_main < len(rows)),
    )
    text = (
        "The average says what past money earned. The marginal return says where the next dollar should go."
    )
    return Section("Returns by channel", [f"Returns are {unit}.", PageOnly(lambda: [text, *charts]), grid])


def _national(series: FloatArray) -> list[float]:
    return series.sum(axis=1).tolist()


def _per_period(model: FittedModel) -> str:
    return f"{model.history.outcome_name} per {model.history.cadence.name}"


def _fit(model: FittedModel) -> list[Block]:
    history, (baseline, parts) = model.history, _parts(model)
    dates, recorded = history.dates.astype(str), history.observed.sum(axis=1) > 0
    counted = history.observed | ~recorded[:, None]  # so that a geo with no outcome is in neither total
    outcome, fitted = np.nan_to_num(history.outcome), _national(np.where(counted, model.fitted, 0))
    actual = [
        total if is_known else None for total, is_known in zip(_national(outcome), recorded, strict=True)
    ]
    tips = [
        f"{day(date)}: actual {amount(a)}, fitted {amount(f)}"
        for date, a, f in zip(dates, actual, fitted, strict=True)
        if a is not None
    ]
    layers = [
        layer("line", {"color": BLUE, "strokeWidth": 1.8}, x=dates, y=fitted),
        layer(
            "circle",
            {"color": GREY, "size": 22 if len(dates) < 400 else 7, "opacity": 0.9},
            x=dates[recorded],
            y=_national(outcome[recorded]),
            tips=tips,
        ),
    ]
    chart = Chart(
        "fit",
        f"Actual and fitted {history.outcome_name}" + ", all geos together" * bool(history.geos),
        [panel(layers, x=DATES, y=axis(_per_period(model), zero=False), height=260)],
        [Key("Actual", "dot", GREY), Key("Fitted", "line", BLUE)],
    )
    columns = [
        Column("Date", history.dates.tolist(), DATE),
        Column("Actual", actual),
        Column("Fitted", fitted),
        Column("Without media", _national(baseline)),
        *(Column(f"From {name}", _national(added)) for name, added in parts.items()),
    ]
    geos = [
        Column("Geo", history.geos, TEXT),
        Column("Actual", outcome.sum(axis=0).tolist()),
        Column("Fitted", np.where(history.observed, model.fitted, 0).sum(axis=0).tolist()),
        *(Column(f"From {name}", added.sum(axis=0).tolist()) for name, added in parts.items()),
    ]
    text = (
        "A close fit is needed, but it is not enough: it does not show that credit goes to the right channel."
    )
    return [text, chart, Grid("Over time", columns, "no"), Grid("By geo", geos, "folded")]


def _contributions(model: FittedModel) -> list[Block]:
    (baseline, parts), brought = _parts(model), _brought(model)
    order = sorted(parts, key=lambda name: -parts[name].sum())
    names, series = order, [parts[name].sum(axis=1) for name in order]
    if len(order) > MOST_COLORS:
        kept = MOST_COLORS - 1
        names = [*order[:kept], f"{len(order) - kept} others"]
        series = [*series[:kept], np.sum(series[kept:], axis=0)]
    dates = model.history.dates
    layers, keys = stack(dates, names, series, at=[day(str(date)) for date in dates], show=amount)
    drawn = panel(layers, x=DATES, y=axis(_per_period(model)), height=280)
    totals = [float(part.sum()) for part in (baseline, *(parts[name] for name in order))]
    whole = sum(totals)
    columns = [
        Column("Source", ["Without media", *order], TEXT),
        Column(f"Its {model.history.outcome_name}", totals),
        estimate_columns("", range_at(model.level), [None, *map(brought.get, order)])[1],
        Column("Share", [total / whole if whole > 0 else None for total in totals], PERCENT),
    ]
    return [
        "What each channel added on top of trend, season and the controls.",
        Chart("contributions", "Added by media, the largest at the bottom", [drawn], keys),
        Grid("Contributions", columns, "open" if len(order) <= MOST_ROWS else "folded"),
    ]


def _health(model: FittedModel) -> Section:
    found, unit = model.diagnostics, model.history.cadence.name
    held = (
        f"Of the last {found.holdout_periods * found.holdout_origins} {unit}s, {found.holdout_periods} at a "
        "time, from a fit that never saw them."
    )
    figures = [
        Figure(
            "Largest R-hat",
            found.max_rhat,
            Style("{:.3f}".format, "0.000"),
            "Good under 1.01: the chains agree.",
        ),
        Figure("Fewest effective draws", found.min_ess, COUNT, "Good over 400."),
        Figure(
            "Divergent draws", found.divergences or None, COUNT, f"Of {model.n_draws:,}. Good at or near 0."
        ),
        Figure("Attempts at sampling", found.attempts if found.attempts > 1 else None, COUNT),
        Figure(f"Miss in a typical {unit}", found.fit_error, PERCENT),
        Figure("Miss when forecasting", found.holdout_error, PERCENT, held),
        Figure("Miss of the recent average", found.naive_error, PERCENT, "The forecast to beat."),
        Figure("Inside the forecast's range", found.holdout_coverage, PERCENT, "About 90% should be."),
    ]
    return Section("Health of the model", [Facts(figures)])
