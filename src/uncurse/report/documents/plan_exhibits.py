"""The charts and tables of a plan's report."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from uncurse.inference.estimate import Estimate
from uncurse.planning.results.base import Context
from uncurse.planning.results.exhibits import ResponseCurve
from uncurse.planning.results.plan import Allocation, ArmPlan, Plan
from uncurse.report.charts.chart import BLUE, FAINT, PALE_BLUE, PALE_ORANGE, Chart, Key, Spec
from uncurse.report.charts.lines import TODAY_KEY, TODAY_LINE, band, band_keys, histogram
from uncurse.report.charts.marks import DATES, axis, dot, layer, panel
from uncurse.report.charts.rows import MOST_ROWS, Series, before_and_after, largest, spread_keys
from uncurse.report.documents import planning_parts as parts
from uncurse.report.grid import GROWTH, SIGNED, TEXT, Column, Grid, estimate_columns
from uncurse.report.numbers import amount
from uncurse.report.wording.plan import reason
from uncurse.report.wording.terms import draw_name, range_name, return_name

_MOST_CURVES = 12
_MOST_CELLS = 40_000  # of a matrix on a page
_ROWS_IN_TERMINAL, _GEOS_IN_TERMINAL = 53, 12


def _best_spend(context: Context) -> str:
    return f"Best spend, {range_name(context)}"


def moves(name: str, kind: str, rows: Sequence[Allocation], context: Context) -> Chart:
    shown, cut = largest(parts.sizable(rows), parts.size)
    return before_and_after(
        name,
        f"Spend by {kind}{cut}",
        [row.name for row in shown],
        Series("Today", [row.current_spend for row in shown]),
        Series("Plan", [row.spend for row in shown]),
        band=Series(
            _best_spend(context), [row.spend_low for row in shown], [row.spend_high for row in shown]
        ),
        x=axis(parts.SPEND, zero=True),
    )


def calendar(rows: Sequence[Allocation], context: Context) -> Chart:
    """Total spend in each period."""
    dates = [row.period for row in rows]
    spend, today = [row.spend for row in rows], [row.current_spend for row in rows]
    tips = [f"{row.period}: {amount(row.spend)}" for row in rows]
    layers = band(dates, spend, [row.spend_low for row in rows], [row.spend_high for row in rows], tips=tips)
    keys = [
        Key("Plan", "line", BLUE),
        *[Key(_best_spend(context), "band", PALE_BLUE)] * (context.n_draws > 1),
    ]
    if None not in today:
        layers.append(layer("line", TODAY_LINE, x=dates, y=today))
        keys.insert(0, TODAY_KEY)
    return Chart(
        "period", "Spend by period", [panel(layers, x=DATES, y=axis("Spend in the period"), height=220)], keys
    )


def allocation_grid(name: str, rows: Sequence[Allocation], plan: Plan) -> Grid:
    context, is_main = plan.context, rows is plan.totals.get("channel", plan.channels)
    if rows[0].period is None:
        rows = sorted(rows, key=parts.size, reverse=True)
    arms = [row for row in rows if isinstance(row, ArmPlan)]
    noise, outcome, within = 1e-12 * plan.budget, context.source.outcome, range_name(context)
    changes = [row.change and row.change * (abs(row.change) > noise) for row in rows]
    growth = [
        c / row.current_spend if c is not None and row.current_spend else None
        for c, row in zip(changes, rows, strict=True)
    ]
    returns = parts.return_columns(return_name(context), [arm.marginal_roas for arm in arms], context)
    columns = [
        *(column for column in parts.label_columns(rows) if not column.is_empty),
        Column("Today", [row.current_spend for row in rows]),
        Column("Plan", [row.spend for row in rows]),
        Column("Change", changes, SIGNED, in_terminal="no"),
        Column("Change, %", growth, GROWTH),
        Column(
            _best_spend(context),
            [row.spend_low for row in rows],
            highs=[row.spend_high for row in rows],
            in_terminal="if there is room",
        ),
        *estimate_columns(f"Plan's {outcome}", within, [row.response for row in rows], on_page=False),
        *estimate_columns(
            f"Today's {outcome}", within, [row.current_response for row in rows], on_page=False
        ),
        *(replace(column, on_page=False, in_terminal="yes") for column in returns),
        Column("Why this amount", [why(arm, context.objective) for arm in arms], TEXT),
    ]
    is_open = is_main and len(rows) <= 2 * MOST_ROWS
    compared = ("Today", "Plan") if is_main else ()
    in_terminal = _GEOS_IN_TERMINAL if rows[0].channel is None and rows[0].geo else _ROWS_IN_TERMINAL
    grid = Grid(name, columns, "open" if is_open else "folded", compared=compared, terminal_rows=in_terminal)
    return parts.without_tiny(grid, rows) if is_main else grid


def matrix(plan: Plan, kind: str) -> Grid:
    """The planned spend, with a row for each geo or period and a column for each channel."""
    rows, spend = plan.totals[kind], {(arm.channel, getattr(arm, kind)): arm.spend for arm in plan.channels}
    if kind == "geo":
        rows = tuple(sorted(rows, key=parts.size, reverse=True))
    channels = sorted(plan.totals["channel"], key=parts.size, reverse=True)
    columns = [
        Column(kind.title(), [row.name for row in rows], TEXT),
        Column("All channels", [row.spend for row in rows]),
        *(Column(each.name, [spend.get((each.channel, row.name)) for row in rows]) for each in channels),
    ]
    most = max(_MOST_CELLS // len(columns), Grid.page_rows)
    return Grid(f"Spend by {kind} and channel", columns, page_rows=most, is_matrix=True)


def why(arm: ArmPlan, objective: str) -> str:
    return reason(arm, objective).capitalize() + "; extrapolated" * arm.extrapolated


def next_dollar(plan: Plan) -> Chart | None:
    context = plan.context
    drawn = histogram(
        plan.shadow_price,
        parts.return_unit(context),
        breakeven=parts.breakeven(context),
        of=draw_name(context),
    )
    keys = [Key("Expected", "line", BLUE), *spread_keys("", priced=context.unit_value is not None)[2:]]
    return Chart("next_dollar", "One more dollar of budget", [drawn], keys) if drawn else None


def gain(uplift: Estimate, measure: str, context: Context) -> Chart | None:
    drawn = histogram(uplift, measure, breakeven=0.0, of=draw_name(context), label="Today's plan")
    sides = [Key("Beats today", "band", PALE_BLUE), Key("Falls short", "band", PALE_ORANGE)]
    return (
        Chart("gain", "How the gain could turn out", [drawn], [Key("Expected", "line", BLUE), *sides])
        if drawn
        else None
    )


def curves(plan: Plan, every: Sequence[ResponseCurve]) -> Chart:
    rows = {row.channel: row for row in plan.totals.get("channel", plan.channels)}
    shown = sorted(every, key=lambda c: -parts.size(rows[c.channel]))[:_MOST_CURVES]
    keys = [*band_keys(range_name(plan.context), spread=plan.n_draws > 1), Key("Plan", "dot", BLUE)]
    keys += [TODAY_KEY] * (plan.current_budget is not None)
    keys += [Key("Spend never observed", "band", FAINT)] * any(c.observed < c.spend[-1] for c in shown)
    cut = f" (the {len(shown)} largest of {len(every):,})" * (len(every) > len(shown))
    panels = [_curve(curve, rows[curve.channel], plan.context.source.outcome) for curve in shown]
    return Chart("curves", f"Response curves{cut}", panels, keys)


def _curve(curve: ResponseCurve, row: Allocation, outcome: str) -> Spec:
    end = max(float(curve.spend[-1]), parts.size(row))
    unseen = [max(curve.observed, 0.0)] * (curve.observed < end)
    today = [] if row.current_spend is None else [row.current_spend]
    tips = [
        f"{amount(spend)} brings {amount(mean)}" for spend, mean in zip(curve.spend, curve.mean, strict=True)
    ]
    planned = f"Plan: {amount(row.spend)} brings {amount(row.response.mean)}"
    on_curve = np.interp(row.spend, curve.spend, curve.mean)  # which may rest on other draws than the plan
    layers = [
        layer("rect", {"color": FAINT, "opacity": 0.8}, x=unseen, x2=[end] * len(unseen)),
        *band(curve.spend, curve.mean, curve.low, curve.high, tips=tips),
        layer("rule", TODAY_LINE, x=today, tips=[f"Today: {amount(spend)}" for spend in today]),
        layer(
            "point",
            dot(BLUE, 130) | {"stroke": "white"},
            x=[row.spend],
            y=[on_curve],
            tips=[planned],
        ),
    ]
    x, y = axis("Spend", domain=[0, end or 1.0], nice=False), axis(outcome)
    if curve.low.min() > -1e-3 * curve.high.max():  # rounding must not open a strip below zero
        y["scale"]["domainMin"] = 0
    x["axis"] |= {"tickCount": 4, "grid": False}
    y["axis"] |= {"tickCount": 4}
    return panel(layers, x=x, y=y, height=150, title=curve.channel)


def curve_grid(plan: Plan, every: Sequence[ResponseCurve]) -> Grid:
    spend, mean, low, high = (
        np.concatenate([getattr(c, part) for c in every]).tolist()
        for part in ("spend", "mean", "low", "high")
    )
    columns = [
        Column("Channel", [curve.channel for curve in every for _ in curve.spend], TEXT),
        Column("Spend", spend),
        Column(f"Its {plan.context.source.outcome}", mean),
        Column(range_name(plan.context), low, highs=high),
        Column("Note", ["never observed" * bool(at > c.observed) for c in every for at in c.spend], TEXT),
    ]
    return Grid("Response curves", columns, "no")
